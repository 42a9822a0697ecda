// The order of each feature's values, and the samples that are equal in all features.
//
// `oddmodels.core.ranks` describes the results. The values are finite, with a row for each sample.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "common/array.h"

namespace oddmodels::ranks {

// Fills in `order` and `first`, which have a line for each feature. Equal values keep their order.
void sort_features(std::span<const double> values, int features, int begin, int end,
                   std::span<std::int32_t> order, std::span<std::int32_t> first);

// Numbers the distinct rows in the order in which they first appear.
class RowGroups {
  public:
    RowGroups(Array<const double> values, int samples);

    // Go on up to this sample, and write the numbers to `group`.
    void extend(int end, std::span<std::int64_t> group);

  private:
    static constexpr int EMPTY = -1;

    Array<const double> values_;
    std::size_t features_;
    // An open hash table of the first sample of each group.
    std::vector<int> slots_;
    int done_ = 0, groups_ = 0;
};

} // namespace oddmodels::ranks
