// The constructions of Martins 2023, chapter 3, one after another. Start reading here.
//
// Arc 2u + side leaves the node at place u. A target is a place, or ~k for the leaf of class k.
#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "common/random.h"
#include "construction/arc_merger.h"
#include "construction/data.h"
#include "construction/split_scan.h"

namespace oddmodels::construction {

struct Node {
    int feature = -1; // negative while the place is empty
    int low = 0;      // the threshold lies between the values of these two samples
    int high = 0;
    std::array<int, 2> targets{~0, ~0};

    [[nodiscard]] bool exists() const { return feature >= 0; }
};

// One line of the log, from which `warmstart.construction.steps` tells a construction's story.
struct Decision {
    enum class Kind : std::uint8_t {
        split,     // node `subject` got its test, which lowered the entropy by `entropy`
        pure_flow, // arc `subject` was pure enough to end at its leaf
        merge,     // arc `other` joined arc `subject`, which raised the entropy by `entropy`
        link,      // arc `subject` was led to node `other`
        prune,     // node `subject` was removed
    };

    Kind kind;
    int subject;
    int other = 0;
    Entropy entropy = 0;
};

class Builder {
  public:
    Builder(Data data, const Options& options, std::uint64_t random_state);
    Builder(const Builder&) = delete;
    Builder& operator=(const Builder&) = delete;

    double to_beat = std::numeric_limits<double>::infinity();

    // Go on until this much more work is done, or so many constructions in all. If one beats
    // `to_beat`, stop there and return true.
    bool run(std::int64_t work, std::int64_t restarts);

    // End the construction under way with the features and layers seen so far. Returns as `run`.
    bool finish_early();

    [[nodiscard]] std::int64_t work() const { return work_; }
    [[nodiscard]] std::int64_t restarts() const { return restarts_; }

    // These describe the construction that has just ended.
    [[nodiscard]] double objective() const { return objective_; }
    [[nodiscard]] const std::vector<Node>& nodes() const { return nodes_; } // pruned ones too
    [[nodiscard]] std::vector<int> used_places() const;
    [[nodiscard]] const std::vector<Decision>& log() const { return log_; }

  private:
    static constexpr int NO_ARC = -1, NO_PLACE = -1;

    // Algorithm 1, in growing.cpp.
    void begin();
    void open_layer();
    void split_layer();
    void apply_split(int slot);
    void send_samples();
    void link_layer();
    int group_arcs();

    // Algorithm 2, in pruning.cpp.
    void prune();
    void follow_layer(int layer);
    void prune_layer(int layer);
    double cost_of_nodes(int without);

    void count_step() { work_ += std::int64_t{3} * data_.samples + 20 * width_; }
    bool finish_layer(bool may_grow);

    int& target(int arc) { return nodes_[arc / 2].targets[arc % 2]; }
    [[nodiscard]] int first_arc(int layer) const { return 2 * data_.layer_start[layer]; }

    // The arc by which each sample leaves a layer, or NO_ARC.
    std::span<int> arcs_taken(int layer) { return arcs_taken_.line(layer, data_.samples); }

    Data data_;
    Options options_;
    Random random_;
    std::int64_t work_ = 0;
    std::int64_t restarts_ = 0;

    bool is_under_way_ = false;
    double ratio_ = 1.0; // the share of the features that each node tries
    int layer_ = 0;
    int width_ = 0; // the slots in use; see `SplitScan`
    int next_feature_ = 0;
    SplitScan scan_;
    ArcMerger merger_;
    std::vector<int> slot_of_;      // by sample
    std::vector<int> next_slot_;    // by arc of the layer
    std::vector<double> arc_costs_; // by arc of the layer, and class
    Array<int> arcs_taken_;
    std::vector<int> cheapest_; // by arc, the class that suits its samples best

    std::vector<int> predicted_; // by sample
    std::vector<double> saving_; // by place, compared with leaves at the arcs into it
    std::vector<int> is_used_;   // by place

    std::vector<Node> nodes_;
    std::vector<Decision> log_;
    double objective_ = 0.0;
};

} // namespace oddmodels::construction
