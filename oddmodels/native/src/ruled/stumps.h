// The least cost of some samples under one split with two leaves, or under a single leaf.
#pragma once

#include <cstdint>
#include <vector>

#include "common/array.h"
#include "common/meter.h"
#include "ruled/constraints.h"
#include "ruled/sorted_samples.h"

namespace oddmodels::ruled {

class Stumps {
  public:
    Stumps(const Samples& samples, Meter& meter);

    // Each lane takes its own split and classes. The subset is not empty, and `wider` holds it.
    Vector least_cost(const Subset& subset, const SortedSamples& wider, const Features& features,
                      const Predictions& predictions);

  private:
    Vector of_two_classes(const Subset& subset, const SortedSamples& wider,
                          const Features& features, const Predictions& predictions);
    Vector of_many_classes(const Subset& subset, const SortedSamples& wider,
                           const Features& features, const Predictions& predictions);

    Meter& meter_;
    int constant_feature_;
    // By sample, the first class's cost less the second's. It is 0 outside the subset at hand.
    Array<Vector> differences_;
    // By class, the cost of the whole subset, and of its part on the low side.
    Array<Vector> totals_, low_totals_;
    std::vector<std::uint8_t> flags_;
};

} // namespace oddmodels::ruled
