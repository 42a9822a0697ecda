// The arcs that leave one layer, and their greedy merging into groups that share a target.
#pragma once

#include <span>
#include <vector>

#include "common/random.h"
#include "construction/class_weights.h"
#include "construction/data.h"

namespace oddmodels::construction {

// Arc 2 * slot + side leaves the node in that slot. A group has the number of its first arc.
class ArcMerger {
  public:
    static constexpr int NO_GROUP = -1;

    struct Merge {
        int kept;
        int gone;
        Entropy increase;
    };

    explicit ArcMerger(const Data& data);

    // The samples on each arc. Those of a group are added up on its first arc.
    ClassWeights flows;

    // Begin a layer, with empty arcs that are in no group.
    void open(int arcs);

    // Let an arc form a group of its own.
    void enter(int arc) { arcs_[arc].group = arc; }

    // Merge the two groups whose union adds the least entropy. With `random`, each group is a
    // candidate only by this chance, unless that leaves none.
    Merge merge_closest(Random* random, double chance);

    [[nodiscard]] int group(int arc) const { return arcs_[arc].group; }

  private:
    struct Arc {
        int group = NO_GROUP;
        int partner = NO_GROUP; // the closest group, remembered until either is merged
        Entropy increase = NEVER;
    };

    [[nodiscard]] Entropy increase(int one, int other) const;
    void find_partner(int arc);

    const Data& data_;
    std::vector<Arc> arcs_;
};

} // namespace oddmodels::construction
