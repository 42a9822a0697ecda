// Good splits for the upper layers of a tree that is too deep to prove. This is the pilot method:
// each of the purest splits is judged by completing the tree below it, greedily down to the last
// two layers, and exactly in those. It gives no bound.

#include <algorithm>

#include "exact/search.h"

namespace oddmodels::exact {

Answer Search::look_ahead(Set items, int layer, int width, const Spend& spend) {
    const Meter::Listening listening(meter_, cache_.refreshing(spend));
    cache_.refresh();
    is_unrolled_ = false;
    return complete_greedily(items, layer, width, INFINITE);
}

Answer Search::complete_greedily(Set items, int layer, int width, Cost cutoff) {
    if (layer + 2 >= layers_.depth) {
        return solve_node(items, layer, 3, cutoff);
    }
    const Arena::Scope scope(arena_);
    const Tally tally = terminal_->tally(items);
    Answer best{tally.leaf};
    if (std::min(tally.leaf, cutoff) <= table_.price) {
        return best;
    }
    const SortedLists::Scope lists_scope(lists_);
    const MutableSet low = arena_.take<Word>(table_.words), high = arena_.take<Word>(table_.words);
    for (const Purest& purest : purest_splits(items, tally, width)) {
        for (int w = 0; w < table_.words; ++w) {
            low[w] = items[w] & ranked_up_to(table_.ranks(purest.feature), w, purest.level);
            high[w] = items[w] & ~low[w];
        }
        const Cost limit = std::min(best.cost, cutoff);
        Cost cost = table_.price;
        for (const Set side : {Set(low), Set(high)}) {
            cost += cost < limit ? complete_greedily(side, layer + 1, 1, limit - cost).cost : 0;
        }
        if (cost < limit) {
            best = {cost, {table_.numbering[purest.feature] + purest.level, 0, 1}};
        }
    }
    return best;
}

std::span<const Search::Purest> Search::purest_splits(Set items, const Tally& tally, int count) {
    const Lists lists = lists_for(items);
    const std::span<Split> buffer = arena_.take<Split>(costs_->most_splits);
    // Neighbouring splits are nearly alike, so each part of a feature's range gives just one.
    const int parts = 1 + 2 * (count - 1) / table_.features;
    const std::span<Purest> found = arena_.take<Purest>(std::size_t(parts) * table_.features);
    const auto impurity = [](const Split& split) { return split.low_cost + split.high_cost; };
    std::size_t size = 0;
    for (int feature = 0; feature < table_.features; ++feature) {
        const auto splits = terminal_->impurities(items, tally, feature, lists[feature], buffer);
        for (std::size_t part = 0, begin = 0; begin < splits.size(); ++part) {
            const std::size_t end = (part + 1) * splits.size() / parts;
            if (begin < end) {
                const Split best =
                    std::ranges::min(splits.subspan(begin, end - begin), {}, impurity);
                found[size++] = {impurity(best), feature, best.level};
            }
            begin = end;
        }
    }
    const std::span<Purest> first = found.first(std::min<std::size_t>(size, count));
    std::partial_sort(found.begin(), first.end(), found.begin() + std::ptrdiff_t(size));
    return first;
}

} // namespace oddmodels::exact
