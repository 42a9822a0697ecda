// The costs of 32 probes at once: one pass over each sorted feature finds the best stump on both
// sides of all of them.

#include <algorithm>
#include <array>
#include <memory>
#include <utility>

#include "exact/bisection.h"
#include "exact/class_costs.h"

namespace oddmodels::exact {

namespace {

// `T` is wide enough for the sum of all weights.
template <class T> class SweepCosts final : public ClassCosts {
  public:
    SweepCosts(Table table, Gains gains, int probes)
        : ClassCosts(std::move(table), std::move(gains)), probes(probes),
          lane_gain(uninitialised<T>(this->table.items)) {
        for (int item = 0; item < this->table.items; ++item) {
            const bool is_negated = this->gains.classes == 2 && this->gains.label[item] == 1;
            lane_gain[item] = T(is_negated ? -this->gains.gain[item] : this->gains.gain[item]);
        }
    }

    [[nodiscard]] std::unique_ptr<TerminalSolver> solver(Workspace workspace) const override;
    [[nodiscard]] std::int64_t terminal_work() const override {
        return table.starts.back() * SLOWNESS;
    }

    static constexpr int SLOWNESS = sizeof(T) == 2 ? 1 : 4;
    const int probes;
    // With two classes, the gains of the second are negated.
    const Array<T> lane_gain;
};

template <class T> class SweepSolver final : public ClassSolver {
    using Block = Lanes<T>;

    // A number for each side of each probe.
    struct Sides {
        Block low, high;

        static Sides of(T value, LaneBits is_low) {
            const Block all = Block::all(value);
            return {where(is_low, all, Block{}), where(is_low, Block{}, all)};
        }
        friend Sides operator+(const Sides& a, const Sides& b) {
            return {a.low + b.low, a.high + b.high};
        }
        friend Sides operator-(const Sides& a, const Sides& b) {
            return {a.low - b.low, a.high - b.high};
        }
        friend Sides max(const Sides& a, const Sides& b) {
            return {max(a.low, b.low), max(a.high, b.high)};
        }
    };

  public:
    SweepSolver(const SweepCosts<T>& costs, Workspace workspace)
        : ClassSolver(costs, workspace), costs_(costs), bisection_(costs, costs.probes, LANES),
          low_on_(uninitialised<Lanes<LaneBits>>(2 * std::size_t(table_.words))),
          totals_(zeros<Sides>(gains_.classes)), rests_(zeros<Sides>(gains_.classes)) {}

    Terminal stump(Set items) override {
        return best_listed_split(*this, costs_, workspace_, items);
    }

    Terminal two_layers(const TwoLayers& question) override {
        const Arena::Scope scope(workspace_.arena);
        const SortedLists::Scope lists_scope(workspace_.lists);
        const Set everyone = question.everyone(workspace_.arena);
        const Lists below = workspace_.lists.of(everyone);
        const Lists above = workspace_.lists.of(question.items);
        const std::span<const std::int32_t> items = listed_.first(tally(everyone).count);
        const auto evaluate = [&](std::span<Probe> probes) {
            mark_low_sides(table_, question, probes, low_on_);
            workspace_.meter.count(300 + 2 * std::ssize(items) +
                                   3 * std::ssize(probes) * table_.words);
            fill_in(probes, items, below);
        };
        return bisection_.solve(question, above, std::cref(evaluate));
    }

  private:
    void fill_in(std::span<Probe> probes, std::span<const std::int32_t> items, const Lists& lists) {
        const std::span<const LaneBits> low_on = Lanes<LaneBits>::values(low_on_);
        Sides weight{}, leaf_gain{};
        for (std::size_t k = 0, at = 0; k < totals_.size(); ++k) {
            Sides total{};
            for (; at < items.size() && gains_.label[items[at]] == int(k); ++at) {
                total = total + Sides::of(T(gains_.gain[items[at]]), low_on[items[at]]);
                weight = weight + Sides::of(T(table_.weight[items[at]]), low_on[items[at]]);
            }
            totals_[k] = total;
            leaf_gain = max(leaf_gain, total);
        }

        const bool has_two = gains_.classes == 2;
        const int slowness = (has_two ? 1 : 2 + gains_.classes / 4) * SweepCosts<T>::SLOWNESS;
        Sides stump_gain = leaf_gain;
        for (int feature = 0; feature < table_.features; ++feature) {
            const std::span<const Entry> sorted = lists[feature];
            stump_gain = max(stump_gain, has_two ? gain_of_two_classes(sorted, low_on)
                                                 : gain_of_many_classes(sorted, low_on));
            workspace_.meter.charge(5 + std::ssize(sorted) * slowness);
        }

        const Sides leaf = weight - leaf_gain, stump = weight - stump_gain;
        const Cost scale = table_.scale, price = table_.price;
        for (int lane = 0; Probe & probe : probes) {
            probe.leaf = {leaf.low[lane] * scale, leaf.high[lane] * scale};
            probe.stump = {std::min(probe.leaf[0], stump.low[lane] * scale + price),
                           std::min(probe.leaf[1], stump.high[lane] * scale + price)};
            ++lane;
        }
    }

    // A stump gains a class's total, plus or minus the running difference between the two classes.
    [[nodiscard]] Sides gain_of_two_classes(std::span<const Entry> sorted,
                                            std::span<const LaneBits> low_on) const {
        const std::span<const T> gain = costs_.lane_gain;
        Block low{}, low_min{}, low_max{}, high{}, high_min{}, high_max{};
        for (const Entry entry : sorted) {
            const auto is_split = LaneBits(entry.code >> 31);
            low_min = where(is_split, min(low_min, low), low_min);
            low_max = where(is_split, max(low_max, low), low_max);
            high_min = where(is_split, min(high_min, high), high_min);
            high_max = where(is_split, max(high_max, high), high_max);
            const Block value = Block::all(gain[entry.item()]);
            low = where(low_on[entry.item()], low + value, low);
            high = where(~low_on[entry.item()], high + value, high);
        }
        return max(totals_[0] - Sides{min(low_min, low), min(high_min, high)},
                   totals_[1] + Sides{max(low_max, low), max(high_max, high)});
    }

    [[nodiscard]] Sides gain_of_many_classes(std::span<const Entry> sorted,
                                             std::span<const LaneBits> low_on) const {
        const std::span<const T> gain = costs_.lane_gain;
        const std::span<const std::int32_t> label = gains_.label;
        // By class, the gain of all items and of those beyond the present split.
        const std::span<const Sides> totals = totals_;
        const std::span<Sides> rests = rests_;
        std::ranges::copy(totals, rests.begin());
        Sides before{}, best{};
        for (std::size_t at = 0; at < sorted.size(); ++at) {
            const int item = sorted[at].item(), k = label[item];
            Sides beyond = rests[k] - Sides::of(gain[item], low_on[item]);
            rests[k] = beyond;
            before = max(before, totals[k] - beyond);
            if (at + 1 == sorted.size() || sorted[at + 1].starts_value()) {
                for (const Sides& rest : rests) {
                    beyond = max(beyond, rest);
                }
                best = max(best, before + beyond);
            }
        }
        return best;
    }

    const SweepCosts<T>& costs_;
    Bisection bisection_;
    Array<Lanes<LaneBits>> low_on_;
    Array<Sides> totals_, rests_;
};

template <class T>
std::unique_ptr<TerminalSolver> SweepCosts<T>::solver(Workspace workspace) const {
    return std::make_unique<SweepSolver<T>>(*this, workspace);
}

} // namespace

std::shared_ptr<Costs> class_sweep(Table table, Gains gains, bool is_narrow, int probes) {
    if (is_narrow) {
        return std::make_shared<SweepCosts<std::int16_t>>(std::move(table), std::move(gains),
                                                          probes);
    }
    return std::make_shared<SweepCosts<Cost>>(std::move(table), std::move(gains), probes);
}

} // namespace oddmodels::exact
