// Whether a tree of so many nodes, of any depth, fits some items without an error.
//
// Fewer items never need more nodes. Two things follow.
//
// The root gives its smaller subtree some budget. That subtree may as well take all the items that
// it can from one end of a feature. They are a *prefix*, and the other subtree must fit the rest.
//
// If what is left without several prefixes at once does not fit, then none of their rests does.
// Most sets are far from fitting, so one question rules out a whole group of splits.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "common/arena.h"
#include "common/meter.h"
#include "exact/boxes.h"
#include "exact/cache.h"
#include "exact/table.h"

namespace oddmodels::exact {

class ErrorFreeTrees {
  public:
    // The items are sorted by `label`. Those that no feature tells apart must have the same one.
    ErrorFreeTrees(Table table, Array<const std::int32_t> label, std::shared_ptr<Cache> cache,
                   std::int64_t interval);

    // The splits of such a tree, each before its low and its high subtree, with 0 for a leaf.
    // Empty if there is none.
    std::vector<std::int64_t> find(Set items, int nodes, const Spend& spend);

  private:
    // An end of a feature is a direction: 2 * feature for the low end, and 1 more for the high.
    // The prefix holds the items with the first so many of the feature's `values` from there.
    struct Prefix {
        int direction;
        int values;
        Set items;
        int size;
    };

    // The root of a tree that fits, with the nodes of its low side. Split 0 says that none does.
    struct Root {
        std::int64_t split = 0;
        int low_nodes = 0;
    };

    // An item in the order of a direction, and how many values come before its own.
    struct Place {
        std::int16_t item, values_before;
    };

    [[nodiscard]] bool has_one_class(Set items) const;
    // It leaves the items in `boxes_`, if they have several classes.
    bool fits_stump(Set items);
    bool fits(Set items, int nodes);
    void write_tree(Set items, int nodes, std::vector<std::int64_t>& splits);

    // For items that need at least two nodes.
    Root root_for(Set items, int nodes);
    // The most values that a stump can take from a direction.
    int stump_values(Set items, int direction);
    // Raise `values` as far as `small` nodes can take them. False if that is found to be of no use,
    // as even the rest after so many values does not fit in `large` nodes.
    bool lengthen(Set items, int direction, int& values, int small, int large);
    // A prefix whose rest fits in so many nodes, or null.
    const Prefix* with_fitting_rest(Set items, std::span<Prefix> prefixes, int nodes);

    // These lie in the arena.
    Prefix prefix_of(Set items, int direction, int values);
    Set without(Set items, Set removed);

    Table table_;
    Array<const std::int32_t> label_;
    std::shared_ptr<Cache> shared_cache_;
    Cache::View cache_;
    Meter meter_;
    Arena arena_;
    Boxes boxes_;
    // By direction.
    Array<Place> places_;
    // By the nodes for the rest, the share of a set that a group of prefixes may cover. It grows
    // while groups are ruled out, and shrinks when one has to be divided.
    std::vector<double> shares_;
};

} // namespace oddmodels::exact
