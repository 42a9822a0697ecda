#include "annealing/split_table.h"

#include <algorithm>
#include <utility>

#include "annealing/sample_sets.h"

namespace oddmodels::annealing {

namespace {

constexpr int VALUES_PER_REPORT = 200'000;

} // namespace

SplitTable::SplitTable(std::shared_ptr<const Data> data, int thresholds, const Spend& spend)
    : data_(std::move(data)), ranges_(data_->features) {
    const int samples = data_->samples, usable = static_cast<int>(data_->usable.size());
    thresholds = std::clamp(thresholds, 1, samples);
    const std::size_t most_blocks = std::size_t(usable) * (thresholds + 2) / BLOCK + 1;
    positives_ = uninitialised<Word>(most_blocks * BLOCK * data_->words);

    const int batch = std::max(1, VALUES_PER_REPORT / samples);
    for (int at = 0; at < usable; ++at) {
        if (at % batch == 0) {
            spend(std::int64_t{8} * samples * std::min(batch, usable));
        }
        tabulate(static_cast<int>(data_->usable[at]), thresholds);
    }

    size_ = std::max(static_cast<int>(splits_.size()), 1);
    const std::vector<Word> nobody(data_->words);
    while (std::ssize(splits_) < blocks() * BLOCK) {
        append({NO_FEATURE, samples}, nobody);
    }
}

void SplitTable::tabulate(int feature, int thresholds) {
    const int samples = data_->samples;
    const auto sorted = data_->sorted(feature), first = data_->first_equal(feature);
    int cuts = 0;
    for (int p = 1; p < samples; ++p) {
        cuts += static_cast<int>(first[p] == p);
    }
    const int gap = cuts <= thresholds ? 1 : (samples + thresholds - 1) / thresholds;

    const int begin = static_cast<int>(splits_.size());
    std::vector<Word> positives(data_->everyone.begin(), data_->everyone.end());
    for (int p = 0, due = 1; p < samples; ++p) {
        if (p >= due && first[p] == p) {
            append({feature, p}, positives);
            due = p + gap;
        }
        toggle(positives, sorted[p]);
    }
    ranges_[feature] = {begin, static_cast<int>(splits_.size()), gap > 1};
}

void SplitTable::append(Split split, Set positives) {
    const std::size_t candidate = splits_.size();
    const MutableSet words = positives_.line(candidate / BLOCK, BLOCK * positives.size());
    for (std::size_t w = 0; w < positives.size(); ++w) {
        words[w * BLOCK + candidate % BLOCK] = positives[w];
    }
    splits_.push_back(split);
}

CutRange SplitTable::cuts_around(int candidate) const {
    const Split split = splits_[candidate];
    if (split.is_constant() || !ranges_[split.feature].is_thinned) {
        return {split.cut, split.cut};
    }
    const Range range = ranges_[split.feature];
    return {candidate > range.begin ? splits_[candidate - 1].cut : 0,
            candidate + 1 < range.end ? splits_[candidate + 1].cut : data_->samples};
}

std::int64_t SplitTable::write(Split split, MutableSet positives) const {
    const int words = data_->words;
    const std::int64_t fixed_work = 20 + words;
    WordVector::all(0).store(positives, positives.size() - WordVector::WORDS); // the padding
    if (split.is_constant()) {
        for (int w = 0; w < words; ++w) {
            positives[w] = split.cut == 0 ? data_->everyone[w] : 0;
        }
        return fixed_work;
    }

    // Begin with the last candidate at or before the cut, and move the samples in between.
    const Range range = ranges_[split.feature];
    const auto own = std::span(splits_).subspan(range.begin, range.end - range.begin);
    const auto before = std::ranges::upper_bound(own, split.cut, {}, &Split::cut) - own.begin();
    int done = 0;
    if (before == 0) {
        std::ranges::copy(data_->everyone, positives.begin());
    } else {
        const int candidate = range.begin + static_cast<int>(before) - 1;
        const Set stored = block(candidate / BLOCK).subspan(candidate % BLOCK);
        for (int w = 0; w < words; ++w) {
            positives[w] = stored[std::size_t{BLOCK} * w];
        }
        done = splits_[candidate].cut;
    }
    for (const int sample : data_->sorted(split.feature).subspan(done, split.cut - done)) {
        toggle(positives, sample);
    }
    return fixed_work + split.cut - done;
}

} // namespace oddmodels::annealing
