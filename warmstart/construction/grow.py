"""Algorithm 1 of the thesis: entropy splits and greedy merges, one layer at a time."""

from __future__ import annotations

from warmstart.construction.state import (
    FEATURE,
    HIGH,
    LINK,
    LOW,
    MERGE,
    PURE,
    SPLIT,
    TARGET,
    Building,
)
from warmstart.kernels import inner
from warmstart.native.stream import below, uniform

NEVER = 2**62


@inner
def note(s: Building, kind: int, first: int, second: int, value: int) -> None:
    """Add a row to the log."""
    log, at = s.log, s.logged
    log[at, 0], log[at, 1], log[at, 2], log[at, 3] = kind, first, second, value
    s.logged = at + 1


@inner
def open_layer(s: Building) -> None:
    """Count the classes at each node of the layer."""
    total, classes = s.total, s.cost.shape[1]
    for slot in range(s.width + 1):
        for k in range(classes + 1):
            total[slot, k] = 0
        s.entropy[slot] = NEVER
        s.wanted[slot] = max(1, int(s.ratio * len(s.order) + 0.5))
    for i in range(len(s.y)):
        total[s.slot_of[i], s.y[i]] += s.weight[i]
    for slot in range(s.width):
        for k in range(classes):
            total[slot, classes] += total[slot, k]
    s.feature = 0


@inner
def scan(s: Building) -> None:
    """Try the next feature at every node of the layer, in one sweep of its sorted rows."""
    j, classes = s.feature, s.cost.shape[1]
    order, first, above, total, xlogx = s.order, s.first, s.above, s.total, s.xlogx
    slot_of, last, drawn, y, weight = s.slot_of, s.last, s.drawn, s.y, s.weight
    s.feature = j + 1
    takers = 0
    for slot in range(s.width):
        # Selection sampling: each subset of the wanted size is equally likely.
        drawn[slot] = s.random_splits == 0 or below(s.random, len(order) - j) < s.wanted[slot]
        s.wanted[slot] -= drawn[slot]
        takers += drawn[slot]
        last[slot] = -1
        for k in range(classes):
            above[slot, k] = 0
    drawn[s.width] = 0
    # The sweep runs downwards and never visits the lowest value, which on sparse data is most rows:
    # having got there, it makes one last stop at each node.
    p, closed = len(y) - 1, 0 if takers else s.width
    while closed < s.width:
        i, cut = order[j, p], first[j, p]
        slot = slot_of[i] if cut else closed
        if cut != last[slot]:
            if drawn[slot] and last[slot] >= 0:
                size = entropy = 0
                for k in range(classes):
                    size += above[slot, k]
                    entropy -= xlogx[above[slot, k]] + xlogx[total[slot, k] - above[slot, k]]
                entropy += xlogx[size] + xlogx[total[slot, classes] - size]
                if entropy < s.entropy[slot] and size < total[slot, classes]:
                    s.entropy[slot], s.cut[slot] = entropy, last[slot]
                    s.nodes[s.layer_start[s.layer] + slot, FEATURE] = j
            last[slot] = cut
        if cut:
            above[slot, y[i]] += weight[i]
            p -= 1
        else:
            closed += 1


