"""
The last two layers for data with few splits, from what the atoms low on each pair of them gain.

A lane stands for the upper split, and a block is 32 lanes. `Machine.count` fills in the sums for
one lower split: by `counting` bits if every atom gains 1, and otherwise by `adding`.
"""

from __future__ import annotations

from oddmodels.exact.compiled.machine import HUGE, Machine, charge
from oddmodels.exact.compiled.pointers import Words, call
from oddmodels.exact.compiled.rows import GAINS, WEIGHT
from oddmodels.exact.compiled.vectors import LANES, largest, load, most, repeat, store
from warmstart.kernels import inner

# For each class, `Machine.sums` has a line of lanes with the gain that is low on: the lower split
# of that lane, the upper split of that lane, and both that upper split and the present lower one.
LOWER, UPPER, BOTH, LINES = range(4)
#: In place of a feature, asks `Machine.count` to begin with a new set and fill in UPPER.
BEGIN = -1


@inner
def two_layers(
    s: Machine, rows: Words, free: Words, forms: int, cutoff: int, floors: Words, sums: Words
) -> int:
    """As in `sweep`, but the result is always attained. It also takes the empty set of forms."""
    words, classes, blocks, width = s.words, s.classes, s.blocks, s.blocks * LANES
    everyone, totals, joins = free + 2 * words, free + 3 * words, 0
    for w in range(words):
        joins |= free[w] | free[words + w]
        everyone[w] = rows[w] | free[w] | free[words + w]
    call(s.tally, s, everyone, totals)
    call(s.count, s, rows, free, BEGIN, joins, blocks, sums)
    low_gain, zero = sums + classes * LINES * width, repeat(sums, 0)
    high_gain = low_gain + width
    for b in range(2 * blocks):
        store(low_gain + b * LANES, zero)

    for f in range(s.features if forms else 0):
        # Unless atoms join from elsewhere, the same sums serve two splits in either order.
        first, end = s.numbering[f] - 1, s.numbering[f + 1] - 1
        reach = blocks if joins else end + LANES - 1 >> 5
        for i in range(first, end):
            call(s.count, s, rows, free, f, i, reach, sums)
            own_low = own_high = zero
            for at in range(0, reach * LANES, LANES):
                low_low = low_high = high_low = high_high = zero
                for k in range(classes):
                    lines = sums + k * LINES * width
                    upper, both = load(lines + UPPER * width + at), load(lines + BOTH * width + at)
                    only = repeat(sums, lines[LOWER * width + i]) - both
                    low_low, low_high = most(low_low, both), most(low_high, upper - both)
                    high_low = most(high_low, only)
                    high_high = most(high_high, repeat(sums, totals[GAINS + k]) - upper - only)
                store(low_gain + at, most(load(low_gain + at), low_low + low_high))
                store(high_gain + at, most(load(high_gain + at), high_low + high_high))
                own_low = most(own_low, low_low + high_low)
                own_high = most(own_high, low_high + high_high)
            if not joins and i >= LANES:
                low_gain[i] = most(low_gain[i], largest(own_low))
                high_gain[i] = most(high_gain[i], largest(own_high))
        charge(s, (end - first) * (8 + 3 * reach * classes))

    best, scale = -HUGE, s.scale
    for i in range(s.splits):
        low_leaf = high_leaf = 0
        for k in range(classes):
            upper_gain = sums[(k * LINES + UPPER) * width + i]
            low_leaf = most(low_leaf, upper_gain * scale)
            high_leaf = most(high_leaf, (totals[GAINS + k] - upper_gain) * scale)
        low = most(low_leaf, low_gain[i] * scale - s.price)
        high = most(high_leaf, high_gain[i] * scale - s.price)
        for form in range(3):
            gain = (low if form else low_leaf) + (high_leaf if form == 1 else high)
            if (forms >> form & 1 or not forms) and gain > best:
                best, s.move = gain, i + 1 << 16 | forms & 1 << form
    s.effort += 50 + 4 * s.splits
    return totals[WEIGHT] * scale - best


@inner
def stump(s: Machine, rows: Words, free: Words) -> int:
    """As in `rows`."""
    for w in range(2 * s.words):
        free[w] = 0
    return call(s.two_layers, s, rows, free, 0, 0, free, s.sums)
