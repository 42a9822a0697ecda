#include "annealing/graph.h"

#include <algorithm>

namespace oddmodels::annealing {

Graph::Graph(const Data& data)
    : entry(data.classes), top(entry + 1), nodes(data.targets), sequence(data.targets, entry),
      layer(data.targets, UNUSED), first_layer(data.targets), data_(data), parents_(data.targets),
      occupied_(data.depth) {}

void Graph::assign(std::span<const Node> others) {
    std::ranges::copy(others, nodes.begin() + entry);
    top = entry + static_cast<int>(others.size());
}

void Graph::copy(const Graph& other) {
    assign(other.stored());
    count = other.count;
    node_cost = other.node_cost;
    std::copy_n(other.sequence.begin(), top - entry, sequence.begin());
    std::copy_n(other.layer.begin() + entry, top - entry, layer.begin() + entry);
}

bool Graph::arrange(int spare_side, std::int64_t& work) {
    // Only a cycle of double arcs uses up the tries.
    for (int tries = 2 * top - 1; tries > 0; --tries) {
        work += 12 * top - 10 * entry;
        for (int v = entry, end = top, depth = data_.depth; v < end; ++v) {
            parents_[v] = 0;
            layer[v] = UNUSED;
            first_layer[v] = depth;
        }
        if (count_parents() && assign_layers(spare_side)) {
            const bool is_acyclic = count == reachable_;
            return is_acyclic && fits();
        }
    }
    return false;
}

bool Graph::count_parents() {
    int found = 1;
    bool is_intact = true;
    for (int at = 0; at < found && is_intact; ++at) {
        for (int& target : nodes[sequence[at]].targets) {
            const int v = target;
            if (!is_node(v)) {
                continue;
            }
            if (nodes[v].targets[0] == nodes[v].targets[1]) {
                target = nodes[v].targets[0];
                is_intact = false;
            } else if (parents_[v] == 0) {
                sequence[found++] = v;
            }
            ++parents_[v];
        }
    }
    reachable_ = found;
    return is_intact;
}

bool Graph::assign_layers(int spare_side) {
    int placed = 1;
    bool is_intact = true;
    for (int at = 0; at < placed && is_intact; ++at) {
        const int u = sequence[at], below = layer[u] + 1;
        for (int& target : nodes[u].targets) {
            const int v = target;
            if (!is_node(v)) {
                continue;
            }
            if (below == data_.depth) {
                target = nodes[v].targets[spare_side];
                is_intact = false;
            } else {
                layer[v] = below;
                first_layer[v] = std::min(first_layer[v], below);
                if (--parents_[v] == 0) {
                    sequence[placed++] = v;
                }
            }
        }
    }
    count = placed;
    return is_intact;
}

bool Graph::fits() {
    std::ranges::fill(occupied_, 0);
    int places = 0;
    double cost = 0.0;
    for (const int v : in_use()) {
        for (int level = first_layer[v], last = layer[v]; level <= last; ++level) {
            if (++occupied_[level] > data_.widths[level]) {
                return false;
            }
            ++places;
            cost += data_.layer_cost[level];
        }
    }
    size = places;
    node_cost = cost;
    return true;
}

} // namespace oddmodels::annealing
