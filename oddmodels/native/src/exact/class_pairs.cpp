// The last two layers for data with few splits. The gain that is low on both an upper and a lower
// split, and that which is low on each alone, give the gains of all four leaves.

#include <algorithm>
#include <memory>
#include <utility>

#include "exact/class_costs.h"
#include "exact/pair_sums.h"

namespace oddmodels::exact {

namespace {

// `Sums` is `CountedPairs` or `AddedPairs`.
template <class Sums> class PairSolver final : public ClassSolver {
    using Gain = typename Sums::Gain;
    using Block = Lanes<Gain>;

  public:
    PairSolver(const ClassCosts& costs, const LowBits& low_bits, Workspace workspace)
        : ClassSolver(costs, workspace), sums_(costs, low_bits, workspace.meter),
          blocks_(low_bits.blocks), low_stump_(zeros<Block>(blocks_)),
          high_stump_(zeros<Block>(blocks_)), lower_(zeros<Gain>(gains_.classes)),
          nobody_(zeros<Word>(table_.words)) {}

    Terminal stump(Set items) override {
        return two_layers({items, ALL_LEAVES, 0, {nobody_, nobody_}, {}});
    }

    // The answer is exact, whatever the cutoff.
    Terminal two_layers(const TwoLayers& question) override {
        const Arena::Scope scope(workspace_.arena);
        const Set everyone = question.everyone(workspace_.arena);
        const bool has_joining = !std::ranges::equal(everyone, question.items);
        const Tally totals = tally(everyone);
        sums_.begin(question, has_joining, totals, listed_);
        std::ranges::fill(low_stump_, Block{});
        std::ranges::fill(high_stump_, Block{});
        for (int feature = 0; feature < table_.features && question.forms != ALL_LEAVES;
             ++feature) {
            const int first = int(table_.numbering[feature]) - 1,
                      end = first + table_.splits(feature);
            // Unless items join from elsewhere, the same sums serve two splits in either order.
            const int blocks = has_joining ? blocks_ : (end + LANES - 1) / LANES;
            for (int split = first; split < end; ++split) {
                sums_.advance(feature, split, blocks, lower_);
                try_lower_split(split, blocks, totals.sums, !has_joining && split >= LANES);
            }
            workspace_.meter.charge(std::int64_t(end - first) * (8 + 3 * blocks * gains_.classes));
        }
        return best_upper_split(question.forms, totals);
    }

  private:
    // Try it on both sides of every upper split, and perhaps also as the upper split of those.
    void try_lower_split(int split, int blocks, std::span<const Cost> totals, bool also_as_upper) {
        Block own_low{}, own_high{};
        const std::span<const Gain> lower = lower_;
        for (int block = 0; block < blocks; ++block) {
            const std::span<const Block> upper = sums_.upper(block), both = sums_.both(block);
            // The gain of the best class in each leaf, named by its upper and its lower side.
            Block low_low{}, low_high{}, high_low{}, high_high{};
            for (std::size_t k = 0; k < lower.size(); ++k) {
                const Block only_lower = Block::all(lower[k]) - both[k];
                low_low = max(low_low, both[k]);
                low_high = max(low_high, upper[k] - both[k]);
                high_low = max(high_low, only_lower);
                high_high = max(high_high, Block::all(Gain(totals[k])) - upper[k] - only_lower);
            }
            low_stump_[block] = max(low_stump_[block], low_low + low_high);
            high_stump_[block] = max(high_stump_[block], high_low + high_high);
            own_low = max(own_low, low_low + high_low);
            own_high = max(own_high, low_high + high_high);
        }
        if (also_as_upper) {
            const LaneBits lane = LaneBits{1} << split % LANES;
            Block &low = low_stump_[split / LANES], &high = high_stump_[split / LANES];
            low = where(lane, max(low, Block::all(own_low.largest())), low);
            high = where(lane, max(high, Block::all(own_high.largest())), high);
        }
    }

    Terminal best_upper_split(unsigned forms, const Tally& totals) {
        const Cost scale = table_.scale, price = table_.price;
        const int splits = int(table_.splits());
        Terminal best{INFINITE};
        for (int block = 0; block < blocks_; ++block) {
            Block low_leaves{}, high_leaves{};
            for (int k = 0; k < gains_.classes; ++k) {
                const Block& upper = sums_.upper(block)[k];
                low_leaves = max(low_leaves, upper);
                high_leaves = max(high_leaves, Block::all(Gain(totals.sums[k])) - upper);
            }
            for (int lane = 0; lane < std::min(LANES, splits - block * LANES); ++lane) {
                const Cost low_leaf = low_leaves[lane] * scale,
                           high_leaf = high_leaves[lane] * scale;
                const Cost low = std::max(low_leaf, low_stump_[block][lane] * scale - price);
                const Cost high = std::max(high_leaf, high_stump_[block][lane] * scale - price);
                const auto consider = [&](Form form, Cost gain) {
                    const bool is_allowed = form == forms || (form & forms) != 0;
                    if (is_allowed && totals.weight - gain < best.cost) {
                        best = {totals.weight - gain, block * LANES + lane + 1, form};
                    }
                };
                consider(ALL_LEAVES, low_leaf + high_leaf);
                consider(LOW_LEAF, low_leaf + high);
                consider(HIGH_LEAF, low + high_leaf);
                consider(NO_LEAF, low + high);
            }
        }
        workspace_.meter.count(50 + 4 * table_.splits());
        return best;
    }

    Sums sums_;
    int blocks_;
    // By upper split, the gain of the best stump on each side.
    Array<Block> low_stump_, high_stump_;
    Array<Gain> lower_;
    Array<Word> nobody_;
};

template <class Sums> class PairCosts final : public ClassCosts {
  public:
    PairCosts(Table table, Gains gains, Meter& meter)
        : ClassCosts(std::move(table), std::move(gains)), low_bits_(this->table, meter) {}

    [[nodiscard]] std::unique_ptr<TerminalSolver> solver(Workspace workspace) const override {
        return std::make_unique<PairSolver<Sums>>(*this, low_bits_, workspace);
    }

    [[nodiscard]] std::int64_t terminal_work() const override {
        const int slowness = sizeof(typename Sums::Gain) == 2 ? 1 : 8;
        return table.splits() * low_bits_.blocks * (table.words + 2) * slowness;
    }

  private:
    LowBits low_bits_;
};

} // namespace

std::shared_ptr<Costs> class_pairs(Table table, Gains gains, bool by_counting, Meter& meter) {
    if (by_counting) {
        return std::make_shared<PairCosts<CountedPairs>>(std::move(table), std::move(gains), meter);
    }
    return std::make_shared<PairCosts<AddedPairs>>(std::move(table), std::move(gains), meter);
}

} // namespace oddmodels::exact
