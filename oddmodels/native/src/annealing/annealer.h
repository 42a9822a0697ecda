// Simulated annealing over splits, arcs and the number of nodes. Start reading here.
//
// This runs one round at a time. `warmstart.search.annealer` decides where each round begins, how
// hot it is and how long it lasts.
#pragma once

#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <vector>

#include "annealing/draft.h"
#include "annealing/moves.h"
#include "annealing/scorer.h"
#include "annealing/split_fitter.h"
#include "common/random.h"

namespace oddmodels::annealing {

constexpr double UNKNOWN = std::numeric_limits<double>::infinity();

// A copy of a diagram.
struct Snapshot {
    std::vector<Node> nodes;      // from the entry on; some may be out of use
    std::vector<int> occupants{}; // see `Scorer::occupants`
};

// The course of one round.
struct Schedule {
    double temperature = 0.0;
    double cooling = 1.0;         // the factor on the temperature at each step
    double discount = 0.0;        // the share of the node cost waived, to give growth a chance
    double fading = 0.0;          // by how much the discount falls at each step
    double evaluated_share = 0.0; // of the moves, whose nodes get `Scorer::fit_by_evaluation`
};

// What is known of the best diagram that meets the constraints.
struct Record {
    double objective = UNKNOWN;
    double score = UNKNOWN; // the objective, with a tiny cost for each node to break ties
    double prediction_cost = 0.0;
    int size = 0;
    std::int64_t step = 0; // at which the objective last fell
};

class Annealer {
  public:
    // There are no `forms` if the problem has only a table of costs.
    Annealer(std::shared_ptr<const SplitTable> table, std::optional<scoring::FormTable> forms,
             ThresholdRules thresholds, std::uint64_t random_state);
    Annealer(const Annealer&) = delete;
    Annealer& operator=(const Annealer&) = delete;

    void begin_round(const Snapshot& origin, const Schedule& schedule);

    // Go on until this much more work is done, there are so many steps in all, or the best
    // objective is at most `target`.
    void run(std::int64_t work, std::int64_t steps, double target);

    // Bypass the nodes of the best diagram that earn nothing, within this work. It ends the round.
    void tidy(std::int64_t work);

    [[nodiscard]] std::int64_t work() const { return draft_.work; }
    [[nodiscard]] std::int64_t steps() const { return steps_; }
    [[nodiscard]] const Record& record() const { return record_; }
    [[nodiscard]] const Snapshot& best() const { return best_; }
    [[nodiscard]] double round_score() const { return round_score_; }
    [[nodiscard]] const Snapshot& round_best() const { return round_best_; }

  private:
    void begin_step();
    void evaluate_origin();
    void step();
    void judge(bool has_moved);
    void fit_nodes();
    bool is_acceptable(double energy);
    void keep(double score, double prediction_cost);
    int nearest_visitor(int u, int position, int direction);

    std::shared_ptr<const SplitTable> table_;
    Random random_;
    Draft draft_;
    Moves moves_;
    std::optional<Scorer> scorer_;
    SplitFitter fitter_;

    Schedule schedule_;
    std::int64_t steps_ = 0;
    double energy_ = UNKNOWN; // of the kept diagram: its score with the penalties
    double round_score_ = UNKNOWN;
    Record record_;
    Snapshot round_best_;
    Snapshot best_;
};

} // namespace oddmodels::annealing
