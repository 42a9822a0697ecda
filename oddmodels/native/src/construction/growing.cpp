// Algorithm 1 of the thesis: entropy splits and greedy merges, one layer at a time.

#include <algorithm>

#include "construction/builder.h"

namespace oddmodels::construction {

namespace {

// The first of the least costs, allowing for the rounding of sums.
int cheapest_class(std::span<const double> costs) {
    int label = 0;
    for (int k = 1; k < std::ssize(costs); ++k) {
        if (costs[k] < costs[label] - 1e-14) {
            label = k;
        }
    }
    return label;
}

} // namespace

void Builder::begin() {
    is_under_way_ = true;
    layer_ = 0;
    width_ = 1;
    ratio_ =
        options_.least_ratio + (options_.most_ratio - options_.least_ratio) * random_.uniform();
    log_.clear();
    std::ranges::fill(nodes_, Node{});
    std::ranges::fill(slot_of_, 0);
    std::ranges::fill(predicted_, 0);
    open_layer();
}

void Builder::open_layer() {
    scan_.open(width_, slot_of_, ratio_);
    next_feature_ = 0;
}

// Apply the best splits, and point every new arc at its cheapest leaf.
void Builder::split_layer() {
    for (int slot = 0; slot < width_; ++slot) {
        if (scan_.best(slot).exists()) {
            apply_split(slot);
        }
    }
    send_samples();
    const int base = first_arc(layer_);
    const std::size_t classes = data_.classes;
    for (int a = 0; a < 2 * width_; ++a) {
        cheapest_[base + a] = cheapest_class(std::span(arc_costs_).subspan(a * classes, classes));
        target(base + a) = ~cheapest_[base + a];
    }
    // Samples that no drawn feature tells apart get no node: the arcs to it end at leaves again.
    for (int arc = first_arc(std::max(layer_ - 1, 0)); arc < base; ++arc) {
        if (target(arc) >= 0 && !nodes_[target(arc)].exists()) {
            target(arc) = ~cheapest_[arc];
        }
    }
}

void Builder::apply_split(int slot) {
    const SplitScan::Best& best = scan_.best(slot);
    const auto sorted = data_.sorted(best.feature);
    int below = best.cut - 1;
    while (slot_of_[sorted[below]] != slot) {
        --below;
    }
    const int u = data_.layer_start[layer_] + slot;
    nodes_[u] = {.feature = best.feature, .low = sorted[below], .high = sorted[best.cut]};
    log_.push_back({.kind = Decision::Kind::split, .subject = u, .entropy = scan_.gain(slot)});
}

// Find each sample's arc, and add up the weights and the costs on each arc.
void Builder::send_samples() {
    const int start = data_.layer_start[layer_], width = width_;
    const std::size_t classes = data_.classes;
    const std::span<int> taken = arcs_taken(layer_);
    merger_.open(2 * width);
    std::fill_n(arc_costs_.begin(), 2 * classes * width, 0.0);
    for (int i = 0; i < std::ssize(taken); ++i) {
        const int slot = slot_of_[i];
        if (slot == width || !nodes_[start + slot].exists()) {
            taken[i] = NO_ARC;
            continue;
        }
        const Node& node = nodes_[start + slot];
        const bool is_positive =
            data_.value(i, node.feature) >= data_.value(node.high, node.feature);
        const int a = 2 * slot + static_cast<int>(is_positive);
        taken[i] = 2 * start + a;
        merger_.flows[a][data_.label[i]] += data_.weight[i];
        const std::span<const double> costs = data_.costs(i);
        for (std::size_t k = 0; k < classes; ++k) {
            arc_costs_[a * classes + k] += costs[k];
        }
    }
}

// Leave the pure arcs at their leaves, and give each other arc a group. Returns their number.
int Builder::group_arcs() {
    const int base = first_arc(layer_);
    int groups = 0;
    for (int a = 0; a < 2 * width_; ++a) {
        if (!nodes_[(base + a) / 2].exists()) {
            continue;
        }
        const auto right = static_cast<double>(merger_.flows[a][cheapest_[base + a]]);
        const auto all = static_cast<double>(merger_.flows.total(a));
        if (options_.pure_flow && right >= options_.purity * all - 1e-9) {
            log_.push_back({.kind = Decision::Kind::pure_flow, .subject = base + a});
        } else {
            merger_.enter(a);
            ++groups;
        }
    }
    return groups;
}

// Merge arcs until the next layer has room, lead them to its nodes, and move the samples there.
void Builder::link_layer() {
    const int base = first_arc(layer_), arcs = 2 * width_;
    for (int groups = group_arcs(); groups > data_.width(layer_ + 1); --groups) {
        const auto [kept, gone, increase] =
            merger_.merge_closest(options_.random_merges ? &random_ : nullptr, ratio_ / 2);
        log_.push_back({Decision::Kind::merge, base + kept, base + gone, increase});
    }

    int width = 0;
    for (int a = 0; a < arcs; ++a) {
        const int group = merger_.group(a);
        if (group == a) {
            next_slot_[a] = data_.is_tree ? a : width;
            width = next_slot_[a] + 1;
        }
        if (group != ArcMerger::NO_GROUP) {
            next_slot_[a] = next_slot_[group];
            target(base + a) = data_.layer_start[layer_ + 1] + next_slot_[a];
            log_.push_back({Decision::Kind::link, base + a, target(base + a)});
        }
    }
    for (int a = 0; a < arcs; ++a) {
        if (merger_.group(a) == ArcMerger::NO_GROUP) {
            next_slot_[a] = width;
        }
    }
    const std::span<const int> taken = arcs_taken(layer_);
    for (std::size_t i = 0; i < taken.size(); ++i) {
        slot_of_[i] = taken[i] == NO_ARC ? width : next_slot_[taken[i] - base];
    }
    width_ = width;
}

} // namespace oddmodels::construction
