"""
The compiled loops: every split of a set of rows, and the best two layers on it.

They allocate nothing and return after a bounded amount of work. `Shallow` owns their arrays.
"""

from __future__ import annotations

import numpy as np

from oddmodels.exact.lanes import (
    LANES,
    add,
    least,
    load,
    most,
    repeat,
    store,
    subtract,
    where,
)
from warmstart.kernels import inner, kernel

#: Above every cost, and safe to add a few times.
HUGE = 1 << 60

# Columns of `sums`, per split: each side's cost as a leaf, and the most the low side can cost.
LOW, HIGH, WEIGHT = range(3)
# Fields of `head`, per set of rows. STUMP is the least cost with one node, at FEATURE and LEVEL.
COUNT, LEAF, STUMP, FEATURE, LEVEL, TOTAL = range(6)
# Fields of `state`, which lets `two_layers` resume.
BEST, BEST_FEATURE, BEST_LEVEL, BEST_FORM, _TOP, _FILLED, _NEXT = range(7)
# Forms of two layers: the side that ends in a leaf, if any. The others end in a stump.
LOW_LEAF, HIGH_LEAF, NO_LEAF = 1, 2, 4
# Columns of an interval of splits. At split s the low stump costs at least _LOW_FLOOR and
# _LOW_BASE + weight[s]; the high stump at least _HIGH_FLOOR and _HIGH_BASE - weight[s].
_F, _FROM, _TO, _LOW_FLOOR, _HIGH_FLOOR, _LOW_BASE, _HIGH_BASE, _AT = range(8)


@kernel
def scan(table: tuple, profile: tuple, members: np.ndarray, begin: int, end: int) -> int:
    """
    List the splits of the rows in the bitset `members` on features `begin` to `end`.

    Feature f gets splits ``first[f]`` to ``first[f + 1]``. The low side of split s is that of the
    split before it, if of the same feature, plus ``entries[ends[s]:ends[s + 1]]``.
    Returns the work done.
    """
    order, start, rank, cost, spread = table
    inside, rows, entries, first, ends, levels, sums, totals, head = profile
    classes = cost.shape[1]
    if begin == 0:
        count = 0
        for i in range(len(inside)):
            inside[i] = members[i >> 3] >> (i & 7) & 1
            rows[count] = i
            count += inside[i]
        head[COUNT], head[LEAF], head[FEATURE], head[TOTAL] = count, HUGE, -1, 0
        for k in range(classes):
            total = 0
            for r in range(count):
                total += cost[rows[r], k]
            totals[0, k] = total
            if total < head[LEAF]:
                head[LEAF] = total
        for r in range(count):
            head[TOTAL] += spread[rows[r]]
        head[STUMP] = head[LEAF]

    s, best = first[begin], head[STUMP]
    total0, total1 = totals[0, 0], totals[0, 1]
    for f in range(begin, end):
        opening = closing = np.int64(ends[s])
        for e in range(start[f], start[f + 1]):
            entries[np.uint64(closing)] = order[e]
            closing += inside[order[e]]
        for k in range(classes):
            totals[1, k] = 0
        weight = sum0 = sum1 = 0
        for p in range(opening, closing):
            row = entries[np.uint64(p)]
            weight += spread[row]
            sum0 += cost[row, 0]
            sum1 += cost[row, 1]
            for k in range(2, classes):
                totals[1, k] += cost[row, k]
            if p + 1 < closing:
                if rank[f, entries[np.uint64(p + 1)]] == rank[f, row]:
                    continue
            elif closing - opening == head[COUNT]:
                break
            low, high = min(sum0, sum1), min(total0 - sum0, total1 - sum1)
            for k in range(2, classes):
                low, high = min(low, totals[1, k]), min(high, totals[0, k] - totals[1, k])
            at = np.uint64(s)
            sums[at, LOW], sums[at, HIGH], sums[at, WEIGHT] = low, high, weight
            levels[at] = rank[f, row]
            s += 1
            ends[np.uint64(s)] = p + 1
            if low + high < best:
                best, head[FEATURE], head[LEVEL] = low + high, f, rank[f, row]
        first[f + 1] = s
    head[STUMP] = best
    filtered, kept = np.int64(start[end] - start[begin]), np.int64(ends[s] - ends[first[begin]])
    return filtered // 2 + (kept + s - first[begin]) * classes + 2 * head[COUNT] * (begin == 0)


