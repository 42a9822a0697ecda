#include "exact/squared_costs.h"

namespace oddmodels::exact {

SquaredSolver::SquaredSolver(const SquaredCosts& costs, Workspace workspace)
    : costs_(costs), table_(costs.table), moments_(costs.moments), workspace_(workspace),
      listed_(uninitialised<std::int32_t>(costs.table.items + 1)) {}

Tally SquaredSolver::tally(Set items) {
    Sums<double> sums{};
    Cost square = 0, weight = 0;
    int count = 0;
    for_each_member(items, [&](int item) {
        sums = sums + Sums<double>{moments_.mass[item], moments_.total[item]};
        square += moments_.square[item];
        weight += table_.weight[item];
        ++count;
    });
    workspace_.meter.charge(20 + 2 * count + table_.words);
    const std::span<std::int64_t> kept = workspace_.arena.take<std::int64_t>(3);
    kept[0] = std::int64_t(sums.mass);
    kept[1] = std::int64_t(sums.total);
    kept[2] = square;
    return {count, weight * table_.scale, cost(square, sums.saved(moments_.factor)), kept};
}

std::span<const std::int32_t> SquaredSolver::members(Set items, std::span<const Entry> sorted) {
    const std::span<std::int32_t> listed = listed_;
    int size = 0;
    for (const Entry entry : sorted) {
        listed[size] = entry.item();
        size += int(contains(items, entry.item()));
    }
    workspace_.meter.count(std::ssize(sorted) / 2);
    return listed.first(size);
}

std::span<const Split> SquaredSolver::splits(Set items, const Tally& tally, int feature,
                                             std::span<const Entry> sorted,
                                             std::span<Split> buffer) {
    const std::span<const std::int32_t> listed = members(items, sorted),
                                        ranks = table_.ranks(feature);
    const int size = int(listed.size());
    Sums<double> low{};
    Cost low_square = 0, low_weight = 0;
    int count = 0;
    for (int at = 0; at < std::min(size, tally.count - 1); ++at) {
        const int item = listed[at];
        low = low + Sums<double>{moments_.mass[item], moments_.total[item]};
        low_square += moments_.square[item];
        low_weight += table_.weight[item] * table_.scale;
        if (at + 1 == size || ranks[listed[at + 1]] != ranks[item]) {
            const Sums<double> high = sums_of(tally) - low;
            buffer[count++] = {ranks[item], low_weight,
                               cost(low_square, low.saved(moments_.factor)),
                               cost(square_of(tally) - low_square, high.saved(moments_.factor))};
        }
    }
    workspace_.meter.charge(20 + 2 * std::int64_t{size} + 3 * std::int64_t{count});
    return buffer.first(count);
}

Terminal SquaredSolver::stump(Set items) {
    return best_listed_split(*this, costs_, workspace_, items);
}

} // namespace oddmodels::exact
