"""Laying the graph out in the skeleton, and passing sets of rows through it."""

from __future__ import annotations

from warmstart.kernels import inner
from warmstart.native.lanes import LANES, load, lowest_bit, popcount, splat, store, total
from warmstart.search.state import BITS, TARGET, Annealing


@inner
def arrange(s: Annealing) -> bool:
    """
    Order the nodes, put each in the first layer it can have, and say whether they fit.

    Nodes with a double arc are bypassed, and what hangs below the last layer is cut off.
    """
    nodes, sequence, layer, highest, waiting = s.nodes, s.sequence, s.layer, s.highest, s.waiting
    entry, depth = s.classes, len(s.widths)
    again, count, found = True, 1, 1
    tries = 2 * s.top
    while again:
        again, tries = False, tries - 1
        if tries == 0:  # a cycle of double arcs
            return False
        s.work += 12 * s.top - 10 * entry
        for v in range(entry, s.top):
            waiting[v], layer[v], highest[v] = 0, -1, depth
        at, found = 0, 1
        while at < found and not again:
            u = sequence[at]
            at += 1
            for side in range(2):
                v = nodes[u, TARGET + side]
                if v > entry:
                    if nodes[v, TARGET] == nodes[v, TARGET + 1]:
                        nodes[u, TARGET + side] = nodes[v, TARGET]
                        again = True
                    elif waiting[v] == 0:
                        sequence[found] = v
                        found += 1
                    waiting[v] += 1
        at, count = 0, 1
        while at < count and not again:
            u = sequence[at]
            at += 1
            for side in range(2):
                v = nodes[u, TARGET + side]
                if v > entry and layer[u] + 1 == depth:
                    nodes[u, TARGET + side] = nodes[v, TARGET + (s.steps & 1)]
                    again = True
                elif v > entry:
                    layer[v] = layer[u] + 1
                    highest[v] = min(highest[v], layer[v])
                    waiting[v] -= 1
                    if waiting[v] == 0:
                        sequence[count] = v
                        count += 1
    if count < found:
        return False
    for level in range(depth):
        s.load[level] = 0
    size, cost = 0, 0.0
    for at in range(1, count):
        for level in range(highest[sequence[at]], layer[sequence[at]] + 1):
            s.load[level] += 1
            size += 1
            cost += s.layer_cost[level]
            if s.load[level] > s.widths[level]:
                return False
    s.count, s.size, s.node_cost = count, size, cost
    return True


@inner
def flow_down(s: Annealing, end: int) -> None:
    """Find who reaches the nodes up to position `end` of the sequence; past it, the leaves too."""
    nodes, reach, bits, stride, sequence = s.nodes, s.reach, s.bits, s.stride, s.sequence
    lowest = 0 if end == s.count else s.classes + 1
    for v in range(lowest, s.top):
        if v != s.classes:
            for w in range(0, stride, LANES):
                store(reach, v * stride + w, splat(0))
    for at in range(end):
        u = sequence[at]
        for side in range(2):
            v = nodes[u, TARGET + side]
            if v >= lowest:
                split, into = nodes[u, BITS] * stride, v * stride
                for w in range(0, stride, LANES):
                    rows = load(reach, u * stride + w) & (load(bits, split + w) ^ splat(side - 1))
                    store(reach, into + w, load(reach, into + w) | rows)
    s.work += (end + 2) * (6 + stride // 4)


@inner
def flow_up(s: Annealing, begin: int) -> None:
    """Find the outcome of every row at the nodes from this position of the sequence on."""
    nodes, outcome, bits, stride, planes = s.nodes, s.outcome, s.bits, s.stride, s.planes
    for at in range(s.count - 1, begin - 1, -1):
        u = s.sequence[at]
        split = nodes[u, BITS] * stride
        for plane in range(planes):
            into = (u * planes + plane) * stride
            left = (nodes[u, TARGET] * planes + plane) * stride
            right = (nodes[u, TARGET + 1] * planes + plane) * stride
            for w in range(0, stride, LANES):
                negative = load(outcome, left + w)
                differs = negative ^ load(outcome, right + w)
                store(outcome, into + w, negative ^ (differs & load(bits, split + w)))
    s.work += (s.count - begin) * planes * (4 + stride // 8)


@inner
def mismatch(s: Annealing) -> float:
    """The cost of the diagram's predictions."""
    if s.weighted:
        flow_down(s, s.count)
        cost, regret = s.floor, s.regret
        for k in range(s.classes):
            for w in range(s.words):
                wrong = s.reach[k, w] & ~s.right[k, w]
                while wrong:
                    cost += regret[64 * w + lowest_bit(wrong), k]
                    wrong &= wrong - 1
        s.work += s.rows // 2 + s.classes * s.words
        return cost
    flow_up(s, 1)
    right, root = splat(0), s.nodes[s.classes, TARGET] * s.stride
    for w in range(0, s.stride, LANES):
        right = right + popcount(load(s.outcome, root + w))
    return s.floor + (s.rows - total(right)) * s.error_cost
