// The diagram under change, and the sets of samples that pass through it.
#pragma once

#include <cstdint>
#include <span>

#include "annealing/data.h"
#include "annealing/graph.h"
#include "annealing/sample_sets.h"
#include "annealing/split_table.h"

namespace oddmodels::annealing {

class Draft {
  public:
    explicit Draft(const SplitTable& splits);

    const SplitTable& table;
    const Data& data;
    Graph graph;           // with the move that is on trial
    Graph kept;            // before that move
    std::int64_t work = 0; // of the whole search, in units of about a nanosecond

    // Take these as the entry and the nodes. Each node then needs `set_split`.
    void load(std::span<const Node> nodes);

    void accept();
    void reject() { graph.assign(kept.stored()); }

    // Give a node a split, leaving the samples of the kept diagram as they are.
    void set_split(int u, Split split);

    // Find who reaches the nodes up to position `end` of the sequence; past it, the leaves too.
    void flow_down(int end);
    void flow_down() { flow_down(graph.count); }

    // Find every sample's outcome at the nodes from this position of the sequence on.
    void flow_up(int begin);

    // The cost of the diagram's predictions. It flows down if costs are `weighted`, else up.
    double prediction_cost();

    [[nodiscard]] Set positives(int u) const { return positives_[2 * u + graph.nodes[u].buffer]; }
    [[nodiscard]] Set reaching(int target) const { return reaching_[target]; }

    // Under equal costs, the samples that would be classified rightly if sent to this target.
    // Under `weighted` ones, those whose predicted class would have this binary digit set.
    [[nodiscard]] Set outcome(int target, int digit = 0) const {
        return outcomes_[target * digits_ + digit];
    }
    [[nodiscard]] int digits() const { return digits_; }

    // As `Data::served_by`, but padded.
    [[nodiscard]] Set served_by(int label) const { return served_[label]; }

  private:
    int digits_;
    SampleSets positives_; // two for each node: one kept, and one on trial
    SampleSets reaching_;
    SampleSets outcomes_;
    SampleSets served_;
};

} // namespace oddmodels::annealing
