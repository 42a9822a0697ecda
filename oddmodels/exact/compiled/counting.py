"""
The sums of `pairs` where every atom gains 1.

The atoms of a set are packed into words of 16 bits, each of one class. A lane holds such a word
for one split, with a bit for each atom that is low.
"""

from __future__ import annotations

from oddmodels.exact.compiled.machine import Machine
from oddmodels.exact.compiled.pairs import BEGIN, BOTH, LINES, LOWER, UPPER
from oddmodels.exact.compiled.pointers import Quarters, Words
from oddmodels.exact.compiled.rows import COUNT, GAINS
from oddmodels.exact.compiled.vectors import LANES, least, load, ones, repeat, store, where
from warmstart.kernels import inner


@inner
def count(s: Machine, rows: Words, free: Words, f: int, i: int, blocks: int, sums: Quarters) -> int:
    """Fill in BOTH for lower split `i`. To BEGIN, `i` says whether atoms join from elsewhere."""
    classes, width, zero = s.classes, s.blocks * LANES, repeat(sums, 0)
    ends, lower = s.tallies, s.packed  # by class, where a block's words end
    if f != BEGIN:
        size = ends[classes - 1]
        below = lower + (i >> 5) * size + (i & 31)
        for b in range(blocks):
            above, at = lower + ends[classes] + b * size, 0
            for k in range(classes):
                both = zero
                while at < ends[k]:
                    both = both + ones(load(above + at) & repeat(sums, below[at]))
                    at += LANES
                store(sums + (k * LINES + BOTH) * width + b * LANES, both)
        s.effort += blocks * size * 3 >> 7
        return 0

    atoms, totals, size = s.scratch, free + 3 * s.words, 0
    for k in range(classes):
        ends[k] = size = size + (totals[GAINS + k] + 15 >> 4) * LANES
    # Atoms that join from elsewhere ignore the upper split, which then has words of its own.
    ends[classes] = blocks * size if i else 0
    for b in range(blocks):
        start, at = 0, b * size
        for k in range(classes):
            last, lower_sum, upper_sum = start + totals[GAINS + k], zero, zero
            while start < last:
                word, bit, stop = zero, repeat(sums, 1), least(start + 16, last)
                for j in range(start, stop):
                    word = where(s.low_bits[atoms[j] * blocks + b], word | bit, word)
                    bit = bit + bit
                store(lower + at, word)
                lower_sum = lower_sum + ones(word)
                if i:
                    own = low = 0
                    for j in range(start, stop):
                        own |= (rows[atoms[j] >> 6] >> (atoms[j] & 63) & 1) << j - start
                        low |= (free[atoms[j] >> 6] >> (atoms[j] & 63) & 1) << j - start
                    word = word & repeat(sums, own) | repeat(sums, low)
                    store(lower + ends[classes] + at, word)
                upper_sum = upper_sum + ones(word)
                start, at = stop, at + LANES
            store(sums + (k * LINES + LOWER) * width + b * LANES, lower_sum)
            store(sums + (k * LINES + UPPER) * width + b * LANES, upper_sum)
    s.effort += blocks * totals[COUNT]
    return 0
