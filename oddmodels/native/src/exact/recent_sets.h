// The similarity bound: dropping items from a set lowers its cost by at most their weight.
#pragma once

#include <array>
#include <cstdint>

#include "common/array.h"
#include "common/bits.h"
#include "common/meter.h"
#include "exact/table.h"

namespace oddmodels::exact {

// The sets that one thread has solved last, with their bounds. `shape` names the nodes below a set.
class RecentSets {
  public:
    // `size`, a power of two, is how many sets are kept for each shape. `typical` is about the
    // least that an item weighs, in the unit of costs.
    RecentSets(const Table& table, int size, Cost typical, Meter& meter);

    void add(Set items, std::int64_t shape, Cost bound);
    // A bound for these items that is at least the given one.
    [[nodiscard]] Cost raised(Set items, std::int64_t shape, Cost bound) const;

  private:
    // Shapes that share a ring are told apart within it.
    static constexpr int RINGS = 61;

    struct Solved {
        std::int64_t shape;
        Cost bound;
    };

    [[nodiscard]] std::size_t place(std::int64_t ring, std::int64_t number) const {
        return ring * size_ + (number & (size_ - 1));
    }

    const Table& table_;
    Meter& meter_;
    std::int64_t size_;
    Cost typical_;
    Array<Solved> solved_;
    Array<Word> sets_;
    std::array<std::int64_t, RINGS> added_ = {};
};

} // namespace oddmodels::exact
