#include "oblique/descent.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace oddmodels::oblique {

namespace {

using Criterion = LineSearch::Criterion;

// Newton steps for a plane that need not be good, for most, and for one that should separate.
constexpr int FEW_STEPS = 3, USUAL_STEPS = 5, MANY_STEPS = 20;
// How often the line search turns a plane that should be good.
constexpr int TURNS = 2;

} // namespace

Descent::Descent(std::shared_ptr<WorkingDiagram> diagram, std::uint64_t random_state)
    : owner_(std::move(diagram)), diagram_(*owner_), data_(diagram_.data), random_(random_state),
      features_(diagram_, random_, interrupt), newton_(data_, random_, interrupt),
      line_search_(diagram_, random_, interrupt), visitors_(uninitialised<int>(data_.samples)),
      on_arc_(uninitialised<int>(data_.samples)) {
    samples_.reserve(data_.samples);
}

bool Descent::improve_plane(int node) {
    collect_samples(node);
    const std::uint64_t hash = hash_of_samples();
    const double avoidable = avoidable_cost(node);
    const bool is_perfect = avoidable == 0 && diagram_.evaluator.table.pieces == 0;
    const bool is_settled = is_perfect || hash == diagram_.settled(node);
    if (samples_.empty() || (is_settled && diagram_.penalties() == 0)) {
        return false;
    }
    diagram_.settled(node) = hash;
    proposal_.assign(diagram_.plane(node).begin(), diagram_.plane(node).end());
    weigh_by_prices(node);
    const std::span<const int> free = features_.promising(proposal_, node, samples_);
    const double noise = draw_noise();
    const bool may_separate = noise == 0 && avoidable < double(free.size());
    newton_.improve(proposal_, free, samples_, may_separate ? MANY_STEPS : USUAL_STEPS, noise);
    line_search_.improve(proposal_, node, samples_, TURNS, Criterion::score);
    return install_if_no_worse(node);
}

bool Descent::force_plane(int node, ConstPlane start, double tilt) {
    collect_samples(node);
    proposal_.assign(start.begin(), start.end());
    if (!samples_.empty()) {
        if (!balance_weights(tilt)) {
            weigh_by_prices(node);
        }
        const std::span<const int> free = features_.promising(proposal_, node, samples_);
        newton_.improve(proposal_, free, samples_, FEW_STEPS, draw_noise());
        line_search_.improve(proposal_, node, samples_, 0, Criterion::weights);
    }
    return !interrupt && install(node, true);
}

bool Descent::try_features(int node, ConstPlane start) {
    collect_samples(node);
    proposal_.assign(start.begin(), start.end());
    if (!samples_.empty()) {
        weigh_by_present_sides(node);
        newton_.improve(proposal_, features_.present(proposal_), samples_, MANY_STEPS, 0.0);
        line_search_.improve(proposal_, node, samples_, TURNS, Criterion::score);
    }
    return install_if_no_worse(node);
}

bool Descent::try_direction(int node, ConstPlane start) {
    collect_samples(node);
    proposal_.assign(start.begin(), start.end());
    if (!samples_.empty()) {
        line_search_.improve(proposal_, node, samples_, 0, Criterion::score);
    }
    return install_if_no_worse(node);
}

// Find the samples whose side at this node matters to their cost or to a form.
void Descent::collect_samples(int node) {
    const bool counts_visits = diagram_.evaluator.table.has(scoring::Term::visits);
    const bool counts_labels = diagram_.evaluator.table.has(scoring::Term::predicts);
    samples_.clear();
    for (const int sample : diagram_.samples_at(node, visitors_)) {
        const int negative = diagram_.label(sample, diagram_.arc(node, 0));
        const int positive = diagram_.label(sample, diagram_.arc(node, 1));
        const double gain = data_.cost(sample, negative) - data_.cost(sample, positive);
        if (gain != 0 || counts_visits || (counts_labels && negative != positive)) {
            samples_.push_back({.index = sample, .gain = gain, .weight = gain});
        }
    }
}

// Of the samples and the sides that they prefer. A collision only skips a refit.
std::uint64_t Descent::hash_of_samples() const {
    std::uint64_t hash = 1;
    for (const DecidedSample& sample : samples_) {
        hash = hash * 1000003 + 2 * std::uint64_t(sample.index) + sample.preferred_side();
    }
    return hash;
}

// What the samples would save if each were on the side that it prefers.
double Descent::avoidable_cost(int node) const {
    double cost = 0;
    for (const DecidedSample& sample : samples_) {
        cost += sample.loss_on(diagram_.side(node, sample.index));
    }
    return cost;
}

// Returns false, and changes nothing, unless each side is preferred by some sample.
bool Descent::balance_weights(double tilt) {
    double negative = 0, positive = 0;
    for (const DecidedSample& sample : samples_) {
        negative += sample.loss_on(1);
        positive += sample.loss_on(0);
    }
    if (negative == 0 || positive == 0) {
        return false;
    }
    for (DecidedSample& sample : samples_) {
        sample.weight *= sample.gain > 0 ? tilt * negative / positive : 1.0;
    }
    return true;
}

