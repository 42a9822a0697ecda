// The last two layers for any data and any cost: bisect each feature, in batches of splits.
//
// A probe is a split with the cost of each side. An interval is the splits between two probes. Its
// low sides hold that of the probe before it, and its high sides that of the probe after it, so the
// sum of those two costs bounds it.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <span>

#include "common/array.h"
#include "exact/terminal_solver.h"

namespace oddmodels::exact {

struct Probe {
    // For the low and the high side: its cost as a leaf, and with up to one node.
    std::array<Cost, 2> leaf;
    std::array<Cost, 2> stump;
    int feature;
    std::int32_t level;
};

class Bisection {
  public:
    // Fills in the costs of up to `batch` probes.
    using Evaluate = std::function<void(std::span<Probe>)>;

    // There is room for so many `probes`, besides those of one feature.
    Bisection(const Costs& costs, int probes, int batch);

    // `lists` are those of just the question's items.
    Terminal solve(const TwoLayers& question, const Lists& lists, const Evaluate& evaluate);

  private:
    struct Interval {
        int feature;
        // Its entries in the feature's list, and the numbers of the probes around it.
        int from, to;
        int before, after;
    };

    // Queue as many features from this one on as are sure to fit. Gives the next one.
    int queue_features(int feature, const Lists& lists);
    // Make a probe in the middle of an interval, and queue the two halves.
    void halve(const Interval& interval, std::span<const Entry> sorted);

    const Table& table_;
    int batch_;
    // Probe 0 stands for both ends of every feature.
    Array<Probe> probes_;
    Array<Interval> queue_;
    int made_ = 0, head_ = 0, tail_ = 0;
};

// For each item, in groups of 32: a bit for each of up to 32 probes that has it on its low side.
void mark_low_sides(const Table& table, const TwoLayers& question, std::span<const Probe> probes,
                    std::span<Lanes<LaneBits>> low_on);

} // namespace oddmodels::exact
