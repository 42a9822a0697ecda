// Sums of products in one fixed order, so that every instruction set rounds them alike.
#pragma once

#include <cstddef>
#include <cstring>
#include <span>

namespace oddmodels::oblique {

// Four numbers that are added and multiplied side by side.
constexpr std::size_t QUAD = 4;
using Quad = double __attribute__((vector_size(QUAD * sizeof(double))));

constexpr std::size_t in_whole_quads(std::size_t length) {
    return (length + QUAD - 1) / QUAD * QUAD;
}

inline Quad quad_at(std::span<const double> values, std::size_t first) {
    Quad quad;
    std::memcpy(&quad, values.subspan(first, QUAD).data(), sizeof quad);
    return quad;
}

inline Quad quad_at(std::span<const float> values, std::size_t first) {
    float narrow __attribute__((vector_size(QUAD * sizeof(float))));
    std::memcpy(&narrow, values.subspan(first, QUAD).data(), sizeof narrow);
    return Quad{narrow[0], narrow[1], narrow[2], narrow[3]};
}

inline void store_at(std::span<double> values, std::size_t first, Quad quad) {
    std::memcpy(values.subspan(first, QUAD).data(), &quad, sizeof quad);
}

// The sum of x[k] * y[k] over the length of `x`.
template <class T>
[[gnu::always_inline]] inline double dot(std::span<T> x, std::span<const double> y) {
    const auto products = [&](std::size_t k) { return quad_at(x, k) * quad_at(y, k); };
    Quad sums{};
    std::size_t k = 0;
    for (; k + 4 * QUAD <= x.size(); k += 4 * QUAD) { // only one addition waits for the last round
        sums +=
            (products(k) + products(k + QUAD)) + (products(k + 2 * QUAD) + products(k + 3 * QUAD));
    }
    for (; k + QUAD <= x.size(); k += QUAD) {
        sums += products(k);
    }
    double sum = (sums[0] + sums[2]) + (sums[1] + sums[3]);
    for (; k < x.size(); ++k) {
        sum += x[k] * y[k];
    }
    return sum;
}

// The functions below take only vectors whose length is in whole quads.

inline void multiply(std::span<double> x, double factor) {
    for (std::size_t k = 0; k < x.size(); k += QUAD) {
        store_at(x, k, factor * quad_at(x, k));
    }
}

// sums[k] += factor * x[k] over the length of `sums`.
inline void add_multiple(std::span<double> sums, double factor, std::span<const double> x) {
    for (std::size_t k = 0; k < sums.size(); k += QUAD) {
        store_at(sums, k, quad_at(sums, k) + factor * quad_at(x, k));
    }
}

// Add factor * x * x' to the lower triangle of a matrix, whose `lines` are each as long as `x`.
// Entries just above the diagonal change too.
inline void add_outer_product(std::span<double> matrix, double factor, std::span<const double> x,
                              std::size_t lines) {
    for (std::size_t k = 0; k < lines; ++k) {
        add_multiple(matrix.subspan(k * x.size(), in_whole_quads(k + 1)), factor * x[k], x);
    }
}

} // namespace oddmodels::oblique
