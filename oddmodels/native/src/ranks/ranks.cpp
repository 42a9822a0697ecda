#include "ranks/ranks.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <utility>

#include "common/bits.h"

namespace oddmodels::ranks {

namespace {

struct Entry {
    double value;
    std::int32_t sample;
};

// So few entries are sorted by insertion. More go into at most so many buckets, so many times over.
constexpr std::size_t FEW = 16, MOST_BUCKETS = 2048;
constexpr int MOST_ROUNDS = 6;

void sort_by_insertion(std::span<Entry> entries) {
    for (std::size_t next = 1; next < entries.size(); ++next) {
        const Entry entry = entries[next];
        std::size_t at = next;
        for (; at > 0 && entry.value < entries[at - 1].value; --at) {
            entries[at] = entries[at - 1];
        }
        entries[at] = entry;
    }
}

// Buckets of equal width make a stable sort that is several times as fast as one by comparisons.
void sort_by_buckets(std::span<Entry> entries, std::span<Entry> spare, int rounds) {
    double least = entries[0].value, most = least;
    for (const Entry& entry : entries) {
        least = std::min(least, entry.value);
        most = std::max(most, entry.value);
    }
    if (least == most) {
        return;
    }
    const std::size_t buckets = std::min(entries.size(), MOST_BUCKETS);
    const double scale = double(buckets - 1) / (most - least);
    if (rounds == 0 || scale == 0 || !std::isfinite(scale)) {
        std::ranges::stable_sort(entries, {}, &Entry::value);
        return;
    }
    const auto bucket_of = [&](const Entry& entry) { return int((entry.value - least) * scale); };
    std::vector<std::uint32_t> ends(buckets + 1);
    for (const Entry& entry : entries) {
        ++ends[bucket_of(entry) + 1];
    }
    std::partial_sum(ends.begin(), ends.end(), ends.begin());
    for (const Entry& entry : entries) {
        spare[ends[bucket_of(entry)]++] = entry;
    }
    std::ranges::copy(spare.first(entries.size()), entries.begin());
    for (std::size_t begin = 0; const std::size_t end : ends) {
        if (end - begin > FEW) {
            sort_by_buckets(entries.subspan(begin, end - begin), spare, rounds - 1);
        }
        begin = end;
    }
    sort_by_insertion(entries);
}

// True if there are at most two values, which one pass then sorts.
bool sort_two_values(std::span<Entry> entries, std::span<Entry> spare) {
    const double one = entries[0].value;
    const auto differing = std::ranges::find_if(entries, [&](auto& e) { return e.value != one; });
    const double other = differing == entries.end() ? one : differing->value;
    const double low = std::min(one, other), high = std::max(one, other);
    std::size_t lows = 0, highs = 0;
    for (const Entry& entry : entries) {
        lows += int(entry.value == low);
        highs += int(entry.value == high);
    }
    if (lows + highs < entries.size() || low == high) {
        return low == high;
    }
    lows = highs = 0;
    for (const Entry entry : entries) {
        entries[lows] = spare[highs] = entry;
        lows += int(entry.value == low);
        highs += int(entry.value != low);
    }
    std::ranges::copy(spare.first(highs), entries.begin() + std::ptrdiff_t(lows));
    return true;
}

} // namespace

void sort_features(std::span<const double> values, int features, int begin, int end,
                   std::span<std::int32_t> order, std::span<std::int32_t> first) {
    const std::size_t samples = values.size() / features;
    const Array<Entry> entries = uninitialised<Entry>(samples),
                       spare = uninitialised<Entry>(samples);
    for (int feature = begin; feature < end && samples > 0; ++feature) {
        for (std::size_t sample = 0; sample < samples; ++sample) {
            entries[sample] = {values[sample * features + feature], std::int32_t(sample)};
        }
        if (!sort_two_values(entries, spare)) {
            sort_by_buckets(entries, spare, MOST_ROUNDS);
        }
        std::int32_t start = 0;
        for (std::size_t at = 0; at < samples; ++at) {
            start = at > 0 && entries[at].value != entries[at - 1].value ? std::int32_t(at) : start;
            order[feature * samples + at] = entries[at].sample;
            first[feature * samples + at] = start;
        }
    }
}

RowGroups::RowGroups(Array<const double> values, int samples)
    : values_(std::move(values)), features_(values_.size() / std::max(samples, 1)),
      slots_(std::bit_ceil(2 * std::size_t(samples) + 1), EMPTY) {}

void RowGroups::extend(int end, std::span<std::int64_t> group) {
    for (; done_ < end; ++done_) {
        const std::span<const double> row = values_.line(done_, features_);
        Word mark = 0;
        for (Word j = 0; j < row.size(); ++j) {
            mark += scramble(std::bit_cast<Word>(row[j] + 0.0) + j); // -0.0 becomes 0.0
        }
        std::size_t slot = mark & (slots_.size() - 1);
        while (slots_[slot] != EMPTY &&
               !std::ranges::equal(row, values_.line(slots_[slot], features_))) {
            slot = (slot + 1) & (slots_.size() - 1);
        }
        if (slots_[slot] == EMPTY) {
            slots_[slot] = done_;
            group[done_] = groups_++;
        } else {
            group[done_] = group[slots_[slot]];
        }
    }
}

} // namespace oddmodels::ranks
