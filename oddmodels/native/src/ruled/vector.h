// Eight costs as one value: one for each surrogate constraint.
//
// A surrogate constraint is a sum of the constraints with non-negative multipliers, so every
// solution meets it. Each has a lane, and lane 0 holds the strongest.
#pragma once

#include <cstdint>
#include <cstring>
#include <span>

#include "common/lanes.h"

namespace oddmodels::ruled {

using Cost = std::int64_t;

// More than any lane can hold, and safe to add a few times.
constexpr Cost UNLIMITED = Cost{1} << 60;

struct Vector {
    // GCC would drop the attribute from an alias with `using`, and in a std::array.
    typedef Cost Register __attribute__((vector_size(REGISTER_BYTES)));
    static constexpr int SIZE = 8, WIDTH = REGISTER_BYTES / sizeof(Cost), PARTS = SIZE / WIDTH;

    Register parts[PARTS];

    // The vector whose register number p is `part(p)`.
    template <class Part> [[gnu::always_inline]] static Vector by_parts(Part part) {
        Vector result;
#pragma GCC unroll 4
        for (int p = 0; p < PARTS; ++p) {
            result.parts[p] = part(p);
        }
        return result;
    }

    static Vector all(Cost value) {
        return by_parts([&](int) { return Register{} + value; });
    }

    // A limit on lane 0 that leaves the others free.
    static Vector first_only(Cost limit) {
        const Vector first_lane{{Register{-1}}};
        return all(UNLIMITED) + (all(limit - UNLIMITED) & first_lane);
    }

    // The first eight of these numbers.
    static Vector load(std::span<const Cost> values) {
        return by_parts([&](int p) {
            Register part;
            std::memcpy(&part, values.subspan(p * WIDTH, WIDTH).data(), sizeof part);
            return part;
        });
    }

    [[nodiscard]] Cost first() const { return parts[0][0]; }

    friend Vector operator+(const Vector& a, const Vector& b) {
        return by_parts([&](int p) { return a.parts[p] + b.parts[p]; });
    }
    friend Vector operator-(const Vector& a, const Vector& b) {
        return by_parts([&](int p) { return a.parts[p] - b.parts[p]; });
    }
    friend Vector operator&(const Vector& a, const Vector& b) {
        return by_parts([&](int p) { return a.parts[p] & b.parts[p]; });
    }
    friend Vector min(const Vector& a, const Vector& b) {
        return by_parts([&](int p) {
            const Register x = a.parts[p], y = b.parts[p];
            return x < y ? x : y;
        });
    }
    friend Vector max(const Vector& a, const Vector& b) {
        return by_parts([&](int p) {
            const Register x = a.parts[p], y = b.parts[p];
            return x > y ? x : y;
        });
    }
    Vector& operator+=(const Vector& other) { return *this = *this + other; }
    Vector& operator-=(const Vector& other) { return *this = *this - other; }

    // Whether some lane is over its limit.
    [[nodiscard]] bool exceeds(const Vector& limit) const {
        Register over{};
#pragma GCC unroll 4
        for (int p = 0; p < PARTS; ++p) {
            over |= limit.parts[p] - parts[p];
        }
#if defined(__AVX512BW__)
        return _mm512_movepi64_mask((__m512i)over) != 0;
#elif defined(__AVX2__)
        return _mm256_movemask_pd((__m256d)over) != 0;
#else
        return (over[0] | over[1]) < 0;
#endif
    }
};

constexpr Vector ZERO{};

} // namespace oddmodels::ruled
