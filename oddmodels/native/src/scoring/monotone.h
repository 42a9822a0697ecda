// Finds two inputs that break a monotone rule. It is the twin of `oddmodels.core.monotone`.
//
// Each search numbers a feature's values in its own way, such as by rank.
// `warmstart.scoring.monotone` makes the table.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>
#include <span>
#include <utility>
#include <vector>

#include "common/array.h"
#include "common/bits.h"

namespace oddmodels::scoring {

constexpr int BELOW_ALL = std::numeric_limits<int>::min(),
              ABOVE_ALL = std::numeric_limits<int>::max();

// Some values of one column: the numbers from `low` to just below `high`, and a bit for each other.
struct Region {
    int low = 0, high = 0;
    Word others = 0;

    friend Region operator&(Region a, Region b) {
        return {std::max(a.low, b.low), std::min(a.high, b.high), a.others & b.others};
    }
    [[nodiscard]] bool is_empty() const { return low >= high && others == 0; }
};

struct MonotoneTable {
    // By rule: its constraint, its column, and then by class the rank of that leaf.
    Array<const std::int64_t> constraint, raised, rank;
    // By column: whether it has numbers, and its other values.
    Array<const bool> has_numbers;
    Array<const Word> others;
    // By feature: its column, whether it is a 0/1 feature for other values, and for which.
    Array<const std::int64_t> column;
    Array<const bool> is_indicator;
    Array<const Word> ones;
    // By feature, the numbers of its values 0 and 1. If it is no indicator, the second is that of
    // the value which stands in for a missing one.
    Array<const std::int64_t> zero_at, one_at;

    [[nodiscard]] int rules() const { return static_cast<int>(constraint.size()); }
};

class MonotoneCheck {
  public:
    // A target is the position of a later node, a leaf, or UNKNOWN.
    static constexpr int UNKNOWN = ABOVE_ALL;
    static constexpr int leaf(int label) { return ~label; }

    // A check that takes too long, as it may where many paths merge, gives the answer `in_doubt`.
    MonotoneCheck(MonotoneTable monotone, bool in_doubt)
        : table(std::move(monotone)), in_doubt_(in_doubt) {
        for (std::size_t column = 0; column < table.others.size(); ++column) {
            const int end = table.has_numbers[column] ? ABOVE_ALL : BELOW_ALL;
            shared_.push_back({BELOW_ALL, end, table.others[column]});
        }
    }

    MonotoneTable table;

    // Describe a diagram: clear it, and add its nodes, the root first and parents before children.
    void clear() { nodes_.clear(); }

    // Values below `low_end` surely go low, and those from `high_start` on surely go high.
    void add_split(int feature, int low_end, int high_start, std::array<int, 2> targets) {
        const auto side = [&](int from, int to) -> Region {
            const auto takes = [&](std::int64_t value) { return from <= value && value < to; };
            const bool takes_one = takes(table.one_at[feature]);
            if (!table.is_indicator[feature]) {
                return {from, to, Word{takes_one}};
            }
            const Word ones = table.ones[feature], at_one = takes_one ? ones : 0;
            return takes(table.zero_at[feature]) ? Region{BELOW_ALL, ABOVE_ALL, ~ones | at_one}
                                                 : Region{0, 0, at_one};
        };
        nodes_.push_back({static_cast<int>(table.column[feature]),
                          {side(BELOW_ALL, low_end), side(high_start, ABOVE_ALL)},
                          targets});
    }

    void add_constant(int target) { nodes_.push_back({NO_COLUMN, {}, {target, target}}); }

    // Whether the diagram surely breaks a rule. It adds what it does to `work`.
    bool breaks(int rule, std::int64_t& work) {
        raised_ = static_cast<int>(table.raised[rule]);
        work += 10 + 4 * std::ssize(nodes_);
        if (std::ranges::find(nodes_, raised_, &Node::column) == nodes_.end()) {
            return false;
        }
        ranks_ = table.rank.line(rule, table.rank.size() / table.constraint.size());
        for (auto node = nodes_.rbegin(); node != nodes_.rend(); ++node) {
            node->least = std::min(least(node->targets[0]), least(node->targets[1]));
            node->most = std::max(most(node->targets[0]), most(node->targets[1]));
        }
        const Region numbers{BELOW_ALL, ABOVE_ALL};
        end_ = work + MOST_WORK;
        const bool is_found = descend({0, 0}, {numbers, numbers}, work);
        return work > end_ ? in_doubt_ : is_found;
    }

  private:
    static constexpr int NO_COLUMN = -1;
    static constexpr std::int64_t MOST_WORK = 10'000'000;

    struct Node {
        int column;
        std::array<Region, 2> sides;
        std::array<int, 2> targets;
        // The least and the greatest rank of the leaves that are known to lie below it.
        int least = 0, most = 0;
    };

    [[nodiscard]] int least(int target) const {
        return target == UNKNOWN ? ABOVE_ALL
               : target < 0      ? int(ranks_[~target])
                                 : nodes_[target].least;
    }
    [[nodiscard]] int most(int target) const {
        return target == UNKNOWN ? BELOW_ALL
               : target < 0      ? int(ranks_[~target])
                                 : nodes_[target].most;
    }

    // Two inputs are `at` two targets, with these `values` in the raised column.
    bool descend(std::array<int, 2> at, std::array<Region, 2> values, std::int64_t& work) {
        work += 8;
        if (most(at[0]) <= least(at[1]) || values[0].low >= values[1].high) {
            return false;
        }
        if ((at[0] < 0 && at[1] < 0) || work > end_) {
            return true;
        }
        const int mover = static_cast<int>(at[0] < 0 || (at[1] >= 0 && at[1] < at[0]));
        const Node& node = nodes_[at[mover]];
        if (node.column == NO_COLUMN) {
            at[mover] = node.targets[0];
            return descend(at, values, work);
        }
        Region& region = node.column == raised_ ? values[mover] : shared_[node.column];
        const Region before = region;
        bool is_found = false;
        for (int side = 0; side < 2 && !is_found; ++side) {
            region = before & node.sides[side];
            at[mover] = node.targets[side];
            is_found = !region.is_empty() && descend(at, values, work);
        }
        region = before;
        return is_found;
    }

    bool in_doubt_;
    std::vector<Node> nodes_;
    // By column, the values that both inputs may still have.
    std::vector<Region> shared_;
    // Of the rule at hand.
    std::int64_t end_ = 0;
    int raised_ = 0;
    std::span<const std::int64_t> ranks_;
};

} // namespace oddmodels::scoring
