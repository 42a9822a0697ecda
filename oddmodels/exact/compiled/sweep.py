"""
The last two layers for any data: bisect each feature, and try 32 splits in one pass.

A probe is a split with the cost of each side. A span is the splits between two probes. Its low
sides hold that of the probe before it, and its high sides that of the probe after it, so the sum
of those two costs bounds it.
"""

from __future__ import annotations

from oddmodels.exact.compiled.machine import (
    ALL,
    HIGH_LEAF,
    HUGE,
    LOW_LEAF,
    NO_LEAF,
    NO_MOVE,
    Machine,
    charge,
)
from oddmodels.exact.compiled.pointers import Words, call
from oddmodels.exact.compiled.rows import COUNT
from oddmodels.exact.compiled.vectors import LANES, at_most, least, load, most, repeat, store, where
from warmstart.kernels import inner

# A probe: each side's cost as a leaf and with up to one node, and its feature and level.
_LOW_LEAF, _HIGH_LEAF, _LOW, _HIGH, _FEATURE, _LEVEL, PROBE = range(7)
# A span: its feature, its entries in the sorted list, and the probes around it.
_OF, _FROM, _TO, _BEFORE, _AFTER, SPAN = range(6)


@inner
def sweep(
    s: Machine, level: int, count: int, probes: Words, lanes: int, gain: Words, sides: Words
) -> int:
    """
    Fill in the costs of some probes, for the first `count` atoms in `s.scratch`.

    An atom is on a probe's low side if that lane is set in its `s.lane_bits`. With two classes,
    `gain` is negated for the second. It is followed by the weights.
    """
    classes, bits, zero = s.classes, s.lane_bits, repeat(sides, 0)
    weights, totals, rest = (
        gain + 64 * s.words,
        sides + 6 * LANES,
        sides + (6 + 2 * classes) * LANES,
    )
    for k in range(2 * classes):
        store(totals + k * LANES, zero)
    low_weight = weight = zero
    for j in range(count):
        atom = s.scratch[j]
        value, total = repeat(sides, s.gain[atom]), totals + 2 * LANES * s.label[atom]
        store(total, load(total) + where(bits[atom], value, zero))
        store(total + LANES, load(total + LANES) + where(bits[atom], zero, value))
        value = repeat(sides, weights[atom])
        low_weight, weight = low_weight + where(bits[atom], value, zero), weight + value
    low_best = high_best = zero
    for k in range(classes):
        low_best = most(low_best, load(totals + 2 * k * LANES))
        high_best = most(high_best, load(totals + (2 * k + 1) * LANES))
    store(sides + _LOW_LEAF * LANES, low_weight - low_best)
    store(sides + _HIGH_LEAF * LANES, weight - low_weight - high_best)

    entries, starts = s.entries if level else s.order, s.starts + level * (s.features + 1)
    for f in range(s.features):
        if classes == 2:
            # A stump gains a total plus or minus a running difference: track its extremes.
            low = high = low_min = low_max = high_min = high_max = zero
            for e in range(starts[f], starts[f + 1]):
                is_first, atom = entries[e] >> 31, entries[e] & ALL
                low_min = where(is_first, least(low_min, low), low_min)
                low_max = where(is_first, most(low_max, low), low_max)
                high_min = where(is_first, least(high_min, high), high_min)
                high_max = where(is_first, most(high_max, high), high_max)
                value = repeat(sides, gain[atom])
                low, high = (
                    where(bits[atom], low + value, low),
                    where(bits[atom], high, high + value),
                )
            low_best = most(low_best, load(totals) - least(low_min, low))
            low_best = most(low_best, load(totals + 2 * LANES) + most(low_max, low))
            high_best = most(high_best, load(totals + LANES) - least(high_min, high))
            high_best = most(high_best, load(totals + 3 * LANES) + most(high_max, high))
        else:
            for k in range(2 * classes):
                store(rest + k * LANES, load(totals + k * LANES))
            low = high = zero
            end = starts[f + 1]
            for e in range(starts[f], end):
                atom = entries[e] & ALL
                value, at = repeat(sides, gain[atom]), 2 * LANES * s.label[atom]
                low_rest = load(rest + at) - where(bits[atom], value, zero)
                high_rest = load(rest + at + LANES) - where(bits[atom], zero, value)
                store(rest + at, low_rest)
                store(rest + at + LANES, high_rest)
                low = most(low, load(totals + at) - low_rest)
                high = most(high, load(totals + at + LANES) - high_rest)
                if e + 1 == end or entries[e + 1] < 0:
                    for k in range(classes):
                        low_rest = most(low_rest, load(rest + 2 * k * LANES))
                        high_rest = most(high_rest, load(rest + (2 * k + 1) * LANES))
                    low_best = most(low_best, low + low_rest)
                    high_best = most(high_best, high + high_rest)
        charge(s, 5 + (starts[f + 1] - starts[f]) * s.sweep_effort)
    store(sides + _LOW * LANES, low_weight - low_best)
    store(sides + _HIGH * LANES, weight - low_weight - high_best)
    for lane in range(lanes):
        probe = probes + lane * PROBE
        for side in range(2):
            probe[side] = leaf = sides[side * LANES + lane] * s.scale
            probe[_LOW + side] = least(
                leaf, sides[(_LOW + side) * LANES + lane] * s.scale + s.price
            )
    return 0


