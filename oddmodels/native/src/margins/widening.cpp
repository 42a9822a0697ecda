#include "margins/widening.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

namespace oddmodels::margins {

namespace {

constexpr double FAR = std::numeric_limits<double>::infinity();

// A margin must be wider by this factor, so that rounding decides nothing.
constexpr double CLEARLY = 1 + 1e-9;

// Halves cannot overflow.
double distance(double low, double high) {
    return high / 2 - low / 2;
}

// As `between` in `oddmodels.core.node`.
double between(double low, double high) {
    const double middle = low / 2 + high / 2;
    return low < middle && middle <= high ? middle : high;
}

} // namespace

Widening::Widening(Data data, std::vector<Node> nodes)
    : data_(std::move(data)), nodes_(std::move(nodes)), samples_at_(nodes_.size()),
      priced_at_(data_.samples, -1), sorted_(data_.samples + 1), changes_(data_.samples) {}

double Widening::value(int sample, int feature) const {
    return data_.values[std::size_t(sample) * data_.features + feature];
}

int Widening::side_of(const Node& node, int sample) const {
    return int(value(sample, std::max(node.feature, 0)) >= node.threshold);
}

int Widening::prediction(int target, int sample) const {
    while (target >= 0) {
        target = nodes_[target].targets[side_of(nodes_[target], sample)];
    }
    return ~target;
}

void Widening::run() {
    for (int sample = 0; sample < data_.samples; ++sample) {
        if (data_.weight[sample] > 0) {
            samples_at_[0].push_back(sample);
        }
    }
    for (int place = 0; place < std::ssize(nodes_); ++place) {
        has_idle_node_ = has_idle_node_ || is_idle(nodes_[place], samples_at_[place]);
        Choice best = centred(nodes_[place], samples_at_[place]);
        if (!data_.order.empty() && 0 < best.margin && best.margin * CLEARLY < 1) {
            price_sides(place);
            for (int feature = 0; feature < data_.features; ++feature) {
                try_feature(place, feature, best);
            }
        }
        nodes_[place] = best.node;
        for (const int sample : samples_at_[place]) {
            if (const int target = best.node.targets[side_of(best.node, sample)]; target >= 0) {
                samples_at_[target].push_back(sample);
            }
        }
    }
    for (std::size_t place = 0; place < nodes_.size() && !has_idle_node_; ++place) {
        has_idle_node_ = is_idle(nodes_[place], samples_at_[place]);
    }
}

bool Widening::is_idle(const Node& node, std::span<const int> samples) const {
    std::array<bool, 2> is_needed = {false, false};
    for (const int sample : samples) {
        if (const int side = side_of(node, sample); !is_needed[side]) {
            is_needed[side] =
                prediction(node.targets[0], sample) != prediction(node.targets[1], sample);
        }
    }
    return !(is_needed[0] && is_needed[1]);
}

Widening::Choice Widening::centred(const Node& node, std::span<const int> samples) const {
    if (node.feature == Node::NO_FEATURE) {
        return {0, node};
    }
    std::array<double, 2> least = {FAR, FAR}, most = {-FAR, -FAR};
    for (const int sample : samples) {
        const int side = side_of(node, sample);
        least[side] = std::min(least[side], value(sample, node.feature));
        most[side] = std::max(most[side], value(sample, node.feature));
    }
    if (least[0] == FAR || least[1] == FAR) {
        return {0, node};
    }
    return {distance(most[0], least[1]) / distance(least[0], most[1]),
            {node.feature, between(most[0], least[1]), node.targets}};
}

void Widening::price_sides(int place) {
    const Node& node = nodes_[place];
    double least_change = FAR;
    totals_ = {};
    for (const int sample : samples_at_[place]) {
        const int other_side = 1 - side_of(node, sample);
        const int own = prediction(node.targets[1 - other_side], sample);
        const int other = prediction(node.targets[other_side], sample);
        double change = own == other ? 0 : 1;
        if (!data_.cost.empty()) {
            const std::span<const double> cost = data_.cost.line(sample, data_.classes);
            change = cost[other] - cost[own];
        }
        priced_at_[sample] = place;
        changes_[sample] = {};
        changes_[sample][other_side] = change;
        totals_[other_side] += change;
        least_change = change == 0 ? least_change : std::min(least_change, std::abs(change));
    }
    tie_ = least_change == FAR ? 0 : 1e-9 * least_change;
}

void Widening::try_feature(int place, int feature, Choice& best) {
    int size = 0;
    for (const int sample : data_.order.line(feature, data_.samples)) {
        sorted_[size] = sample;
        size += int(priced_at_[sample] == place);
    }
    const auto [negative, positive] = nodes_[place].targets;
    // What changes if the samples so far go to the negative target, and not to the positive one.
    double moved = 0;
    for (int at = 0; at + 1 < size; ++at) {
        moved += changes_[sorted_[at]][0] - changes_[sorted_[at]][1];
        const bool ties_upright = std::abs(totals_[1] + moved) <= tie_;
        if (ties_upright || std::abs(totals_[0] - moved) <= tie_) {
            const double low = value(sorted_[at], feature), high = value(sorted_[at + 1], feature);
            const double range =
                distance(value(sorted_[0], feature), value(sorted_[size - 1], feature));
            if (distance(low, high) > CLEARLY * best.margin * range && low < high) {
                best.margin = distance(low, high) / range;
                best.node = {feature, between(low, high), {negative, positive}};
                if (!ties_upright) {
                    best.node.targets = {positive, negative};
                }
            }
        }
    }
}

} // namespace oddmodels::margins
