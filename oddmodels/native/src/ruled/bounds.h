// Lower bounds on what a node and all below it cost, and the options that those leave a node.
//
// A bound gives each arc its own copy of the nodes below it, and lets each lane choose its own
// splits. Taking samples away never raises it. So what one cut sends low and a later cut sends high
// bounds all cuts between the two, and the cuts of a feature are searched by bisection.
#pragma once

#include "ruled/activities.h"
#include "ruled/constraints.h"
#include "ruled/options.h"
#include "ruled/shape.h"
#include "ruled/workspace.h"

namespace oddmodels::ruled {

class Bounds {
  public:
    Bounds(Workspace& workspace, const Shape& shape, const Constraints& constraints,
           Activities& activities);

    // Call before bounding the nodes of a layer, and before listing their options.
    void prepare_bounds(int layer);
    void prepare_options(int layer);

    // The bound of node `v` on a subset. It is tight in lane 0 unless it exceeds the cutoff there.
    Vector of_node(int v, const Subset& subset, Cost cutoff) { return bound(0, v, subset, cutoff); }

    // List the options of node `v` of a layer that stay within a limit. Gives their least bound.
    Vector list_options(int layer, int v, const Subset& subset, const Vector& limit,
                        Options& options);

  private:
    // The two goals of a bisection. Each has `limit()`, which a cut must stay within to matter;
    // `skip(bound)`, for a range of cuts that does not; and `take(cut)`, for a cut that might.
    class LeastBound;
    class Listing;

    // A node at some depth of the recursion, on one feature.
    struct Scan {
        int depth;
        const Node& node;
        Cuts& cuts;
    };

    // The lists that hold the samples of a node at this depth.
    [[nodiscard]] const SortedSamples& wider(int depth) const;
    Vector bound(int depth, int v, const Subset& subset, Cost cutoff);
    Vector bound_by_cuts(int depth, const Node& node, const Subset& subset, Cost cutoff);
    Scan find_cuts(int depth, const Node& node, int f);
    // Search the cuts from `first` to `last`. Their neighbours on both sides have been bounded.
    template <class Goal> void bisect(const Scan& scan, int first, int last, Goal& goal);
    // Whether a node may test `f` and send every sample to one side.
    [[nodiscard]] bool may_idle(const Node& node, int f, int side) const;

    Workspace& workspace_;
    const Samples& samples_;
    const Shape& shape_;
    const Constraints& constraints_;
    Activities& activities_;
    Meter& meter_;
    // The features for the nodes whose options are listed, and for those that are bounded.
    Features listed_features_, features_;
};

} // namespace oddmodels::ruled
