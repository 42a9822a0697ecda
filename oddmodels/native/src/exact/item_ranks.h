// From the sorted samples of each column to the features of a `Table`.
#pragma once

#include <cstdint>
#include <span>
#include <unordered_map>
#include <vector>

#include "common/array.h"
#include "common/bits.h"

namespace oddmodels::exact {

// `oddmodels.exact.table` describes the fields.
class ItemRanks {
  public:
    // The first two are those of `Ranks`, and `samples` has the sample of each item. `rank` and
    // `order` are filled in, and must have room for every column that is added.
    ItemRanks(Array<const std::int32_t> sample_order, Array<const std::int32_t> first,
              int sample_count, Array<const std::int64_t> samples, Array<std::int32_t> rank,
              Array<std::int32_t> order);

    // Make a column the next feature, unless it is constant or ranks the items like an earlier one.
    void add(int column);

    std::vector<int> columns;
    std::vector<bool> descending;
    std::vector<std::int64_t> starts = {0}, numbering = {1};

  private:
    // Fill in `values_`, and give the highest.
    int number_values(int column);
    bool repeats_earlier_feature(std::span<const std::int32_t> ranks);
    // Write the next feature's sorted list, and give its length.
    int list_items(std::span<const std::int32_t> ranks, int top);

    Array<const std::int32_t> sample_order_, first_;
    std::size_t sample_count_;
    Array<const std::int64_t> samples_;
    std::size_t padded_;
    Array<std::int32_t> rank_, order_;
    // By sample: whether an item stands for it, and how many such samples' values lie below its
    // own.
    std::vector<std::uint8_t> is_used_;
    std::vector<std::int32_t> values_;
    std::vector<std::int32_t> counts_, listed_ = std::vector<std::int32_t>(samples_.size() + 1);
    // The features so far, by a fingerprint of their ranks.
    std::unordered_multimap<Word, std::size_t> seen_;
};

} // namespace oddmodels::exact
