// Costs under squared loss, where a leaf takes the mean of its items.
//
// A leaf of mass m and total t saves t * t / m of its items' squares. Masses and totals are whole
// numbers whose sums stay below 2^53, so a double holds them exactly, in whatever order they are
// added. A set therefore has the same cost however the search comes to it.
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>

#include "common/array.h"
#include "common/lanes.h"
#include "exact/terminal_solver.h"

namespace oddmodels::exact {

// `oddmodels.exact.squared_table` describes the fields.
struct Moments {
    Array<const double> mass;
    Array<const double> total;
    Array<const Cost> square;
    double factor;
};

// The mass and the total of a set. `T` is a number, or lanes with one for each of several sets.
template <class T> struct Sums {
    T mass, total;

    friend Sums operator+(const Sums& a, const Sums& b) {
        return {a.mass + b.mass, a.total + b.total};
    }
    friend Sums operator-(const Sums& a, const Sums& b) {
        return {a.mass - b.mass, a.total - b.total};
    }

    static T all(double value) {
        if constexpr (std::is_same_v<T, double>) {
            return value;
        } else {
            return T::all(value);
        }
    }
    static Sums all(const Sums<double>& sums) { return {all(sums.mass), all(sums.total)}; }

    // Add an item in the lanes whose bit is set.
    void add(LaneBits lanes, const Moments& moments, int item) {
        mass += only(lanes, all(moments.mass[item]));
        total += only(lanes, all(moments.total[item]));
    }

    // What the set saves as a leaf, as a whole number. Adding 2^52 rounds it.
    [[nodiscard]] T saved(double factor) const {
        using std::max;
        return total * total * all(factor) / max(mass, all(1.0)) + all(0x1p52) - all(0x1p52);
    }
};

class SquaredCosts : public Costs {
  public:
    SquaredCosts(Table table, Moments moments)
        : Costs(std::move(table)), moments(std::move(moments)) {}

    const Moments moments;
};

// The part that both ways of solving two layers share.
class SquaredSolver : public TerminalSolver {
  public:
    SquaredSolver(const SquaredCosts& costs, Workspace workspace);

    Tally tally(Set items) override;
    Cost bound_with(int /*leaves*/, const Tally& /*tally*/) override { return 0; }
    std::span<const Split> splits(Set items, const Tally& tally, int feature,
                                  std::span<const Entry> sorted, std::span<Split> buffer) override;
    Terminal stump(Set items) override;

  protected:
    static Sums<double> sums_of(const Tally& tally) {
        return {double(tally.sums[0]), double(tally.sums[1])};
    }
    static Cost square_of(const Tally& tally) { return tally.sums[2]; }
    [[nodiscard]] Cost cost(Cost square, double saved) const {
        return (square - Cost(saved)) * table_.scale;
    }
    // Those of a feature's sorted items that are in a set. The next call overwrites them.
    std::span<const std::int32_t> members(Set items, std::span<const Entry> sorted);

    const SquaredCosts& costs_;
    const Table& table_;
    const Moments& moments_;
    Workspace workspace_;

  private:
    Array<std::int32_t> listed_;
};

// Two layers for data with few splits, from sums over all pairs of them.
std::shared_ptr<Costs> squared_pairs(Table table, Moments moments, Meter& meter);

// Two layers for any data, by bisecting each feature. See `Bisection` for `probes`.
std::shared_ptr<Costs> squared_sweep(Table table, Moments moments, int probes);

} // namespace oddmodels::exact
