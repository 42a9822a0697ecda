// What each choice of a diagram adds to the constraints, and how much those allow.
//
// A diagram takes one alternative from each of many groups: a class for each sample, a feature for
// each node, and so on. The least of each group is set aside beforehand, so every choice adds a
// non-negative *activity* to each constraint, and a non-negative *cost* to each surrogate.
// `oddmodels.exact.ruled.activities` makes the tables.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "common/array.h"
#include "ruled/vector.h"
#include "scoring/monotone.h"

namespace oddmodels::ruled {

// Each sample's class.
struct Predictions {
    int classes;
    // The constraints that read predictions.
    Array<const std::int64_t> constraints;
    // By sample and class; the activities then by those constraints.
    Array<const double> activities;
    Array<Vector> costs;

    [[nodiscard]] std::span<const double> activity(int sample, int label) const {
        return activities.line(sample * classes + label, constraints.size());
    }
    [[nodiscard]] std::span<const Vector> costs_of(int sample) const {
        return costs.line(sample, classes);
    }
};

// Whether each sample visits each node.
struct Visits {
    int nodes, samples;
    // The constraints that read visits, and by node, which of those read its own.
    Array<const std::int64_t> constraints;
    Array<const bool> is_read;
    // By node, sample and whether it visits; the activities first by those constraints.
    Array<const double> activities;
    Array<Vector> costs;

    // The costs are left out if no surrogate reads visits.
    [[nodiscard]] bool have_costs() const { return !costs.empty(); }
    [[nodiscard]] const Vector& cost(int node, int sample, bool visits) const {
        return costs.line(node * samples + sample, 2)[visits ? 1 : 0];
    }
    // By sample and whether it visits, for number `j` of the constraints.
    [[nodiscard]] std::span<const double> activity(std::size_t j, int node) const {
        return activities.line(j * nodes + node, 2 * samples);
    }
};

// The choices that concern no single sample. The three functions give their numbers.
struct Structure {
    int nodes, features, classes;
    // By choice; the activities then by constraint.
    Array<const double> activities;
    Array<Vector> costs;

    [[nodiscard]] int test(int node, int f) const { return node * (features + 1) + f; }
    [[nodiscard]] int leaf(int node, int side, int label) const {
        return test(nodes, 0) + (2 * node + side) * classes + label;
    }
    [[nodiscard]] int use(int source, bool is_used) const {
        return leaf(nodes, 0, 0) + 2 * source + (is_used ? 1 : 0);
    }
};

// The rules that tell thresholds apart even where they divide the samples alike. Python has the
// last word on them, so whatever may meet them is listed.
struct ThresholdRules {
    // By node and feature, as `Structure::test` numbers them: the least and the greatest rank at
    // which it may test that. Empty if there are no such rules.
    Array<const std::int32_t> least, greatest;
    scoring::MonotoneTable monotone;

    [[nodiscard]] bool exist() const { return !least.empty(); }
};

struct Constraints {
    Predictions predictions;
    Visits visits;
    Structure structure;
    ThresholdRules thresholds;
    // The activity that each constraint allows, and the cost that each surrogate does. Python may
    // lower both whenever the meter reports.
    Array<const double> slack;
    Array<const Cost> surrogate_slack;
    // For each feature, whether any node can test it.
    Array<const bool> usable;
    // Whether the use of one feature can rule out another, and whether any constraint reads uses.
    bool limits_features, reads_uses;

    [[nodiscard]] int size() const { return static_cast<int>(slack.size()); }
    [[nodiscard]] Vector room() const { return Vector::load(surrogate_slack); }
    [[nodiscard]] std::span<const double> activity(int choice) const {
        return structure.activities.line(choice, slack.size());
    }
};

} // namespace oddmodels::ruled
