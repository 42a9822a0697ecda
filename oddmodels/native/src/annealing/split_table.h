// Splits as sets of samples: a thinned table of candidates, and any other from its neighbour.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "annealing/data.h"
#include "common/meter.h"

namespace oddmodels::annealing {

constexpr int NO_FEATURE = -1;

// The first `cut` samples in the feature's order go to the negative side. A constant split has no
// feature, and a cut of 0 or of all samples.
struct Split {
    int feature = NO_FEATURE;
    int cut = 0;

    [[nodiscard]] bool is_constant() const { return feature == NO_FEATURE; }
};

// The cuts from `lowest` to `highest`, both included.
struct CutRange {
    int lowest;
    int highest;
};

class SplitTable {
  public:
    // Candidates are stored in blocks, so that one vector holds a word of each of a block's.
    static constexpr int BLOCK = WordVector::WORDS;

    // Tabulate about `thresholds` evenly spread cuts of each usable feature.
    SplitTable(std::shared_ptr<const Data> data, int thresholds, const Spend& spend);

    [[nodiscard]] const Data& data() const { return *data_; }
    [[nodiscard]] int size() const { return size_; }
    [[nodiscard]] int blocks() const { return (size_ + BLOCK - 1) / BLOCK; }

    // What pads the last block is the constant split without positive samples.
    [[nodiscard]] Split operator[](int candidate) const { return splits_[candidate]; }

    // The positive samples of a block's candidates, by word and then by candidate.
    [[nodiscard]] Set block(int number) const {
        return positives_.line(number, std::size_t{BLOCK} * data_->words);
    }

    // The cuts that a candidate stands for: up to its neighbours, if the feature was thinned.
    [[nodiscard]] CutRange cuts_around(int candidate) const;

    // Write the positive samples of any split, and return the work.
    std::int64_t write(Split split, MutableSet positives) const;

  private:
    // The candidates of one feature.
    struct Range {
        int begin = 0;
        int end = 0;
        bool is_thinned = false;
    };

    void tabulate(int feature, int thresholds);
    void append(Split split, Set positives);

    std::shared_ptr<const Data> data_;
    std::vector<Split> splits_;
    std::vector<Range> ranges_;
    Array<Word> positives_;
    int size_ = 0;
};

} // namespace oddmodels::annealing
