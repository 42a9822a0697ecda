#include "ruled/bounds.h"

#include <algorithm>

namespace oddmodels::ruled {

// Seeks the least bound of all cuts. Only lane 0 decides which cuts are looked at.
class Bounds::LeastBound {
  public:
    LeastBound(const Cuts& cuts, Cost cutoff) : cuts_(cuts), cutoff_(cutoff) {}

    [[nodiscard]] const Vector& best() const { return best_; }
    [[nodiscard]] Vector limit() const {
        return Vector::first_only(std::min(cutoff_, best_.first() - 1));
    }
    void skip(const Vector& bound) { best_ = min(best_, bound); }
    void take(int cut) { skip(cuts_.bound(cut, LOW, cut) + cuts_.bound(cut, HIGH, cut)); }

  private:
    Vector best_ = Vector::all(UNLIMITED);
    const Cuts& cuts_;
    Cost cutoff_;
};

// Lists every cut of one feature that stays within a limit, with each pair of leaves that does.
class Bounds::Listing {
  public:
    Listing(const Bounds& bounds, const Scan& scan, int v, int f, const Vector& limit,
            Options& options)
        : limit_(limit), node_(scan.node), cuts_(scan.cuts), options_(options),
          rules_(bounds.constraints_.thresholds), test_(bounds.constraints_.structure.test(v, f)),
          meter_(bounds.meter_), feature_(f), classes_(bounds.samples_.classes),
          // No sample reaches the leaf of a node that only passes them on, so one class will do.
          passes_through_(bounds.shape_.idle == Idle::PASS_THROUGH &&
                          f == bounds.samples_.constant_feature()) {}

    [[nodiscard]] const Vector& best() const { return best_; }
    [[nodiscard]] const Vector& limit() const { return limit_; }
    void skip(const Vector& /*bound*/) {}

    void take(int cut) {
        const std::int32_t least = cuts_.least_threshold(cut),
                           greatest = cuts_.greatest_threshold(cut);
        if (rules_.exist() && (least > rules_.greatest[test_] || greatest < rules_.least[test_])) {
            return;
        }
        const int low_labels = node_.has_leaf(LOW) ? classes_ : 1;
        const int high_labels = node_.has_leaf(HIGH) && !passes_through_ ? classes_ : 1;
        const std::int32_t threshold = cuts_.threshold(cut);
        for (int low = 0; low < low_labels; ++low) {
            for (int high = 0; high < high_labels; ++high) {
                if (node_.is_stump() && low == high) {
                    continue;
                }
                const Vector bound = side_bound(cut, LOW, low) + side_bound(cut, HIGH, high);
                if (!bound.exceeds(limit_)) {
                    best_ = min(best_, bound);
                    options_.add(
                        {feature_, {low, high}, threshold, cuts_.low_samples(cut), least, greatest},
                        bound);
                }
            }
        }
        meter_.charge(std::int64_t{10} * classes_ * classes_);
    }

  private:
    [[nodiscard]] Vector side_bound(int cut, int side, int label) const {
        return node_.has_leaf(side) ? cuts_.leaf_cost(cut, side, label)
                                    : cuts_.bound(cut, side, cut);
    }

