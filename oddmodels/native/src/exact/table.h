// The data of a search. `oddmodels.exact.table` makes it, and describes the fields.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <span>

#include "common/array.h"
#include "common/bits.h"
#include "common/lanes.h"

namespace oddmodels::exact {

// Costs are whole numbers.
using Cost = std::int64_t;

// Above every cost, and safe to add a few times.
constexpr Cost INFINITE = Cost{1} << 60;

// Above every rank.
constexpr std::int32_t ALL = std::numeric_limits<std::int32_t>::max();

// An item in a feature's sorted list.
struct Entry {
    std::int32_t code;

    [[nodiscard]] int item() const { return code & ALL; }
    [[nodiscard]] bool starts_value() const { return code < 0; }
};

struct Table {
    Array<const Cost> weight;
    Array<const std::int32_t> rank;
    Array<const Entry> order;
    Array<const std::int64_t> starts;
    Array<const std::int64_t> numbering;
    // A weight or a gain of 1 is a cost of `scale`. Each node costs `price`.
    Cost scale;
    Cost price;

    int items = static_cast<int>(weight.size());
    int words = (items + WORD_BITS - 1) / WORD_BITS;
    int features = static_cast<int>(numbering.size()) - 1;

    // The rank of each item.
    [[nodiscard]] std::span<const std::int32_t> ranks(int feature) const {
        return rank.line(feature, std::size_t{WORD_BITS} * words);
    }

    // The number of splits of one feature, and of all.
    [[nodiscard]] int splits(int feature) const {
        return static_cast<int>(numbering[feature + 1] - numbering[feature]);
    }
    [[nodiscard]] std::int64_t splits() const { return numbering[features] - 1; }

    [[nodiscard]] int feature_of(std::int64_t split) const {
        return static_cast<int>(std::ranges::upper_bound(numbering, split) - numbering.begin()) - 1;
    }
};

// Word `w` of the set of the items whose rank is at most `level`.
inline Word ranked_up_to(std::span<const std::int32_t> ranks, int w, std::int32_t level) {
    const std::span<const std::int32_t> some = ranks.subspan(std::size_t{WORD_BITS} * w, WORD_BITS);
    return at_most(Lanes<std::int32_t>::load(some[0]), level) |
           Word{at_most(Lanes<std::int32_t>::load(some[LANES]), level)} << LANES;
}

} // namespace oddmodels::exact
