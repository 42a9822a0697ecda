#include "construction/split_scan.h"

#include <algorithm>
#include <cmath>

namespace oddmodels::construction {

SplitScan::SplitScan(const Data& data)
    : data_(data), slots_(data.widest() + 1), totals_(data.widest() + 1, data.classes),
      passed_(data.widest() + 1, data.classes) {}

void SplitScan::open(int width, std::span<const int> slot_of, double ratio) {
    width_ = width;
    slot_of_ = slot_of;
    totals_.clear(width + 1);
    for (int i = 0; i < data_.samples; ++i) {
        totals_[slot_of[i]][data_.label[i]] += data_.weight[i];
    }
    const int wanted = std::max(1, static_cast<int>(std::floor(ratio * data_.features + 0.5)));
    for (int slot = 0; slot <= width; ++slot) {
        slots_[slot] = {.best = {}, .weight = totals_.total(slot), .features_wanted = wanted};
    }
}

// Decide which nodes try the feature, and say whether any does.
bool SplitScan::draw(int feature, Random* random) {
    bool is_drawn = false;
    for (Slot& slot : std::span(slots_).first(width_)) {
        // Selection sampling: each subset of the wanted size is equally likely.
        slot.tries_feature =
            random == nullptr || random->below(data_.features - feature) < slot.features_wanted;
        slot.features_wanted -= static_cast<int>(slot.tries_feature);
        slot.last_cut = NO_CUT;
        is_drawn |= slot.tries_feature;
    }
    return is_drawn;
}

// Try the cut below the samples that the sweep has passed.
[[gnu::always_inline]] inline void SplitScan::consider(int slot, int feature) {
    Slot& node = slots_[slot];
    if (!node.tries_feature || node.last_cut == NO_CUT) {
        return;
    }
    const std::span<const Entropy> xlogx = data_.xlogx;
    const std::span<const Weight> above = passed_[slot], all = totals_[slot];
    Weight weight = 0;
    Entropy entropy = 0;
    for (std::size_t k = 0; k < above.size(); ++k) {
        weight += above[k];
        entropy -= xlogx[above[k]] + xlogx[all[k] - above[k]];
    }
    entropy += xlogx[weight] + xlogx[node.weight - weight];
    if (entropy < node.best.entropy && weight < node.weight) {
        node.best = {entropy, feature, node.last_cut};
    }
}

void SplitScan::scan(int feature, Random* random) {
    if (!draw(feature, random)) {
        return;
    }
    passed_.clear(width_ + 1);
    // The sweep runs downwards and never visits the lowest value, which on sparse data most
    // samples have.
    const auto sorted = data_.sorted(feature), first = data_.first_equal(feature);
    for (int p = data_.samples - 1; first[p] > 0; --p) {
        const int sample = sorted[p], slot = slot_of_[sample], cut = first[p];
        if (cut != slots_[slot].last_cut) {
            consider(slot, feature);
            slots_[slot].last_cut = cut;
        }
        passed_[slot][data_.label[sample]] += data_.weight[sample];
    }
    for (int slot = 0; slot < width_; ++slot) {
        consider(slot, feature);
    }
}

} // namespace oddmodels::construction
