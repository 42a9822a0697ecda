// Among the axis-parallel splits that cost the same, the one with the widest margin.
//
// A split's margin is the gap that it lies in, as a share of the feature's range at its node.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "common/array.h"

namespace oddmodels::margins {

// `oddmodels.solving.margins` describes the fields.
struct Data {
    int samples;
    int features;
    int classes;
    Array<const double> values;
    Array<const double> weight;
    Array<const std::int32_t> order;
    Array<const double> cost;
};

// Nodes come parents first. A target is the place of a node, or ~k for the leaf of class k.
struct Node {
    // A node that sends all samples one way has no feature, and an infinite threshold.
    static constexpr int NO_FEATURE = -1;

    int feature;
    double threshold;
    std::array<int, 2> targets;
};

class Widening {
  public:
    Widening(Data data, std::vector<Node> nodes);

    // Go through the nodes from the root down. Without sorted features, each keeps its feature
    // and its samples' sides. Without costs, each sample keeps its prediction.
    void run();

    [[nodiscard]] const std::vector<Node>& nodes() const { return nodes_; }
    // Whether some node's samples would get the same predictions if all took one side, before
    // or after the run.
    [[nodiscard]] bool has_idle_node() const { return has_idle_node_; }

  private:
    struct Choice {
        double margin;
        Node node;
    };

    [[nodiscard]] double value(int sample, int feature) const;
    [[nodiscard]] int side_of(const Node& node, int sample) const;
    [[nodiscard]] int prediction(int target, int sample) const;
    [[nodiscard]] bool is_idle(const Node& node, std::span<const int> samples) const;
    // The node with its threshold in the middle of its gap.
    [[nodiscard]] Choice centred(const Node& node, std::span<const int> samples) const;
    // Fill in `changes_` for the samples of the node at this place.
    void price_sides(int place);
    // Replace `best` by any split of this feature that costs the same and is wider.
    void try_feature(int place, int feature, Choice& best);

    Data data_;
    std::vector<Node> nodes_;
    // By node, the samples that reach it. By sample, the last node at which it was priced.
    std::vector<std::vector<int>> samples_at_;
    std::vector<int> priced_at_, sorted_;
    // By sample, how its cost changes if it takes each side. Then their sums over the node.
    std::vector<std::array<double, 2>> changes_;
    std::array<double, 2> totals_ = {};
    // Changes of cost up to this size are rounding errors.
    double tie_ = 0;
    bool has_idle_node_ = false;
};

} // namespace oddmodels::margins
