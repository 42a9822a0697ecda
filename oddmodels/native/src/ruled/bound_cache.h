// The bounds of nodes on subsets that were met before. A new entry replaces the one in its slot.
#pragma once

#include <cstddef>

#include "common/array.h"
#include "ruled/samples.h"
#include "ruled/vector.h"

namespace oddmodels::ruled {

class BoundCache {
  public:
    // The number of slots is a power of two, and at least 8. Each takes 88 bytes.
    explicit BoundCache(std::size_t slots)
        : labels_(zeros<Label>(slots)), bounds_(uninitialised<Vector>(slots)) {}

    // The bound, if it is known to be tight in lane 0 or to exceed the cutoff there. Else null.
    [[nodiscard]] const Vector* look_up(Key key, bool is_stump, Cost cutoff) const {
        const std::size_t at = slot(key, is_stump);
        const bool serves =
            labels_[at].key == key && (labels_[at].is_tight || bounds_[at].first() > cutoff);
        return serves ? &bounds_[at] : nullptr;
    }

    void store(Key key, bool is_stump, const Vector& bound, bool is_tight) {
        const std::size_t at = slot(key, is_stump);
        labels_[at] = {key, is_tight};
        bounds_[at] = bound;
    }

  private:
    struct Label {
        Key key;
        bool is_tight;
    };

    // Stumps are many and cheap, so the other nodes have an eighth of the slots to themselves.
    [[nodiscard]] std::size_t slot(Key key, bool is_stump) const {
        const Word eighth = labels_.size() / 8, fraction = key.one >> 32 & 0x7FFFFFFF;
        return is_stump ? eighth + (fraction * 7 * eighth >> 31) : key.one & (eighth - 1);
    }

    Array<Label> labels_;
    Array<Vector> bounds_;
};

} // namespace oddmodels::ruled
