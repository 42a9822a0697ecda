#include "ruled/stumps.h"

#include <algorithm>

namespace oddmodels::ruled {

namespace {

void add_costs(std::span<Vector> totals, std::span<const Vector> costs) {
    for (std::size_t k = 0; k < totals.size(); ++k) {
        totals[k] += costs[k];
    }
}

// The cost of a split, with the best class on each side.
Vector split_cost(std::span<const Vector> low_totals, std::span<const Vector> totals) {
    Vector low = Vector::all(UNLIMITED), high = low;
    for (std::size_t k = 0; k < totals.size(); ++k) {
        low = min(low, low_totals[k]);
        high = min(high, totals[k] - low_totals[k]);
    }
    return low + high;
}

} // namespace

Stumps::Stumps(const Samples& samples, Meter& meter)
    : meter_(meter), constant_feature_(samples.constant_feature()),
      differences_(zeros<Vector>(samples.classes == 2 ? samples.count : 0)),
      totals_(zeros<Vector>(samples.classes)), low_totals_(zeros<Vector>(samples.classes)),
      flags_(samples.count) {}

Vector Stumps::least_cost(const Subset& subset, const SortedSamples& wider,
                          const Features& features, const Predictions& predictions) {
    return predictions.classes == 2 ? of_two_classes(subset, wider, features, predictions)
                                    : of_many_classes(subset, wider, features, predictions);
}

// With two classes, only the extremes of the running difference of their costs matter.
Vector Stumps::of_two_classes(const Subset& subset, const SortedSamples& wider,
                              const Features& features, const Predictions& predictions) {
    const std::span<Vector> differences = differences_;
    Vector first_total = ZERO, second_total = ZERO;
    for (const Entry entry : subset.entries) {
        const std::span<const Vector> costs = predictions.costs_of(entry.sample);
        first_total += costs[0];
        second_total += costs[1];
        differences[entry.sample] = costs[0] - costs[1];
    }
    Vector lowest = ZERO, highest = ZERO;
    std::int64_t work = 3 * subset.size();
    for (const int f : features.members) {
        if (f == constant_feature_) {
            continue;
        }
        const std::span<const Entry> sorted = wider[f];
        const std::int32_t top = sorted.back().rank;
        Vector running = ZERO;
        std::size_t i = 0;
        for (; sorted[i].rank < top; ++i) {
            running += differences[sorted[i].sample];
            // No split lies between equal values. There 0 stands in, which needs no branch.
            const Cost is_split = (Cost{sorted[i].rank} - sorted[i + 1].rank) >> 63;
            const Vector at_split = running & Vector::all(is_split);
            lowest = min(lowest, at_split);
            highest = max(highest, at_split);
        }
        work += static_cast<std::int64_t>(i) + 10;
    }
    for (const Entry entry : subset.entries) {
        differences[entry.sample] = ZERO;
    }
    meter_.charge(work);
    return min(second_total + lowest, first_total - highest);
}

Vector Stumps::of_many_classes(const Subset& subset, const SortedSamples& wider,
                               const Features& features, const Predictions& predictions) {
    const std::span<Vector> totals = totals_, low_totals = low_totals_;
    std::ranges::fill(totals, ZERO);
    for (const Entry entry : subset.entries) {
        add_costs(totals, predictions.costs_of(entry.sample));
    }
    const Flagged is_member(flags_, subset);
    Vector best = Vector::all(UNLIMITED);
    for (const int f : features.members) {
        std::ranges::fill(low_totals, ZERO);
        const std::int32_t top = wider[f].back().rank;
        std::int32_t rank = -1;
        for (const Entry entry : wider[f]) {
            if (is_member[entry] == 0) {
                continue;
            }
            if (entry.rank != rank) {
                rank = entry.rank;
                best = min(best, split_cost(low_totals, totals));
                if (rank == top) {
                    break;
                }
            }
            add_costs(low_totals, predictions.costs_of(entry.sample));
        }
        meter_.charge(wider.size() + subset.size() * predictions.classes);
    }
    return best;
}

} // namespace oddmodels::ruled
