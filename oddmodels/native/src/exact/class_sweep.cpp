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
            const Block all = Block::all(value), low = only(is_low, all);
            return {low, all - low};
        }
        // Running sums count as 0 between equal values. That is what they are at the start.
        [[nodiscard]] Sides at_split(Entry next) const {
            const Block is_split = Block::all(T(next.code >> 31));
            return {low & is_split, high & is_split};
        }
        friend Sides operator+(const Sides& a, const Sides& b) {
            return {a.low + b.low, a.high + b.high};
        }
        friend Sides operator-(const Sides& a, const Sides& b) {
            return {a.low - b.low, a.high - b.high};
        }
        friend Sides min(const Sides& a, const Sides& b) {
            return {min(a.low, b.low), min(a.high, b.high)};
        }
        friend Sides max(const Sides& a, const Sides& b) {
            return {max(a.low, b.low), max(a.high, b.high)};
        }
    };

  public:
    SweepSolver(const SweepCosts<T>& costs, Workspace workspace)
        : ClassSolver(costs, workspace), costs_(costs), bisection_(costs, costs.probes, LANES),
          low_on_(uninitialised<Lanes<LaneBits>>(2 * std::size_t(table_.words))),
          sides_(uninitialised<Sides>(KEEPS_SIDES ? table_.items : 0)),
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
    // Narrow lanes come with few items, so each one's `Sides` fit in the processor's cache.
    static constexpr bool KEEPS_SIDES = sizeof(T) == 2;

    // An item's `lane_gain` on the side of each probe that it takes.
    [[nodiscard]] auto sides_of_items() const {
        return [kept = std::span<const Sides>(sides_), gain = std::span<const T>(costs_.lane_gain),
                low_on = Lanes<LaneBits>::values(low_on_)](int item) {
            return KEEPS_SIDES ? kept[item] : Sides::of(gain[item], low_on[item]);
        };
    }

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

        for (const int item : items.first(KEEPS_SIDES ? items.size() : 0)) {
            sides_[item] = Sides::of(costs_.lane_gain[item], low_on[item]);
        }

        const bool has_two = gains_.classes == 2;
        const int slowness = (has_two ? 1 : 2) * SweepCosts<T>::SLOWNESS;
        Sides stump_gain = leaf_gain;
        for (int feature = 0; feature < table_.features; ++feature) {
            const std::span<const Entry> sorted = lists[feature];
            stump_gain = max(stump_gain,
                             has_two ? gain_of_two_classes(sorted) : gain_of_many_classes(sorted));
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
    [[nodiscard]] Sides gain_of_two_classes(std::span<const Entry> sorted) const {
        const auto sides_of = sides_of_items();
        Sides sum{}, least{}, most{};
        for (const Entry entry : sorted) {
            const Sides here = sum.at_split(entry);
            least = min(least, here);
            most = max(most, here);
            sum = sum + sides_of(entry.item());
        }
        return max(totals_[0] - min(least, sum), totals_[1] + max(most, sum));
    }

    // A class does best beyond the last split before one of its items, as the best gain before a
    // split only grows. So each item tries just its own class.
    [[nodiscard]] Sides gain_of_many_classes(std::span<const Entry> sorted) const {
        const auto sides_of = sides_of_items();
        const std::span<const std::int32_t> label = gains_.label;
        // By class, the gain of all items and of those from the present one on.
        const std::span<const Sides> totals = totals_;
        const std::span<Sides> rests = rests_;
        std::ranges::copy(totals, rests.begin());
        Sides before{}, before_split{}, best{};
        for (const Entry entry : sorted) {
            const int k = label[entry.item()];
            before_split = max(before_split, before.at_split(entry));
            best = max(best, before_split + rests[k]);
            const Sides rest = rests[k] - sides_of(entry.item());
            rests[k] = rest;
            before = max(before, totals[k] - rest);
        }
        for (const Sides& rest : rests) {
            best = max(best, before + rest);
        }
        return best;
    }

    const SweepCosts<T>& costs_;
    Bisection bisection_;
    Array<Lanes<LaneBits>> low_on_;
    Array<Sides> sides_, totals_, rests_;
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
