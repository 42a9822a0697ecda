#include "exact/item_ranks.h"

#include <algorithm>
#include <limits>
#include <numeric>
#include <stdexcept>
#include <utility>

namespace oddmodels::exact {

ItemRanks::ItemRanks(Array<const std::int32_t> sample_order, Array<const std::int32_t> first,
                     int sample_count, Array<const std::int64_t> samples, Array<std::int32_t> rank,
                     Array<std::int32_t> order)
    : sample_order_(std::move(sample_order)), first_(std::move(first)), sample_count_(sample_count),
      samples_(std::move(samples)),
      padded_((samples_.size() + WORD_BITS - 1) / WORD_BITS * WORD_BITS), rank_(std::move(rank)),
      order_(std::move(order)), is_used_(sample_count), values_(sample_count),
      counts_(sample_count + 1) {
    for (const std::int64_t sample : samples_) {
        is_used_.at(sample) = 1;
    }
}

int ItemRanks::number_values(int column) {
    const auto order = sample_order_.line(column, sample_count_);
    const auto first = first_.line(column, sample_count_);
    int value = -1, last_first = -1;
    for (std::size_t at = 0; at < sample_count_; ++at) {
        const bool is_new = is_used_[order[at]] != 0 && first[at] != last_first;
        last_first = is_new ? first[at] : last_first;
        value += int(is_new);
        values_[order[at]] = value;
    }
    return value;
}

void ItemRanks::add(int column) {
    const int top = number_values(column);
    if (top < 1) {
        return;
    }
    if ((columns.size() + 1) * padded_ > rank_.size() ||
        starts.back() + samples_.size() > order_.size()) {
        throw std::invalid_argument("There is no room for another feature.");
    }
    const std::span<std::int32_t> ranks =
        rank_.line(columns.size(), padded_).first(samples_.size());
    std::ranges::transform(samples_, ranks.begin(), [&](auto sample) { return values_[sample]; });

    // The larger of the two end groups goes on top, where it needs no entries.
    const auto surplus = std::ranges::count(ranks, 0) - std::ranges::count(ranks, top);
    const bool flips = surplus > 0 || (surplus == 0 && ranks[0] == top);
    if (flips) {
        std::ranges::transform(ranks, ranks.begin(), [&](auto rank) { return top - rank; });
    }
    if (repeats_earlier_feature(ranks)) {
        return;
    }
    starts.push_back(starts.back() + list_items(ranks, top));
    numbering.push_back(numbering.back() + top);
    columns.push_back(column);
    descending.push_back(flips);
}

bool ItemRanks::repeats_earlier_feature(std::span<const std::int32_t> ranks) {
    std::uint32_t mark = 0;
    for (std::uint32_t item = 0; item < ranks.size(); ++item) {
        mark += std::uint32_t(ranks[item]) * (item * item * 2654435761U + item + 1);
    }
    const auto [begin, end] = seen_.equal_range(mark);
    const bool repeats = std::any_of(begin, end, [&](const auto& entry) {
        return std::ranges::equal(ranks, rank_.line(entry.second, padded_).first(ranks.size()));
    });
    if (!repeats) {
        seen_.emplace(mark, columns.size());
    }
    return repeats;
}

// A counting sort of the items below the top rank.
int ItemRanks::list_items(std::span<const std::int32_t> ranks, int top) {
    constexpr std::int32_t STARTS_VALUE = std::numeric_limits<std::int32_t>::min();
    int size = 0;
    for (int item = 0; item < std::ssize(ranks); ++item) {
        listed_[size] = item;
        size += int(ranks[item] < top);
    }
    const std::span<const std::int32_t> listed = std::span(listed_).first(size);
    const std::span<std::int32_t> ends = std::span(counts_).first(top);
    const std::span<std::int32_t> entries = order_.subspan(starts.back(), size);
    std::ranges::fill(ends, 0);
    for (const int item : listed) {
        ++ends[ranks[item]];
    }
    std::partial_sum(ends.begin(), ends.end(), ends.begin());
    for (int at = size - 1; at >= 0; --at) {
        entries[--ends[ranks[listed[at]]]] = listed[at];
    }
    for (const std::int32_t begin : ends) {
        entries[begin] |= STARTS_VALUE;
    }
    return size;
}

} // namespace oddmodels::exact
