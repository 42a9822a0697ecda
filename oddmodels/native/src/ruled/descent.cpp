#include "ruled/descent.h"

#include <algorithm>
#include <utility>

namespace oddmodels::ruled {

Descent::Descent(Workspace& workspace, const Shape& shape, const Constraints& constraints,
                 Solution solution, std::function<void()> announce)
    : workspace_(workspace), shape_(shape), constraints_(constraints), meter_(workspace.meter),
      solution_(std::move(solution)), announce_(std::move(announce)), routing_(workspace, shape),
      activities_(workspace, shape, constraints),
      bounds_(workspace, shape, constraints, activities_),
      monotone_(constraints.thresholds.monotone, false), options_(shape.size()),
      floors_(shape.size()) {}

void Descent::enter_layer(int layer, int above, const Costs& costs) {
    activities_.begin(layer);
    const bool is_root = layer == 0;
    const Vector at_leaves =
        is_root ? ZERO : routing_.pass(above, options_, constraints_.predictions);
    if (layer == shape_.size()) {
        finish();
        return;
    }
    const Vector fixed = costs.fixed + activities_.add_visits(layer, routing_.places(layer));
    if (!activities_.are_feasible(layer)) {
        return;
    }

    // A layer's only node needs no floor if it has one parent, whose option has bounded it.
    const Node& first = shape_.nodes[layer];
    const std::optional<int> widest = is_root ? std::nullopt : widest_run(above);
    const bool is_bounded = !widest && !first.is_merged && first.layer_end == layer + 1;
    const Vector room =
        bound_layer(layer, is_bounded ? layer + 1 : layer, constraints_.room() - fixed - at_leaves);
    if (ZERO.exceeds(room)) {
        return;
    }
    if (widest) {
        halve_run(*widest, layer, above, costs);
    } else if (!is_repeat(layer) && list_layer(layer, room)) {
        for (int v = layer; v < first.layer_end; ++v) {
            options_[v].form_runs(shape_.nodes[v].precedes_merge, meter_);
        }
        branch(layer, layer, {fixed, at_leaves});
    }
}

void Descent::halve_run(int v, int layer, int above, const Costs& costs) {
    Options& options = options_[v];
    const Run whole = options.taken();
    const int middle = (whole.first + whole.last) / 2;
    const Vector others = costs.placed - options.take(whole, meter_);
    for (const Run half : {Run{whole.first, middle}, Run{middle + 1, whole.last}}) {
        const Vector placed = others + options.take(half, meter_);
        if (!(costs.fixed + placed).exceeds(constraints_.room())) {
            enter_layer(layer, above, {costs.fixed, placed});
        }
    }
    options.take(whole, meter_);
}

void Descent::branch(int v, int layer, const Costs& costs) {
    const int layer_end = shape_.nodes[v].layer_end;
    Vector others = costs.fixed + costs.placed;
    for (int later = v + 1; later < layer_end; ++later) {
        others += floors_[later];
    }
    Options& options = options_[v];
    for (const Options::RankedRun& ranked : options.runs()) {
        const Vector room = constraints_.room() - others;
        if (ranked.least > room.first()) {
            break;
        }
        const Vector bound = options.take(ranked.run, meter_);
        if (bound.exceeds(room)) {
            continue;
        }
        const Option option = options.lowest();
        const std::optional<Vector> added = activities_.hand_on(v, option);
        if (!added || (bound + *added).exceeds(room) || surely_reverse(v)) {
            continue;
        }
        const Costs next{costs.fixed + *added, costs.placed + bound};
        activities_.push_test(option.feature);
        if (v + 1 == layer_end) {
            enter_layer(layer_end, layer, next);
        } else {
            activities_.begin(v + 1);
            branch(v + 1, layer, next);
        }
        activities_.pop_test(option.feature);
    }
}

void Descent::finish() {
    const int end = shape_.size();
    activities_.add_rest(routing_.places(end));
    if (!activities_.are_feasible(end) || is_repeat(end)) {
        return;
    }
    for (int v = 0; v < end; ++v) {
        const Option& option = options_[v].lowest();
        solution_.features[v] = option.feature;
        solution_.thresholds[v] = option.threshold;
        std::ranges::copy(option.labels, solution_.labels.line(v, 2).begin());
    }
    std::ranges::transform(routing_.places(end), solution_.predicted.begin(), label_of);
    std::ranges::copy(activities_.at(end), solution_.activities.begin());
    announce_();
    meter_.report();
}

std::optional<int> Descent::widest_run(int layer) const {
    std::optional<int> widest;
    int most = 0;
    for (int v = layer; v < shape_.nodes[layer].layer_end; ++v) {
        if (options_[v].open_samples() > most) {
            most = options_[v].open_samples();
            widest = v;
        }
    }
    return widest;
}

Vector Descent::bound_layer(int layer, int first, Vector room) {
    bounds_.prepare_bounds(layer);
    floors_[layer] = ZERO;
    for (int v = first; v < shape_.nodes[layer].layer_end && !ZERO.exceeds(room); ++v) {
        floors_[v] = bounds_.of_node(v, routing_.samples_at(layer, v), room.first());
        room -= floors_[v];
    }
    return room;
}

bool Descent::list_layer(int layer, Vector room) {
    bounds_.prepare_options(layer);
    for (int v = layer; v < shape_.nodes[layer].layer_end; ++v) {
        const Subset subset = routing_.samples_at(layer, v);
        if (subset.size() == 0 && shape_.idle <= Idle::PASS_THROUGH) {
            return false;
        }
        room += floors_[v];
        floors_[v] = bounds_.list_options(layer, v, subset, room, options_[v]);
        if (options_[v].empty()) {
            return false;
        }
        room -= floors_[v];
    }
    return true;
}

bool Descent::surely_reverse(int last) {
    using Check = scoring::MonotoneCheck;
    if (monotone_.table.rules() == 0) {
        return false;
    }
    monotone_.clear();
    for (int v = 0; v <= last; ++v) {
        const Option &lowest = options_[v].lowest(), &highest = options_[v].highest();
        const auto target = [&](int side) {
            const int child = shape_.nodes[v].child[side];
            return child == LEAF  ? Check::leaf(lowest.labels[side])
                   : child > last ? Check::UNKNOWN
                                  : child;
        };
        if (lowest.feature != workspace_.samples.constant_feature()) {
            monotone_.add_split(lowest.feature, lowest.least_threshold, highest.greatest_threshold,
                                {target(LOW), target(HIGH)});
        } else if (lowest.threshold == highest.threshold) {
            monotone_.add_constant(target(lowest.threshold == 0 ? HIGH : LOW));
        } else {
            monotone_.add_constant(Check::UNKNOWN);
        }
    }
    std::int64_t work = std::int64_t{10} * last;
    bool is_broken = false;
    for (int rule = 0; rule < monotone_.table.rules() && !is_broken; ++rule) {
        is_broken = monotone_.breaks(rule, work);
    }
    meter_.charge(work);
    return is_broken;
}

bool Descent::is_repeat(int layer) {
    if (constraints_.thresholds.exist()) {
        return false; // the way by which the samples came matters too
    }
    const Key key = activities_.mixed_into(routing_.key(layer) + (shape_.key + layer), layer);
    Key& slot = workspace_.states[key.one & (workspace_.states.size() - 1)];
    const bool is_known = std::exchange(slot, key) == key;
    meter_.charge(50 + workspace_.samples.count + 3 * constraints_.size());
    return is_known;
}

} // namespace oddmodels::ruled
