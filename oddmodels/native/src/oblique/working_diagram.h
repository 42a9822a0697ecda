// The diagram that one search is changing: where it sends the samples, and what it costs.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include "common/array.h"
#include "oblique/data.h"
#include "scoring/evaluator.h"

namespace oddmodels::oblique {

// All by place in the skeleton. Python owns these arrays, and its perturbations write to them.
struct NodeArrays {
    Array<double> planes;
    Array<Target> arcs;
    Array<std::uint8_t> sides;    // the side of every sample, whether it reaches the node or not
    Array<std::uint8_t> used;     // whether the root leads to the node
    Array<std::uint64_t> settled; // a hash of the samples that the node was last refitted to
};

class WorkingDiagram {
  public:
    WorkingDiagram(Data problem, NodeArrays arrays, scoring::FormTable forms)
        : data(std::move(problem)), evaluator(std::move(forms)), arrays_(std::move(arrays)) {}

    const Data data;
    scoring::Evaluator evaluator;

    [[nodiscard]] Plane plane(int node) const {
        return arrays_.planes.line(node, data.features + 1);
    }
    [[nodiscard]] Target& arc(Target node, int side) const { return arrays_.arcs[2 * node + side]; }
    [[nodiscard]] std::uint64_t& settled(int node) const { return arrays_.settled[node]; }
    [[nodiscard]] bool is_used(Target node) const { return arrays_.used[node] != 0; }
    [[nodiscard]] int side(Target node, int sample) const {
        return arrays_.sides[node * data.samples + sample];
    }

    // The class that a sample gets if it is sent to `target`.
    [[nodiscard]] int label(int sample, Target target) const {
        while (target >= 0) {
            target = next(target, sample);
        }
        return int(~target);
    }

    // A node with equal arcs stands for a pass-through, and tests nothing.
    [[nodiscard]] bool tests(int node, int feature) const {
        return is_used(node) && arc(node, 0) != arc(node, 1) && plane(node)[feature] != 0;
    }

    // Write the samples that visit a node to the front of `room`, and return that part.
    [[nodiscard]] std::span<int> samples_at(int node, std::span<int> room) const;

    // Bring the sides up to date with the node's plane.
    void update_sides(int node);

    // Bring the used nodes, the evaluator and the costs up to date with the sides and the arcs.
    // Returns the score.
    double evaluate();

    [[nodiscard]] double objective() const { return objective_; }
    [[nodiscard]] double penalties() const { return penalties_; }
    [[nodiscard]] double score() const { return objective_ + penalties_; }

    // The next three tell the evaluator of a change that the diagram has not made. Each returns
    // the change in the penalties. A sign of 1 adds, and one of -1 takes off.

    // A sample's path from `target` to its leaf.
    double charge_path(int sample, Target target, double sign);
    // A sample goes from the node's other side to this one.
    double charge_crossing(int sample, int node, int side);
    // A node tests a feature.
    double charge_feature(int node, int feature, double sign);

    // What a sample's path from `target` costs at the evaluator's prices.
    [[nodiscard]] double price_of_path(int sample, Target target) const;

  private:
    [[nodiscard]] Target next(Target node, int sample) const {
        return arc(node, side(node, sample));
    }

    double charge_nodes();
    void charge_features();

    NodeArrays arrays_;
    double objective_ = 0, penalties_ = 0;
};

} // namespace oddmodels::oblique
