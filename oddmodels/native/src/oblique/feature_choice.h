// Chooses the features whose weights a refit may move.
#pragma once

#include <span>
#include <vector>

#include "common/random.h"
#include "oblique/data.h"
#include "oblique/ranking.h"
#include "oblique/working_diagram.h"

namespace oddmodels::oblique {

// A list that it returns has at most MOST_FREE features, and lasts until the next call.
class FeatureChoice {
  public:
    FeatureChoice(WorkingDiagram& diagram, Random& random, const Interrupt& interrupt);

    // The features that the plane has.
    std::span<const int> present(ConstPlane plane);

    // All features, unless there are too many or a form counts them. Then features are admitted by
    // their correlation with the residual, as long as the penalties do not rise. A feature that is
    // refused leaves the plane. The evaluator is left with the plane's features in place of the
    // node's.
    std::span<const int> promising(Plane plane, int node, DecidedSamples samples);

  private:
    void correlate(ConstPlane plane, DecidedSamples samples);
    std::span<const Ranking::Entry> rank(ConstPlane plane);
    bool admit(int node, int feature);

    WorkingDiagram& diagram_;
    const Data& data_;
    Random& random_;
    const Interrupt& interrupt_;
    std::vector<int> chosen_;
    std::vector<double> residual_;              // by sample
    std::vector<double> covariance_, variance_; // by feature
    Ranking ranking_;
};

} // namespace oddmodels::oblique
