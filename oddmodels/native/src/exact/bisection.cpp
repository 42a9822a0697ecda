#include "exact/bisection.h"

#include <algorithm>

namespace oddmodels::exact {

namespace {

// The cost of a form, with the low side of one probe and the high side of another.
Cost cost_of(Form form, const Probe& low, const Probe& high) {
    return (form == LOW_LEAF ? low.leaf : low.stump)[0] +
           (form == HIGH_LEAF ? high.leaf : high.stump)[1];
}

} // namespace

Bisection::Bisection(const Costs& costs, int probes, int batch)
    : table_(costs.table), batch_(batch),
      probes_(uninitialised<Probe>(
          std::min<std::int64_t>(probes + costs.most_splits, table_.splits() + 1) + 1)),
      queue_(uninitialised<Interval>(2 * probes_.size() + table_.features)) {}

Terminal Bisection::solve(const TwoLayers& question, const Lists& lists, const Evaluate& evaluate) {
    probes_[0] = {{0, 0}, question.floors, 0, 0};
    Terminal best{INFINITE};
    Cost bound = INFINITE;
    for (int feature = 0; feature < table_.features;) {
        feature = queue_features(feature, lists);
        while (head_ < tail_) {
            // The batch is filled up from intervals whose probes still wait, with inherited bounds.
            const int first = made_;
            while (head_ < tail_ && made_ - first < batch_) {
                const Interval interval = queue_[head_++];
                Cost least = INFINITE;
                for (const Form form : FORMS) {
                    const Cost cost =
                        cost_of(form, probes_[interval.before], probes_[interval.after]);
                    least = (question.forms & form) != 0 ? std::min(least, cost) : least;
                }
                if (least < std::min(question.cutoff, best.cost)) {
                    halve(interval, lists[interval.feature]);
                } else {
                    bound = std::min(bound, least);
                }
            }
            const std::span<Probe> batch = probes_.subspan(first, made_ - first);
            if (!batch.empty()) {
                evaluate(batch);
            }
            for (const Probe& probe : batch) {
                for (const Form form : FORMS) {
                    const Cost cost = cost_of(form, probe, probe);
                    if ((question.forms & form) != 0 && cost < best.cost) {
                        best = {cost, table_.numbering[probe.feature] + probe.level, form};
                    }
                }
            }
        }
    }
    return best.cost <= bound ? best : Terminal{bound};
}

int Bisection::queue_features(int feature, const Lists& lists) {
    head_ = tail_ = 0;
    made_ = 1;
    const std::int64_t end = table_.numbering[feature] + std::ssize(probes_) - 1;
    for (; feature < table_.features && table_.numbering[feature + 1] < end; ++feature) {
        if (const int size = int(lists[feature].size()); size > 0) {
            queue_[tail_++] = {feature, 0, size, 0, 0};
        }
    }
    return feature;
}

void Bisection::halve(const Interval& interval, std::span<const Entry> sorted) {
    const auto& [feature, from, to, before, after] = interval;
    int start = from + (to - from) / 2, end = start + 1;
    while (!sorted[start].starts_value()) {
        --start;
    }
    while (end < to && !sorted[end].starts_value()) {
        ++end;
    }
    const Probe &low = probes_[before], &high = probes_[after];
    probes_[made_] = {{low.leaf[0], high.leaf[1]},
                      {low.stump[0], high.stump[1]},
                      feature,
                      table_.ranks(feature)[sorted[start].item()]};
    if (from < start) {
        queue_[tail_++] = {feature, from, start, before, made_};
    }
    if (end < to) {
        queue_[tail_++] = {feature, end, to, made_, after};
    }
    ++made_;
}

void mark_low_sides(const Table& table, const TwoLayers& question, std::span<const Probe> probes,
                    std::span<Lanes<LaneBits>> low_on) {
    using Items = Lanes<LaneBits>;
    for (std::size_t group = 0; group < low_on.size(); ++group) {
        Items low{}, bit = Items::all(1);
        for (const Probe& probe : probes) {
            const auto ranks = Lanes<std::int32_t>::load(table.ranks(probe.feature)[group * LANES]);
            low = low | only(at_most(ranks, probe.level), bit);
            bit += bit;
        }
        const auto part_of = [&](Set set) { return LaneBits(set[group / 2] >> group % 2 * LANES); };
        const Items joining =
            where(part_of(question.joining[0]), Items::all(~LaneBits{0}), Items{});
        low_on[group] = where(part_of(question.items), low, joining);
    }
}

} // namespace oddmodels::exact
