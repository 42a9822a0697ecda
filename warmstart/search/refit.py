"""
The best split for one node, given the rest of the diagram.

Only the rows that reach the node and fare differently on its two sides matter. Each of them wants
one side, so a candidate's loss is one population count per word, done for eight candidates at once.
"""

from __future__ import annotations

from warmstart.kernels import inner
from warmstart.native.lanes import (
    LANES,
    lane_numbers,
    least,
    load,
    lowest_bit,
    popcount,
    smaller,
    splat,
    store,
    total,
)
from warmstart.native.stream import below, uniform
from warmstart.search.graph import flow_down, flow_up
from warmstart.search.state import BITS, FEATURE, NOISE, PRECISION, TARGET, Annealing
from warmstart.search.table import set_split

_INDEX_BITS = 28
_INDICES, _LEVELS = 2**_INDEX_BITS, 2**PRECISION
_BLUR = 0.5  # the temperature at which candidates are drawn, as a share of the search's
_LONGEST_SCAN = 2**17  # vectors; it keeps a step short on any data


@inner
def choose_leaf(s: Annealing, u: int, side: int) -> None:
    """End the arc at a class that would help some row which the other side serves badly."""
    other, label = s.nodes[u, TARGET + 1 - side], below(s.random, s.classes)
    for _ in range(0 if s.weighted else 4):
        w = below(s.random, s.words)
        wrong = s.reach[u, w] & ~s.outcome[other, w]
        if wrong:
            for _ in range(below(s.random, popcount(wrong))):
                wrong &= wrong - 1
            for k in range(s.classes):
                if s.right[k, w] & wrong & -wrong:
                    label = k
            break
    s.nodes[u, TARGET + side] = label if label != other else (label + 1) % s.classes


@inner
def weigh(s: Annealing, u: int) -> float:
    """Fill `care`, `want` and `stake` under unequal costs. Returns the cost of one rounded unit."""
    outcome, care, stake, guide, planes = s.outcome, s.care, s.stake, s.guide, s.planes
    left, right = s.nodes[u, TARGET] * planes, s.nodes[u, TARGET + 1] * planes
    most = 1e-300
    for w in range(s.words):
        rest = want = 0
        for plane in range(planes):
            rest |= (outcome[left + plane, w] ^ outcome[right + plane, w]) & s.reach[u, w]
        care[0, w] = rest
        s.work += 10 + 8 * popcount(rest)
        while rest:
            bit = lowest_bit(rest)
            rest &= rest - 1
            negative = positive = 0
            for plane in range(planes):
                negative |= (outcome[left + plane, w] >> bit & 1) << plane
                positive |= (outcome[right + plane, w] >> bit & 1) << plane
            gain = guide[64 * w + bit, negative] - guide[64 * w + bit, positive]
            want |= (gain > 0) << bit
            stake[64 * w + bit] = abs(gain)
            most = max(most, abs(gain))
        s.want[w] = want
    unit = most / (_LEVELS - 1.001)
    for w in range(s.words):
        for plane in range(1, PRECISION + 1):
            care[plane, w] = 0
        rest, carried = care[0, w], uniform(s.random)
        while rest:
            bit = lowest_bit(rest)
            rest &= rest - 1
            carried += stake[64 * w + bit] / unit  # passing the remainder on keeps sums unbiased
            rounded = int(carried)
            carried -= rounded
            for plane in range(PRECISION):
                care[PRECISION - plane, w] |= (rounded >> plane & 1) << bit
    return unit


