// The costs of a few probes at once: one pass over each sorted feature finds the best stump on both
// sides of all of them.

#include <array>
#include <functional>
#include <memory>
#include <utility>

#include "exact/bisection.h"
#include "exact/squared_costs.h"

namespace oddmodels::exact {

namespace {

class SquaredSweep final : public SquaredSolver {
    static constexpr int BATCH = 8;
    using Block = Lanes<double, BATCH>;

  public:
    SquaredSweep(const SquaredCosts& costs, int probes, Workspace workspace)
        : SquaredSolver(costs, workspace), bisection_(costs, probes, BATCH),
          low_on_(uninitialised<Lanes<LaneBits>>(2 * std::size_t(table_.words))) {}

    Terminal two_layers(const TwoLayers& question) override {
        const Arena::Scope scope(workspace_.arena);
        const SortedLists::Scope lists_scope(workspace_.lists);
        const Set everyone = question.everyone(workspace_.arena);
        const Lists below = workspace_.lists.of(everyone);
        const Lists above = workspace_.lists.of(question.items);
        const Tally totals = tally(everyone);
        const auto evaluate = [&](std::span<Probe> probes) {
            mark_low_sides(table_, question, probes, low_on_);
            workspace_.meter.count(300 + 3 * totals.count + 3 * std::ssize(probes) * table_.words);
            fill_in(probes, everyone, totals, below);
        };
        return bisection_.solve(question, above, std::cref(evaluate));
    }

  private:
    void fill_in(std::span<Probe> probes, Set items, const Tally& totals, const Lists& lists) {
        const std::span<const LaneBits> low_on = Lanes<LaneBits>::values(low_on_);
        const double factor = moments_.factor;
        Sums<Block> low{};
        Lanes<Cost, BATCH> low_square{};
        for_each_member(items, [&](int item) {
            low.add(low_on[item], moments_, item);
            const auto square = Lanes<Cost, BATCH>::all(moments_.square[item]);
            low_square = where(low_on[item], low_square + square, low_square);
        });
        const Sums<Block> high = Sums<Block>::all(sums_of(totals)) - low;

        const std::array<Block, 2> leaf = {low.saved(factor), high.saved(factor)};
        std::array<Block, 2> stump = leaf;
        for (int feature = 0; feature < table_.features; ++feature) {
            const std::span<const Entry> sorted = lists[feature];
            Sums<Block> low_before{}, high_before{};
            for (std::size_t at = 0; at < sorted.size(); ++at) {
                const int item = sorted[at].item();
                low_before.add(low_on[item], moments_, item);
                high_before.add(~low_on[item], moments_, item);
                if (at + 1 == sorted.size() || sorted[at + 1].starts_value()) {
                    stump[0] =
                        max(stump[0], low_before.saved(factor) + (low - low_before).saved(factor));
                    stump[1] = max(stump[1],
                                   high_before.saved(factor) + (high - high_before).saved(factor));
                }
            }
            workspace_.meter.charge(5 + 8 * std::ssize(sorted));
        }

        for (int lane = 0; Probe & probe : probes) {
            const std::array<Cost, 2> square = {low_square[lane],
                                                square_of(totals) - low_square[lane]};
            for (const int side : {0, 1}) {
                probe.leaf[side] = cost(square[side], leaf[side][lane]);
                probe.stump[side] = std::min(probe.leaf[side],
                                             cost(square[side], stump[side][lane]) + table_.price);
            }
            ++lane;
        }
    }

    Bisection bisection_;
    Array<Lanes<LaneBits>> low_on_;
};

class SquaredSweepCosts final : public SquaredCosts {
  public:
    SquaredSweepCosts(Table table, Moments moments, int probes)
        : SquaredCosts(std::move(table), std::move(moments)), probes_(probes) {}

    [[nodiscard]] std::unique_ptr<TerminalSolver> solver(Workspace workspace) const override {
        return std::make_unique<SquaredSweep>(*this, probes_, workspace);
    }
    [[nodiscard]] std::int64_t terminal_work() const override { return 8 * table.starts.back(); }

  private:
    int probes_;
};

} // namespace

std::shared_ptr<Costs> squared_sweep(Table table, Moments moments, int probes) {
    return std::make_shared<SquaredSweepCosts>(std::move(table), std::move(moments), probes);
}

} // namespace oddmodels::exact