    Vector best_ = Vector::all(UNLIMITED), limit_;
    const Node& node_;
    const Cuts& cuts_;
    Options& options_;
    const ThresholdRules& rules_;
    int test_;
    Meter& meter_;
    int feature_, classes_;
    bool passes_through_;
};

Bounds::Bounds(Workspace& workspace, const Shape& shape, const Constraints& constraints,
               Activities& activities)
    : workspace_(workspace), samples_(workspace.samples), shape_(shape), constraints_(constraints),
      activities_(activities), meter_(workspace.meter) {
    workspace.make_room(shape.layers());
}

void Bounds::prepare_bounds(int layer) {
    activities_.find_usable(layer, samples_.constant_feature(), features_);
}

void Bounds::prepare_options(int layer) {
    activities_.find_usable(layer, samples_.constant_feature(), listed_features_);
}

Vector Bounds::list_options(int layer, int v, const Subset& subset, const Vector& limit,
                            Options& options) {
    const Node& node = shape_.nodes[v];
    options.clear();
    workspace_.levels[0].sorted.narrow(wider(0), subset, listed_features_, meter_);
    Vector best = Vector::all(UNLIMITED);
    for (auto f = listed_features_.members.rbegin(); f != listed_features_.members.rend(); ++f) {
        const std::optional<Vector> test_cost = activities_.test_cost(layer, v, *f);
        if (!test_cost) {
            continue;
        }
        if (constraints_.limits_features && !node.is_stump()) {
            activities_.find_usable(layer, *f, features_);
        }
        const Scan scan = find_cuts(0, node, *f);
        const int last = scan.cuts.last();
        Listing listing(*this, scan, v, *f, limit - *test_cost, options);
        bisect(scan, 1, last - 1, listing);
        if (may_idle(node, *f, HIGH)) {
            bisect(scan, 0, 0, listing);
        }
        if (may_idle(node, *f, LOW)) {
            bisect(scan, last, last, listing);
        }
        best = min(best, listing.best());
    }
    return best;
}

const SortedSamples& Bounds::wider(int depth) const {
    return depth == 0 ? workspace_.sorted : workspace_.levels[depth - 1].sorted;
}

Vector Bounds::bound(int depth, int v, const Subset& subset, Cost cutoff) {
    if (subset.size() == 0) {
        return ZERO;
    }
    meter_.charge(40);
    const Node& node = shape_.nodes[v];
    const bool is_stump = node.is_stump();
    const Key key = subset.key + node.kind + features_.key;
    if (const Vector* known = workspace_.cache.look_up(key, is_stump, cutoff)) {
        return *known;
    }
    const Vector best = is_stump ? workspace_.stumps.least_cost(subset, wider(depth), features_,
                                                                constraints_.predictions)
                                 : bound_by_cuts(depth, node, subset, cutoff);
    // The samples that really meet at a merged node are seldom met again.
    if (depth > 0 || !node.is_merged) {
        workspace_.cache.store(key, is_stump, best, is_stump || best.first() <= cutoff);
    }
    return best;
}

Vector Bounds::bound_by_cuts(int depth, const Node& node, const Subset& subset, Cost cutoff) {
    Workspace::Level& level = workspace_.levels[depth];
    level.sorted.narrow(wider(depth), subset, features_, meter_);
    LeastBound least(level.cuts, cutoff);
    for (auto f = features_.members.rbegin(); f != features_.members.rend(); ++f) {
        const Scan scan = find_cuts(depth, node, *f);
        const int last = scan.cuts.last();
        bisect(scan, 1, last - 1, least);
        // The constant feature stands for every split that sends all samples one way.
        if (*f == samples_.constant_feature()) {
            bisect(scan, 0, 0, least);
            bisect(scan, last, last, least);
        }
    }
    return least.best();
}

Bounds::Scan Bounds::find_cuts(int depth, const Node& node, int f) {
    auto& [sorted, cuts] = workspace_.levels[depth];
    cuts.find(node, sorted[f], samples_, constraints_);
    meter_.charge(20 + std::int64_t{sorted.size()} * (2 + samples_.classes));
    return {depth, node, cuts};
}

template <class Goal> void Bounds::bisect(const Scan& scan, int first, int last, Goal& goal) {
    if (first > last) {
        return;
    }
    Cuts& cuts = scan.cuts;
    // The two cuts at the ends are searched alone, and lean only on sides that are empty.
    const bool is_end = last == 0 || first == cuts.last();
    const Vector low = cuts.bound(first, LOW, is_end ? 0 : first - 1);
    const Vector high = cuts.bound(last, HIGH, is_end ? cuts.last() : last + 1);
    const Vector limit = goal.limit();
    meter_.charge(20);
    if ((low + high).exceeds(limit)) {
        goal.skip(low + high);
        return;
    }
    const int cut = (first + last) / 2;
    for (const int side : {LOW, HIGH}) {
        if (!scan.node.has_leaf(side)) {
            const Cost cutoff = limit.first() - (side == LOW ? high : low).first();
            cuts.set_child_bound(
                cut, side,
                bound(scan.depth + 1, scan.node.child[side], cuts.samples(cut, side), cutoff));
        }
    }
    goal.take(cut);
    bisect(scan, first, cut - 1, goal);
    bisect(scan, cut + 1, last, goal);
}

bool Bounds::may_idle(const Node& node, int f, int side) const {
    if (f != samples_.constant_feature()) {
        return shape_.idle == Idle::ANY;
    }
    if (shape_.idle == Idle::PASS_THROUGH) {
        return side == LOW && !node.has_leaf(LOW) && node.has_leaf(HIGH);
    }
    return shape_.idle >= Idle::ANY_CONSTANT;
}

} // namespace oddmodels::ruled
