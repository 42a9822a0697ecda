"""Splits as bitsets: a thinned table of candidates, and any other split from its neighbour."""

from __future__ import annotations

from warmstart.kernels import inner, kernel
from warmstart.native.lanes import LANES
from warmstart.search.state import BITS, CUT, FEATURE, Annealing


@kernel
def tabulate(s: Annealing, begin: int, end: int) -> None:
    """Add about `bins` evenly spread cuts of each of these usable features to the table."""
    rows, words, table, running = s.rows, s.words, s.table, s.want
    for at in range(begin, end):
        j = s.usable[at]
        cuts = 0
        for p in range(1, rows):
            cuts += s.first[j, p] == p
        gap = 1 if cuts <= s.bins else (rows + s.bins - 1) // s.bins
        for w in range(words):
            running[w] = s.reach[s.classes, w]
        s.span[j, 0], s.span[j, 2] = s.candidates, gap > 1
        last = -gap // 2
        for p in range(rows):
            if p and s.first[j, p] == p and (p - last >= gap or s.candidates == s.span[j, 0]):
                c, last = s.candidates, p
                s.feature_of[c], s.cut_of[c] = j, p
                for w in range(words):
                    table[((c >> 3) * words + w) * LANES + (c & 7)] = running[w]
                s.candidates = c + 1
            running[s.order[j, p] >> 6] ^= 1 << (s.order[j, p] & 63)
        s.span[j, 1] = s.candidates


@inner
def set_split(s: Annealing, u: int, j: int, cut: int) -> None:
    """Give node `u` a split, leaving the bitset of the kept diagram as it is."""
    bits, table, words, row = s.bits, s.table, s.words, 2 * u + 1 - (s.kept[u, BITS] & 1)
    s.nodes[u, FEATURE], s.nodes[u, CUT], s.nodes[u, BITS] = j, cut, row
    c, end, done = s.span[j, 0] - 1, s.span[j, 1], 0
    while end - c > 1:  # the last candidate at or before the cut
        middle = (c + end) >> 1
        if s.cut_of[middle] <= cut:
            c, done = middle, s.cut_of[middle]
        else:
            end = middle
    for w in range(words):
        if done:
            bits[row, w] = table[((c >> 3) * words + w) * LANES + (c & 7)]
        else:
            bits[row, w] = s.reach[s.classes, w] if j >= 0 or cut == 0 else 0
    for p in range(done, cut if j >= 0 else 0):
        bits[row, s.order[j, p] >> 6] ^= 1 << (s.order[j, p] & 63)
    s.work += 20 + words + (cut - done) * (j >= 0)
