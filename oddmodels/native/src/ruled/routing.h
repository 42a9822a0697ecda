// Where each sample is when it comes to each layer of the diagram that is being built.
#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "common/array.h"
#include "ruled/options.h"
#include "ruled/shape.h"
#include "ruled/workspace.h"

namespace oddmodels::ruled {

// A node's number, a leaf, or OPEN.
using Place = std::int32_t;

// The sample's way depends on a threshold that is not yet decided.
constexpr Place OPEN = std::numeric_limits<Place>::max();

// The place of a leaf is negative.
constexpr Place leaf_of(int label) {
    return ~label;
}

constexpr int label_of(Place leaf) {
    return ~leaf;
}

class Routing {
  public:
    Routing(Workspace& workspace, const Shape& shape);

    // By sample. The layer after the last is named by the number of nodes, and has only leaves.
    [[nodiscard]] std::span<const Place> places(int layer) const {
        return places_.line(layer, samples_.count);
    }

    // Send the samples through a layer, by the options that its nodes have taken. Gives the cost
    // of all that have then reached a leaf.
    Vector pass(int layer, std::span<const Options> options, const Predictions& predictions);

    // The samples at a node of a layer. They are valid until the next call.
    Subset samples_at(int layer, int node);

    // A fingerprint of the places.
    [[nodiscard]] Key key(int layer) const;

  private:
    const Samples& samples_;
    const Shape& shape_;
    Meter& meter_;
    Array<Place> places_;
    std::vector<Entry> gathered_;
};

} // namespace oddmodels::ruled
