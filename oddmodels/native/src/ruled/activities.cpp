#include "ruled/activities.h"

#include <algorithm>
#include <bit>

namespace oddmodels::ruled {

namespace {

Word mix(Word key, Word word, Word factor) {
    key = (key ^ word ^ word >> 32) * factor;
    return key ^ key >> 29;
}

} // namespace

Activities::Activities(Workspace& workspace, const Shape& shape, const Constraints& constraints)
    : samples_(workspace.samples), shape_(shape), constraints_(constraints),
      meter_(workspace.meter), size_(constraints.size()),
      handed_on_(zeros<double>((shape.nodes.size() + 1) * size_)),
      own_(zeros<double>(handed_on_.size())), tests_(samples_.sources) {}

void Activities::begin(int v) {
    std::ranges::copy(handed_on_.line(v, size_), own_.line(v, size_).begin());
}

Vector Activities::add_visits(int layer, std::span<const Place> places) {
    const Visits& visits = constraints_.visits;
    const std::span<double> activities = own_.line(layer, size_);
    const int count = samples_.count;
    Vector cost = ZERO;
    for (int v = layer; v < shape_.nodes[layer].layer_end; ++v) {
        const std::span<const bool> is_read = visits.is_read.line(v, visits.constraints.size());
        for (std::size_t j = 0; j < is_read.size(); ++j) {
            if (!is_read[j]) {
                continue;
            }
            const std::span<const double> added = visits.activity(j, v);
            double total = 0;
            for (int sample = 0; sample < count; ++sample) {
                const double own = added[2 * sample + static_cast<int>(places[sample] == v)];
                total += own * static_cast<double>(places[sample] != OPEN);
            }
            activities[visits.constraints[j]] += total;
            meter_.charge(count);
        }
        if (visits.have_costs()) {
            for (int sample = 0; sample < count; ++sample) {
                if (places[sample] != OPEN) {
                    cost += visits.cost(v, sample, places[sample] == v);
                }
            }
        }
    }
    return cost;
}

void Activities::add_rest(std::span<const Place> leaves) {
    const Predictions& predictions = constraints_.predictions;
    const std::span<double> activities = own_.line(shape_.size(), size_);
    for (int source = 0; source < samples_.sources; ++source) {
        if (tests_[source] == 0) {
            add(constraints_.structure.use(source, false), activities);
        }
    }
    for (int sample = 0; sample < samples_.count; ++sample) {
        const std::span<const double> added =
            predictions.activity(sample, label_of(leaves[sample]));
        for (std::size_t j = 0; j < added.size(); ++j) {
            activities[predictions.constraints[j]] += added[j];
        }
    }
    meter_.charge(samples_.count * std::ssize(predictions.constraints) +
                  std::int64_t{samples_.features} * size_);
}

std::optional<Vector> Activities::hand_on(int v, const Option& option) {
    const Structure& structure = constraints_.structure;
    const std::span<double> next = handed_on_.line(v + 1, size_);
    std::ranges::copy(at(v), next.begin());
    Vector cost = add(structure.test(v, option.feature), next);
    if (const std::optional<int> use = first_use(option.feature)) {
        cost += add(*use, next);
    }
    if (const std::optional<int> column = column_of(option.feature);
        column && tests_[*column] == 0) {
        cost += add(structure.use(*column, true), next);
    }
    for (const int side : {LOW, HIGH}) {
        if (shape_.nodes[v].has_leaf(side)) {
            cost += add(structure.leaf(v, side, option.labels[side]), next);
        }
    }
    return within_slack(next) ? std::optional(cost) : std::nullopt;
}

std::optional<Vector> Activities::test_cost(int layer, int v, int f) {
    const Structure& structure = constraints_.structure;
    const int test = structure.test(v, f);
    const std::optional<int> use = first_use(f);
    if (!have_slack(layer, test, use)) {
        return std::nullopt;
    }
    return structure.costs[test] + (use ? structure.costs[*use] : ZERO);
}

void Activities::find_usable(int layer, int beside, Features& features) {
    features.members.clear();
    features.key = 0;
    for (int f = 0; f <= samples_.constant_feature(); ++f) {
        if (!constraints_.usable[f]) {
            continue;
        }
        const std::optional<int> use = first_use(f);
        const bool is_free = !constraints_.limits_features || f == beside || !use;
        if (is_free || have_slack(layer, *use, first_use(beside))) {
            features.members.push_back(f);
            features.key += samples_.feature_keys[f];
        }
    }
}

Key Activities::mixed_into(Key key, int v) const {
    if (constraints_.reads_uses) {
        for (int f = 0; f < samples_.features; ++f) {
            key = key + (tests_[f] > 0 ? samples_.feature_keys[f] : 0);
        }
    }
    for (const double activity : at(v)) {
        const auto bits = std::bit_cast<Word>(activity);
        key = {mix(key.one, bits, 0x2545F4914F6CDD1D), mix(key.other, bits, 0x5851F42D4C957F2D)};
    }
    return key;
}

void Activities::count_test(int f, int change) {
    if (f != samples_.constant_feature()) {
        tests_[f] += change;
    }
    if (const std::optional<int> column = column_of(f)) {
        tests_[*column] += change;
    }
}

std::optional<int> Activities::column_of(int f) const {
    if (f == samples_.constant_feature() || samples_.column_source[f] < 0) {
        return std::nullopt;
    }
    return static_cast<int>(samples_.column_source[f]);
}

std::optional<int> Activities::first_use(int f) const {
    if (f == samples_.constant_feature() || tests_[f] > 0) {
        return std::nullopt;
    }
    return constraints_.structure.use(f, true);
}

bool Activities::have_slack(int v, int choice, std::optional<int> other) {
    meter_.charge(size_);
    const std::span<const double> activities = at(v), added = constraints_.activity(choice);
    for (int c = 0; c < size_; ++c) {
        const double both = added[c] + (other ? constraints_.activity(*other)[c] : 0.0);
        if (activities[c] + both > constraints_.slack[c]) {
            return false;
        }
    }
    return true;
}

bool Activities::within_slack(std::span<const double> activities) {
    meter_.charge(10 + 2 * size_);
    std::int64_t broken = 0; // counting vectorises, where leaving the loop early would not
    for (int c = 0; c < size_; ++c) {
        broken += static_cast<std::int64_t>(activities[c] > constraints_.slack[c]);
    }
    return broken == 0;
}

Vector Activities::add(int choice, std::span<double> activities) const {
    const std::span<const double> added = constraints_.activity(choice);
    for (std::size_t c = 0; c < added.size(); ++c) {
        activities[c] += added[c];
    }
    return constraints_.structure.costs[choice];
}

} // namespace oddmodels::ruled
