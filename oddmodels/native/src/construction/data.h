// What the constructions of one problem share. `warmstart.construction.data` makes and describes
// it.
#pragma once

#include <cstdint>
#include <span>

#include "common/array.h"

namespace oddmodels::construction {

// The weights of samples are whole numbers, and so are entropies, so that ties are exact.
using Weight = std::int64_t;
using Entropy = std::int64_t;

// Above every entropy.
constexpr Entropy NEVER = Entropy{1} << 62;

struct Data {
    int samples;
    int classes;
    int features;
    Array<const double> values;
    Array<const std::int32_t> order;
    Array<const std::int32_t> first;
    Array<const std::int32_t> label;
    Array<const std::int32_t> weight;
    Array<const Entropy> xlogx;
    Array<const double> cost;
    Array<const double> node_cost;
    Array<const std::int32_t> layer_start;
    bool is_tree;

    int depth = static_cast<int>(layer_start.size()) - 1;
    int places = static_cast<int>(node_cost.size());

    [[nodiscard]] int width(int layer) const { return layer_start[layer + 1] - layer_start[layer]; }

    [[nodiscard]] int widest() const {
        int most = 0;
        for (int layer = 0; layer < depth; ++layer) {
            most = width(layer) > most ? width(layer) : most;
        }
        return most;
    }

    [[nodiscard]] double value(int sample, int feature) const {
        return values.line(sample, features)[feature];
    }
    [[nodiscard]] std::span<const double> costs(int sample) const {
        return cost.line(sample, classes);
    }

    // The samples by rising value of a feature.
    [[nodiscard]] std::span<const std::int32_t> sorted(int feature) const {
        return order.line(feature, samples);
    }

    // For each position in that order, the first position with the same value.
    [[nodiscard]] std::span<const std::int32_t> first_equal(int feature) const {
        return first.line(feature, samples);
    }
};

// The fields of `Construction`, which describes them.
struct Options {
    bool pure_flow;
    double purity;
    bool bottom_up;
    bool random_splits;
    bool random_merges;
    double least_ratio;
    double most_ratio;
};

} // namespace oddmodels::construction
