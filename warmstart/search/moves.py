"""The changes that the search tries. Each edits the graph, and lists nodes to be fitted anew."""

from __future__ import annotations

from warmstart.kernels import inner
from warmstart.native.stream import below, uniform
from warmstart.search.state import CUT, FEATURE, SEAT, TARGET, Annealing
from warmstart.search.table import set_split

# Cumulative chances of the moves; what is left inserts a node. These and the chances below come
# from factorial trials at equal work, in which only the share of insertions mattered much.
_REFIT, _REDIRECT, _SHAKE, _ROTATE, _BYPASS, _RELOCATE = 0.06, 0.23, 0.32, 0.42, 0.44, 0.51
_TO_LEAF, _RIVAL, _SHARED = 0.4, 0.2, 0.25


@inner
def plan(s: Annealing, u: int, chance: float) -> None:
    """With this chance, have the target's split fitted, if it is a node."""
    if u > s.classes and uniform(s.random) < chance:
        s.todo[s.todos] = u
        s.todos += 1


@inner
def aim(s: Annealing, u: int, side: int, level: int) -> None:
    """Point the arc at a leaf, or at some node from this layer down."""
    target = below(s.random, s.classes)
    if target == s.nodes[u, TARGET + 1 - side]:
        target = (target + 1) % s.classes
    for _ in range(0 if s.is_tree or uniform(s.random) < _TO_LEAF else 6):
        v = s.kept_sequence[below(s.random, s.kept_count)]
        if v != u and level <= s.kept_layer[v] and v != s.nodes[u, TARGET + 1 - side]:
            target = v
            if s.kept_layer[v] == level + 1 or uniform(s.random) < 0.5:
                break
    s.nodes[u, TARGET + side] = target
    s.open_arc = 2 * u + side


@inner
def divert(s: Annealing, old: int, new: int, level: int) -> int:
    """Send the arcs into `old` to `new`: all, or those from one layer. Returns a node with one."""
    parent = 0
    for at in range(s.kept_count):
        u = s.kept_sequence[at]
        for side in range(2 if at else 1):
            if s.nodes[u, TARGET + side] == old and (level < 0 or s.kept_layer[u] == level):
                s.nodes[u, TARGET + side], parent = new, u
    return parent


@inner
def insert(s: Annealing, u: int, side: int) -> None:
    """Put a new node on an arc: one that draws some rows away, or a rival of the arc's target."""
    nodes, old, new = s.nodes, s.nodes[u, TARGET + side], s.classes + 1
    while new < s.top and s.kept_layer[new] >= 0:
        new += 1
    s.top = max(s.top, new + 1)
    nodes[u, TARGET + side], nodes[new, TARGET] = new, old
    nodes[new, FEATURE], nodes[new, SEAT] = -1, below(s.random, 4096)
    kind = uniform(s.random)
    if kind < _RIVAL and old > s.classes:
        nodes[new, TARGET], nodes[new, TARGET + 1] = nodes[old, TARGET], nodes[old, TARGET + 1]
        if s.is_tree or below(s.random, 2):
            aim(s, new, below(s.random, 2), s.kept_layer[u] + 1)
    else:
        if kind > 1 - _SHARED and not s.is_tree:
            divert(s, old, new, -1 if old > s.classes else s.kept_layer[u])
        aim(s, new, 1, s.kept_layer[u] + 1)
    plan(s, new, 1.0)
    plan(s, u, 0.25)
    plan(s, old, 0.2)


@inner
def shake(s: Annealing, u: int) -> None:
    """Give the node a split without looking at the rows: a nudged, borrowed or random one."""
    kind, j, cut = below(s.random, 8), s.nodes[u, FEATURE], s.nodes[u, CUT]
    if kind < 3:
        step = 1 + int(s.rows * 0.25 * uniform(s.random) * uniform(s.random) * uniform(s.random))
        cut += step if below(s.random, 2) else -step
    elif kind < 5:
        v = s.kept_sequence[1 + below(s.random, s.kept_count - 1)]
        j, cut = s.nodes[v, FEATURE], s.nodes[v, CUT]
    else:
        pick = below(s.random, len(s.usable) + 1)
        j, cut = s.usable[pick] if pick < len(s.usable) else -1, below(s.random, s.rows + 1)
    if j < 0:
        cut = s.rows * below(s.random, 2)
    else:
        cut = s.rows if cut >= s.rows else s.first[j, max(cut, 0)]
    set_split(s, u, j, cut)


@inner
def propose(s: Annealing) -> None:
    """Make one random move."""
    nodes = s.nodes
    if s.kept_count == 1:
        if below(s.random, 4):
            insert(s, s.classes, 0)
        else:
            nodes[s.classes, TARGET] = below(s.random, s.classes)
        return
    u, side = s.kept_sequence[1 + below(s.random, s.kept_count - 1)], below(s.random, 2)
    near, far = nodes[u, TARGET + side], nodes[u, TARGET + 1 - side]
    kind = uniform(s.random)
    if kind < _REFIT:
        plan(s, u, 1.0)
    elif kind < _REDIRECT:
        aim(s, u, side, s.kept_layer[u])
        plan(s, u, 0.8)
        plan(s, nodes[u, TARGET + side], 0.2)
    elif kind < _SHAKE:
        shake(s, u)
        if uniform(s.random) < 0.9:
            plan(s, near, 1.0)
            plan(s, far, 1.0)
            plan(s, u, 0.7)
    elif kind < _ROTATE and near > s.classes:
        # The node and its child trade tests, as when two entries of a decision list swap.
        turn = below(s.random, 2)
        j, cut = nodes[u, FEATURE], nodes[u, CUT]
        set_split(s, u, nodes[near, FEATURE], nodes[near, CUT])
        set_split(s, near, j, cut)
        nodes[u, TARGET + turn], nodes[u, TARGET + 1 - turn] = nodes[near, TARGET + turn], near
        nodes[near, TARGET + side] = nodes[near, TARGET + 1 - turn]
        nodes[near, TARGET + 1 - side] = far
        plan(s, near, 0.5)
        plan(s, u, 0.5)
    else:
        removes, inserts = kind < _RELOCATE, kind >= _BYPASS
        if removes:
            plan(s, divert(s, u, near, -1), 0.0 if inserts else 0.3)
            plan(s, near, 0.0 if inserts else 0.3)
        if inserts:
            at = below(s.random, s.kept_count)
            v = s.kept_sequence[at]
            if v != u or not removes:
                insert(s, v, below(s.random, 2) if at else 0)
