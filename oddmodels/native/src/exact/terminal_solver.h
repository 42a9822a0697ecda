// All that the search needs to know of the cost: a leaf, one split, and the last two layers.
//
// The search is right for any cost with two properties. More items never cost less, and dropping
// items lowers a cost by at most their weight.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>

#include "common/arena.h"
#include "common/bits.h"
#include "common/meter.h"
#include "exact/sorted_lists.h"
#include "exact/table.h"

namespace oddmodels::exact {

// What one thread's search and its terminal solver share.
struct Workspace {
    Meter& meter;
    Arena& arena;
    SortedLists& lists;
};

// The sums over a set of items.
struct Tally {
    int count;
    // The most that the items can cost, and their cost as the best leaf.
    Cost weight;
    Cost leaf;
    // What the terminal solver needs to cost their splits. It lies in the arena.
    std::span<std::int64_t> sums;
};

// A split of one feature, with the cost of each side as a leaf.
struct Split {
    std::int32_t level;
    Cost low_weight;
    Cost low_cost;
    Cost high_cost;
};

// The forms of two layers, by the side that ends in a leaf. The other sides end in stumps.
enum Form : unsigned { ALL_LEAVES = 0, LOW_LEAF = 1, HIGH_LEAF = 2, NO_LEAF = 4 };
constexpr std::array<Form, 3> FORMS = {LOW_LEAF, HIGH_LEAF, NO_LEAF};

// A question for the cheapest split of some items, with at most one more node on each side.
struct TwoLayers {
    Set items;
    // The forms that are allowed, joined by `|`.
    unsigned forms;
    Cost cutoff;
    // For the low and the high side: the items that reach it from other parents, and a lower bound.
    std::array<Set, 2> joining;
    std::array<Cost, 2> floors;

    // The items together with those that join them.
    [[nodiscard]] Set everyone(Arena& arena) const;
};

// A cost without the price of the upper node. Split 0 says that it is only a lower bound.
struct Terminal {
    Cost cost;
    std::int64_t split = 0;
    Form form = ALL_LEAVES;
};

class TerminalSolver {
  public:
    virtual ~TerminalSolver() = default;

    virtual Tally tally(Set items) = 0;
    // A lower bound on the cost of a set with so many leaves.
    [[nodiscard]] virtual Cost bound_with(int leaves, const Tally& tally) = 0;
    // Writes the splits of a feature that leave neither side empty into `buffer`, in rising order.
    // `sorted` is that feature's list for the items, or for more.
    virtual std::span<const Split> splits(Set items, const Tally& tally, int feature,
                                          std::span<const Entry> sorted,
                                          std::span<Split> buffer) = 0;
    // As `splits`, with the impurity of each side in the place of its cost. It guides heuristics.
    virtual std::span<const Split> impurities(Set items, const Tally& tally, int feature,
                                              std::span<const Entry> sorted,
                                              std::span<Split> buffer) {
        return splits(items, tally, feature, sorted, buffer);
    }
    // The best split between two leaves.
    virtual Terminal stump(Set items) = 0;
    // The least cost if that is under the cutoff, and otherwise a bound of at least the cutoff.
    virtual Terminal two_layers(const TwoLayers& question) = 0;
};

// The costs of a table's items. All threads share them, and each makes a solver of its own.
class Costs {
  public:
    explicit Costs(Table table);
    virtual ~Costs() = default;

    [[nodiscard]] virtual std::unique_ptr<TerminalSolver> solver(Workspace workspace) const = 0;
    // About the work of solving two layers for all items.
    [[nodiscard]] virtual std::int64_t terminal_work() const = 0;

    const Table table;
    // The most splits of any feature.
    const int most_splits;
};

// `TerminalSolver::stump`, by going through the splits of every feature.
Terminal best_listed_split(TerminalSolver& solver, const Costs& costs, Workspace workspace,
                           Set items);

} // namespace oddmodels::exact
