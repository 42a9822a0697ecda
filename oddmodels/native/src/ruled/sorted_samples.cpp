#include "ruled/sorted_samples.h"

#include <numeric>

namespace oddmodels::ruled {

SortedSamples::SortedSamples(const Samples& samples)
    : entries_(uninitialised<Entry>(samples.rank.size())), flags_(samples.count) {}

void SortedSamples::sort(const Samples& samples) {
    size_ = samples.count;
    for (int f = 0; f <= samples.constant_feature(); ++f) {
        // A counting sort, since every rank is less than the number of samples.
        const std::span<const std::int32_t> ranks = samples.ranks(f);
        std::vector<int> next(size_);
        for (const std::int32_t rank : ranks) {
            ++next.at(rank);
        }
        std::exclusive_scan(next.begin(), next.end(), next.begin(), 0);
        const std::span<Entry> sorted = entries_.line(f, size_);
        for (int sample = 0; sample < size_; ++sample) {
            sorted[next[ranks[sample]]++] = {sample, ranks[sample]};
        }
    }
}

void SortedSamples::narrow(const SortedSamples& wider, const Subset& subset,
                           const Features& features, Meter& meter) {
    const Flagged is_member(flags_, subset);
    size_ = subset.size();
    for (const int f : features.members) {
        const std::span<const Entry> source = wider[f];
        const std::span<Entry> sorted = entries_.line(f, size_);
        // Every entry is written and only members are kept, which needs no branch.
        for (std::size_t from = 0, to = 0; to < sorted.size(); ++from) {
            const Entry entry = source[from];
            sorted[to] = entry;
            to += is_member[entry];
        }
        meter.charge(wider.size());
    }
}

} // namespace oddmodels::ruled
