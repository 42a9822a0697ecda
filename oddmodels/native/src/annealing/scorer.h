// A draft's worth under constraints, or under an objective that is more than a table of costs.
#pragma once

#include <span>
#include <vector>

#include "annealing/draft.h"
#include "annealing/threshold_rules.h"
#include "common/random.h"
#include "scoring/evaluator.h"

namespace oddmodels::annealing {

class Scorer {
  public:
    static constexpr int EMPTY = 0; // a leaf's number, so never a node's

    Scorer(Draft& draft, Random& random, scoring::FormTable forms, ThresholdRules thresholds);

    // Charge the draft's terms, and return its objective without the costs of the nodes.
    double charge();

    // Give each node whose place has a pinned split that split.
    void pin_nodes();
    [[nodiscard]] bool is_pinned(int u) const { return is_pinned_[u] != 0; }

    // Update the weights from the diagram last charged, and draw new costs for the proposals.
    void adapt();

    // Give a node the best of a constant split and some tabulated ones, by the true objective and
    // penalties. This is many times slower than `SplitFitter`, which sees constraints only through
    // prices. But that never proposes a split which is best at no price, such as one that fills
    // the room left by a constraint. Nor does it see what a feature or a longer path costs.
    void fit_by_evaluation(int u, double temperature);

    [[nodiscard]] const scoring::Evaluator& evaluator() const { return evaluator_; }

    // By sample and class, the costs by which splits are proposed.
    [[nodiscard]] std::span<const double> proposal_costs() const {
        return data_.steered ? std::span<const double>(priced_costs_) : data_.regrets();
    }

    // If a form names places: the node at each place, or the one that it passes its samples to.
    [[nodiscard]] const std::vector<int>& occupants() const { return occupants_; }

  private:
    void charge_features();
    void charge_places();
    void charge_thresholds();
    void charge_monotone();
    int seat(int v, int level);
    void charge_place(int v, int level);
    Set passing_to(int v, int level);
    void charge_arcs(int place, int level);

    Draft& draft_;
    const Data& data_;
    const Graph& graph_;
    Random& random_;
    scoring::Evaluator evaluator_;
    ThresholdRules thresholds_;
    scoring::MonotoneCheck monotone_;
    std::vector<char> is_pinned_; // by target
    std::vector<int> position_;   // by target, among the nodes in use
    std::vector<double> priced_costs_;
    std::vector<int> occupants_;
    std::vector<int> place_in_tree_; // by target
    std::vector<char> is_charged_;   // by slot of `uses`
    std::vector<Word> passing_;
};

} // namespace oddmodels::annealing
