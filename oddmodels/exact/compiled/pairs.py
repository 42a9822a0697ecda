"""
The last two layers for data with few splits, from the number of atoms low on each pair of them.

Every atom must gain 1, and the atoms be sorted by class. Those of a set are packed into words of
16 bits, each of one class. A lane holds a word for one split, and a block is 32 splits.
"""

from __future__ import annotations

from oddmodels.exact.compiled.machine import HUGE, Machine, charge
from oddmodels.exact.compiled.pointers import Words, call
from oddmodels.exact.compiled.rows import COUNT, GAINS, WEIGHT
from oddmodels.exact.compiled.vectors import LANES, largest, load, most, ones, repeat, store, where
from warmstart.kernels import inner


@inner
def two_layers(s: Machine, rows: Words, free: Words, forms: int, cutoff: int, floors: Words) -> int:
    """As in `sweep`, but the result is always attained. It also takes the empty set of forms."""
    words, classes, atoms = s.words, s.classes, s.scratch
    everyone, totals = free + 2 * words, free + 3 * words
    ends, joins = totals + GAINS + classes, 0
    for w in range(words):
        joins |= free[w] | free[words + w]
        everyone[w] = rows[w] | free[w] | free[words + w]
    call(s.tally, s, everyone, totals)
    size = 0
    for k in range(classes):
        ends[k] = size = size + (totals[GAINS + k] + 15 >> 4)

    # Atoms that join from elsewhere ignore the upper split, which then has words of its own.
    blocks, zero = s.splits + LANES - 1 >> 5, repeat(s.packed, 0)
    lower = s.packed
    upper = lower + (blocks * size * LANES if joins else 0)
    width = blocks * LANES
    lower_count, upper_count = s.counts, s.counts + classes * width
    low_gain, high_gain = upper_count + classes * width, upper_count + (classes + 1) * width
    for b in range(blocks):
        j = w = 0
        for k in range(classes):
            last, lower_sum, upper_sum = j + totals[GAINS + k], zero, zero
            while j < last:
                word, bit, stop = zero, repeat(zero, 1), j + 16 if j + 16 < last else last
                for atom in range(j, stop):
                    word = where(s.low_bits[atoms[atom] * blocks + b], word | bit, word)
                    bit = bit + bit
                store(lower + (b * size + w) * LANES, word)
                lower_sum = lower_sum + ones(word)
                if joins:
                    own = low = 0
                    for atom in range(j, stop):
                        own |= (rows[atoms[atom] >> 6] >> (atoms[atom] & 63) & 1) << atom - j
                        low |= (free[atoms[atom] >> 6] >> (atoms[atom] & 63) & 1) << atom - j
                    word = word & repeat(zero, own) | repeat(zero, low)
                    store(upper + (b * size + w) * LANES, word)
                upper_sum = upper_sum + ones(word)
                j, w = stop, w + 1
            store(lower_count + k * width + b * LANES, lower_sum)
            store(upper_count + k * width + b * LANES, upper_sum)
        store(low_gain + b * LANES, zero)
        store(high_gain + b * LANES, zero)
    s.effort += 50 + blocks * totals[COUNT] + 3 * s.splits

    for i in range(s.splits if forms else 0):
        below = lower + (i >> 5) * size * LANES + (i & 31)
        own_low = own_high = zero
        reach = blocks if joins else (i >> 5) + 1
        for b in range(reach):
            above, w = upper + b * size * LANES, 0
            low_low = low_high = high_low = high_high = zero
            for k in range(classes):
                both = zero
                while w < ends[k] * LANES:
                    both = both + ones(load(above + w) & repeat(zero, below[w]))
                    w += LANES
                sent_low = load(upper_count + k * width + b * LANES)
                only = repeat(zero, lower_count[k * width + i]) - both
                low_low, low_high = most(low_low, both), most(low_high, sent_low - both)
                high_low = most(high_low, only)
                high_high = most(high_high, repeat(zero, totals[GAINS + k]) - sent_low - only)
            store(low_gain + b * LANES, most(load(low_gain + b * LANES), low_low + low_high))
            store(high_gain + b * LANES, most(load(high_gain + b * LANES), high_low + high_high))
            own_low, own_high = (
                most(own_low, low_low + high_low),
                most(own_high, low_high + high_high),
            )
        if not joins and i >= LANES:
            # The same four counts serve the two splits in the other order.
            low_gain[i] = most(low_gain[i], largest(own_low))
            high_gain[i] = most(high_gain[i], largest(own_high))
        charge(s, reach * ((size >> 1) + 2 * classes))

    best, scale = -HUGE, s.scale
    for i in range(s.splits):
        low_leaf = high_leaf = 0
        for k in range(classes):
            low_leaf = most(low_leaf, upper_count[k * width + i] * scale)
            high_leaf = most(high_leaf, (totals[GAINS + k] - upper_count[k * width + i]) * scale)
        low = most(low_leaf, low_gain[i] * scale - s.price)
        high = most(high_leaf, high_gain[i] * scale - s.price)
        for form in range(3):
            gain = (low if form else low_leaf) + (high_leaf if form == 1 else high)
            if (forms >> form & 1 or not forms) and gain > best:
                best, s.move = gain, i + 1 << 16 | forms & 1 << form
    return totals[WEIGHT] * scale - best


@inner
def stump(s: Machine, rows: Words, free: Words) -> int:
    """As in `rows`."""
    for w in range(2 * s.words):
        free[w] = 0
    return call(s.two_layers, s, rows, free, 0, 0, free)
