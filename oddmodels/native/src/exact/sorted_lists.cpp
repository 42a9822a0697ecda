#include "exact/sorted_lists.h"

#include <algorithm>
#include <stdexcept>

namespace oddmodels::exact {

SortedLists::SortedLists(const Table& table, int capacity, Meter& meter)
    : table_(table), meter_(meter), capacity_(capacity),
      sets_(zeros<Word>(std::size_t(capacity + 1) * table.words)),
      entries_(uninitialised<Entry>(capacity * table.starts.back() + 1)),
      starts_(zeros<std::int64_t>((capacity + 1) * table.starts.size())) {
    for (int item = 0; item < table.items; ++item) {
        sets_[item / WORD_BITS] |= Word{1} << item % WORD_BITS;
    }
}

int SortedLists::place_holding(Set items) const {
    for (int place = top_; place > 0; --place) {
        const Set held = sets_.line(place, items.size());
        Word lacking = 0;
        for (std::size_t w = 0; w < items.size(); ++w) {
            lacking |= items[w] & ~held[w];
        }
        if (lacking == 0) {
            return place;
        }
    }
    return 0;
}

Lists SortedLists::at(int place) const {
    if (place == 0) {
        return {table_.order, table_.starts};
    }
    return {entries_, starts_.line(place, table_.starts.size())};
}

Lists SortedLists::of(Set items) {
    const int place = place_holding(items);
    const Lists source = at(place);
    if (std::ranges::equal(items, sets_.line(place, items.size()))) {
        return source;
    }
    if (free_places() == 0) {
        throw std::logic_error("The stack of sorted lists is full.");
    }
    std::int64_t end = top_ == 0 ? 0 : at(top_).starts.back();
    ++top_;
    std::ranges::copy(items, sets_.line(top_, items.size()).begin());
    const std::span<std::int64_t> starts = starts_.line(top_, table_.starts.size());
    const std::span<Entry> entries = entries_;
    for (int feature = 0; feature < table_.features; ++feature) {
        starts[feature] = end;
        // Without a branch: every entry is written, and only those of the set are kept. The mark
        // of a new value passes on from an entry that is dropped to the next.
        std::int32_t mark = 0;
        for (const Entry entry : source[feature]) {
            const int is_kept = int(contains(items, entry.item()));
            mark |= entry.code & ~ALL;
            entries[end] = {entry.item() | mark};
            end += is_kept;
            mark &= is_kept - 1;
        }
        meter_.charge(4 + std::ssize(source[feature]));
    }
    starts.back() = end;
    return at(top_);
}

} // namespace oddmodels::exact
