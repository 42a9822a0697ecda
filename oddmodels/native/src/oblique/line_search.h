// Moves a plane along lines, each time to the point that costs least.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "common/array.h"
#include "common/random.h"
#include "oblique/data.h"
#include "oblique/ranking.h"
#include "oblique/working_diagram.h"

namespace oddmodels::oblique {

// At step t along a line, a sample has the score `score + t * slope`. It crosses the plane once, so
// one sweep through the sorted crossings gives the cost of every step.
class LineSearch {
  public:
    // The diagram's score, penalties included, or only the weights of the samples.
    enum class Criterion : std::uint8_t { score, weights };

    LineSearch(WorkingDiagram& diagram, Random& random, const Interrupt& interrupt);

    // Set the best offset, and then turn the plane so many times about samples that lie near it.
    // The plane is a proposal for `node`. There must be a sample.
    void improve(Plane plane, int node, DecidedSamples samples, int turns, Criterion criterion);

  private:
    using Crossings = std::span<const Ranking::Entry>;

    int score_and_pick_pivot(ConstPlane plane, DecidedSamples samples);
    void aim_to_shift(ConstPlane plane, DecidedSamples samples);
    void aim_to_turn(ConstPlane plane, DecidedSamples samples);
    double best_step(int node, DecidedSamples samples, Criterion criterion);
    template <class Cross> double sweep(Crossings crossings, Cross cross);

    // The side of sample number `a` before its crossing, and after it.
    [[nodiscard]] int first_side(int a) const { return slope_[a] < 0 ? 1 : 0; }
    [[nodiscard]] int last_side(int a) const { return slope_[a] > 0 ? 1 : 0; }

    WorkingDiagram& diagram_;
    const Data& data_;
    Random& random_;
    const Interrupt& interrupt_;
    std::vector<double> direction_; // what a step of 1 adds to the plane
    Array<double> score_, slope_;
    Ranking ranking_;
};

} // namespace oddmodels::oblique
