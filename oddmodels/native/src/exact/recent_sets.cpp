#include "exact/recent_sets.h"

#include <algorithm>
#include <bit>

namespace oddmodels::exact {

RecentSets::RecentSets(const Table& table, int size, Cost typical, Meter& meter)
    : table_(table), meter_(meter), size_(size), typical_(typical),
      solved_(uninitialised<Solved>(RINGS * size_)),
      sets_(uninitialised<Word>(RINGS * size_ * table.words)) {}

void RecentSets::add(Set items, std::int64_t shape, Cost bound) {
    const std::int64_t ring = shape % RINGS;
    const std::size_t at = place(ring, added_[ring]++);
    solved_[at] = {shape, bound};
    std::ranges::copy(items, sets_.line(at, items.size()).begin());
}

Cost RecentSets::raised(Set items, std::int64_t shape, Cost bound) const {
    const std::int64_t ring = shape % RINGS, added = added_[ring];
    const std::size_t words = items.size();
    for (std::int64_t age = 1; age <= std::min(added, size_); ++age) {
        const std::size_t at = place(ring, added - age);
        Cost gain = solved_[at].bound - bound;
        if (solved_[at].shape != shape || gain <= 0) {
            continue;
        }
        const Set other = sets_.line(at, words);
        std::int64_t lacking = 0;
        for (std::size_t w = 0; w < words; ++w) {
            lacking += std::popcount(other[w] & ~items[w]);
        }
        meter_.count(2 + table_.words / 4);
        if (lacking * typical_ >= gain) {
            continue; // weighing them would most likely be in vain
        }
        for (std::size_t w = 0; w < words; ++w) {
            for_each_member(other[w] & ~items[w], w,
                            [&](int item) { gain -= table_.weight[item] * table_.scale; });
        }
        bound += std::max<Cost>(gain, 0);
    }
    return bound;
}

} // namespace oddmodels::exact
