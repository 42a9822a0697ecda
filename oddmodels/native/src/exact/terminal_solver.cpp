#include "exact/terminal_solver.h"

#include <algorithm>
#include <utility>

namespace oddmodels::exact {

namespace {

int most_splits_of(const Table& table) {
    int most = 0;
    for (int feature = 0; feature < table.features; ++feature) {
        most = std::max(most, table.splits(feature));
    }
    return most;
}

} // namespace

Set TwoLayers::everyone(Arena& arena) const {
    const MutableSet all = arena.take<Word>(items.size());
    for (std::size_t w = 0; w < all.size(); ++w) {
        all[w] = items[w] | joining[0][w] | joining[1][w];
    }
    return all;
}

Costs::Costs(Table table) : table(std::move(table)), most_splits(most_splits_of(this->table)) {}

Terminal best_listed_split(TerminalSolver& solver, const Costs& costs, Workspace workspace,
                           Set items) {
    const Arena::Scope scope(workspace.arena);
    const Tally tally = solver.tally(items);
    const Lists lists = workspace.lists.holding(items);
    const std::span<Split> buffer = workspace.arena.take<Split>(costs.most_splits);
    Terminal best{INFINITE};
    for (int feature = 0; feature < costs.table.features; ++feature) {
        for (const Split& split : solver.splits(items, tally, feature, lists[feature], buffer)) {
            if (const Cost cost = split.low_cost + split.high_cost; cost < best.cost) {
                best = {cost, costs.table.numbering[feature] + split.level};
            }
        }
    }
    return best;
}

} // namespace oddmodels::exact
