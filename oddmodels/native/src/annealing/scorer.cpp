#include "annealing/scorer.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <utility>

namespace oddmodels::annealing {

using scoring::Term;

namespace {

constexpr double RISE = 1.12, FALL = 0.95; // of a weight, at each adaptation
constexpr int TRIALS = 16;                 // tabulated splits, in a fit by evaluation

} // namespace

Scorer::Scorer(Draft& draft, Random& random, scoring::FormTable forms, ThresholdRules thresholds)
    : draft_(draft), data_(draft.data), graph_(draft.graph), random_(random),
      evaluator_(std::move(forms)), thresholds_(std::move(thresholds)),
      monotone_(thresholds_.monotone, true), is_pinned_(data_.targets), position_(data_.targets),
      occupants_(data_.names_places ? data_.places : 0), place_in_tree_(data_.targets),
      is_charged_(2 * std::size_t(data_.features)), passing_(data_.words) {
    if (data_.steered) {
        priced_costs_.assign(data_.regret.begin(), data_.regret.end());
    }
}

double Scorer::charge() {
    const bool has_pieces = evaluator_.table.pieces > 0;
    const double cost = has_pieces ? 0.0 : draft_.prediction_cost();
    if (has_pieces || !data_.weighted) {
        draft_.flow_down();
    }
    evaluator_.clear();
    for (int label = 0; label < data_.classes; ++label) {
        draft_.work += evaluator_.charge_set(Term::predicts, label, draft_.reaching(label));
    }
    if (evaluator_.table.has(Term::uses)) {
        charge_features();
    }
    if (data_.names_places) {
        charge_places();
        charge_thresholds();
    }
    if (monotone_.table.rules() > 0) {
        charge_monotone();
    }
    draft_.work += 3 * evaluator_.table.forms() + 6 * graph_.count;
    return has_pieces ? evaluator_.largest_piece() : cost;
}

void Scorer::charge_features() {
    const auto for_each_source = [&](auto visit) {
        for (const int u : graph_.in_use()) {
            if (const Split split = graph_.nodes[u].split; !split.is_constant()) {
                visit(split.feature);
                if (const auto column = evaluator_.table.column_source[split.feature];
                    column >= 0) {
                    visit(column);
                }
            }
        }
    };
    for_each_source([&](std::int64_t source) {
        if (std::exchange(is_charged_[source], 1) == 0) {
            evaluator_.charge(Term::uses, source);
        }
    });
    for_each_source([&](std::int64_t source) { is_charged_[source] = 0; });
}

// The nodes choose their places first, and then the pass-through nodes.
void Scorer::charge_places() {
    std::ranges::fill(occupants_, EMPTY);
    for (const int v : graph_.in_use()) {
        charge_place(v, graph_.layer[v]);
    }
    for (const int v : graph_.in_use()) {
        for (int level = graph_.first_layer[v]; level < graph_.layer[v]; ++level) {
            charge_place(v, level);
        }
    }
    for (int level = 0; level < data_.depth && evaluator_.table.has(Term::arc); ++level) {
        for (auto place = data_.layer_start[level]; place < data_.layer_start[level + 1]; ++place) {
            if (occupants_[place] != EMPTY) {
                charge_arcs(static_cast<int>(place), level);
            }
        }
    }
}

void Scorer::charge_thresholds() {
    const ThresholdRules& rules = thresholds_;
    for (std::size_t e = 0; e < rules.weight.size(); ++e) {
        const int v = occupants_[rules.place[e]];
        // An occupant from a lower layer only passes its samples through the place.
        if (v == EMPTY || rules.place[e] < data_.layer_start[graph_.layer[v]]) {
            continue;
        }
        const auto [feature, cut] = graph_.nodes[v].split;
        if (feature == rules.feature[e] && (cut < rules.lowest[e] || cut > rules.highest[e])) {
            evaluator_.activity[rules.constraint[e]] += rules.weight[e];
        }
    }
    draft_.work += 3 * std::ssize(rules.weight);
}

void Scorer::charge_monotone() {
    int count = 0;
    for (const int u : graph_.in_use()) {
        position_[u] = count++;
    }
    const auto target = [&](int v) {
        return graph_.is_leaf(v) ? scoring::MonotoneCheck::leaf(v) : position_[v];
    };
    monotone_.clear();
    for (const int u : graph_.in_use()) {
        const Node& node = graph_.nodes[u];
        const auto [feature, cut] = node.split;
        if (node.split.is_constant()) {
            monotone_.add_constant(target(node.targets[cut == 0 ? 1 : 0]));
        } else {
            monotone_.add_split(feature, cut, cut,
                                {target(node.targets[0]), target(node.targets[1])});
        }
    }
    for (int rule = 0; rule < monotone_.table.rules(); ++rule) {
        if (monotone_.breaks(rule, draft_.work)) {
            evaluator_.activity[monotone_.table.constraint[rule]] += 1;
        }
    }
}

void Scorer::pin_nodes() {
    if (thresholds_.pinned_feature.empty()) {
        return;
    }
    std::ranges::fill(occupants_, EMPTY);
    for (const int v : graph_.in_use()) {
        const int place = seat(v, graph_.layer[v]);
        const Split pin{int(thresholds_.pinned_feature[place]), int(thresholds_.pinned_cut[place])};
        const Split own = graph_.nodes[v].split;
        occupants_[place] = v;
        is_pinned_[v] = static_cast<char>(!pin.is_constant());
        if (is_pinned(v) && (own.feature != pin.feature || own.cut != pin.cut)) {
            draft_.set_split(v, pin);
        }
    }
    draft_.work += std::int64_t{10} * graph_.count;
}

// The place of a node in this layer: in a tree, below its parent's; else the next free one.
int Scorer::seat(int v, int level) {
    const Node& node = graph_.nodes[v];
    if (data_.is_tree) {
        const int place = level == 0 ? 0 : place_in_tree_[v];
        place_in_tree_[node.targets[0]] = 2 * place + 1;
        place_in_tree_[node.targets[1]] = 2 * place + 2;
        return place;
    }
    const auto start = static_cast<int>(data_.layer_start[level]);
    const auto width = static_cast<int>(data_.widths[level]);
    int offset = node.seat % width;
    while (occupants_[start + offset] != EMPTY) {
        offset = offset + 1 < width ? offset + 1 : 0;
    }
    return start + offset;
}

// Seat and charge a node, or above its own layer the node that passes samples on to it.
void Scorer::charge_place(int v, int level) {
    const int place = seat(v, level);
    const bool passes = level < graph_.layer[v];
    occupants_[place] = v;
    draft_.work += 30;
    evaluator_.charge(Term::used, place);
    if (const Split split = graph_.nodes[v].split; !passes && !split.is_constant()) {
        evaluator_.charge(Term::tests, std::int64_t{place} * data_.features + split.feature);
    }
    if (evaluator_.table.has(Term::visits)) {
        const Set visitors = passes ? passing_to(v, level) : draft_.reaching(v);
        draft_.work += evaluator_.charge_set(Term::visits, place, visitors);
    }
}

// The samples that the layers above this one send to a node.
Set Scorer::passing_to(int v, int level) {
    std::ranges::fill(passing_, Word{0});
    for (const int u : graph_.in_use()) {
        for (int side = 0; side < 2; ++side) {
            if (graph_.nodes[u].targets[side] == v && graph_.layer[u] < level) {
                const Set here = draft_.reaching(u), positive = draft_.positives(u);
                for (std::size_t w = 0; w < passing_.size(); ++w) {
                    passing_[w] |= here[w] & (positive[w] ^ side_mask(side));
                }
            }
        }
    }
    return passing_;
}

void Scorer::charge_arcs(int place, int level) {
    const int v = occupants_[place];
    // A pass-through node has the arcs of `Node.passing_to`.
    const std::array targets =
        graph_.layer[v] == level ? graph_.nodes[v].targets : std::array{v, 0};
    for (int side = 0; side < 2; ++side) {
        const int arc = 2 * place + side;
        if (graph_.is_leaf(targets[side])) {
            evaluator_.charge_arc(arc, ~targets[side]);
        } else {
            auto child = static_cast<int>(evaluator_.table.first_child[arc]);
            while (occupants_[child] != targets[side]) {
                ++child;
            }
            evaluator_.charge_arc(arc, child);
        }
        draft_.work += 10;
    }
}

void Scorer::adapt() {
    evaluator_.reweigh(RISE, FALL, 0.02, 10.0 * data_.samples);
    if (!data_.steered) {
        return;
    }
    const scoring::FormTable& table = evaluator_.table;
    for (int c = 0; c < table.constraints; ++c) {
        evaluator_.price[c] = evaluator_.weight[c] * table.scale[c] * random_.uniform() * 1.2;
    }
    for (int piece = evaluator_.first_piece(); piece < evaluator_.end_of_pieces(); ++piece) {
        evaluator_.price_piece(piece, 0.7 + 0.6 * random_.uniform());
    }
    if (table.pieces > 0) {
        std::ranges::fill(priced_costs_, 0.0);
    } else {
        std::ranges::copy(data_.regret, priced_costs_.begin());
    }
    const std::size_t classes = data_.classes;
    for (std::size_t label = 0; label < classes && table.has(Term::predicts); ++label) {
        for (const auto& entry : table.slots(Term::predicts, label * table.words, table.words)) {
            const double price = evaluator_.price[entry.form] * entry.value;
            for_each_member(entry.mask, entry.word,
                            [&](int sample) { priced_costs_[sample * classes + label] += price; });
            draft_.work += 2 * std::popcount(entry.mask);
        }
    }
    draft_.work += std::ssize(priced_costs_);
}

void Scorer::fit_by_evaluation(int u, double temperature) {
    std::array<int, 2>& targets = draft_.graph.nodes[u].targets;
    double least = std::numeric_limits<double>::infinity();
    Split best_split;
    std::array best_targets = targets;
    const auto try_both_ways = [&](Split split) {
        draft_.set_split(u, split);
        for (int turn = 0; turn < 2; ++turn) {
            std::swap(targets[0], targets[1]);
            const double noise = temperature * std::log(-std::log(random_.uniform()));
            const double objective = charge();
            if (const double score = objective + evaluator_.penalties() + noise; score < least) {
                least = score;
                best_split = split;
                best_targets = targets;
            }
        }
    };

    const int candidates = draft_.table.size(), gap = (candidates + TRIALS - 1) / TRIALS;
    const auto first = static_cast<int>(random_.below(gap));
    try_both_ways({NO_FEATURE, data_.samples * static_cast<int>(random_.below(2))});
    for (int candidate = first; candidate < candidates; candidate += gap) {
        try_both_ways(draft_.table[candidate]);
    }
    draft_.set_split(u, best_split);
    targets = best_targets;
}

} // namespace oddmodels::annealing
