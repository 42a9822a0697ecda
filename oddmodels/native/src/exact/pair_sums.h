// For each class, the gain of the items that are low on an upper split, a lower split, and both.
//
// A lane stands for an upper split, and a block is 32 of them. Splits are counted from 0 here.
#pragma once

#include <cstdint>
#include <span>

#include "common/array.h"
#include "common/lanes.h"
#include "exact/class_costs.h"
#include "exact/low_bits.h"

namespace oddmodels::exact {

// What the two ways of summing have in common.
template <class T> class PairSums {
  public:
    using Gain = T;

    PairSums(const ClassCosts& costs, const LowBits& low_bits, Meter& meter)
        : table_(costs.table), gains_(costs.gains), low_bits_(low_bits), meter_(meter),
          blocks_(low_bits.blocks), upper_(zeros<Lanes<T>>(blocks_ * gains_.classes)),
          both_(zeros<Lanes<T>>(blocks_ * gains_.classes)) {}

    // By class, for the upper splits of a block. `both` is for the present lower split.
    [[nodiscard]] std::span<Lanes<T>> upper(int block) const {
        return upper_.line(block, gains_.classes);
    }
    [[nodiscard]] std::span<Lanes<T>> both(int block) const {
        return both_.line(block, gains_.classes);
    }

  protected:
    const Table& table_;
    const Gains& gains_;
    const LowBits& low_bits_;
    Meter& meter_;
    std::size_t blocks_;
    Array<Lanes<T>> upper_, both_;
};

// Every item gains 1. The items of each class are packed into words of 16 bits, and a lane holds
// such a word for one split, with a bit for each item that is low.
class CountedPairs : public PairSums<std::int16_t> {
  public:
    CountedPairs(const ClassCosts& costs, const LowBits& low_bits, Meter& meter);

    // Fill in `upper`. `listed` has the tallied items, those that join from elsewhere included.
    void begin(const TwoLayers& question, bool has_joining, const Tally& tally,
               std::span<std::int32_t> listed);
    // Fill in `both` for so many blocks, and `lower`, which is by class.
    void advance(int feature, int split, int blocks, std::span<std::int16_t> lower);

  private:
    using Words = Lanes<std::int16_t>;

    // By block and word. Items that join from elsewhere ignore the upper split, which then has
    // words of its own.
    Array<Words> lower_words_, own_upper_words_;
    std::span<const Words> upper_words_;
    // By class, where its words end.
    Array<int> ends_;
    Array<Words> lower_;
};

// Any gains. Each split of a feature adds its items to the sums of the one before.
class AddedPairs : public PairSums<Cost> {
  public:
    using PairSums::PairSums;

    void begin(const TwoLayers& question, bool has_joining, const Tally& tally,
               std::span<std::int32_t> listed);
    // As above. The splits of a feature must come in their order.
    void advance(int feature, int split, int blocks, std::span<Cost> lower);

  private:
    // Add the items whose rank is from `least` to `most`. At rank 0 the sums start afresh.
    void add(int feature, std::int32_t least, std::int32_t most, int blocks,
             const Array<Lanes<Cost>>& sums, std::span<Cost> lower);

    const TwoLayers* question_ = nullptr;
    std::span<std::int32_t> listed_;
    // By class, the gain that joins the low side from elsewhere.
    Array<Cost> joining_ = zeros<Cost>(gains_.classes);
    Array<Cost> unused_ = zeros<Cost>(gains_.classes);
};

} // namespace oddmodels::exact