@inner
def _sweep(
    cost: np.ndarray,
    entries: np.ndarray,
    first: np.ndarray,
    ends: np.ndarray,
    bits: np.ndarray,
    sides: np.ndarray,
    totals: np.ndarray,
    begin: int,
    end: int,
) -> None:
    """
    Try some features' stumps on both sides of every lane's split.

    A row is on a lane's low side if that bit of ``bits[row]`` is set. For K classes, the rows of
    `sides` are: the best low and high stump so far, K low totals, K high totals, K running sums.
    """
    classes = cost.shape[1]
    best_low, best_high, zero = load(sides, 0), load(sides, 1), repeat(0)
    if classes == 2:
        # A stump's cost is a total plus or minus a prefix sum of differences: track its extremes.
        low_min = low_max = high_min = high_max = zero
        for f in range(begin, end):
            low, both = zero, 0
            for s in range(np.uint64(first[f]), np.uint64(first[f + 1])):
                for e in range(ends[s], ends[s + np.uint64(1)]):
                    row = entries[e]
                    difference = cost[row, 0] - cost[row, 1]
                    low = add(low, where(bits[row], difference))
                    both += difference
                high = subtract(repeat(both), low)
                low_min, low_max = least(low_min, low), most(low_max, low)
                high_min, high_max = least(high_min, high), most(high_max, high)
        low = least(add(load(sides, 3), low_min), subtract(load(sides, 2), low_max))
        high = least(add(load(sides, 5), high_min), subtract(load(sides, 4), high_max))
        best_low, best_high = least(best_low, low), least(best_high, high)
    else:
        running = 2 + 2 * classes
        for f in range(begin, end):
            for k in range(classes):
                store(sides, running + k, zero)
                totals[1, k] = 0
            for s in range(np.uint64(first[f]), np.uint64(first[f + 1])):
                low_before = low_after = high_before = high_after = repeat(HUGE)
                for k in range(classes):
                    low, both = load(sides, running + k), totals[1, k]
                    for e in range(ends[s], ends[s + np.uint64(1)]):
                        row = entries[e]
                        low = add(low, where(bits[row], cost[row, k]))
                        both += cost[row, k]
                    store(sides, running + k, low)
                    totals[1, k] = both
                    high = subtract(repeat(both), low)
                    low_before, high_before = least(low_before, low), least(high_before, high)
                    low_after = least(low_after, subtract(load(sides, 2 + k), low))
                    high_after = least(high_after, subtract(load(sides, 2 + classes + k), high))
                best_low = least(best_low, add(low_before, low_after))
                best_high = least(best_high, add(high_before, high_after))
    store(sides, 0, best_low)
    store(sides, 1, best_high)


@inner
def _open_forms(sums: np.ndarray, spans: np.ndarray, j: int, s: int, best: int) -> int:
    """The forms with which split `s` of interval `j` may still cost less than `best`."""
    low = max(spans[j, _LOW_FLOOR], spans[j, _LOW_BASE] + sums[s, WEIGHT])
    high = max(spans[j, _HIGH_FLOOR], spans[j, _HIGH_BASE] - sums[s, WEIGHT])
    return (
        LOW_LEAF * (sums[s, LOW] + high < best)
        | HIGH_LEAF * (low + sums[s, HIGH] < best)
        | NO_LEAF * (low + high < best)
    )