@inner
def scan(s: Annealing, unit: float) -> int:
    """Draw a candidate from a stretch of the table, favouring low loss. Returns 2c + flipped."""
    table, care, want, words, noise = s.table, s.care, s.want, s.words, s.noise
    planes = range(s.weighted, 1 + PRECISION * s.weighted)
    everyone = 0
    for plane in planes:
        everyone *= 2
        for w in range(words):
            everyone += popcount(care[plane, w])
    # Adding Gumbel noise and taking the least draws from the Boltzmann distribution.
    sharpness = min(256 * unit / (_BLUR * s.temperature + 1e-300), 2.0**33 / (everyone + 1))
    scale, shift = splat(int(sharpness) + 1), below(s.random, NOISE)
    blocks = (s.candidates + LANES - 1) // LANES
    length = min(blocks, 1 + _LONGEST_SCAN // (words * len(planes)))
    block, best = below(s.random, blocks), splat(2**62)
    for _ in range(length):
        loss = splat(0)
        for plane in planes:
            loss = loss + loss
            for w in range(words):
                astray = load(table, (block * words + w) * LANES) ^ splat(want[w])
                loss = loss + popcount(astray & splat(care[plane, w]))
        kicks = load(noise, (shift + block * LANES) & (NOISE - 1))
        name = (splat(block * LANES) + lane_numbers()) << splat(1)
        straight = (loss * scale + kicks) << splat(_INDEX_BITS) | name
        flipped = ((splat(everyone) - loss) * scale + kicks) << splat(_INDEX_BITS) | name
        best = smaller(best, smaller(straight, flipped | splat(1)))
        block = block + 1 if block + 1 < blocks else 0
    s.work += 30 + length * (6 + words * len(planes)) // 2
    return least(best) & (_INDICES - 1)


@inner
def sweep(s: Annealing, j: int, begin: int, end: int, flipped: int) -> int:
    """The best cut from `begin` to `end`, as 2 cut + flipped. A `flipped` of -1 is left open."""
    order, first, care, want, weighted = s.order, s.first, s.care, s.want, s.weighted
    loss = low = high = 0.0
    low_cut = high_cut = begin
    for p in range(begin, end):
        i = order[j, p]
        vote = (care[0, i >> 6] >> (i & 63) & 1) * (2 * (want[i >> 6] >> (i & 63) & 1) - 1)
        loss += vote * s.stake[i] if weighted else vote
        if p + 1 == end or first[j, p + 1] > p:
            if loss < low:
                low, low_cut = loss, p + 1
            if loss > high:
                high, high_cut = loss, p + 1
    s.work += 10 + 2 * (end - begin)
    if flipped > 0 or (flipped < 0 and loss - high < low):
        return 2 * high_cut + 1
    return 2 * low_cut


@inner
def relabel(s: Annealing, u: int) -> None:
    """Give the node's leaves the classes that suit their rows best."""
    nodes, stride = s.nodes, s.stride
    for side in range(2):
        if nodes[u, TARGET + side] < s.classes:
            most = 0
            for k in range(s.classes):
                right = splat(0)
                for w in range(0, stride, LANES):
                    rows = load(s.bits, nodes[u, BITS] * stride + w) ^ splat(side - 1)
                    rows = rows & load(s.reach, u * stride + w)
                    right = right + popcount(rows & load(s.right, k * stride + w))
                if total(right) > most and k != nodes[u, TARGET + 1 - side]:
                    most, nodes[u, TARGET + side] = total(right), k
            s.work += s.classes * (3 + stride // 8)


@inner
def refit(s: Annealing, u: int) -> None:
    """Give node `u` a split that is the best, or nearly so, of many."""
    nodes, stride, at = s.nodes, s.stride, 1
    while s.sequence[at] != u:
        at += 1
    flow_down(s, at)
    flow_up(s, at + 1)
    if s.open_arc >> 1 == u:
        if nodes[u, TARGET + (s.open_arc & 1)] < s.classes:
            choose_leaf(s, u, s.open_arc & 1)
        s.open_arc = 0
    unit = weigh(s, u) if s.weighted else s.error_cost
    for w in range(0, 0 if s.weighted else stride, LANES):
        positive = load(s.outcome, nodes[u, TARGET + 1] * stride + w)
        differs = positive ^ load(s.outcome, nodes[u, TARGET] * stride + w)
        store(s.care, w, differs & load(s.reach, u * stride + w))
        store(s.want, w, positive)

    j = nodes[s.sequence[1 + below(s.random, s.count - 1)], FEATURE]
    begin, end, flipped = 0, s.rows, -1
    if j < 0 or uniform(s.random) >= s.focus:
        choice = scan(s, unit)
        c, flipped = choice >> 1, choice & 1
        j, begin, end = s.feature_of[c], s.cut_of[c], s.cut_of[c]
        if s.span[j, 2]:
            begin = s.cut_of[c - 1] if c > s.span[j, 0] else 0
            end = s.cut_of[c + 1] if c + 1 < s.span[j, 1] else s.rows
    choice = sweep(s, j, begin, end, flipped)
    set_split(s, u, j, choice >> 1)
    if choice & 1:
        nodes[u, TARGET], nodes[u, TARGET + 1] = nodes[u, TARGET + 1], nodes[u, TARGET]
    if s.classes > 2 and not s.weighted:
        relabel(s, u)
