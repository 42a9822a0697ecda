"""
Kernels that bound what lies below a node, and list the node's options.

The bound gives each arc its own copy of the nodes below it, and lets each lane choose its own
splits. Taking rows away never raises it, so what two cuts send low and high bounds all between.
"""

from __future__ import annotations

from typing import Any

from oddmodels.exact.ruled.stumps import best_stump, find_cuts, narrow, sorted_at, sums_at
from oddmodels.exact.ruled.workspace import (
    ANY_CONSTANT,
    ANY_IDLE,
    BELOW,
    COSTS,
    ENDLESS,
    FEATURE,
    LEAVES,
    LOW_ROWS,
    PASS_THROUGH,
    THRESHOLD,
    TOLL,
    RuledWorkspace,
    work,
)
from warmstart.kernels import inner
from warmstart.native.lanes import LANES, lane_numbers, least, load, smaller, splat, store

#: The low bits of an entry of `sequence` or `ranking`, which hold an option or a position.
OPTION = 2**24 - 1


@inner
def exceeds(vector: Any, limit: Any) -> bool:
    """Whether some lane is over its limit."""
    return least(limit - vector) < 0


@inner
def first_lane_only(value: int) -> Any:
    """A limit on lane 0 that leaves the others free."""
    others = smaller(lane_numbers(), splat(1))
    return splat(value) + others * splat(ENDLESS - value)


@inner
def first_lane(vector: Any) -> int:
    """Lane 0."""
    return least(vector + smaller(lane_numbers(), splat(1)) * splat(4 * ENDLESS))


@inner
def fits(s: RuledWorkspace, v: int, choice: int, other: int) -> bool:
    """Whether every row has slack, at node `v`, for a choice and another that may be -1."""
    work(s, len(s.slack))
    for r in range(len(s.slack)):
        excess = s.choice_excess[choice, r] + (s.choice_excess[other, r] if other >= 0 else 0.0)
        if s.load[v, r] + excess > s.slack[r]:
            return False
    return True


@inner
def use_of(s: RuledWorkspace, f: int) -> int:
    """The choice that a test of `f` adds by being the first, or -1."""
    return -1 if f == s.features or s.tested[f] else s.first_use + 2 * f + 1


@inner
def admit(s: RuledWorkspace, v: int, beside: int, into: int) -> None:
    """Find the features that can still be tested at node `v`, beside a test of one more."""
    s.allowed_key = 0
    for f in range(s.features + 1):
        allowed = s.usable[f] != 0
        if allowed and s.limits_features and f != beside and use_of(s, f) >= 0:
            allowed = fits(s, v, use_of(s, f), use_of(s, beside))
        s.allowed[into, f] = allowed
        s.allowed_key += allowed * s.feature_key[f]


@inner
def _leaf(s: RuledWorkspace, depth: int, cut: int, last: int, side: int, j: int) -> Any:
    """Vector `j` of the rows on one side of a cut."""
    below = load(s.sums, sums_at(s, depth, cut) + LANES * j)
    return load(s.sums, sums_at(s, depth, last) + LANES * j) - below if side else below


@inner
def _side(s: RuledWorkspace, depth: int, v: int, cut: int, known: int, last: int, side: int) -> Any:
    """A bound on one side of a cut, from a `known` cut whose side has no more rows."""
    if s.child[v, side] >= 0:
        below = load(s.sums, sums_at(s, depth, known) + LANES * (BELOW + side))
        return below + _leaf(s, depth, cut, last, side, TOLL + side) if len(s.visit) else below
    best = splat(ENDLESS)
    for k in range(s.classes):
        best = smaller(best, _leaf(s, depth, cut, last, side, COSTS + k))
    return best


@inner
def _list_options(s: RuledWorkspace, v: int, f: int, cut: int, last: int, limit: Any) -> Any:
    """Add a cut of node `v` to its list, with each pair of leaves that fits. Gives their least."""
    best, first = splat(ENDLESS), sorted_at(s, 1, f)
    position = s.cuts[s.rows + 2 + cut, 0]
    if cut == 0 or cut == last:
        threshold = ENDLESS if cut else 0
    else:
        threshold = (
            (s.order[first + position - 1] >> 32) + (s.order[first + position] >> 32) + 1
        ) // 2
    low_leaf, high_leaf = s.child[v, 0] < 0, s.child[v, 1] < 0
    spare = 1 if s.idle == PASS_THROUGH and f == s.features else s.classes
    for low in range(s.classes if low_leaf else 1):
        for high in range(spare if high_leaf else 1):
            if low_leaf and high_leaf and low == high:
                continue
            bound = splat(0)
            for side in range(2):
                if s.child[v, side] < 0:
                    bound = bound + _leaf(s, 1, cut, last, side, COSTS + (high if side else low))
                else:
                    bound = bound + _side(s, 1, v, cut, cut, last, side)
            if not exceeds(bound, limit):
                best, number = smaller(best, bound), s.listed[v]
                at = v * s.sequence.shape[1] + number
                option, run = s.options[at], (f * s.classes + low) * s.classes + high
                option[FEATURE], option[THRESHOLD], option[LOW_ROWS] = f, threshold, position
                option[LEAVES], option[LEAVES + 1] = low, high
                store(s.option_bounds, LANES * at, bound)
                s.sequence[v, number] = (run * (s.rows + 1) + position) << 24 | number
                s.listed[v] += 1
    work(s, 10 * s.classes * s.classes)
    return best


