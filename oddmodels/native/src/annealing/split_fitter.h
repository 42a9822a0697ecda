// The best split for one node, given the rest of the diagram.
//
// Only the samples that reach the node and fare differently on its two sides matter. Each of them
// prefers one side, so a candidate's loss is one population count for each word.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "annealing/draft.h"
#include "annealing/sample_sets.h"
#include "common/random.h"

namespace oddmodels::annealing {

class SplitFitter {
  public:
    // `costs`, by sample and class, are those by which splits are proposed if they are `weighted`.
    SplitFitter(Draft& draft, Random& random, std::span<const double> costs);

    // Give a node a split that is the best, or nearly so, of many. If its arc on `open_side` ends
    // at a leaf, that leaf is chosen first.
    void fit(int u, std::optional<int> open_side, double temperature);

  private:
    // Unequal costs are rounded to so many bits for the scan. Moves are judged exactly.
    static constexpr int PRECISION = 4;

    // A candidate or a cut, and whether the node's arcs must be exchanged for it.
    struct Choice {
        int number;
        bool is_flipped;
    };

    void choose_leaf(int u, int side);
    void find_preferences(int u);
    double find_stakes(int u);
    void round_stakes(double unit);
    template <int DIGITS> Choice scan(const SampleSets& stakes, double unit, double temperature);
    Choice sweep(int feature, CutRange cuts, std::optional<bool> is_flipped);
    void relabel(int u, int side);

    Draft& draft_;
    const Data& data_;
    Random& random_;
    std::span<const double> costs_;
    SampleSets concerned_;        // one set: the samples to which the node matters
    SampleSets prefers_positive_; // one set, which means nothing for other samples
    std::vector<double> stakes_;  // by sample, the difference between its costs on the two sides
    SampleSets rounded_stakes_;   // by binary digit, the highest first
};

} // namespace oddmodels::annealing
