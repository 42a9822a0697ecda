#include "ruled/cuts.h"

#include <algorithm>

namespace oddmodels::ruled {

Cuts::Cuts(const Samples& samples)
    : classes_(samples.classes), low_sides_(zeros<LowSide>(samples.count + 1)),
      class_costs_(uninitialised<Vector>(low_sides_.size() * classes_)),
      visit_costs_(uninitialised<std::array<Vector, 2>>(low_sides_.size())),
      child_bounds_(uninitialised<std::array<Vector, 2>>(low_sides_.size())) {
    std::ranges::fill(class_costs_.line(0, classes_), ZERO);
    visit_costs_[0] = {ZERO, ZERO};
}

void Cuts::find(const Node& node, std::span<const Entry> sorted, const Samples& samples,
                const Constraints& constraints) {
    node_ = node;
    sorted_ = sorted;
    // Even with no samples there are two cuts, one for each way to send them all.
    low_sides_[1] = {};
    std::ranges::fill(class_costs_.line(1, classes_), ZERO);

    // Each sample writes the totals so far to its cut, so that equal values need no branch.
    const int size = static_cast<int>(sorted.size()), classes = classes_;
    std::span<const Vector> before = class_costs_.line(0, classes);
    Key key{};
    int cut = 1;
    for (int i = 0; i < size; ++i) {
        const Entry entry = sorted[i];
        const std::span<const Vector> own = constraints.predictions.costs_of(entry.sample);
        const std::span<Vector> totals = class_costs_.line(cut, classes);
        for (int label = 0; label < classes; ++label) {
            totals[label] = before[label] + own[label];
        }
        before = totals;
        key = key + samples.key(entry.sample);
        low_sides_[cut] = {i + 1, key};
        cut += static_cast<int>(sorted[std::min(i + 1, size - 1)].rank != entry.rank);
    }
    last_ = cut;

    child_bounds_[0][LOW] = child_bounds_[last_][HIGH] = ZERO;
    counts_visits_ = constraints.visits.have_costs();
    if (counts_visits_) {
        total_visit_costs(constraints.visits);
    }
}

void Cuts::total_visit_costs(const Visits& visits) {
    for (const int side : {LOW, HIGH}) {
        if (node_.has_leaf(side)) {
            continue;
        }
        Vector total = ZERO;
        for (int cut = 1, i = 0; cut <= last_; ++cut) {
            for (; i < low_samples(cut); ++i) {
                total += visits.cost(node_.child[side], sorted_[i].sample, true);
            }
            visit_costs_[cut][side] = total;
        }
    }
}

} // namespace oddmodels::ruled
