// For ever smaller sets of items, the items in the order of each feature.
//
// A list leaves out the items of the feature's top rank. They are never on a low side, and in
// sparse data they are most items.
#pragma once

#include <cstdint>
#include <span>

#include "common/array.h"
#include "common/bits.h"
#include "common/meter.h"
#include "exact/table.h"

namespace oddmodels::exact {

// The lists of one set.
struct Lists {
    std::span<const Entry> entries;
    std::span<const std::int64_t> starts;

    [[nodiscard]] std::span<const Entry> operator[](int feature) const {
        return entries.subspan(starts[feature], starts[feature + 1] - starts[feature]);
    }
};

// A stack of lists, whose bottom holds all items.
class SortedLists {
  public:
    // Lists that are pushed while a scope lives are popped when it ends.
    class Scope {
      public:
        explicit Scope(SortedLists& lists) : lists_(lists), top_(lists.top_) {}
        Scope(const Scope&) = delete;
        Scope& operator=(const Scope&) = delete;
        ~Scope() { lists_.top_ = top_; }

      private:
        SortedLists& lists_;
        int top_;
    };

    // `capacity` is how many may be pushed.
    SortedLists(const Table& table, int capacity, Meter& meter);

    [[nodiscard]] int free_places() const { return capacity_ - top_; }
    // The shortest lists on the stack that hold all these items.
    [[nodiscard]] Lists holding(Set items) const { return at(place_holding(items)); }
    // The lists of just these items. They are pushed, unless the stack has them.
    Lists of(Set items);

  private:
    [[nodiscard]] int place_holding(Set items) const;
    [[nodiscard]] Lists at(int place) const;

    const Table& table_;
    Meter& meter_;
    int capacity_, top_ = 0;
    Array<Word> sets_;
    Array<Entry> entries_;
    Array<std::int64_t> starts_;
};

} // namespace oddmodels::exact
