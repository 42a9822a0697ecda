// The last two layers for data with few splits. The sums that are low on both an upper and a lower
// split, and those that are low on each alone, give the sums of all four leaves.
//
// A lane stands for an upper split.

#include <algorithm>
#include <memory>
#include <utility>

#include "exact/low_bits.h"
#include "exact/squared_costs.h"

namespace oddmodels::exact {

namespace {

class SquaredPairs final : public SquaredSolver {
    using Block = Lanes<double>;

  public:
    SquaredPairs(const SquaredCosts& costs, const LowBits& low_bits, Workspace workspace)
        : SquaredSolver(costs, workspace), low_bits_(low_bits),
          upper_(zeros<Sums<Block>>(low_bits.blocks)), both_(zeros<Sums<Block>>(low_bits.blocks)),
          low_stump_(zeros<Block>(low_bits.blocks)), high_stump_(zeros<Block>(low_bits.blocks)) {}

    // The answer is exact, whatever the cutoff.
    Terminal two_layers(const TwoLayers& question) override {
        const Arena::Scope scope(workspace_.arena);
        const Set everyone = question.everyone(workspace_.arena);
        has_joining_ = !std::ranges::equal(everyone, question.items);
        const Tally totals = tally(everyone);
        const Lists lists = workspace_.lists.holding(everyone);
        const std::span<std::int32_t> all = workspace_.arena.take<std::int32_t>(totals.count);
        int listed = 0;
        for_each_member(everyone, [&](int item) { all[listed++] = item; });
        std::ranges::fill(upper_, Sums<Block>{});
        add(question, all, upper_);
        std::ranges::fill(low_stump_, Block{});
        std::ranges::fill(high_stump_, Block{});
        for (int feature = 0; feature < table_.features; ++feature) {
            try_lower_feature(question, feature, members(everyone, lists[feature]),
                              sums_of(totals));
        }
        return best_upper_split(question.forms, totals);
    }

  private:
    // Add some items to the sums of the upper splits that have them on their low side.
    void add(const TwoLayers& question, std::span<const std::int32_t> items,
             std::span<Sums<Block>> sums) {
        for (std::size_t block = 0; block < sums.size(); ++block) {
            Sums<Block> sum = sums[block];
            for (const int item : items) {
                LaneBits is_low = low_bits_(item, int(block));
                if (has_joining_ && !contains(question.items, item)) {
                    is_low = contains(question.joining[0], item) ? ~LaneBits{0} : 0;
                }
                sum.add(is_low, moments_, item);
            }
            sums[block] = sum;
        }
        workspace_.meter.charge(std::ssize(sums) * (5 + 3 * std::ssize(items)));
    }

    void try_lower_feature(const TwoLayers& question, int feature,
                           std::span<const std::int32_t> sorted, const Sums<double>& all) {
        const std::span<const std::int32_t> ranks = table_.ranks(feature);
        const int first = int(table_.numbering[feature]) - 1, end = first + table_.splits(feature);
        // Unless items join from elsewhere, the same sums serve two splits in either order.
        const auto both = both_.first(has_joining_ ? both_.size() : (end + LANES - 1) / LANES);
        std::ranges::fill(both, Sums<Block>{});
        Sums<double> lower{};
        while (!sorted.empty()) {
            const int level = ranks[sorted[0]];
            std::size_t count = 0;
            for (; count < sorted.size() && ranks[sorted[count]] == level; ++count) {
                lower = lower +
                        Sums<double>{moments_.mass[sorted[count]], moments_.total[sorted[count]]};
            }
            add(question, sorted.first(count), both);
            try_lower_split(first + level, both, lower, all);
            sorted = sorted.subspan(count);
        }
    }

    // Try it on both sides of every upper split, and perhaps also as the upper split of those.
    void try_lower_split(int split, std::span<const Sums<Block>> both, const Sums<double>& lower,
                         const Sums<double>& all) {
        const double factor = moments_.factor;
        Block own_low{}, own_high{};
        for (std::size_t block = 0; block < both.size(); ++block) {
            // What each leaf saves, named by its upper and its lower side.
            const Sums<Block> only_upper = upper_[block] - both[block];
            const Block low_low = both[block].saved(factor), low_high = only_upper.saved(factor);
            const Block high_low = (Sums<Block>::all(lower) - both[block]).saved(factor);
            const Block high_high = (Sums<Block>::all(all - lower) - only_upper).saved(factor);
            low_stump_[block] = max(low_stump_[block], low_low + low_high);
            high_stump_[block] = max(high_stump_[block], high_low + high_high);
            own_low = max(own_low, low_low + high_low);
            own_high = max(own_high, low_high + high_high);
        }
        if (!has_joining_ && split >= LANES) {
            const LaneBits lane = LaneBits{1} << split % LANES;
            Block &low = low_stump_[split / LANES], &high = high_stump_[split / LANES];
            low = where(lane, max(low, Block::all(own_low.largest())), low);
            high = where(lane, max(high, Block::all(own_high.largest())), high);
        }
        workspace_.meter.count(30 + 50 * std::ssize(both));
    }

    Terminal best_upper_split(unsigned forms, const Tally& totals) {
        const Cost scale = table_.scale, price = table_.price, square = square_of(totals) * scale;
        const Sums<Block> all = Sums<Block>::all(sums_of(totals));
        Terminal best{INFINITE};
        for (int block = 0; block < low_bits_.blocks; ++block) {
            const Block low_leaves = upper_[block].saved(moments_.factor);
            const Block high_leaves = (all - upper_[block]).saved(moments_.factor);
            for (int lane = 0; lane < LANES && block * LANES + lane < table_.splits(); ++lane) {
                const Cost low_leaf = Cost(low_leaves[lane]) * scale;
                const Cost high_leaf = Cost(high_leaves[lane]) * scale;
                const Cost low = std::max(low_leaf, Cost(low_stump_[block][lane]) * scale - price);
                const Cost high =
                    std::max(high_leaf, Cost(high_stump_[block][lane]) * scale - price);
                for (const Form form : FORMS) {
                    const Cost saved = (form == LOW_LEAF ? low_leaf : low) +
                                       (form == HIGH_LEAF ? high_leaf : high);
                    if ((forms & form) != 0 && square - saved < best.cost) {
                        best = {square - saved, block * LANES + lane + 1, form};
                    }
                }
            }
        }
        workspace_.meter.count(50 + 6 * table_.splits());
        return best;
    }

    const LowBits& low_bits_;
    bool has_joining_ = false;
    // By block: the sums that are low on the upper split, and on the present lower split too.
    Array<Sums<Block>> upper_, both_;
    // By upper split, what the best stump on each side saves.
    Array<Block> low_stump_, high_stump_;
};

class SquaredPairCosts final : public SquaredCosts {
  public:
    SquaredPairCosts(Table table, Moments moments, Meter& meter)
        : SquaredCosts(std::move(table), std::move(moments)), low_bits_(this->table, meter) {}

    [[nodiscard]] std::unique_ptr<TerminalSolver> solver(Workspace workspace) const override {
        return std::make_unique<SquaredPairs>(*this, low_bits_, workspace);
    }
    [[nodiscard]] std::int64_t terminal_work() const override {
        return low_bits_.blocks * (table.starts.back() + 25 * table.splits());
    }

  private:
    LowBits low_bits_;
};

} // namespace

std::shared_ptr<Costs> squared_pairs(Table table, Moments moments, Meter& meter) {
    return std::make_shared<SquaredPairCosts>(std::move(table), std::move(moments), meter);
}

} // namespace oddmodels::exact
