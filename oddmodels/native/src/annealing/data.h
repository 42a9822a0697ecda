// What the searches of one problem share. `warmstart.search.data` makes it, and describes it.
#pragma once

#include <cstdint>
#include <span>

#include "annealing/word_vector.h"
#include "common/array.h"
#include "common/bits.h"

namespace oddmodels::annealing {

// The number of places at which a vector of noise may begin. It is a power of two.
constexpr int NOISE = 4096;

struct Data {
    int samples;
    int classes;
    int features;
    Array<const std::int32_t> order;
    Array<const std::int32_t> first;
    Array<const std::int64_t> usable;

    Array<const std::int64_t> widths;
    Array<const std::int64_t> layer_start;
    Array<const double> layer_cost;
    bool is_tree;

    Array<const double> regret;
    Array<const Word> right;
    Array<const Word> everyone;
    double floor;
    double error_cost;
    bool weighted;
    bool steered;
    bool names_places;
    double focus;
    Array<const Word> noise;

    // The words that hold a set of samples, and the same rounded up to whole vectors.
    int words = (samples + WORD_BITS - 1) / WORD_BITS;
    int stride = (words + WordVector::WORDS - 1) / WordVector::WORDS * WordVector::WORDS;
    int depth = static_cast<int>(widths.size());
    int places = static_cast<int>(layer_start[depth]);
    // The leaves, the entry, a node for each place, and two spare ones for a move.
    int targets = classes + places + 3;

    // The samples by rising value of a feature.
    [[nodiscard]] std::span<const std::int32_t> sorted(int feature) const {
        return order.line(feature, samples);
    }

    // For each position in that order, the first position with the same value.
    [[nodiscard]] std::span<const std::int32_t> first_equal(int feature) const {
        return first.line(feature, samples);
    }

    // By sample and class.
    [[nodiscard]] std::span<const double> regrets() const { return regret; }

    // The samples for which this class is among the cheapest.
    [[nodiscard]] Set served_by(int label) const { return right.line(label, words); }
};

} // namespace oddmodels::annealing
