// For data with few splits: which of them send each item low. A block is 32 splits, counted from 0.
#pragma once

#include "common/array.h"
#include "common/lanes.h"
#include "common/meter.h"
#include "exact/table.h"

namespace oddmodels::exact {

class LowBits {
  public:
    LowBits(const Table& table, Meter& meter);

    [[nodiscard]] LaneBits operator()(int item, int block) const {
        return bits_[std::size_t(item) * blocks + block];
    }

    const int blocks;

  private:
    Array<LaneBits> bits_;
};

} // namespace oddmodels::exact
