// Improves one node at a time, with the rest of the diagram held fixed.
//
// Start reading here. `warmstart.oblique` runs the iterated local search, and calls this for each
// node. A refit finds the samples whose cost the node decides, chooses the features that may move
// (`FeatureChoice`), proposes a direction (`NewtonFit`) and places the plane (`LineSearch`).
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "common/array.h"
#include "common/random.h"
#include "oblique/data.h"
#include "oblique/feature_choice.h"
#include "oblique/line_search.h"
#include "oblique/newton_fit.h"
#include "oblique/working_diagram.h"

namespace oddmodels::oblique {

// Every method needs an evaluated diagram, and leaves it so unless it is interrupted. Those that
// return a bool say whether the node's plane was replaced.
class Descent {
  public:
    Descent(std::shared_ptr<WorkingDiagram> diagram, std::uint64_t random_state);

    Interrupt interrupt = false;

    [[nodiscard]] const Data& data() const { return data_; }

    // Refit a node if that could help, and keep the plane if it is no worse.
    bool improve_plane(int node);

    // Refit a node from `start`, and keep the plane even if it is worse. The samples that prefer
    // side 1 get `tilt` times the total weight of the others.
    bool force_plane(int node, ConstPlane start, double tilt);

    // Refit only the features that `start` has, and keep the plane if it is no worse.
    bool try_features(int node, ConstPlane start);

    // Move only the offset of `start`, and keep the plane if it is no worse.
    bool try_direction(int node, ConstPlane start);

    // Point each arc of a node at the leaf or used node that suits its samples best. Arcs into
    // nodes move only if `prune`.
    void improve_arcs(int node, bool prune);

  private:
    void collect_samples(int node);
    [[nodiscard]] std::uint64_t hash_of_samples() const;
    [[nodiscard]] double avoidable_cost(int node) const;

    bool balance_weights(double tilt);
    void weigh_by_prices(int node);
    void weigh_by_present_sides(int node);
    double draw_noise();

    bool install_if_no_worse(int node);
    bool install(int node, bool even_if_worse);
    double swap_planes(int node);

    void improve_arc(int node, int side, std::span<const int> samples);

    std::shared_ptr<WorkingDiagram> owner_;
    WorkingDiagram& diagram_;
    const Data& data_;
    Random random_;
    FeatureChoice features_;
    NewtonFit newton_;
    LineSearch line_search_;
    std::vector<double> proposal_;       // the plane under construction
    std::vector<DecidedSample> samples_; // those of the node that is being refitted
    Array<int> visitors_, on_arc_;       // room for lists of samples
};

} // namespace oddmodels::oblique
