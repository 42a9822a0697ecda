// What lasts from one shape's enumeration to the next: the samples, the caches and the arrays.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "common/array.h"
#include "common/meter.h"
#include "ruled/bound_cache.h"
#include "ruled/cuts.h"
#include "ruled/samples.h"
#include "ruled/sorted_samples.h"
#include "ruled/stumps.h"

namespace oddmodels::ruled {

struct Workspace {
    // The arrays for one depth of the recursion of `Bounds`.
    struct Level {
        SortedSamples sorted;
        Cuts cuts;
    };

    // Both numbers of slots are powers of two. The meter reports after each `interval` of work.
    Workspace(Samples all, std::size_t bound_slots, std::size_t state_slots, std::int64_t interval)
        : samples(std::move(all)), meter(interval), sorted(samples), stumps(samples, meter),
          cache(bound_slots), states(zeros<Key>(state_slots)) {
        sorted.sort(samples);
    }
    Workspace(const Workspace&) = delete;
    Workspace& operator=(const Workspace&) = delete;

    void make_room(int layers) {
        while (std::ssize(levels) < layers) {
            levels.push_back({SortedSamples(samples), Cuts(samples)});
        }
    }

    Samples samples;
    Meter meter;
    SortedSamples sorted;
    std::vector<Level> levels;
    Stumps stumps;
    BoundCache cache;
    // Fingerprints of the states in which layers have been reached.
    Array<Key> states;
};

} // namespace oddmodels::ruled
