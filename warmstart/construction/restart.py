"""Algorithm 2 of the thesis, and the loop of restarts around both algorithms."""

from __future__ import annotations

from warmstart.construction.grow import link_layer, note, open_layer, scan, split_layer
from warmstart.construction.state import FEATURE, PRUNE, TARGET, Building
from warmstart.kernels import inner, kernel
from warmstart.native.stream import uniform


@inner
def cost_of_nodes(s: Building, without: int) -> float:
    """What the nodes cost that the root reaches without passing this one. Marks them as used."""
    used, total = s.used, 0.0
    for u in range(len(used)):
        used[u] = 0
    used[0] = s.nodes[0, FEATURE] >= 0
    for u in range(len(used)):
        if used[u] and u != without:
            total += s.node_cost[u]
            for side in range(2):
                if s.nodes[u, TARGET + side] >= 0:
                    used[s.nodes[u, TARGET + side]] = 1
    return total


@inner
def prune(s: Building) -> None:
    """From the last layer up, drop each node next to a leaf that does not earn its cost."""
    nodes, saving, predicted, rows = s.nodes, s.saving, s.predicted, len(s.y)
    for layer in range(s.layer, -1, -1):
        start, stop = s.layer_start[layer], s.layer_start[layer + 1]
        for u in range(start, stop):
            saving[u] = 0.0
        for i in range(rows):
            arc = s.arc_of[layer, i]
            if arc >= 0:
                if nodes[arc >> 1, TARGET + (arc & 1)] < 0:
                    predicted[i] = s.majority[arc]
                if layer:
                    instead = s.majority[s.arc_of[layer - 1, i]]
                    saving[arc >> 1] += s.cost[i, instead] - s.cost[i, predicted[i]]
        for v in range(start, stop if layer and s.bottom_up else start):
            if nodes[v, FEATURE] < 0 or min(nodes[v, TARGET], nodes[v, TARGET + 1]) >= 0:
                continue
            gain = s.node_cost[v]
            if max(nodes[v, TARGET], nodes[v, TARGET + 1]) >= 0:  # its descendants may go too
                gain = cost_of_nodes(s, -1) - cost_of_nodes(s, v)
            if gain >= saving[v] - 1e-12:
                note(s, PRUNE, v, layer, 0)
                for arc in range(2 * s.layer_start[layer - 1], 2 * start):
                    if nodes[arc >> 1, TARGET + (arc & 1)] == v:
                        nodes[arc >> 1, TARGET + (arc & 1)] = ~s.majority[arc]
    s.objective = cost_of_nodes(s, -1)
    for i in range(rows):
        s.objective += s.cost[i, predicted[i]]


@kernel
def construct(s: Building, work: int, restarts: int, hurry: bool) -> bool:
    """
    Go on until the work is spent, `restarts` are done, or one beats `to_beat`: then say True.

    With `hurry`, the diagram under way ends with the features and layers seen so far.
    """
    rows, features = s.X.shape
    work += s.work
    while s.work < work and s.restarts < restarts:
        s.work += 3 * rows + 20 * s.width
        if s.feature < 0:
            s.layer = s.logged = 0
            s.width = 1
            s.ratio = s.least_ratio + (s.most_ratio - s.least_ratio) * uniform(s.random)
            for u in range(len(s.nodes)):
                s.nodes[u, FEATURE] = s.nodes[u, TARGET] = s.nodes[u, TARGET + 1] = -1
            for i in range(rows):
                s.slot_of[i] = s.predicted[i] = 0
        elif s.feature < features and not hurry:
            scan(s)
            continue
        else:
            s.work += 20 * rows
            split_layer(s)
            grows = s.layer + 2 < len(s.layer_start) and not hurry
            if grows:
                link_layer(s)
            if not grows or s.width == 0:
                prune(s)
                s.restarts += 1
                s.feature = -1
                if s.objective < s.to_beat and s.nodes[0, FEATURE] >= 0:
                    return True
                continue
            s.layer += 1
        open_layer(s)
    return False
