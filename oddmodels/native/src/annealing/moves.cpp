#include "annealing/moves.h"

#include <algorithm>

namespace oddmodels::annealing {

namespace {

// Cumulative chances of the moves; what is left inserts a node. These and the chances below come
// from factorial trials at equal work, in which only the share of insertions mattered much.
constexpr double REFIT = 0.06, REDIRECT = 0.23, SHAKE = 0.32, ROTATE = 0.42, BYPASS = 0.44,
                 RELOCATE = 0.51;
constexpr double TO_LEAF = 0.4; // that a redirected arc ends at a leaf
constexpr double RIVAL = 0.2;   // that a new node takes the targets of the node that it displaces
constexpr double SHARED = 0.25; // that a new node takes over other arcs into its target too
constexpr int SEATS = 4096;     // a seat is taken modulo the width of the layer

} // namespace

void Moves::propose() {
    if (kept_.count == 1) {
        if (below(4) != 0) {
            insert(graph_.entry, 0);
        } else {
            graph_.nodes[graph_.entry].targets[0] = below(draft_.data.classes);
        }
        return;
    }
    const int u = random_node();
    const int side = below(2);
    const int child = graph_.nodes[u].targets[side], sibling = graph_.nodes[u].targets[1 - side];
    const double kind = random_.uniform();
    if (kind < REFIT) {
        fit_by_chance(u, 1.0);
    } else if (kind < REDIRECT) {
        redirect(u, side, kept_.layer[u]);
        fit_by_chance(u, 0.8);
        fit_by_chance(graph_.nodes[u].targets[side], 0.2);
    } else if (kind < SHAKE) {
        shake(u);
        if (happens(0.9)) {
            fit_by_chance(child, 1.0);
            fit_by_chance(sibling, 1.0);
            fit_by_chance(u, 0.7);
        }
    } else if (kind < ROTATE && graph_.is_node(child)) {
        rotate(u, side);
    } else if (kind < RELOCATE) {
        const bool relocates = kind >= BYPASS;
        const int parent = divert(u, child, std::nullopt);
        fit_by_chance(parent, relocates ? 0.0 : 0.3);
        fit_by_chance(child, relocates ? 0.0 : 0.3);
        if (relocates) {
            insert_anywhere(u);
        }
    } else {
        insert_anywhere(Graph::UNUSED);
    }
}

void Moves::perturb() {
    const int seat = below(SEATS);
    graph_.nodes[graph_.entry + 1 + below(graph_.top - graph_.entry)].seat = seat;
    if (!to_fit_.empty() && graph_.nodes[to_fit_.front()].split.is_constant()) {
        shake(to_fit_.front());
        to_fit_.clear();
    }
}

std::optional<int> Moves::take_open_side(int u) {
    if (u != open_node_) {
        return std::nullopt;
    }
    open_node_ = Graph::UNUSED;
    return open_side_;
}

void Moves::fit_by_chance(int target, double chance) {
    if (graph_.is_node(target) && happens(chance)) {
        to_fit_.push_back(target);
    }
}

// Point an arc at a leaf, or at some node from this layer down, preferably in the next one.
void Moves::redirect(int u, int side, int from_layer) {
    const int classes = draft_.data.classes, other = graph_.nodes[u].targets[1 - side];
    int target = below(classes);
    if (target == other) {
        target = (target + 1) % classes;
    }
    const int tries = draft_.data.is_tree || happens(TO_LEAF) ? 0 : 6;
    for (int attempt = 0; attempt < tries; ++attempt) {
        const int v = kept_.sequence[below(kept_.count)];
        if (v != u && v != other && kept_.layer[v] >= from_layer) {
            target = v;
            if (kept_.layer[v] == from_layer + 1 || happens(0.5)) {
                break;
            }
        }
    }
    graph_.nodes[u].targets[side] = target;
    open_node_ = u;
    open_side_ = side;
}

// Send the arcs into one target to another. Returns the last node with such an arc.
int Moves::divert(int from, int to, std::optional<int> only_layer) {
    int parent = Graph::UNUSED;
    for (const int u : std::span(kept_.sequence).first(kept_.count)) {
        for (int& target : graph_.nodes[u].targets) {
            if (target == from && (!only_layer || kept_.layer[u] == *only_layer)) {
                target = to;
                parent = u;
            }
        }
    }
    return parent;
}

// Put a new node on an arc: one that draws some samples away, or a rival of the arc's target.
void Moves::insert(int u, int side) {
    const bool is_tree = draft_.data.is_tree;
    const int old = graph_.nodes[u].targets[side], level = kept_.layer[u];
    int added = graph_.entry + 1;
    while (added < graph_.top && kept_.layer[added] != Graph::UNUSED) {
        ++added;
    }
    graph_.top = std::max(graph_.top, added + 1);
    graph_.nodes[u].targets[side] = added;
    Node& node = graph_.nodes[added];
    node.targets[0] = old;
    node.split.feature = NO_FEATURE;
    node.seat = below(SEATS);

    const double kind = random_.uniform();
    if (kind < RIVAL && graph_.is_node(old)) {
        node.targets = graph_.nodes[old].targets;
        if (is_tree || below(2) != 0) {
            redirect(added, below(2), level + 1);
        }
    } else {
        if (kind > 1 - SHARED && !is_tree) {
            const bool from_all_layers = graph_.is_node(old) || u == graph_.entry;
            divert(old, added, from_all_layers ? std::nullopt : std::optional(level));
        }
        redirect(added, 1, level + 1);
    }
    fit_by_chance(added, 1.0);
    fit_by_chance(u, 0.25);
    fit_by_chance(old, 0.2);
}

// Insert a node on a random arc, unless that arc leaves the given node.
void Moves::insert_anywhere(int except) {
    const int u = kept_.sequence[below(kept_.count)];
    if (u != except) {
        insert(u, u == graph_.entry ? 0 : below(2));
    }
}

// Give a node a split without looking at the samples: a nudged, borrowed or random one.
void Moves::shake(int u) {
    const Data& data = draft_.data;
    Split split = graph_.nodes[u].split;
    const int kind = below(8);
    if (kind < 3) {
        double distance = data.samples * 0.25;
        for (int factor = 0; factor < 3; ++factor) { // small steps are the most likely
            distance *= random_.uniform();
        }
        const int step = 1 + static_cast<int>(distance);
        split.cut += below(2) != 0 ? step : -step;
    } else if (kind < 5) {
        // From a bare leaf this draws a node that is out of use, or the entry. Any split will do.
        split = graph_.nodes[random_node()].split;
    } else {
        const int usable = static_cast<int>(data.usable.size()), pick = below(usable + 1);
        split.feature = pick < usable ? static_cast<int>(data.usable[pick]) : NO_FEATURE;
        split.cut = below(data.samples + 1);
    }
    if (split.is_constant()) {
        split.cut = data.samples * below(2);
    } else if (split.cut >= data.samples) {
        split.cut = data.samples;
    } else { // a cut must not divide equal values
        split.cut = data.first_equal(split.feature)[std::max(split.cut, 0)];
    }
    draft_.set_split(u, split);
}

// A node and its child trade tests, as when two entries of a decision list swap.
void Moves::rotate(int u, int side) {
    Node& upper = graph_.nodes[u];
    const int child = upper.targets[side], sibling = upper.targets[1 - side];
    Node& lower = graph_.nodes[child];
    const int raised = below(2);
    const Split split = upper.split;
    draft_.set_split(u, lower.split);
    draft_.set_split(child, split);
    upper.targets[raised] = lower.targets[raised];
    upper.targets[1 - raised] = child;
    lower.targets[side] = lower.targets[1 - raised];
    lower.targets[1 - side] = sibling;
    fit_by_chance(child, 0.5);
    fit_by_chance(u, 0.5);
}

} // namespace oddmodels::annealing
