"""
Sets of atoms: their cost as a leaf, their sorted lists, and their splits.

A sorted list leaves out the atoms of the feature's top rank. They are never on a low side, and in
sparse data they are most atoms. An entry is negative if it is the first of its value.
"""

from __future__ import annotations

from oddmodels.exact.compiled.machine import ALL, HUGE, Machine, charge
from oddmodels.exact.compiled.pointers import Words, call
from oddmodels.exact.compiled.vectors import most
from warmstart.kernels import inner
from warmstart.native.lanes import lowest_bit

# A tally of a set: its atoms, its weight, and from GAINS on what each class would save.
COUNT, WEIGHT, GAINS = range(3)
# A listed split: its level, the low side's weight, and each side's cost as a leaf.
LEVEL, LOW_WEIGHT, LOW_COST, HIGH_COST = range(4)


@inner
def tally(s: Machine, rows: Words, totals: Words) -> int:
    """Fill `totals`, list the atoms in `s.scratch`, and give the cost of the best leaf."""
    gains, count, weight = totals + GAINS, 0, 0
    for k in range(s.classes):
        gains[k] = 0
    atoms, label, gain, weights = s.scratch, s.label, s.gain, s.weight
    for w in range(s.words):
        bits = rows[w]
        while bits:
            atom = 64 * w + lowest_bit(bits)
            bits &= bits - 1
            gains[label[atom]] += gain[atom]
            weight += weights[atom]
            atoms[count] = atom
            count += 1
    totals[COUNT], totals[WEIGHT] = count, weight
    best = 0
    for k in range(s.classes):
        best = most(best, gains[k])
    charge(s, 20 + count + s.words)
    return (weight - best) * s.scale


@inner
def focus(s: Machine, rows: Words, keep: int) -> int:
    """
    The level whose sorted lists are the shortest that hold `rows`.

    With `keep`, those of `rows` alone become a new level, until the caller restores `s.level`.
    """
    words, level, extra = s.words, s.level + 1, 0
    lacking = 1
    while lacking:
        level -= 1
        lacking = extra = 0
        for w in range(words):
            lacking |= rows[w] & ~s.covered[level * words + w]
            extra |= rows[w] ^ s.covered[level * words + w]
    if not keep or not extra:
        return level
    stride = s.features + 1
    source, old = s.entries if level else s.order, s.starts + level * stride
    entries, end = s.entries, s.starts[s.level * stride + s.features] if s.level else 0
    s.level += 1
    new = s.starts + s.level * stride
    for w in range(words):
        s.covered[s.level * words + w] = rows[w]
    for f in range(s.features):
        new[f], first = end, 0
        for e in range(old[f], old[f + 1]):
            atom = source[e] & ALL
            inside = rows[atom >> 6] >> (atom & 63) & 1
            first |= source[e] & ~ALL
            entries[end] = atom | first
            end += inside
            first &= inside - 1
        charge(s, 4 + (old[f + 1] - old[f]))
    new[s.features] = end
    return s.level


@inner
def list_splits(s: Machine, rows: Words, level: int, f: int, totals: Words, splits: Words) -> int:
    """Write the splits of feature `f` that leave neither side empty, and give their number."""
    source, starts = s.entries if level else s.order, s.starts + level * (s.features + 1)
    atoms, size = s.scratch, 0
    for e in range(starts[f], starts[f + 1]):
        atom = source[e] & ALL
        atoms[size] = atom
        size += rows[atom >> 6] >> (atom & 63) & 1
    classes, scale, label, gain, weights = s.classes, s.scale, s.label, s.gain, s.weight
    rank, rest = s.rank + f * s.words * 64, s.tallies
    for k in range(classes):
        rest[k] = totals[GAINS + k]
    count = weight = low = 0
    for e in range(size):
        atom = atoms[e]
        k = label[atom]
        weight += weights[atom]
        rest[k] -= gain[atom]
        low = most(low, totals[GAINS + k] - rest[k])
        if e + 1 == totals[COUNT] or (e + 1 < size and rank[atoms[e + 1]] == rank[atom]):
            continue
        high = most(rest[0], rest[1])
        k = 2
        while k < classes:
            high = most(high, rest[k])
            k += 1
        split = splits + 4 * count
        split[LEVEL], split[LOW_WEIGHT] = rank[atom], weight * scale
        split[LOW_COST] = (weight - low) * scale
        split[HIGH_COST] = (totals[WEIGHT] - weight - high) * scale
        count += 1
    charge(s, 20 + (starts[f + 1] - starts[f] >> 1) + 2 * size + count)
    return count


@inner
def stump(s: Machine, rows: Words, free: Words) -> int:
    """The least cost of one split between two leaves, without the node's price."""
    call(s.tally, s, rows, free)
    best, level, splits = HUGE, call(s.focus, s, rows, 0), free + GAINS + s.classes
    for f in range(s.features):
        for j in range(call(s.list_splits, s, rows, level, f, free, splits)):
            cost = splits[4 * j + LOW_COST] + splits[4 * j + HIGH_COST]
            if cost < best:
                best, s.move = cost, s.numbering[f] + splits[4 * j + LEVEL] << 16
    return best
