// The states of the search, and its moves from one to the next.
#pragma once

#include <algorithm>
#include <cstdint>

#include "common/bits.h"
#include "exact/table.h"

namespace oddmodels::exact {

// The open nodes of a diagram that is being built layer by layer, each with the items at it.
struct Frontier {
    // So many nodes of `layer` have no split yet, and so many of the next layer are open.
    int now;
    int later;
    int layer;
    // So many more nodes may be opened.
    int spare;
    // The set of each open node, one after another.
    Set sets;

    [[nodiscard]] int size() const { return now + later; }
    [[nodiscard]] Set set(int node, std::size_t words) const {
        return sets.subspan(node * words, words);
    }
};

// The target of an arc is a node of the next layer, counted from 0, or this.
constexpr int LEAF = -1;

// What the first open node does. Split 0 sends all items low, so the default is no node at all.
struct Move {
    std::int64_t split = 0;
    int low = LEAF;
    int high = LEAF;
};

// The answer to a question with a cutoff. A cost under the cutoff is the least, and `move` attains
// it. Any other cost is only a lower bound.
struct Answer {
    Cost cost;
    Move move = {};
    // If the open nodes share nothing but their budget: the nodes that the first one gets.
    int share = 0;
};

// The state of the search among the moves of one node.
struct Branching {
    // Only a move that costs less than this is of interest.
    Cost cutoff;
    // The least bound of all moves so far.
    Cost bound = INFINITE;
    // The cheapest move that was under the cutoff.
    Answer found = {INFINITE};

    void record(Cost cost, const Move& move) {
        bound = std::min(bound, cost);
        if (cost < cutoff) {
            cutoff = cost;
            found = {cost, move};
        }
    }
};

} // namespace oddmodels::exact
