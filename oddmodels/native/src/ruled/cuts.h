// The ways in which one feature can divide the samples of one node, and what each side costs.
#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <span>

#include "common/array.h"
#include "ruled/constraints.h"
#include "ruled/samples.h"
#include "ruled/shape.h"

namespace oddmodels::ruled {

// Cuts are numbered from the lowest threshold up. Cut 0 sends no sample low, and the last all.
class Cuts {
  public:
    explicit Cuts(const Samples& samples);

    // Start on a node's samples, in the order of a feature.
    void find(const Node& node, std::span<const Entry> sorted, const Samples& samples,
              const Constraints& constraints);

    [[nodiscard]] int last() const { return last_; }
    [[nodiscard]] int low_samples(int cut) const { return low_sides_[cut].size; }

    // The least rank that goes high. It lies midway between the samples on the two sides.
    [[nodiscard]] std::int32_t threshold(int cut) const {
        if (cut == 0 || cut == last_) {
            return cut == 0 ? 0 : std::numeric_limits<std::int32_t>::max();
        }
        return (sorted_[low_samples(cut) - 1].rank + sorted_[low_samples(cut)].rank + 1) / 2;
    }

    // The least and the greatest rank that would do in its place.
    [[nodiscard]] std::int32_t least_threshold(int cut) const {
        const int low = low_samples(cut);
        return low == 0 ? std::numeric_limits<std::int32_t>::min() : sorted_[low - 1].rank + 1;
    }
    [[nodiscard]] std::int32_t greatest_threshold(int cut) const {
        const std::size_t low = low_samples(cut);
        return low == sorted_.size() ? std::numeric_limits<std::int32_t>::max() : sorted_[low].rank;
    }

    [[nodiscard]] Subset samples(int cut, int side) const {
        const LowSide& low = low_sides_[cut];
        return side == LOW ? Subset{sorted_.first(low.size), low.key}
                           : Subset{sorted_.subspan(low.size), low_sides_[last_].key - low.key};
    }

    // The cost of one side as a leaf of this class.
    [[nodiscard]] Vector leaf_cost(int cut, int side, int label) const {
        const Vector& low = class_costs_.line(cut, classes_)[label];
        return side == LOW ? low : class_costs_.line(last_, classes_)[label] - low;
    }

    // Note a bound on what the child on one side costs, with all below it.
    void set_child_bound(int cut, int side, const Vector& bound) {
        child_bounds_[cut][side] = bound;
    }

    // A bound on one side of a cut. A child's part in it is that of a `known` cut, which must send
    // no more samples that way.
    [[nodiscard]] Vector bound(int cut, int side, int known) const {
        if (node_.has_leaf(side)) {
            Vector best = leaf_cost(cut, side, 0);
            for (int label = 1; label < classes_; ++label) {
                best = min(best, leaf_cost(cut, side, label));
            }
            return best;
        }
        if (!counts_visits_) {
            return child_bounds_[known][side];
        }
        const Vector& low = visit_costs_[cut][side];
        return child_bounds_[known][side] + (side == LOW ? low : visit_costs_[last_][side] - low);
    }

  private:
    struct LowSide {
        int size;
        Key key;
    };

    void total_visit_costs(const Visits& visits);

    int classes_, last_ = 0;
    Node node_{};
    bool counts_visits_ = false;
    std::span<const Entry> sorted_;
    // By cut: its low side, and what that would cost in each class and as visitors of each child.
    Array<LowSide> low_sides_;
    Array<Vector> class_costs_;
    Array<std::array<Vector, 2>> visit_costs_;
    // By cut and side. Only those that have been set may be read.
    Array<std::array<Vector, 2>> child_bounds_;
};

} // namespace oddmodels::ruled
