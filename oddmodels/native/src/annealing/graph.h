// A diagram as a free acyclic graph.
//
// Layers and pass-through nodes follow from the graph, so a node can be inserted or bypassed
// anywhere and the rest shifts to fit. With K classes, *targets* 0 to K - 1 are the leaves, K is
// the entry, whose negative arc leads to the root, and the rest are nodes.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "annealing/data.h"
#include "annealing/split_table.h"

namespace oddmodels::annealing {

struct Node {
    Split split;
    std::array<int, 2> targets{}; // of the negative arc and of the positive one
    int seat = 0;                 // the place that it would like within its layer
    int buffer = 0;               // which of its two sets holds its positive samples
    // Only in the best diagram: the positions of the nearest samples below and above the cut that
    // reach the node. They are -1 and the number of samples if there is none.
    int low = 0;
    int high = 0;
};

class Graph {
  public:
    static constexpr int UNUSED = -1;

    // A bare leaf.
    explicit Graph(const Data& data);

    int entry;
    int top;                 // no node lies at or beyond it
    std::vector<Node> nodes; // by target

    // The layout, which `arrange` sets.
    std::vector<int> sequence;    // the entry, then the nodes in use, parents first
    int count = 1;                // of those
    std::vector<int> layer;       // by target; UNUSED for the entry too
    std::vector<int> first_layer; // from which pass-through nodes lead to a node
    int size = 0;                 // the nodes, with the pass-through ones
    double node_cost = 0.0;

    [[nodiscard]] bool is_leaf(int target) const { return target < entry; }
    [[nodiscard]] bool is_node(int target) const { return target > entry; }

    // The nodes in use, parents first.
    [[nodiscard]] std::span<const int> in_use() const {
        return std::span(sequence).subspan(1, count - 1);
    }

    // The entry and all nodes below `top`.
    [[nodiscard]] std::span<const Node> stored() const {
        return std::span(nodes).subspan(entry, top - entry);
    }

    // Take these as the entry and the nodes.
    void assign(std::span<const Node> others);

    // Take another's nodes and their order.
    void copy(const Graph& other);

    // Order the nodes, put each in the first layer that it can have, and say whether they fit.
    // Nodes with a double arc are bypassed. So are those below the last layer, by `spare_side`.
    bool arrange(int spare_side, std::int64_t& work);

  private:
    // Each of these two returns false if it had to bypass a node, and all must be done again.
    bool count_parents();
    bool assign_layers(int spare_side);

    bool fits();

    const Data& data_;
    std::vector<int> parents_; // by node, the arcs into it from nodes that have no layer yet
    int reachable_ = 0;
    std::vector<int> occupied_; // by layer
};

} // namespace oddmodels::annealing
