// Goes through the diagrams of one shape that meet all constraints, layer by layer and best first.
//
// On entering a layer it routes the samples there, bounds the layer's nodes, and lists the options
// that the bounds leave them. Then the nodes take their options one after another. A node above a
// merge takes a whole run of thresholds. The samples between those are left out, and the runs are
// halved until they are single options or the merged nodes rule them out.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "common/array.h"
#include "ruled/activities.h"
#include "ruled/bounds.h"
#include "ruled/constraints.h"
#include "ruled/options.h"
#include "ruled/routing.h"
#include "ruled/shape.h"
#include "ruled/workspace.h"

namespace oddmodels::ruled {

// Python's arrays, to which each diagram is written before it is announced.
struct Solution {
    // By node: its feature and its threshold; and by node and side, the class of a leaf.
    Array<std::int32_t> features, thresholds, labels;
    // By sample, its class; and by constraint, its activity.
    Array<std::int32_t> predicted;
    Array<double> activities;
};

class Descent {
  public:
    // After each call of `announce`, the meter reports. Either may throw to end the descent.
    Descent(Workspace& workspace, const Shape& shape, const Constraints& constraints,
            Solution solution, std::function<void()> announce);

    void run() { enter_layer(0, 0, {ZERO, ZERO}); }

  private:
    struct Costs {
        // The cost of all choices so far but the predictions.
        Vector fixed;
        // A bound for the samples that have reached a leaf, or a decided node of the layer at hand.
        Vector placed;
    };

    // Go on from the layer `above`, whose nodes have all taken options. The root has none above it.
    void enter_layer(int layer, int above, const Costs& costs);
    // Enter a layer with each half of the run that node `v`, in the layer above, has taken.
    void halve_run(int v, int layer, int above, const Costs& costs);
    // Try each run of node `v`, and go on to the next node.
    void branch(int v, int layer, const Costs& costs);
    void finish();

    // The node of a layer whose run leaves the most samples open, if any does.
    [[nodiscard]] std::optional<int> widest_run(int layer) const;
    // Set the floors of a layer's nodes from `first` on. Gives the room that they leave.
    Vector bound_layer(int layer, int first, Vector room);
    // List the options of a layer's nodes, given the room above their floors. False if one has
    // none.
    bool list_layer(int layer, Vector room);
    // Whether the nodes up to `last` break a monotone rule, whichever thresholds they get.
    bool surely_reverse(int last);
    // Whether a layer was reached before with the same places, activities and features.
    bool is_repeat(int layer);

    Workspace& workspace_;
    const Shape& shape_;
    const Constraints& constraints_;
    Meter& meter_;
    Solution solution_;
    std::function<void()> announce_;
    Routing routing_;
    Activities activities_;
    Bounds bounds_;
    scoring::MonotoneCheck monotone_;
    // By node: its options, and a bound on what its samples cost with any of those.
    std::vector<Options> options_;
    std::vector<Vector> floors_;
};

} // namespace oddmodels::ruled