@kernel
def two_layers(
    table: tuple, roots: tuple, below: tuple, scratch: tuple, forms: int, cutoff: int, quantum: int
) -> int:
    """
    The best split of the rows scanned in `roots` when its sides end as `forms` allows.

    The stumps serve the rows scanned in `below`. Those that are not also in `roots` reach one
    stump whatever the split: the low one if their bit in `pinned` is set, else the high one.

    Returns the work done, negated if it has to be called again, with a `cutoff` of -1, to finish.
    """
    rank, cost = table
    free, first, levels, sums, head = roots
    rows, entries, starts, ends, totals, size = below
    state, spans, lanes, sides, bits, pinned = scratch
    features, classes, count = len(first) - 1, cost.shape[1], size[COUNT]
    if cutoff >= 0:
        state[BEST], state[BEST_FORM], state[_FILLED], state[_NEXT] = cutoff, 0, 0, features
        state[_TOP] = features
        for f in range(features):
            spans[f, _F], spans[f, _FROM], spans[f, _TO] = f, first[f], first[f + 1] - 1
            spans[f, _LOW_FLOOR] = spans[f, _HIGH_FLOOR] = 0
            spans[f, _LOW_BASE], spans[f, _HIGH_BASE] = head[STUMP] - head[TOTAL], head[STUMP]

    work = 1
    while work < quantum:
        begin = end = state[_NEXT]
        if begin < features:
            while end < features and (ends[starts[end]] - ends[starts[begin]]) * classes < quantum:
                end += 1
            _sweep(cost, entries, starts, ends, bits, sides, totals, begin, end)
            swept = np.int64(ends[starts[end]] - ends[starts[begin]]) + starts[end] - starts[begin]
            work += swept * (classes if classes > 2 else 1) + 4 * (end - begin)
            state[_NEXT] = end
            continue

        # Take in the finished lanes. Going backwards keeps the stack in order of depth, so that
        # it holds at most 2 * LANES intervals of each.
        top, best = state[_TOP], state[BEST]
        for lane in range(state[_FILLED] - 1, -1, -1):
            s, low, high = lanes[lane, _AT], sides[0, lane], sides[1, lane]
            for form, value in (
                (LOW_LEAF, sums[s, LOW] + high),
                (HIGH_LEAF, low + sums[s, HIGH]),
                (NO_LEAF, low + high),
            ):
                if forms & form and value < best:
                    best, state[BEST_FORM] = value, form
                    state[BEST_FEATURE], state[BEST_LEVEL] = lanes[lane, _F], levels[s]
            for column in range(_AT):
                spans[top, column] = spans[top + 1, column] = lanes[lane, column]
            spans[top, _TO], spans[top, _HIGH_FLOOR] = s - 1, high
            spans[top, _LOW_BASE] = low - sums[s, WEIGHT]
            spans[top + 1, _FROM], spans[top + 1, _LOW_FLOOR] = s + 1, low
            spans[top + 1, _HIGH_BASE] = high + sums[s, WEIGHT]
            top += 2
        state[BEST] = best

        filled = 0
        while top > 0 and filled < LANES:
            top -= 1
            if spans[top, _LOW_FLOOR] + spans[top, _HIGH_FLOOR] >= best:
                continue
            a, b = spans[top, _FROM], spans[top, _TO]
            at_a = at_b = 0
            while a <= b:
                at_a = forms & _open_forms(sums, spans, top, a, best)
                if at_a:
                    break
                a += 1
            while a <= b:
                at_b = forms & _open_forms(sums, spans, top, b, best)
                if at_b:
                    break
                b -= 1
            work += 2 * (a - spans[top, _FROM] + spans[top, _TO] - b) + 10
            if a > b:
                continue
            # Beside a leaf, the stump with the fewest rows bounds all the others: aim near it.
            s = (a + b) >> 1
            if at_a | at_b == LOW_LEAF:
                s = b - ((b - a) >> 3)
            elif at_a | at_b == HIGH_LEAF:
                s = a + ((b - a) >> 3)
            for column in range(_AT):
                lanes[filled, column] = spans[top, column]
            lanes[filled, _FROM], lanes[filled, _TO], lanes[filled, _AT] = a, b, s
            filled += 1
        state[_TOP], state[_FILLED], state[_NEXT] = top, filled, 0
        if filled == 0:
            return work

        for i in range(len(bits)):
            bits[i] = 0
        for lane in range(filled):
            f, level, bit = lanes[lane, _F], levels[lanes[lane, _AT]], np.uint16(1 << lane)
            for i in range(len(bits)):
                bits[i] |= bit if rank[f, i] <= level else np.uint16(0)
        if count > head[COUNT]:
            for r in range(count):
                i = rows[r]
                if not free[i]:
                    bits[i] = 0xFFFF * (pinned[i >> 3] >> (i & 7) & 1)
        best_low = best_high = repeat(HUGE)
        for k in range(classes):
            total = repeat(0)
            for r in range(count):
                total = add(total, where(bits[rows[r]], cost[rows[r], k]))
            rest = subtract(repeat(totals[0, k]), total)
            store(sides, 2 + k, total)
            store(sides, 2 + classes + k, rest)
            best_low, best_high = least(best_low, total), least(best_high, rest)
        store(sides, 0, best_low)
        store(sides, 1, best_high)
        work += len(bits) + count * classes + 200
    return -work
