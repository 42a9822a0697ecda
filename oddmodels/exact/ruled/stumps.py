"""Kernels that pass once over a set of rows in the order of each feature."""

from __future__ import annotations

from typing import Any

from oddmodels.exact.ruled.workspace import COSTS, ENDLESS, TOLL, RuledWorkspace, work
from warmstart.kernels import inner
from warmstart.native.lanes import LANES, load, smaller, splat, store

#: The part of an entry of `Workspace.order` that holds the row.
ROW = 2**32 - 1


@inner
def sorted_at(s: RuledWorkspace, depth: int, f: int) -> int:
    """Where the rows at this depth start in `order`, as feature `f` sorts them."""
    return (depth * (s.features + 1) + f) * s.rows


@inner
def _flag(s: RuledWorkspace, start: int, count: int, value: int) -> None:
    for entry in s.order[start : start + count]:
        s.member[entry & ROW] = value


@inner
def narrow(s: RuledWorkspace, depth: int, start: int, count: int, allowed: Any) -> None:
    """Sort the `count` rows from `start` by every feature, given the orders of one depth up."""
    order, member, above = s.order, s.member, s.count[depth - 1]
    _flag(s, start, count, 1)
    for f in range(s.features + 1):
        if allowed[f]:
            source, to = sorted_at(s, depth - 1, f), sorted_at(s, depth, f)
            left = to + count
            while to < left:
                entry = order[source]
                order[to] = entry
                to += member[entry & ROW]
                source += 1
            work(s, above)
    _flag(s, start, count, 0)
    s.count[depth] = count


@inner
def best_stump(s: RuledWorkspace, depth: int, start: int, count: int) -> Any:
    """In each lane, the least cost of some rows under one split, or none."""
    if s.classes == 2:
        return _two_classes(s, depth, start, count)
    classes, totals = s.classes, s.totals
    totals[:classes] = 0
    for entry in s.order[start : start + count]:
        _add_costs(s, 0, entry & ROW)
    _flag(s, start, count, 1)
    best = splat(ENDLESS)
    for f in range(s.features + 1):
        if s.allowed[1, f]:
            totals[classes:] = 0
            first, rank = sorted_at(s, depth - 1, f), -1
            top = s.order[first + s.count[depth - 1] - 1] >> 32
            for entry in s.order[first : first + s.count[depth - 1]]:
                if s.member[entry & ROW]:
                    if entry >> 32 != rank:
                        rank, low, high = entry >> 32, splat(ENDLESS), splat(ENDLESS)
                        for k in range(classes):
                            below = load(totals, LANES * (classes + k))
                            low = smaller(low, below)
                            high = smaller(high, load(totals, LANES * k) - below)
                        best = smaller(best, low + high)
                        if rank == top:
                            break
                    _add_costs(s, classes, entry & ROW)
            work(s, s.count[depth - 1] + count * classes)
    _flag(s, start, count, 0)
    return best


@inner
def _add_costs(s: RuledWorkspace, first: int, row: int) -> None:
    for k in range(s.classes):
        at = LANES * (first + k)
        store(s.totals, at, load(s.totals, at) + load(s.cost, LANES * (row * s.classes + k)))


@inner
def _two_classes(s: RuledWorkspace, depth: int, start: int, count: int) -> Any:
    """With two classes, only the extremes of the running difference of their costs matter."""
    order, gain, zero = s.order, s.gain, splat(0)
    first_total, second_total = zero, zero
    for entry in order[start : start + count]:
        row = entry & ROW
        one, other = load(s.cost, 2 * LANES * row), load(s.cost, 2 * LANES * row + LANES)
        first_total, second_total = first_total + one, second_total + other
        store(gain, LANES * row, one - other)
    lowest, negated_highest, effort = zero, zero, 0
    for f in range(s.features):
        if s.allowed[1, f]:
            at = sorted_at(s, depth - 1, f)
            top = order[at + s.count[depth - 1] - 1] & ~ROW
            running, entry = zero, order[at]
            effort -= at
            while entry < top:
                running = running + load(gain, LANES * (entry & ROW))
                at += 1
                following = order[at]
                cut = running & splat((ROW - (entry ^ following)) >> 63)  # 0 between equal values
                lowest, entry = smaller(lowest, cut), following
                negated_highest = smaller(negated_highest, zero - cut)
            effort += at + 10
    for entry in order[start : start + count]:
        store(gain, LANES * (entry & ROW), zero)
    work(s, effort + 3 * count)
    return smaller(second_total + lowest, first_total + negated_highest)


@inner
def sums_at(s: RuledWorkspace, depth: int, cut: int) -> int:
    """Where a cut's vectors start in the flattened `sums`."""
    return LANES * (depth * (s.rows + 2) + cut) * (COSTS + s.classes)


@inner
def find_cuts(s: RuledWorkspace, depth: int, v: int, f: int) -> int:
    """
    Total the rows below each cut of feature `f`, and give the number of the last cut.

    The first cut has no row below it and the last has them all.
    """
    first, count, sums = sorted_at(s, depth, f), s.count[depth], s.sums
    cuts, step = s.cuts[depth * (s.rows + 2) :], LANES * (COSTS + s.classes)
    cut, source, one, other = 1, sums_at(s, depth, 0), 0, 0
    to = source + step
    for j in range(TOLL, COSTS + s.classes):
        store(sums, to + LANES * j, splat(0))
    cuts[1] = 0
    for i in range(count):
        entry = s.order[first + i]
        row = entry & ROW
        for k in range(s.classes):
            j = LANES * (COSTS + k)
            store(
                sums, to + j, load(sums, source + j) + load(s.cost, LANES * (row * s.classes + k))
            )
        for side in range(2 if len(s.visit) else 0):
            j, u = LANES * (TOLL + side), s.child[v, side]
            toll = load(s.visit, LANES * (2 * (u * s.rows + row) + 1)) if u >= 0 else splat(0)
            store(sums, to + j, load(sums, source + j) + toll)
        one, other = one + s.mark[row, 0], other + s.mark[row, 1]
        cuts[cut, 0], cuts[cut, 1], cuts[cut, 2] = i + 1, one, other
        rises = i + 1 < count and s.order[first + i + 1] >> 32 != entry >> 32
        cut, source, to = cut + rises, to, to + step * rises
    work(s, 20 + count * (2 + s.classes))
    return cut
