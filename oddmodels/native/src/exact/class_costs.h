// Costs for classes and decisions: a set costs its weight, less what the class of its leaf gains.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <utility>

#include "common/array.h"
#include "exact/terminal_solver.h"

namespace oddmodels::exact {

// `oddmodels.exact.table` describes the fields. The items are sorted by class.
struct Gains {
    int classes;
    Array<const std::int32_t> label;
    Array<const Cost> gain;
};

class ClassCosts : public Costs {
  public:
    ClassCosts(Table table, Gains gains) : Costs(std::move(table)), gains(std::move(gains)) {}

    const Gains gains;
};

// The part that both ways of solving two layers share. A tally's sums are the gains of the classes.
class ClassSolver : public TerminalSolver {
  public:
    ClassSolver(const ClassCosts& costs, Workspace workspace);

    Tally tally(Set items) override;
    Cost bound_with(int leaves, const Tally& tally) override;
    std::span<const Split> splits(Set items, const Tally& tally, int feature,
                                  std::span<const Entry> sorted, std::span<Split> buffer) override;
    // Gini's impurity, less a constant.
    std::span<const Split> impurities(Set items, const Tally& tally, int feature,
                                      std::span<const Entry> sorted,
                                      std::span<Split> buffer) override;

  protected:
    // Those of a feature's sorted items that are in a set. They lie in `listed_`.
    std::span<const std::int32_t> members(Set items, std::span<const Entry> sorted);

    const Table& table_;
    const Gains& gains_;
    Workspace workspace_;
    // After `tally`, this starts with its items in rising order. Other methods overwrite it.
    Array<std::int32_t> listed_;
};

// Two layers for data with few splits, from sums over all pairs of them. If `by_counting`, every
// item gains 1 and there are fewer than 2^15.
std::shared_ptr<Costs> class_pairs(Table table, Gains gains, bool by_counting, Meter& meter);

// Two layers for any data, by bisecting each feature. If `is_narrow`, the weights add up to less
// than 2^15. There is room for so many `probes`, besides those of one feature.
std::shared_ptr<Costs> class_sweep(Table table, Gains gains, bool is_narrow, int probes);

} // namespace oddmodels::exact
