#include "oblique/line_search.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

namespace oddmodels::oblique {

namespace {

// Scores closer than this may differ only because features are stored in single precision.
constexpr double SMALLEST_GAP = 1e-6;

// Scale a plane so that its largest weight has size 1. One without weights becomes 0.
void normalise(Plane plane) {
    double largest = 0;
    for (const double weight : plane.first(plane.size() - 1)) {
        largest = std::max(largest, std::abs(weight));
    }
    for (double& value : plane) {
        value = largest > 0 ? value / largest : 0.0;
    }
}

bool has_weights(ConstPlane plane) {
    return std::ranges::any_of(plane.first(plane.size() - 1),
                               [](double weight) { return std::abs(weight) > 0; });
}

} // namespace

LineSearch::LineSearch(WorkingDiagram& diagram, Random& random, const Interrupt& interrupt)
    : diagram_(diagram), data_(diagram.data), random_(random), interrupt_(interrupt),
      direction_(data_.features + 1), score_(uninitialised<double>(data_.samples)),
      slope_(uninitialised<double>(data_.samples)), ranking_(data_.samples, interrupt) {}

void LineSearch::improve(Plane plane, int node, DecidedSamples samples, int turns,
                         Criterion criterion) {
    for (int done = 0; done <= turns && !interrupt_; ++done) {
        if (done > 0 && !has_weights(plane)) {
            return;
        }
        normalise(plane);
        if (done == 0) {
            aim_to_shift(plane, samples);
        } else {
            aim_to_turn(plane, samples);
        }
        const double step = best_step(node, samples, criterion);
        for (std::size_t j = 0; j < plane.size(); ++j) {
            plane[j] += step * direction_[j];
        }
    }
}

// Set the scores, and draw a sample that is likely to lie near the plane.
int LineSearch::score_and_pick_pivot(ConstPlane plane, DecidedSamples samples) {
    int pivot = samples[0].index;
    double nearest = std::numeric_limits<double>::infinity();
    for (std::size_t a = 0; a < samples.size(); ++a) {
        score_[a] = data_.score(samples[a].index, plane);
        if (const double distance = std::abs(score_[a]) * random_.uniform(); distance < nearest) {
            pivot = samples[a].index;
            nearest = distance;
        }
    }
    return pivot;
}

// The line along which only the offset changes.
void LineSearch::aim_to_shift(ConstPlane plane, DecidedSamples samples) {
    score_and_pick_pivot(plane, samples);
    std::ranges::fill(direction_, 0.0);
    direction_.back() = 1;
    std::ranges::fill(slope_.first(samples.size()), 1.0);
}

// A random line that brings in no new feature, and along which the pivot's score barely changes.
void LineSearch::aim_to_turn(ConstPlane plane, DecidedSamples samples) {
    for (std::size_t j = 0; j < plane.size(); ++j) {
        direction_[j] = plane[j] != 0 ? random_.uniform() - 0.5 : 0.0;
    }
    const int pivot = score_and_pick_pivot(plane, samples);
    direction_.back() = 1e-3 - dot(data_.values_of(pivot), direction_);
    for (std::size_t a = 0; a < samples.size(); ++a) {
        slope_[a] = data_.score(samples[a].index, direction_);
    }
}

// A random step within a random one of the cheapest gaps between crossings. `cross(a)` takes sample
// number `a` across the plane, and returns the change in cost.
template <class Cross> double LineSearch::sweep(Crossings crossings, Cross cross) {
    double cost = 0, least = 0;
    double best = crossings[0].key - 1 - std::abs(crossings[0].key);
    int ties = 1;
    for (std::size_t rank = 0; rank < crossings.size(); ++rank) {
        const auto [low, a] = crossings[rank];
        cost += cross(a);
        if (cost < least + TIE) {
            const Ranking::Entry beyond{low + 2 + 2 * std::abs(low), a};
            const auto [high, b] = rank + 1 < crossings.size() ? crossings[rank + 1] : beyond;
            const double blur =
                1 / std::abs(slope_[a]) + 1 / std::abs(slope_[b]) + std::abs(low) + std::abs(high);
            if (high - low > SMALLEST_GAP * blur) {
                ties = cost < least - TIE ? 1 : ties + 1;
                least = cost;
                if (random_.uniform() * ties < 1) {
                    best = low + (high - low) * (0.3 + 0.4 * random_.uniform());
                }
            }
        }
    }
    return best;
}

double LineSearch::best_step(int node, DecidedSamples samples, Criterion criterion) {
    const int count = int(samples.size());
    const Crossings crossings = ranking_.sort(count, [&](int a) { return -score_[a] / slope_[a]; });
    const auto loss = [&](int a, double gain) { return (1 - 2 * last_side(a)) * gain; };
    if (criterion == Criterion::weights) {
        return sweep(crossings, [&](int a) { return loss(a, samples[a].weight); });
    }
    if (!data_.has_sample_terms) {
        return sweep(crossings, [&](int a) { return loss(a, samples[a].gain); });
    }

    // The evaluator follows the samples to the start of the line, along it, and back.
    for (int a = 0; a < count; ++a) {
        if (diagram_.side(node, samples[a].index) != first_side(a)) {
            diagram_.charge_crossing(samples[a].index, node, first_side(a));
        }
    }
    const scoring::Evaluator& evaluator = diagram_.evaluator;
    double level = evaluator.largest_piece();
    const double step = sweep(crossings, [&](int a) {
        const double penalties = diagram_.charge_crossing(samples[a].index, node, last_side(a));
        if (evaluator.table.pieces == 0) {
            return penalties + loss(a, samples[a].gain);
        }
        const double before = std::exchange(level, evaluator.largest_piece());
        return penalties + (level - before) / data_.unit;
    });
    for (int a = 0; a < count; ++a) {
        if (diagram_.side(node, samples[a].index) != last_side(a)) {
            diagram_.charge_crossing(samples[a].index, node, 1 - last_side(a));
        }
    }
    return step;
}

} // namespace oddmodels::oblique
