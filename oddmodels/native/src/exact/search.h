// One thread's branch and bound. docs/concepts/exact-search.md explains its bounds.
//
// `search.cpp` has all that can be known of a frontier before branching, and `branching.cpp` the
// moves of one node. `lookahead.cpp` is a heuristic on the same data.
#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "common/arena.h"
#include "common/array.h"
#include "common/meter.h"
#include "exact/cache.h"
#include "exact/frontier.h"
#include "exact/recent_sets.h"
#include "exact/sorted_lists.h"
#include "exact/terminal_solver.h"

namespace oddmodels::exact {

// The skeleton. `oddmodels.exact.layers` makes it, and describes the fields.
struct Layers {
    // `shapes` tells this many numbers of nodes apart.
    static constexpr int SIZES = 65;
    // A layer of this reach is the root of a tree of any depth, and so are all nodes below it.
    static constexpr int ANY = 1 << 20;

    bool is_tree;
    Array<const std::int64_t> widths;
    Array<const std::int64_t> reach;
    Array<const std::int64_t> shapes;

    int depth = static_cast<int>(widths.size());

    [[nodiscard]] int width(int layer) const { return layer < depth ? int(widths[layer]) : 0; }
    [[nodiscard]] int below(int layer) const { return reach[layer] == ANY ? layer : layer + 1; }
    // The nodes that one of so many leaves for others. Any number is enough for both sides.
    [[nodiscard]] static int spare(int nodes) { return nodes == ANY ? 2 * ANY : nodes - 1; }
    // The most of so many nodes that one node of a layer can lead to, itself included.
    [[nodiscard]] int usable(int layer, int nodes) const {
        return int(std::min<std::int64_t>(nodes, reach[layer]));
    }
};

// What differs between the threads of a search, and what depends on the memory at hand.
struct Settings {
    // Features are tried from this one on, in steps of so many.
    int first_feature;
    int feature_step;
    // How many sorted lists of smaller sets may be kept.
    int sorted_lists;
    // About the least that an item weighs, in the unit of costs.
    Cost typical_weight;
    // The work between two reports.
    std::int64_t interval;
};

class Search {
  public:
    Search(std::shared_ptr<const Costs> costs, Layers layers, std::shared_ptr<Cache> cache,
           const Settings& settings);

    // The least cost of the diagrams that have a root at this frontier's one node, or a bound of at
    // least the cutoff. It may end at the first solution that costs no more than `enough`.
    Cost solve_root(const Frontier& frontier, Cost cutoff, Cost enough, const Spend& spend);
    // The state of that search. `spend` may read it, and lower its cutoff.
    Branching root{INFINITE};

    // Any frontier, of which a node may also end up as a leaf.
    Answer solve(const Frontier& frontier, Cost cutoff, const Spend& spend);

    // A good move for the root of a subtree, from so many of the purest splits, and a cost that it
    // attains. The subtree is limited by its layer alone.
    Answer look_ahead(Set items, int layer, int width, const Spend& spend);

    // The cost of the best leaf for some items.
    Cost leaf_cost(Set items);

    [[nodiscard]] std::int64_t work() const { return meter_.work(); }

  private:
    // The two targets of a node. If one is a leaf, `rest` bounds the cost below the other, were it
    // to get all the items.
    struct Wiring {
        int low;
        int high;
        Cost rest = 0;
    };

    // A node that is being branched on. Its items weigh `weight`.
    struct Node {
        const Frontier& frontier;
        Branching& branching;
        Cost weight;
    };

    struct Purest {
        Cost impurity;
        int feature;
        std::int32_t level;

        auto operator<=>(const Purest&) const = default;
    };

    Key key_of(const Frontier& frontier, std::int64_t shape);
    // The sorted lists of these items, or of more if there is no room.
    Lists lists_for(Set items);

    // Any frontier. If it stands for an interval of several `splits`, the answer is only a bound.
    Answer solve_frontier(const Frontier& frontier, Cost cutoff, int splits);
    // One open node with up to `nodes` nodes, itself included.
    Answer solve_node(Set items, int layer, int nodes, Cost cutoff);
    // Nodes that can share nothing but their budget.
    Answer divide_budget(const Frontier& frontier, Cost cutoff);
    // The total if no open node shares anything with another. The first gets `first` nodes, the
    // rest of its layer `others`, and those of the next layer what is spare.
    Cost solve_independently(const Frontier& frontier, int first, int others, Cost cutoff);

    // Search the moves of the first node, or until one costs no more than `enough`.
    Cost branch(const Frontier& frontier, Branching& branching, Cost enough);
    Cost branch_at_end(const Frontier& frontier, Branching& branching, int fresh);
    Cost pass_all(const Node& node, int target, Cost leaf);
    // For a wiring after which only stumps can follow. True if that has settled all its splits.
    bool settle_wiring(const Node& node, const Wiring& wiring);
    void try_splits_beside_leaf(const Node& node, const Wiring& wiring, int feature,
                                std::span<const Split> splits);
    void bisect_splits(const Node& node, const Wiring& wiring, int feature,
                       std::span<const Split> splits);
    // The cost of what follows if ranks `up_to` one level go low and those `above` another go high.
    Cost solve_after(const Frontier& frontier, const Wiring& wiring, int feature,
                     std::int32_t up_to, std::int32_t above, Cost cutoff, int splits);

    // As `look_ahead`. A cost of at least the cutoff means nothing.
    Answer complete_greedily(Set items, int layer, int width, Cost cutoff);
    // Up to so many splits, the purest first. They lie in the arena.
    std::span<const Purest> purest_splits(Set items, const Tally& tally, int count);

    std::shared_ptr<const Costs> costs_;
    const Table& table_;
    Layers layers_;
    Settings settings_;
    std::shared_ptr<Cache> shared_cache_;
    Cache::View cache_;
    Meter meter_;
    Arena arena_;
    SortedLists lists_;
    RecentSets recent_;
    std::unique_ptr<TerminalSolver> terminal_;
    Array<Word> nobody_;
    // Whether parts are solved as if no arcs merged, which gives only a bound.
    bool is_unrolled_ = false;
};

} // namespace oddmodels::exact
