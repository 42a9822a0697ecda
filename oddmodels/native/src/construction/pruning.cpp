// Algorithm 2 of the thesis: from the last layer up, drop each node next to a leaf that does not
// earn its cost.

#include <algorithm>

#include "construction/builder.h"

namespace oddmodels::construction {

// Prune if the options say so, and in any case find the objective.
void Builder::prune() {
    for (int layer = layer_; layer >= 0; --layer) {
        follow_layer(layer);
        if (layer > 0 && options_.bottom_up) {
            prune_layer(layer);
        }
    }
    double objective = cost_of_nodes(NO_PLACE);
    for (int i = 0; i < data_.samples; ++i) {
        objective += data_.costs(i)[predicted_[i]];
    }
    objective_ = objective;
}

// Predict the samples that go from this layer to a leaf, and find what each of its nodes saves.
void Builder::follow_layer(int layer) {
    std::fill_n(saving_.begin() + data_.layer_start[layer], data_.width(layer), 0.0);
    const std::span<const int> taken = arcs_taken(layer);
    const std::span<const int> taken_before = arcs_taken(std::max(layer - 1, 0));
    for (int i = 0; i < std::ssize(taken); ++i) {
        const int arc = taken[i];
        if (arc < 0) {
            continue;
        }
        if (target(arc) < 0) {
            predicted_[i] = cheapest_[arc];
        }
        if (layer > 0) {
            const std::span<const double> costs = data_.costs(i);
            saving_[arc / 2] += costs[cheapest_[taken_before[i]]] - costs[predicted_[i]];
        }
    }
}

void Builder::prune_layer(int layer) {
    for (int v = data_.layer_start[layer]; v < data_.layer_start[layer + 1]; ++v) {
        const auto [negative, positive] = nodes_[v].targets;
        if (!nodes_[v].exists() || (negative >= 0 && positive >= 0)) {
            continue;
        }
        double cost = data_.node_cost[v];
        if (negative >= 0 || positive >= 0) { // its descendants may go too
            cost = cost_of_nodes(NO_PLACE) - cost_of_nodes(v);
        }
        if (cost >= saving_[v] - 1e-12) {
            log_.push_back({.kind = Decision::Kind::prune, .subject = v});
            for (int arc = first_arc(layer - 1); arc < first_arc(layer); ++arc) {
                if (target(arc) == v) {
                    target(arc) = ~cheapest_[arc];
                }
            }
        }
    }
}

// What the nodes cost that the root reaches without passing this one. It marks them as used.
double Builder::cost_of_nodes(int without) {
    std::ranges::fill(is_used_, 0);
    is_used_[0] = static_cast<int>(nodes_[0].exists());
    double total = 0.0;
    for (int u = 0, places = data_.places; u < places; ++u) {
        if (is_used_[u] != 0 && u != without) {
            total += data_.node_cost[u];
            for (const int v : nodes_[u].targets) {
                if (v >= 0) {
                    is_used_[v] = 1;
                }
            }
        }
    }
    return total;
}

} // namespace oddmodels::construction