@inner
def split_layer(s: Building) -> None:
    """Apply the best splits, and point every new arc at its cheapest leaf."""
    start, classes = s.layer_start[s.layer], s.cost.shape[1]
    nodes, flow, arc_cost = s.nodes, s.flow, s.arc_cost
    for slot in range(s.width):
        u = start + slot
        if s.entropy[slot] < NEVER:
            j, p = nodes[u, FEATURE], s.cut[slot] - 1
            nodes[u, HIGH] = s.order[j, p + 1]
            while s.slot_of[s.order[j, p]] != slot:
                p -= 1
            nodes[u, LOW] = s.order[j, p]
            before = s.xlogx[s.total[slot, classes]]
            for k in range(classes):
                before -= s.xlogx[s.total[slot, k]]
            note(s, SPLIT, u, s.layer, before - s.entropy[slot])
        for side in range(2):
            flow[2 * slot + side, classes] = 0
            for k in range(classes):
                flow[2 * slot + side, k] = 0
                arc_cost[2 * u + side, k] = 0.0
    s.entropy[s.width] = NEVER
    for i in range(len(s.y)):
        slot, arc = s.slot_of[i], -1
        if s.entropy[slot] < NEVER:
            j = nodes[start + slot, FEATURE]
            arc = 2 * (start + slot) + (s.X[i, j] >= s.X[nodes[start + slot, HIGH], j])
            flow[arc - 2 * start, s.y[i]] += s.weight[i]
            flow[arc - 2 * start, classes] += s.weight[i]
            for k in range(classes):
                arc_cost[arc, k] += s.cost[i, k]
        s.arc_of[s.layer, i] = arc
    for arc in range(2 * start, 2 * (start + s.width)):
        label = 0
        for k in range(classes):
            if arc_cost[arc, k] < arc_cost[arc, label] - 1e-14:
                label = k
        s.majority[arc] = label
        nodes[arc >> 1, TARGET + (arc & 1)] = ~label
    # Rows that no drawn feature tells apart get no node: the arcs to it end at leaves again.
    for arc in range(2 * s.layer_start[max(s.layer - 1, 0)], 2 * start):
        v = nodes[arc >> 1, TARGET + (arc & 1)]
        if v >= 0 and s.entropy[v - start] == NEVER:
            nodes[arc >> 1, TARGET + (arc & 1)] = ~s.majority[arc]


@inner
def merge_arcs(s: Building, count: int) -> None:
    """Merge the pair of arcs that adds the least entropy, until the next layer has room."""
    flow, group, partner, increase, xlogx = s.flow, s.group, s.partner, s.increase, s.xlogx
    classes, base = s.cost.shape[1], 2 * s.layer_start[s.layer]
    for _ in range(count - (s.layer_start[s.layer + 2] - s.layer_start[s.layer + 1])):
        chosen, rank = 0, NEVER
        for a in range(2 * s.width):
            if group[a] != a:
                continue
            if partner[a] < 0:  # each arc remembers its best partner until either is merged
                increase[a] = NEVER
                for b in range(2 * s.width):
                    if b != a and group[b] == b:
                        added = 0
                        for k in range(classes + 1):
                            p, q = flow[a, k], flow[b, k]
                            added += (xlogx[p + q] - xlogx[p] - xlogx[q]) * (2 * (k == classes) - 1)
                        if added < increase[a]:
                            increase[a], partner[a] = added, b
            hidden = s.random_merges != 0 and uniform(s.random) > s.ratio / 2
            if increase[a] + hidden * (NEVER // 2) < rank:
                chosen, rank = a, increase[a] + hidden * (NEVER // 2)
        kept, gone = min(chosen, partner[chosen]), max(chosen, partner[chosen])
        note(s, MERGE, base + kept, base + gone, increase[chosen])
        for k in range(classes + 1):
            flow[kept, k] += flow[gone, k]
        for a in range(2 * s.width):
            if group[a] == gone:
                group[a] = kept
            if a == kept or partner[a] == kept or partner[a] == gone:
                partner[a] = -1


@inner
def link_layer(s: Building) -> None:
    """Lead the layer's arcs to the next layer's nodes, and move the rows there."""
    classes, base = s.cost.shape[1], 2 * s.layer_start[s.layer]
    below_start, group, count = s.layer_start[s.layer + 1], s.group, 0
    for a in range(2 * s.width):
        group[a] = s.partner[a] = -1
        if s.entropy[a >> 1] < NEVER:
            if s.flow[a, s.majority[base + a]] >= s.purity * s.flow[a, classes] - 1e-9:
                note(s, PURE, base + a, s.majority[base + a], s.layer)
            else:
                group[a] = a
                count += 1
    merge_arcs(s, count)
    width = 0
    for a in range(2 * s.width):
        if group[a] == a:
            s.partner[a] = a if s.is_tree else width
            width = s.partner[a] + 1
        if group[a] >= 0:
            v = below_start + s.partner[group[a]]
            s.nodes[(base + a) >> 1, TARGET + (a & 1)] = v
            note(s, LINK, base + a, v, s.layer)
    for i in range(len(s.y)):
        a = s.arc_of[s.layer, i] - base
        s.slot_of[i] = s.partner[group[a]] if a >= 0 and group[a] >= 0 else width
    s.width = width