@inner
def two_layers(
    s: Machine, rows: Words, free: Words, forms: int, cutoff: int, floors: Words, _: Words
) -> int:
    """
    The least cost of a split of `rows` whose sides end as `forms` allows, without its own price.

    `free` starts with two sets that reach the low and the high stump from elsewhere, and `floors`
    bounds those stumps. Leaves the split and the form in `s.move`, if they attain the result.
    """
    words, outer = s.words, s.level
    everyone, totals = free + 2 * words, free + 3 * words
    for w in range(words):
        everyone[w] = rows[w] | free[w] | free[words + w]
    below = call(s.focus, s, everyone, 1)
    level = call(s.focus, s, rows, 1)
    call(s.tally, s, everyone, totals)
    entries, starts = s.entries if level else s.order, s.starts + level * (s.features + 1)
    probes, spans, bits = s.probes, s.spans, s.lane_bits
    probes[_LOW_LEAF] = probes[_HIGH_LEAF] = 0
    probes[_LOW], probes[_HIGH] = floors[0], floors[1]
    bound = found = HUGE
    move = f = head = tail = 0
    done = made = 1

    while head < tail or f < s.features:
        if head == tail:
            # Take as many features as are sure to fit.
            head = tail = 0
            done = made = 1
            first = f
            while f < s.features and s.numbering[f + 1] - s.numbering[first] < s.most_probes:
                span = spans + tail * SPAN
                span[_OF], span[_FROM], span[_TO] = f, starts[f], starts[f + 1]
                span[_BEFORE] = span[_AFTER] = 0
                tail += starts[f] < starts[f + 1]
                f += 1

        # Lanes that are left over go to spans whose probes still wait, with inherited bounds.
        while head < tail and made - done < LANES:
            span = spans + head * SPAN
            head += 1
            before, after = probes + span[_BEFORE] * PROBE, probes + span[_AFTER] * PROBE
            low_leaf = before[_LOW_LEAF] + after[_HIGH] if forms & LOW_LEAF else HUGE
            high_leaf = before[_LOW] + after[_HIGH_LEAF] if forms & HIGH_LEAF else HUGE
            cost = before[_LOW] + after[_HIGH] if forms & NO_LEAF else least(low_leaf, high_leaf)
            if cost >= least(cutoff, found):
                bound = least(bound, cost)
                continue
            start = end = span[_FROM] + span[_TO] >> 1
            while entries[start] >= 0:
                start -= 1
            end += 1
            while end < span[_TO] and entries[end] >= 0:
                end += 1
            probe = probes + made * PROBE
            probe[_LOW_LEAF], probe[_LOW] = before[_LOW_LEAF], before[_LOW]
            probe[_HIGH_LEAF], probe[_HIGH] = after[_HIGH_LEAF], after[_HIGH]
            probe[_FEATURE] = span[_OF]
            probe[_LEVEL] = s.rank[span[_OF] * 64 * words + (entries[start] & ALL)]
            part = spans + tail * SPAN
            part[_OF], part[_FROM], part[_TO] = span[_OF], span[_FROM], start
            part[_BEFORE], part[_AFTER] = span[_BEFORE], made
            tail += span[_FROM] < start
            part = spans + tail * SPAN
            part[_OF], part[_FROM], part[_TO] = span[_OF], end, span[_TO]
            part[_BEFORE], part[_AFTER] = made, span[_AFTER]
            tail += end < span[_TO]
            made += 1
        if made == done:
            continue

        for half in range(2 * words):
            w, shift = half >> 1, 32 * (half & 1)
            lanes = zero = repeat(bits, 0)
            bit = repeat(bits, 1)
            for p in range(done, made):
                rank = s.rank + probes[p * PROBE + _FEATURE] * 64 * words + half * LANES
                lanes = where(at_most(rank, probes[p * PROBE + _LEVEL]), lanes | bit, lanes)
                bit = bit + bit
            joining = where(free[w] >> shift, repeat(bits, -1), zero)
            store(bits + half * LANES, where(rows[w] >> shift, lanes, joining))
        s.effort += 300 + 2 * totals[COUNT] + 3 * words * (made - done)
        waiting = probes + done * PROBE
        call(s.sweep, s, below, totals[COUNT], waiting, made - done, s.lane_gain, s.sides)
        for p in range(done, made):
            probe = probes + p * PROBE
            for form in range(3):
                cost = (
                    probe[_LOW if form else _LOW_LEAF] + probe[_HIGH_LEAF if form == 1 else _HIGH]
                )
                if forms >> form & 1 and cost < found:
                    found, move = (
                        cost,
                        s.numbering[probe[_FEATURE]] + probe[_LEVEL] << 16 | 1 << form,
                    )
        done = made
    s.level, s.move = outer, move if found <= bound else NO_MOVE
    return least(found, bound)
