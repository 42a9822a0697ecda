// The split of least entropy for every node of a layer, in one sweep of each feature.
//
// The nodes of the layer are numbered from 0, and that number is a node's *slot*. The samples that
// are at a leaf already share one more slot, after the last node's.
#pragma once

#include <span>
#include <vector>

#include "common/random.h"
#include "construction/class_weights.h"
#include "construction/data.h"

namespace oddmodels::construction {

class SplitScan {
  public:
    struct Best {
        Entropy entropy = NEVER; // of the two sides together
        int feature = 0;
        int cut = 0; // the position, in the feature's order, of the first positive value

        [[nodiscard]] bool exists() const { return entropy < NEVER; }
    };

    explicit SplitScan(const Data& data);

    // Begin a layer. Each node is to try this share of the features.
    void open(int width, std::span<const int> slot_of, double ratio);

    // Try a feature at the nodes that draw it, or without `random` at all. Features come in order.
    void scan(int feature, Random* random);

    [[nodiscard]] const Best& best(int slot) const { return slots_[slot].best; }

    // By how much the best split lowers the entropy.
    [[nodiscard]] Entropy gain(int slot) const {
        return totals_.entropy(slot, data_.xlogx) - best(slot).entropy;
    }

  private:
    static constexpr int NO_CUT = -1;

    struct Slot {
        Best best;
        Weight weight = 0;
        int features_wanted = 0;
        bool tries_feature = false;
        int last_cut = NO_CUT; // below the node's samples that the sweep has passed
    };

    bool draw(int feature, Random* random);
    void consider(int slot, int feature);

    const Data& data_;
    int width_ = 0;
    std::span<const int> slot_of_;
    std::vector<Slot> slots_;
    ClassWeights totals_;
    ClassWeights passed_;
};

} // namespace oddmodels::construction
