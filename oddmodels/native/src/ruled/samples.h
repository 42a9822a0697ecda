// The distinct samples of a problem, and the ways to name some of them or some features.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "common/array.h"
#include "common/bits.h"

namespace oddmodels::ruled {

// A fingerprint of 128 bits. That of a set is the sum of those of its members.
struct Key {
    Word one, other;

    friend Key operator+(Key a, Key b) { return {a.one + b.one, a.other + b.other}; }
    friend Key operator-(Key a, Key b) { return {a.one - b.one, a.other - b.other}; }
    friend Key operator+(Key a, Word word) { return {a.one + word, a.other + word}; }
    friend Key operator*(Key a, Word factor) { return {a.one * factor, a.other * factor}; }
    friend bool operator==(Key a, Key b) = default;
};

// One more feature follows the problem's own. It has a single value, and stands for a constant
// split.
struct Samples {
    int count, features, classes;
    // By feature and sample, the number of smaller values.
    Array<const std::int32_t> rank;
    // Two random words for each sample, and one for each feature.
    Array<const Word> sample_keys, feature_keys;
    // The entries of `uses` are the features, and then the columns that have several. By feature,
    // the entry of its column, or -1.
    int sources;
    Array<const std::int64_t> column_source;

    [[nodiscard]] int constant_feature() const { return features; }
    [[nodiscard]] std::span<const std::int32_t> ranks(int f) const { return rank.line(f, count); }
    [[nodiscard]] Key key(int sample) const {
        return {sample_keys[2 * sample], sample_keys[2 * sample + 1]};
    }
};

// A sample in the sorted list of a feature.
struct Entry {
    std::int32_t sample, rank;
};

// Some samples, in any order.
struct Subset {
    std::span<const Entry> entries;
    Key key;

    [[nodiscard]] int size() const { return static_cast<int>(entries.size()); }
};

// Some features, in rising order. The constant feature is always among them.
struct Features {
    std::vector<int> members;
    Word key = 0;
};

} // namespace oddmodels::ruled
