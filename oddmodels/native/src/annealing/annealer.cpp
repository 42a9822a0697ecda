#include "annealing/annealer.h"

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <utility>

namespace oddmodels::annealing {

namespace {

// What a node costs at least, so that the smaller of two equal diagrams wins.
constexpr double TIE = 1e-13;
// Temperatures charged for each node, or idle nodes would fill a skeleton where they are free.
constexpr double THRIFT = 0.5;
// How far a move is judged by the pieces' weighted mean, since their largest alone has plateaus.
constexpr double SMOOTHING = 0.8;
constexpr int STEPS_PER_ADAPTATION = 32;

std::optional<Scorer> scorer_of(Draft& draft, Random& random,
                                std::optional<scoring::FormTable> forms,
                                ThresholdRules thresholds) {
    if (!forms) {
        return std::nullopt;
    }
    return Scorer(draft, random, std::move(*forms), std::move(thresholds));
}

bool suits(const Snapshot& snapshot, const Data& data) {
    const auto is_valid = [&](const Node& node) {
        const auto [feature, cut] = node.split;
        return feature >= NO_FEATURE && feature < data.features && cut >= 0 &&
               cut <= data.samples && node.targets[0] >= 0 && node.targets[1] >= Graph::UNUSED &&
               std::ranges::max(node.targets) < data.targets;
    };
    return !snapshot.nodes.empty() && std::ssize(snapshot.nodes) <= data.places + 2 &&
           std::ranges::all_of(snapshot.nodes, is_valid);
}

} // namespace

Annealer::Annealer(std::shared_ptr<const SplitTable> table, std::optional<scoring::FormTable> forms,
                   ThresholdRules thresholds, std::uint64_t random_state)
    : table_(std::move(table)), random_(random_state), draft_(*table_), moves_(draft_, random_),
      scorer_(scorer_of(draft_, random_, std::move(forms), std::move(thresholds))),
      fitter_(draft_, random_, scorer_ ? scorer_->proposal_costs() : draft_.data.regrets()) {}

void Annealer::begin_round(const Snapshot& origin, const Schedule& schedule) {
    if (!suits(origin, draft_.data)) {
        throw std::invalid_argument("The diagram does not belong to this problem.");
    }
    draft_.load(origin.nodes);
    schedule_ = schedule;
    energy_ = round_score_ = UNKNOWN;
}

void Annealer::run(std::int64_t work, std::int64_t steps, double target) {
    const std::int64_t before = draft_.work;
    while (draft_.work - before < work && steps_ < steps && record_.objective > target) {
        begin_step();
        if (energy_ == UNKNOWN) {
            evaluate_origin();
        } else {
            step();
        }
    }
}

void Annealer::tidy(std::int64_t work) {
    const std::int64_t before = draft_.work;
    begin_round(best_, Schedule{});
    begin_step();
    evaluate_origin();
    // Each side of each node is tried in turn, from the last node up. A bypass shortens the list.
    const Graph& kept = draft_.kept;
    for (int turn = 2 * kept.count; draft_.work - before < work;) {
        begin_step();
        turn = std::min(turn, 2 * kept.count - 1) - 1;
        if (turn == 0) {
            return;
        }
        moves_.bypass(kept.sequence[(turn + 1) / 2], turn % 2);
        judge(true);
    }
}

void Annealer::begin_step() {
    moves_.clear();
    draft_.work += 60;
}

void Annealer::evaluate_origin() {
    const Graph& graph = draft_.graph;
    for (int u = graph.entry + 1; u < graph.top; ++u) {
        draft_.set_split(u, graph.nodes[u].split);
    }
    judge(true);
}

void Annealer::step() {
    ++steps_;
    schedule_.temperature *= schedule_.cooling;
    schedule_.discount = std::max(schedule_.discount - schedule_.fading, 0.0);
    const bool moves = !scorer_ || steps_ % STEPS_PER_ADAPTATION != 0;
    if (moves) {
        moves_.propose();
        if (scorer_ && random_.below(8) == 0) {
            moves_.perturb();
        }
    }
    judge(moves);
}

// Complete the move, and accept or reject it. A step without a move adapts the weights instead.
void Annealer::judge(bool has_moved) {
    Graph& graph = draft_.graph;
    if (!graph.arrange(static_cast<int>(steps_ % 2), draft_.work)) {
        draft_.reject();
        return;
    }
    fit_nodes();
    const double prediction_cost = scorer_ ? scorer_->charge() : draft_.prediction_cost();
    double penalties = 0.0, relief = 0.0;
    if (scorer_) {
        if (!has_moved) {
            scorer_->adapt();
        }
        penalties = scorer_->evaluator().penalties();
        relief = SMOOTHING * scorer_->evaluator().lead();
    }
    const double score = prediction_cost + graph.node_cost + TIE * (graph.size + graph.count);
    if (penalties == 0 && score < round_score_) {
        keep(score, prediction_cost);
    }
    const double energy = score + penalties - relief;
    if (!has_moved || is_acceptable(energy)) {
        energy_ = energy;
        draft_.accept();
    } else {
        draft_.reject();
    }
}

void Annealer::fit_nodes() {
    const bool by_evaluation = scorer_ && random_.uniform() < schedule_.evaluated_share;
    if (scorer_) {
        scorer_->pin_nodes();
    }
    for (const int u : moves_.to_fit()) {
        if (draft_.graph.layer[u] == Graph::UNUSED || (scorer_ && scorer_->is_pinned(u))) {
            continue;
        }
        if (scorer_ && by_evaluation) {
            scorer_->fit_by_evaluation(u, schedule_.temperature);
        } else {
            fitter_.fit(u, moves_.take_open_side(u), schedule_.temperature);
        }
    }
}

// The Metropolis criterion.
bool Annealer::is_acceptable(double energy) {
    const Graph &graph = draft_.graph, &kept = draft_.kept;
    const double temperature = schedule_.temperature;
    const double rise = energy - energy_ + THRIFT * temperature * (graph.count - kept.count) -
                        schedule_.discount * (graph.node_cost - kept.node_cost);
    return rise <= 0 || rise < -temperature * std::log(random_.uniform());
}

// Store the draft as the best of the round, and perhaps of all.
void Annealer::keep(double score, double prediction_cost) {
    const Graph& graph = draft_.graph;
    round_score_ = score;
    round_best_.nodes.assign(graph.stored().begin(), graph.stored().end());
    if (score >= record_.score - TIE / 2) {
        return;
    }
    // The copy is complete before it replaces the best, in case that memory runs out.
    Snapshot best{round_best_.nodes, scorer_ ? scorer_->occupants() : std::vector<int>()};
    draft_.flow_down();
    for (const int u : graph.in_use()) {
        if (Node& node = best.nodes[u - graph.entry]; !node.split.is_constant()) {
            node.low = nearest_visitor(u, node.split.cut - 1, -1);
            node.high = nearest_visitor(u, node.split.cut, 1);
        }
    }
    best_ = std::move(best);
    const double objective = prediction_cost + graph.node_cost;
    record_ = {.objective = objective,
               .score = score,
               .prediction_cost = prediction_cost,
               .size = graph.size,
               .step = objective < record_.objective - TIE ? steps_ : record_.step};
}

// The first position from this one on, in the order of a node's feature, whose sample reaches it.
int Annealer::nearest_visitor(int u, int position, int direction) {
    const auto sorted = draft_.data.sorted(draft_.graph.nodes[u].split.feature);
    const Set visitors = draft_.reaching(u);
    const int start = position;
    while (position >= 0 && position < std::ssize(sorted) &&
           !contains(visitors, sorted[position])) {
        position += direction;
    }
    draft_.work += std::int64_t{2} * std::abs(position - start);
    return position;
}

} // namespace oddmodels::annealing
