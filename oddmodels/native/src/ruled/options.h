// The splits and leaves that one node may still take.
//
// The bounds of a layer's options ignore that their samples merge in the next layer. Where they do,
// a node first takes a whole *run* of options that differ only in the threshold.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "common/meter.h"
#include "ruled/vector.h"

namespace oddmodels::ruled {

struct Option {
    int feature;
    // The class on each side that is a leaf, and otherwise 0.
    std::array<int, 2> labels;
    // The least rank that goes high, and how many of the node's samples go low.
    std::int32_t threshold;
    int low_samples;
    // Any threshold from the first of these to the second divides those samples alike.
    std::int32_t least_threshold, greatest_threshold;
};

// The options from one position to another, both included.
struct Run {
    int first, last;
};

class Options {
  public:
    struct RankedRun {
        // No more than lane 0 of the bound of any of its options.
        Cost least;
        Run run;
    };

    void clear();
    // `bound` is on what the node and all below it cost with this option.
    void add(const Option& option, const Vector& bound);
    [[nodiscard]] bool empty() const { return listed_.empty(); }

    // Divide the options into runs. Without `joins_thresholds`, each is a run by itself.
    void form_runs(bool joins_thresholds, Meter& meter);
    // The most promising comes first.
    [[nodiscard]] std::span<const RankedRun> runs() const { return runs_; }

    // Let the node take a run or a part of one. Gives the least of its bounds.
    Vector take(Run run, Meter& meter);
    [[nodiscard]] Run taken() const { return taken_; }
    // The options taken with the lowest and the highest threshold.
    [[nodiscard]] const Option& lowest() const { return listed_[taken_.first].option; }
    [[nodiscard]] const Option& highest() const { return listed_[taken_.last].option; }
    // How many samples lie between those thresholds, so that their way is still open.
    [[nodiscard]] int open_samples() const { return highest().low_samples - lowest().low_samples; }

  private:
    struct Listed {
        Option option;
        // Its place in `bounds_`, which stay in the order of arrival.
        int number;
    };

    std::vector<Listed> listed_;
    std::vector<Vector> bounds_;
    std::vector<RankedRun> runs_;
    Run taken_{};
};

} // namespace oddmodels::ruled
