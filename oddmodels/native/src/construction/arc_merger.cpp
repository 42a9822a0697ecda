#include "construction/arc_merger.h"

#include <algorithm>

namespace oddmodels::construction {

ArcMerger::ArcMerger(const Data& data) : flows(2 * data.widest(), data.classes), data_(data) {}

void ArcMerger::open(int arcs) {
    flows.clear(arcs);
    arcs_.assign(arcs, {});
}

Entropy ArcMerger::increase(int one, int other) const {
    const auto joined = [&](Weight a, Weight b) {
        return data_.xlogx[a + b] - data_.xlogx[a] - data_.xlogx[b];
    };
    const std::span<const Weight> first = flows[one], second = flows[other];
    Weight first_total = 0, second_total = 0;
    Entropy within_classes = 0;
    for (std::size_t k = 0; k < first.size(); ++k) {
        first_total += first[k];
        second_total += second[k];
        within_classes += joined(first[k], second[k]);
    }
    return joined(first_total, second_total) - within_classes;
}

void ArcMerger::find_partner(int arc) {
    Arc& own = arcs_[arc];
    own.increase = NEVER;
    for (int other = 0; other < std::ssize(arcs_); ++other) {
        if (other != arc && group(other) == other) {
            if (const Entropy added = increase(arc, other); added < own.increase) {
                own.increase = added;
                own.partner = other;
            }
        }
    }
}

ArcMerger::Merge ArcMerger::merge_closest(Random* random, double chance) {
    int chosen = 0;
    Entropy least = NEVER;
    for (int arc = 0; arc < std::ssize(arcs_); ++arc) {
        if (group(arc) != arc) {
            continue;
        }
        if (arcs_[arc].partner == NO_GROUP) {
            find_partner(arc);
        }
        const bool is_passed_over = random != nullptr && random->uniform() > chance;
        const Entropy rank = arcs_[arc].increase + (is_passed_over ? NEVER / 2 : 0);
        if (rank < least) {
            least = rank;
            chosen = arc;
        }
    }

    const int partner = arcs_[chosen].partner;
    const Merge merge{std::min(chosen, partner), std::max(chosen, partner), arcs_[chosen].increase};
    for (int k = 0; k < data_.classes; ++k) {
        flows[merge.kept][k] += flows[merge.gone][k];
    }
    for (Arc& arc : arcs_) {
        if (arc.group == merge.gone) {
            arc.group = merge.kept;
        }
        if (arc.partner == merge.kept || arc.partner == merge.gone) {
            arc.partner = NO_GROUP;
        }
    }
    arcs_[merge.kept].partner = NO_GROUP;
    return merge;
}

} // namespace oddmodels::construction
