// The problem as the oblique search sees it. All threads of a search share it.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <span>

#include "common/array.h"
#include "oblique/vectors.h"

namespace oddmodels::oblique {

// Where an arc ends: a node's place in the skeleton, or ~k for the leaf of class k.
using Target = std::int64_t;

// One weight for each feature, and then an offset. A score of at least 0 sends a sample to side 1.
using Plane = std::span<double>;
using ConstPlane = std::span<const double>;

// Set from another thread to make every call return soon.
using Interrupt = std::atomic<bool>;

// Costs closer than this count as equal.
constexpr double TIE = 1e-7;

// The most weights that one refit moves freely. The rest keep their proportions.
constexpr int MOST_FREE = 64;

// Costs are in units in which the mean sample costs 1 to get wrong.
struct Data {
    int samples, features, classes, nodes;
    Array<const float> values;          // scaled, by sample and feature
    Array<const double> costs;          // by sample and class; they only steer if there are pieces
    Array<const double> node_cost;      // by place
    Array<const std::int64_t> children; // by arc, the range of places at which it may point
    double unit, floor;                 // the problem's objective is floor + unit * ours
    bool has_sample_terms;              // whether any form counts samples
    bool has_feature_terms;             // whether any form counts features

    [[nodiscard]] std::span<const float> values_of(int sample) const {
        return values.line(sample, features);
    }

    [[nodiscard]] double score(int sample, ConstPlane plane) const {
        return dot(values_of(sample), plane) + plane[features];
    }

    [[nodiscard]] int side(int sample, ConstPlane plane) const {
        return score(sample, plane) >= 0 ? 1 : 0;
    }

    [[nodiscard]] double cost(int sample, int label) const {
        return costs.line(sample, classes)[label];
    }

    [[nodiscard]] Target first_child(int node, int side) const {
        return children.line(2 * node + side, 2)[0];
    }

    [[nodiscard]] Target end_of_children(int node, int side) const {
        return children.line(2 * node + side, 2)[1];
    }
};

// With the rest of a diagram fixed, a node decides the cost of only some samples. Refitting the
// node is a weighted linear classification of those.
struct DecidedSample {
    int index;
    double gain;   // what the sample saves on side 1
    double weight; // the same with the prices of the forms; it steers the plane's direction

    [[nodiscard]] int preferred_side() const { return gain > 0 ? 1 : 0; }

    // What the sample pays on this side, beyond what it must.
    [[nodiscard]] double loss_on(int side) const { return std::max((1 - 2 * side) * gain, 0.0); }
};
using DecidedSamples = std::span<const DecidedSample>;

} // namespace oddmodels::oblique
