"""The sums of `pairs` for any gains. Each split of a feature adds its atoms to the one before."""

from __future__ import annotations

from oddmodels.exact.compiled.machine import ALL, Machine, charge
from oddmodels.exact.compiled.pairs import BEGIN, BOTH, LINES, LOWER, UPPER
from oddmodels.exact.compiled.pointers import Words
from oddmodels.exact.compiled.vectors import LANES, at_most, load, most, repeat, store, where
from warmstart.kernels import inner
from warmstart.native.lanes import lowest_bit


@inner
def count(s: Machine, rows: Words, free: Words, f: int, i: int, blocks: int, sums: Words) -> int:
    """Fill in BOTH and LOWER for split `i` of feature `f`, whose splits come in their order."""
    words, classes, width, zero = s.words, s.classes, s.blocks * LANES, repeat(sums, 0)
    atoms, label, gain, low_bits, stride = s.scratch, s.label, s.gain, s.low_bits, s.blocks
    level = 0 if f == BEGIN else i + 1 - s.numbering[f]
    rank, top = s.rank + most(f, 0) * 64 * words, ALL if f == BEGIN else level
    # By class: the gain of atoms that join the low side, and that of all that join.
    joined, size = s.tallies, 0
    for k in range(2 * classes):
        joined[k] = 0
    for w in range(words):
        first, second = rank + 64 * w, rank + 64 * w + LANES
        added = at_most(first, top) | at_most(second, top) << 32
        added &= ~(at_most(first, level - 1) | at_most(second, level - 1) << 32)
        bits = added & rows[w]
        while bits:
            atoms[size] = 64 * w + lowest_bit(bits)
            bits &= bits - 1
            size += 1
        bits = added & (free[w] | free[words + w])
        while bits:
            atom = 64 * w + lowest_bit(bits)
            bits &= bits - 1
            joined[label[atom]] += gain[atom] * (free[w] >> (atom & 63) & 1)
            joined[classes + label[atom]] += gain[atom]

    start = 0
    for k in range(classes):
        lines, stop, total = sums + k * LINES * width, start, joined[classes + k]
        while stop < size and label[atoms[stop]] == k:
            total += gain[atoms[stop]]
            stop += 1
        line = lines + (UPPER if f == BEGIN else BOTH) * width
        for b in range(blocks):
            both = repeat(sums, joined[k]) + (load(line + b * LANES) if level else zero)
            for j in range(start, stop):
                more = both + repeat(sums, gain[atoms[j]])
                both = where(low_bits[atoms[j] * stride + b], more, both)
            store(line + b * LANES, both)
        if f != BEGIN:
            lines[LOWER * width + i] = total + (lines[LOWER * width + i - 1] if level else 0)
        start = stop
    charge(s, 3 * words + size * (2 + 2 * blocks) + 12 * blocks * classes)
    return 0
