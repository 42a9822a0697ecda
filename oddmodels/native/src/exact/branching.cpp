// The moves of a frontier's first node: two targets, which are its wiring, and a split.
//
// Taking items away never raises the least cost of what lies below, and lowers it by at most their
// weight. So most splits are ruled out by their neighbours.

#include <algorithm>
#include <array>

#include "exact/search.h"

namespace oddmodels::exact {

namespace {

// An interval that holds more 64ths of a node's weight is halved without a try. One of few splits
// gains less from a try.
constexpr int WIDE = 42, WIDE_OF_FEW = 30, MANY_SPLITS = 12;

// The frontier moves on to the next layer. The largest set goes first: its moves cost more, so
// fewer of them survive.
Frontier next_layer(const Frontier& frontier, int layer, MutableSet sets, std::size_t words) {
    int largest = 0, most = 0;
    for (int j = 0; j < frontier.later; ++j) {
        if (const int size = size_of(frontier.set(j, words)); size > most) {
            most = size;
            largest = j;
        }
    }
    if (largest != 0) {
        std::ranges::swap_ranges(sets.first(words), sets.subspan(largest * words, words));
    }
    return {frontier.later, 0, layer, frontier.spare, sets};
}

// The place at which to halve the splits from `first` to `last`. It is near their middle, at a
// level that other sets would choose too, so that the same parts come up again.
int common_middle(std::span<const Split> splits, int first, int last, int levels) {
    const int margin = (last - first) * 3 / 8;
    int middle = first + margin, below = 0, above = levels, level = levels / 2;
    while (level < splits[middle].level || level > splits[last - margin].level) {
        if (level < splits[middle].level) {
            below = level + 1;
        } else {
            above = level;
        }
        level = (below + above) / 2;
    }
    while (splits[middle + 1].level <= level) {
        ++middle;
    }
    return middle;
}

// In a tree, a side that costs nothing as a leaf may as well take all the items that it can.
std::span<const Split> undominated(std::span<const Split> splits) {
    while (splits.size() > 1 && splits[1].low_cost == 0) {
        splits = splits.subspan(1);
    }
    while (splits.size() > 1 && splits[splits.size() - 2].high_cost == 0) {
        splits = splits.first(splits.size() - 1);
    }
    return splits;
}

} // namespace

Cost Search::branch(const Frontier& frontier, Branching& branching, Cost enough) {
    const auto& [now, later, layer, spare, sets] = frontier;
    // So many new nodes may become targets.
    const int fresh = std::min({spare, 2, layers_.width(layer + 1) - later});
    const bool is_alone = frontier.size() == 1, is_shallow = layer + 2 == layers_.depth;
    if (is_alone && (fresh == 0 || spare == 1 || is_shallow)) {
        return branch_at_end(frontier, branching, fresh);
    }

    const Arena::Scope scope(arena_);
    const SortedLists::Scope lists_scope(lists_);
    const Set items = frontier.set(0, table_.words);
    const Lists lists = lists_for(items);
    const Tally tally = terminal_->tally(items);
    const Node node{frontier, branching, tally.weight};

    // In a tree with nodes to spare, a child that turns out a leaf covers all the wirings but one.
    const bool is_roomy = layers_.is_tree && layers_.reach[layers_.below(layer)] < spare;
    const int targets = later + std::min(fresh, 1), first_target = is_roomy ? 0 : LEAF;
    const std::span<Cost> rests = arena_.take<Cost>(targets);
    if (!is_roomy && !is_alone) {
        pass_all(node, LEAF, tally.leaf);
    }
    for (int target = 0; target < targets && !is_roomy; ++target) {
        rests[target] = pass_all(node, target, tally.leaf);
    }

    const std::span<Wiring> wirings = arena_.take<Wiring>(std::size_t(targets + 2) * (targets + 1));
    std::size_t open = 0;
    for (int low = first_target; low < targets; ++low) {
        for (int high = first_target; high < targets + int(low == later && fresh == 2); ++high) {
            if (low == high || branching.found.cost <= enough) {
                continue;
            }
            const bool has_leaf = std::min(low, high) == LEAF;
            const Wiring wiring{low, high, has_leaf ? rests[std::max(low, high)] : 0};
            const int opened = int(low >= later) + int(high >= later);
            if (now == 1 && is_shallow && opened < fresh && has_leaf) {
                continue; // one more stump is free, and no worse than the leaf
            }
            if (!((opened == spare || is_shallow) && settle_wiring(node, wiring))) {
                wirings[open++] = wiring;
            }
        }
    }

    const std::span<Split> buffer = arena_.take<Split>(costs_->most_splits);
    int feature = settings_.first_feature;
    for (int done = 0; done < table_.features && open > 0 && branching.found.cost > enough;
         ++done) {
        auto splits = terminal_->splits(items, tally, feature, lists[feature], buffer);
        splits = layers_.is_tree ? undominated(splits) : splits;
        for (const Wiring& wiring : wirings.first(splits.empty() ? 0 : open)) {
            if (wiring.low == LEAF || wiring.high == LEAF) {
                try_splits_beside_leaf(node, wiring, feature, splits);
            } else {
                bisect_splits(node, wiring, feature, splits);
            }
        }
        feature = (feature + settings_.feature_step) % table_.features;
    }
    return branching.bound;
}

// The only open node, if at most one layer can follow it.
Cost Search::branch_at_end(const Frontier& frontier, Branching& branching, int fresh) {
    const unsigned forms = fresh == 2 ? NO_LEAF : LOW_LEAF | HIGH_LEAF;
    const Cost price = table_.price;
    const Terminal best =
        fresh == 0 ? terminal_->stump(frontier.sets)
                   : terminal_->two_layers(
                         {frontier.sets, forms, branching.cutoff - price, {nobody_, nobody_}, {}});
    if (best.split != 0) {
        const int low = best.form == HIGH_LEAF || best.form == NO_LEAF ? 0 : LEAF;
        const int high = best.form == NO_LEAF ? 1 : best.form == LOW_LEAF ? 0 : LEAF;
        branching.found = {price + best.cost, {best.split, low, high}};
    }
    return price + best.cost;
}

// Send all items to one target; for a leaf, by way of a stump. Gives a bound on all that follows.
Cost Search::pass_all(const Node& node, int target, Cost leaf) {
    const Frontier& frontier = node.frontier;
    Answer own{table_.price, {0, target, LEAF}};
    Cost limit = node.branching.cutoff;
    if (target == LEAF) {
        own = solve_node(frontier.set(0, table_.words), frontier.layer, 1, INFINITE);
    } else if (frontier.size() == 1) {
        // Solved past the cutoff, it rules out the splits that take off a small leaf.
        limit =
            frontier.spare <= 2 ? std::max(limit, leaf + table_.price) : limit + (limit * 5 >> 3);
    }
    const Cost rest = solve_after(frontier, {target, LEAF}, 0, ALL, ALL, limit - own.cost, 1);
    node.branching.record(own.cost + rest, own.move);
    return rest;
}

// For the last node of a layer this is exact. Otherwise it is a bound, by unrolling the others.
bool Search::settle_wiring(const Node& node, const Wiring& wiring) {
    const auto& [now, later, layer, spare, sets] = node.frontier;
    Branching& branching = node.branching;
    const int opened = std::max({later, wiring.low + 1, wiring.high + 1});
    const Form form = wiring.low == LEAF ? LOW_LEAF : wiring.high == LEAF ? HIGH_LEAF : NO_LEAF;
    TwoLayers question{node.frontier.set(0, table_.words), form, 0, {nobody_, nobody_}, {}};
    Cost others = 0;
    for (int j = 1; j < now + later; ++j) {
        const Set items = node.frontier.set(j, table_.words);
        const bool is_later = j >= now;
        const int nodes = is_later ? 1 : 1 + std::min(opened, 2) + spare - (opened - later);
        const Cost cost =
            solve_node(items, layer + int(is_later), nodes, branching.cutoff - others).cost;
        if (is_later && (j - now == wiring.low || j - now == wiring.high)) {
            const int side = int(j - now == wiring.high);
            question.joining[side] = items;
            question.floors[side] = cost;
        } else {
            others += cost;
        }
    }
    Terminal best{others + question.floors[0] + question.floors[1]};
    if (best.cost < branching.cutoff) {
        question.cutoff = branching.cutoff - others - table_.price;
        best = terminal_->two_layers(question);
        best.cost += others + table_.price;
    }
    if (now > 1 && best.cost < branching.cutoff) {
        return false;
    }
    branching.record(best.cost, {best.split, wiring.low, wiring.high});
    return true;
}

// From the largest leaf down, the other side only grows, so each of its costs bounds the next.
void Search::try_splits_beside_leaf(const Node& node, const Wiring& wiring, int feature,
                                    std::span<const Split> splits) {
    Branching& branching = node.branching;
    const bool leaf_is_low = wiring.low == LEAF;
    Cost known = 0;
    const auto for_each_split = [&](auto visit) {
        Cost before = -1;
        for (std::size_t j = 0; j < splits.size(); ++j) {
            const Split& split = splits[leaf_is_low ? splits.size() - 1 - j : j];
            const Cost leaf = table_.price + (leaf_is_low ? split.low_cost : split.high_cost);
            // A split is no better than a neighbour that gives the leaf more at no more cost.
            if (leaf != before) {
                const Cost taken = leaf_is_low ? split.low_weight : node.weight - split.low_weight;
                visit(split.level, leaf, leaf + std::max(known, wiring.rest - taken));
            }
            before = leaf;
        }
    };

    Cost cheapest_leaf = INFINITE;
    for_each_split([&](std::int32_t, Cost leaf, Cost bound) {
        cheapest_leaf = bound < branching.cutoff ? leaf : cheapest_leaf;
    });
    for_each_split([&](std::int32_t level, Cost leaf, Cost bound) {
        if (bound < branching.cutoff) {
            // Solving past this split's own cutoff is what rules out the following ones.
            const Cost cutoff = branching.cutoff - cheapest_leaf;
            known = solve_after(node.frontier, wiring, feature, level, level, cutoff, 1);
            bound = leaf + known;
        }
        branching.record(bound, {table_.numbering[feature] + level, wiring.low, wiring.high});
    });
    meter_.count(2 * std::ssize(splits));
}

// Leaving out the items within an interval of splits bounds them all.
void Search::bisect_splits(const Node& node, const Wiring& wiring, int feature,
                           std::span<const Split> splits) {
    struct Interval {
        int first;
        int last;
        Cost bound;
    };
    Branching& branching = node.branching;
    const Cost price = table_.price;
    std::array<Interval, 64> stack; // enough to bisect 2^32 splits
    std::size_t height = 0;
    stack[height++] = {0, int(splits.size()) - 1, 0};
    while (height > 0) {
        auto [first, last, bound] = stack[--height];
        const Split &low = splits[first], &high = splits[last];
        const bool has_many = last - first >= MANY_SPLITS;
        const Cost widest = node.weight * (has_many ? WIDE : WIDE_OF_FEW) >> 6;
        if (bound < branching.cutoff && high.low_weight - low.low_weight <= widest) {
            const Cost below = solve_after(node.frontier, wiring, feature, low.level, high.level,
                                           branching.cutoff - price, last - first + 1);
            bound = std::max(bound, price + below);
        }
        if (first == last || bound >= branching.cutoff) {
            branching.record(bound,
                             {table_.numbering[feature] + low.level, wiring.low, wiring.high});
            continue;
        }
        // Halves that overlap in their middle split have sides in common, which the cache knows.
        const int middle = has_many ? common_middle(splits, first, last, table_.splits(feature))
                                    : (first + last) / 2;
        stack[height++] = {has_many ? middle : middle + 1, last, bound};
        stack[height++] = {first, middle, bound};
    }
}

Cost Search::solve_after(const Frontier& frontier, const Wiring& wiring, int feature,
                         std::int32_t up_to, std::int32_t above, Cost cutoff, int splits) {
    const Arena::Scope scope(arena_);
    const std::size_t words = table_.words;
    const int now = frontier.now - 1;
    const int later = std::max({frontier.later, wiring.low + 1, wiring.high + 1});
    const MutableSet sets = arena_.take<Word>((now + later) * words);
    const auto kept_end = std::ranges::copy(frontier.sets.subspan(words), sets.begin()).out;
    std::fill(kept_end, sets.end(), 0);

    const Set items = frontier.set(0, words);
    const auto ranks = table_.ranks(feature);
    if (wiring.low != LEAF) {
        const MutableSet target = sets.subspan((now + wiring.low) * words, words);
        for (std::size_t w = 0; w < words; ++w) {
            target[w] |= items[w] & ranked_up_to(ranks, int(w), up_to);
        }
    }
    if (wiring.high != LEAF) {
        const MutableSet target = sets.subspan((now + wiring.high) * words, words);
        for (std::size_t w = 0; w < words; ++w) {
            target[w] |= items[w] & ~ranked_up_to(ranks, int(w), above);
        }
    }
    meter_.charge(30 + 4 * std::int64_t{table_.words});

    const Frontier next{now, later, frontier.layer, frontier.spare - (later - frontier.later),
                        sets};
    const int below = layers_.below(frontier.layer);
    return solve_frontier(now > 0 ? next : next_layer(next, below, sets, words), cutoff, splits)
        .cost;
}

} // namespace oddmodels::exact