// Add to each sample's weight what it does to the tight constraints and to the pieces, at random
// prices.
void Descent::weigh_by_prices(int node) {
    if (!data_.has_sample_terms) {
        return;
    }
    scoring::Evaluator& evaluator = diagram_.evaluator;
    const scoring::FormTable& table = evaluator.table;
    for (int c = 0; c < table.constraints; ++c) {
        const bool is_tight = evaluator.activity[c] > -4 * table.margin[c];
        const double factor = is_tight ? std::exp(2 - 4 * random_.uniform()) : 0.0;
        evaluator.price[c] = factor * evaluator.weight[c] * table.scale[c];
    }
    for (int piece = evaluator.first_piece(); piece < evaluator.end_of_pieces(); ++piece) {
        evaluator.price_piece(piece, (0.7 + 0.6 * random_.uniform()) / data_.unit);
    }
    for (DecidedSample& sample : samples_) {
        sample.weight = (table.pieces > 0 ? 0.0 : sample.gain) +
                        diagram_.price_of_path(sample.index, diagram_.arc(node, 0)) -
                        diagram_.price_of_path(sample.index, diagram_.arc(node, 1));
    }
}

// Ask for the present side of each sample that it serves. That much is known to be separable.
void Descent::weigh_by_present_sides(int node) {
    for (DecidedSample& sample : samples_) {
        const double sign = 2.0 * diagram_.side(node, sample.index) - 1;
        sample.weight = data_.has_sample_terms || sign * sample.gain > 0 ? sign : 0.0;
    }
}

// For the loss of `NewtonFit`.
double Descent::draw_noise() {
    return random_.uniform() < 0.25 ? 0.0 : std::exp(2 - 6 * random_.uniform());
}

bool Descent::install_if_no_worse(int node) {
    if (interrupt) {
        return false;
    }
    // Without forms, the decided samples alone show a worse plane, which saves two evaluations.
    if (diagram_.evaluator.table.forms() == 0) {
        double saving = avoidable_cost(node);
        for (const DecidedSample& sample : samples_) {
            saving -= sample.loss_on(data_.side(sample.index, proposal_));
        }
        if (saving <= -TIE) {
            return false;
        }
    }
    return install(node, false);
}

bool Descent::install(int node, bool even_if_worse) {
    const bool is_finite =
        std::ranges::all_of(proposal_, [](double x) { return std::isfinite(x); });
    const double before = diagram_.score(), after = swap_planes(node);
    if (is_finite && (even_if_worse || after < before + TIE)) {
        if (after < before - TIE) {
            diagram_.settled(node) = 0; // a refit that gained may gain again
        }
        return true;
    }
    swap_planes(node);
    return false;
}

// Exchange the proposal and the node's plane. Returns the score.
double Descent::swap_planes(int node) {
    std::ranges::swap_ranges(proposal_, diagram_.plane(node));
    diagram_.update_sides(node);
    return diagram_.evaluate();
}

void Descent::improve_arcs(int node, bool prune) {
    const std::span<const int> visitors = diagram_.samples_at(node, visitors_);
    for (const int side : {0, 1}) {
        if (diagram_.arc(node, side) < 0 || prune) {
            std::size_t count = 0;
            for (const int sample : visitors) {
                on_arc_[count] = sample;
                count += diagram_.side(node, sample) == side ? 1 : 0;
            }
            improve_arc(node, side, on_arc_.first(count));
        }
    }
}

void Descent::improve_arc(int node, int side, std::span<const int> samples) {
    const auto cost_at = [&](Target target) {
        double cost = 0;
        for (const int sample : samples) {
            cost += data_.cost(sample, diagram_.label(sample, target));
        }
        return cost;
    };
    Target& arc = diagram_.arc(node, side);
    double score = diagram_.score(), cost = cost_at(arc);

    // The most that a move could save besides the cost of the samples.
    double other_savings = diagram_.penalties();
    for (int below = node + 1; arc >= 0 && below < data_.nodes; ++below) {
        other_savings += diagram_.is_used(below) ? data_.node_cost[below] + 2 * TIE : 0.0;
    }

    const auto try_target = [&](Target target) {
        if (target == arc || interrupt) {
            return;
        }
        const double new_cost = cost_at(target);
        if (new_cost < cost + other_savings - TIE || diagram_.evaluator.table.pieces > 0) {
            const Target old = std::exchange(arc, target);
            const bool wins_ties = target < 0 && old >= 0; // a leaf is simpler than a node
            if (diagram_.evaluate() < score + (wins_ties ? TIE : -TIE)) {
                score = diagram_.score();
                cost = new_cost;
            } else {
                arc = old;
                diagram_.evaluate();
            }
        }
    };
    for (int label = 0; label < data_.classes; ++label) {
        try_target(~label);
    }
    const Target end = data_.end_of_children(node, side);
    for (Target child = data_.first_child(node, side); child < end; ++child) {
        if (diagram_.is_used(child)) {
            try_target(child);
        }
    }
}

} // namespace oddmodels::oblique
