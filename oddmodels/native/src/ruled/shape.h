// A diagram without its splits and classes. `oddmodels.exact.ruled.shapes` makes it.
#pragma once

#include <array>
#include <vector>

#include "common/bits.h"

namespace oddmodels::ruled {

// The sides of a split.
constexpr int LOW = 0, HIGH = 1;

// In place of a child.
constexpr int LEAF = -1;

// Which splits may send all samples one way. Each value allows what the one before it does.
enum class Idle { NONE, PASS_THROUGH, ANY_CONSTANT, ANY };

struct Node {
    std::array<int, 2> child;
    // The first node of the next layer.
    int layer_end;
    // A random word for all that the node's bound depends on, but for its samples and features.
    Word kind;
    // Whether it has several parents, and whether some node of the next layer has.
    bool is_merged, precedes_merge;

    [[nodiscard]] bool has_leaf(int side) const { return child[side] == LEAF; }
    [[nodiscard]] bool is_stump() const { return has_leaf(LOW) && has_leaf(HIGH); }
};

struct Shape {
    // Numbered layer by layer. A layer is named by its first node.
    std::vector<Node> nodes;
    // A random word, which is new for each enumeration.
    Word key;
    Idle idle;

    [[nodiscard]] int size() const { return static_cast<int>(nodes.size()); }

    [[nodiscard]] int layers() const {
        int count = 0;
        for (int layer = 0; layer < size(); layer = nodes[layer].layer_end) {
            ++count;
        }
        return count;
    }
};

} // namespace oddmodels::ruled
