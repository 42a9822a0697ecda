#include "exact/class_costs.h"

#include <algorithm>
#include <functional>
#include <numeric>

namespace oddmodels::exact {

ClassSolver::ClassSolver(const ClassCosts& costs, Workspace workspace)
    : table_(costs.table), gains_(costs.gains), workspace_(workspace),
      listed_(uninitialised<std::int32_t>(costs.table.items + 1)) {}

Tally ClassSolver::tally(Set items) {
    const std::span<Cost> sums = workspace_.arena.take<Cost>(gains_.classes);
    std::ranges::fill(sums, 0);
    const std::span<std::int32_t> listed = listed_;
    int count = 0;
    Cost weight = 0;
    for_each_member(items, [&](int item) {
        sums[gains_.label[item]] += gains_.gain[item];
        weight += table_.weight[item];
        listed[count++] = item;
    });
    workspace_.meter.charge(20 + count + table_.words);
    return {count, weight * table_.scale, (weight - std::ranges::max(sums)) * table_.scale, sums};
}

// So many leaves predict at most so many classes.
Cost ClassSolver::bound_with(int leaves, const Tally& tally) {
    if (gains_.classes <= leaves) {
        return 0;
    }
    const std::span<Cost> best = workspace_.arena.take<Cost>(leaves);
    std::ranges::partial_sort_copy(tally.sums, best, std::greater{});
    return tally.weight - std::reduce(best.begin(), best.end()) * table_.scale;
}

std::span<const std::int32_t> ClassSolver::members(Set items, std::span<const Entry> sorted) {
    const std::span<std::int32_t> listed = listed_;
    int size = 0;
    for (const Entry entry : sorted) {
        listed[size] = entry.item();
        size += int(contains(items, entry.item()));
    }
    return listed.first(size);
}

std::span<const Split> ClassSolver::splits(Set items, const Tally& tally, int feature,
                                           std::span<const Entry> sorted, std::span<Split> buffer) {
    const std::span<const std::int32_t> listed = members(items, sorted);
    const int size = int(listed.size());
    const Arena::Scope scope(workspace_.arena);
    const std::span<Cost> high_gains = workspace_.arena.take<Cost>(gains_.classes);
    std::ranges::copy(tally.sums, high_gains.begin());
    const std::span<const Cost> all_gains = tally.sums, gain = gains_.gain, weight = table_.weight;
    const std::span<const std::int32_t> ranks = table_.ranks(feature), label = gains_.label;
    const Cost scale = table_.scale, total = tally.weight;
    Cost low_weight = 0, low_gain = 0;
    int count = 0;
    for (int at = 0; at < std::min(size, tally.count - 1); ++at) {
        const int item = listed[at], k = label[item];
        low_weight += weight[item] * scale;
        high_gains[k] -= gain[item];
        low_gain = std::max(low_gain, all_gains[k] - high_gains[k]);
        if (at + 1 == size || ranks[listed[at + 1]] != ranks[item]) {
            const Cost high_gain = high_gains.size() == 2 ? std::max(high_gains[0], high_gains[1])
                                                          : std::ranges::max(high_gains);
            buffer[count++] = {ranks[item], low_weight, low_weight - low_gain * scale,
                               total - low_weight - high_gain * scale};
        }
    }
    workspace_.meter.charge(20 + std::ssize(sorted) / 2 + 2 * std::int64_t{size} + count);
    return buffer.first(count);
}

std::span<const Split> ClassSolver::impurities(Set items, const Tally& tally, int feature,
                                               std::span<const Entry> sorted,
                                               std::span<Split> buffer) {
    const std::span<const std::int32_t> listed = members(items, sorted),
                                        ranks = table_.ranks(feature);
    const Arena::Scope scope(workspace_.arena);
    const std::span<double> low_gains = workspace_.arena.take<double>(gains_.classes);
    std::ranges::fill(low_gains, 0);
    // For each side, the sum of the classes' gains and of their squares.
    double low = 0, low_squares = 0, high = 0, high_squares = 0;
    for (const Cost sum : tally.sums) {
        high += double(sum);
        high_squares += double(sum) * double(sum);
    }
    const double unit = 0x1p40 / high;
    const int size = int(listed.size());
    int count = 0;
    for (int at = 0; at < std::min(size, tally.count - 1); ++at) {
        const int item = listed[at], k = gains_.label[item];
        const auto gain = double(gains_.gain[item]);
        low_squares += gain * (2 * low_gains[k] + gain);
        high_squares -= gain * (2 * (double(tally.sums[k]) - low_gains[k]) - gain);
        low_gains[k] += gain;
        low += gain;
        high -= gain;
        if (at + 1 == size || ranks[listed[at + 1]] != ranks[item]) {
            const double purity = low_squares / low + std::clamp(high_squares / std::max(high, 1.0),
                                                                 0.0, std::max(high, 0.0));
            buffer[count++] = {ranks[item], 0, -Cost(unit * purity), 0};
        }
    }
    workspace_.meter.charge(20 + std::ssize(sorted) / 2 + 3 * std::int64_t{size} + 2 * count);
    return buffer.first(count);
}

} // namespace oddmodels::exact