@inner
def _may_idle(s: RuledWorkspace, v: int, f: int, side: int) -> bool:
    """Whether node `v` may test `f` and send every row to `side`."""
    if f < s.features:
        return s.idle == ANY_IDLE
    if s.idle == PASS_THROUGH:
        return side == 0 and s.child[v, 0] >= 0 and s.child[v, 1] < 0
    return s.idle >= ANY_CONSTANT


@inner
def _slot(s: RuledWorkspace, v: int, key: int) -> int:
    """Where the cache keeps a bound. Costly ones have an eighth of it to themselves."""
    eighth = len(s.keys) // 8
    if s.child[v, 0] >= 0 or s.child[v, 1] >= 0:
        return key & (eighth - 1)
    return eighth + ((key >> 32 & 2**31 - 1) * 7 * eighth >> 31)


@inner
def walk(
    s: RuledWorkspace, depth: int, v: int, rows: tuple[int, int, int, int], limit: Any, decided: int
) -> Any:
    """
    A lower bound, in each lane, on what node `v` and all below it cost on some rows.

    `rows` are their start in `order`, their number and the sums of their marks. If `decided` is
    -1, the bound is tight in lane 0 unless it exceeds the limit there. Otherwise that many nodes
    are decided, the options within the limit are listed, and the bound holds for those.
    """
    start, count, listing = rows[0], rows[1], decided >= 0
    one, other = rows[2] + s.kind[v] + s.allowed_key, rows[3] + s.kind[v] + s.allowed_key
    slot, cap = _slot(s, v, one), first_lane(limit)
    last_layer = s.child[v, 0] < 0 and s.child[v, 1] < 0
    if not listing:
        if count == 0:
            return splat(0)
        work(s, 40)
        known = s.keys[slot, 0] == one and s.keys[slot, 1] == other
        if known and (s.keys[slot, 2] or s.values[slot, 0] > cap):
            return load(s.values, LANES * slot)

    best, own = splat(ENDLESS), 0 if listing else 1
    if last_layer and not listing:
        best, cap = best_stump(s, depth, start, count), ENDLESS
    else:
        narrow(s, depth, start, count, s.allowed[own])
    cuts, stack = s.cuts[depth * (s.rows + 2) :], s.stack[depth]
    for f in range(s.features if listing or not last_layer else -1, -1, -1):
        if not s.allowed[own, f] or s.halted:
            continue
        within = limit
        if listing:
            test, use = v * (s.features + 1) + f, use_of(s, f)
            if not fits(s, decided, test, use):
                continue
            within = limit - load(s.choice, LANES * test)
            if use >= 0:
                within = within - load(s.choice, LANES * use)
            if s.limits_features and not last_layer:
                admit(s, decided, f, 1)
        last = find_cuts(s, depth, v, f)
        store(s.sums, sums_at(s, depth, 0) + LANES * BELOW, splat(0))
        store(s.sums, sums_at(s, depth, last) + LANES * (BELOW + 1), splat(0))

        # The stack holds ranges of cuts, whose neighbours on both sides are known.
        top = 0
        for side in range(2):
            if _may_idle(s, v, f, side) if listing else f == s.features:
                stack[top] = stack[top + 1] = 0 if side else last
                top += 2
        if last > 1:
            stack[top], stack[top + 1] = 1, last - 1
            top += 2
        while top and not s.halted:
            top -= 2
            a, b = stack[top], stack[top + 1]
            before, after = (0, last) if a == last or b == 0 else (a - 1, b + 1)
            if not listing:
                within = first_lane_only(min(cap, first_lane(best) - 1))
            low, high = (
                _side(s, depth, v, a, before, last, 0),
                _side(s, depth, v, b, after, last, 1),
            )
            work(s, 20)
            if exceeds(low + high, within):
                best = best if listing else smaller(best, low + high)
                continue
            cut = (a + b) // 2
            for side in range(2):
                if s.child[v, side] >= 0:
                    first, below = sorted_at(s, depth, f), cuts[cut]
                    some = (first, below[0], below[1], below[2])
                    if side:
                        some = (
                            first + below[0],
                            count - below[0],
                            rows[2] - below[1],
                            rows[3] - below[2],
                        )
                    left = within - (low if side else high)
                    # numba cannot recurse with a literal argument, which `min` hides.
                    bound = walk(s, depth + 1, s.child[v, side], some, left, min(decided, -1))
                    store(s.sums, sums_at(s, depth, cut) + LANES * (BELOW + side), bound)
            if listing:
                best = smaller(best, _list_options(s, v, f, cut, last, within))
            else:
                low = _side(s, depth, v, cut, cut, last, 0)
                best = smaller(best, low + _side(s, depth, v, cut, cut, last, 1))
            if cut < b:
                stack[top], stack[top + 1] = cut + 1, b
                top += 2
            if a < cut:
                stack[top], stack[top + 1] = a, cut - 1
                top += 2

    # The rows of a merged node are seldom met again.
    if not listing and not s.halted and (depth > 1 or not s.merged[v]):
        s.keys[slot, 0], s.keys[slot, 1], s.keys[slot, 2] = one, other, first_lane(best) <= cap
        store(s.values, LANES * slot, best)
    return best
