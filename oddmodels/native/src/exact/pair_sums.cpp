#include "exact/pair_sums.h"

#include <algorithm>

namespace oddmodels::exact {

namespace {

constexpr int PACKED = 16;

} // namespace

CountedPairs::CountedPairs(const ClassCosts& costs, const LowBits& low_bits, Meter& meter)
    : PairSums(costs, low_bits, meter),
      lower_words_(uninitialised<Words>(blocks_ * (table_.items / PACKED + gains_.classes))),
      own_upper_words_(uninitialised<Words>(lower_words_.size())),
      ends_(zeros<int>(gains_.classes)), lower_(zeros<Words>(upper_.size())) {}

void CountedPairs::begin(const TwoLayers& question, bool has_joining, const Tally& tally,
                         std::span<std::int32_t> listed) {
    int words = 0;
    for (int k = 0; k < gains_.classes; ++k) {
        ends_[k] = words += int(tally.sums[k] + PACKED - 1) / PACKED;
    }
    upper_words_ = has_joining ? own_upper_words_ : lower_words_;
    for (int block = 0; block < low_bits_.blocks; ++block) {
        std::size_t at = std::size_t(block) * words, start = 0;
        for (int k = 0; k < gains_.classes; ++k) {
            Words lower_sum{}, upper_sum{};
            for (const std::size_t end = start + tally.sums[k]; start < end; ++at) {
                const auto some = listed.subspan(start, std::min<std::size_t>(PACKED, end - start));
                start += some.size();
                Lanes<std::uint16_t> bits{}, bit = Lanes<std::uint16_t>::all(1);
                for (const int item : some) {
                    bits = bits | only(low_bits_(item, block), bit);
                    bit += bit;
                }
                auto word = std::bit_cast<Words>(bits);
                lower_words_[at] = word;
                lower_sum += popcount(word);
                if (has_joining) {
                    int own = 0, low = 0;
                    for (std::size_t j = 0; j < some.size(); ++j) {
                        own |= int(contains(question.items, some[j])) << j;
                        low |= int(contains(question.joining[0], some[j])) << j;
                    }
                    word = (word & Words::all(std::int16_t(own))) | Words::all(std::int16_t(low));
                    own_upper_words_[at] = word;
                }
                upper_sum += popcount(word);
            }
            lower_.line(block, gains_.classes)[k] = lower_sum;
            upper(block)[k] = upper_sum;
        }
    }
    meter_.count(std::int64_t{low_bits_.blocks} * tally.count);
}

void CountedPairs::advance(int /*feature*/, int split, int blocks, std::span<std::int16_t> lower) {
    const std::size_t words = ends_.back(), classes = lower.size();
    const std::span<const Words> below = lower_words_.line(split / LANES, words);
    const std::span<const int> ends = ends_;
    const int lane = split % LANES;
    for (int block = 0; block < blocks; ++block) {
        const std::span<const Words> above = upper_words_.subspan(block * words, words);
        const std::span<Words> sums = both(block);
        int at = 0;
        for (std::size_t k = 0; k < classes; ++k) {
            Words sum{};
            for (const int end = ends[k]; at < end; ++at) {
                sum += popcount(above[at] & Words::all(below[at][lane]));
            }
            sums[k] = sum;
        }
    }
    for (std::size_t k = 0; k < classes; ++k) {
        lower[k] = lower_.line(split / LANES, classes)[k][lane];
    }
    meter_.count(std::int64_t(words) * blocks * 3 / 4);
}

void AddedPairs::begin(const TwoLayers& question, bool /*has_joining*/, const Tally& /*tally*/,
                       std::span<std::int32_t> listed) {
    question_ = &question;
    listed_ = listed;
    add(0, 0, ALL, low_bits_.blocks, upper_, unused_);
}

void AddedPairs::advance(int feature, int split, int blocks, std::span<Cost> lower) {
    const auto level = std::int32_t(split + 1 - table_.numbering[feature]);
    add(feature, level, level, blocks, both_, lower);
}

void AddedPairs::add(int feature, std::int32_t least, std::int32_t most, int blocks,
                     const Array<Lanes<Cost>>& sums, std::span<Cost> lower) {
    const auto ranks = table_.ranks(feature);
    const std::span<const std::int32_t> label = gains_.label;
    const std::span<const Cost> gain = gains_.gain;
    const auto [joining_low, joining_high] = question_->joining;
    std::ranges::fill(joining_, 0);
    if (least == 0) {
        std::ranges::fill(lower, 0);
    }
    std::size_t size = 0;
    for (int w = 0; w < table_.words; ++w) {
        const Word added = ranked_up_to(ranks, w, most) & ~ranked_up_to(ranks, w, least - 1);
        for_each_member(added & question_->items[w], w, [&](int item) { listed_[size++] = item; });
        for_each_member(added & (joining_low[w] | joining_high[w]), w, [&](int item) {
            joining_[label[item]] += contains(joining_low, item) ? gain[item] : 0;
            lower[label[item]] += gain[item];
        });
    }

    for (std::size_t k = 0, start = 0; k < lower.size(); ++k) {
        std::size_t end = start;
        Cost total = 0;
        for (; end < size && label[listed_[end]] == int(k); ++end) {
            total += gain[listed_[end]];
        }
        lower[k] += total;
        for (int block = 0; block < blocks; ++block) {
            Lanes<Cost>& kept = sums.line(block, lower.size())[k];
            auto sum = Lanes<Cost>::all(joining_[k]);
            if (least > 0) {
                sum += kept;
            }
            for (const int item : listed_.subspan(start, end - start)) {
                sum += only(low_bits_(item, block), Lanes<Cost>::all(gain[item]));
            }
            kept = sum;
        }
        start = end;
    }
    meter_.charge(3 * std::int64_t{table_.words} + std::int64_t(size) * (2 + 2 * blocks) +
                  std::int64_t{12} * blocks * gains_.classes);
}

} // namespace oddmodels::exact
