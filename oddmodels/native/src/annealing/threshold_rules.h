// What the rules say about thresholds, in cuts. `warmstart.search.threshold_rules` makes it.
#pragma once

#include <cstdint>

#include "common/array.h"
#include "scoring/monotone.h"

namespace oddmodels::annealing {

struct ThresholdRules {
    // By entry: its weight is added to a constraint if the node at a place tests a feature with a
    // cut that is not from `lowest` to `highest`.
    Array<const std::int64_t> constraint, place, feature, lowest, highest;
    Array<const double> weight;
    // By place, the feature and the cut that its node must have, or -1. Empty if no place has any.
    Array<const std::int64_t> pinned_feature, pinned_cut;
    scoring::MonotoneTable monotone;
};

} // namespace oddmodels::annealing
