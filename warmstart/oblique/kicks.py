"""
Random changes that take a diagram out of a local optimum.

Each returns a node that the next sweep should leave alone, so that its neighbours adapt to the
change before it can be undone; or -1.
"""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from warmstart.oblique.arrays import BLOCK, TESTS, USES
from warmstart.oblique.descent import FORCE
from warmstart.oblique.walker import Snapshot, Walker


def rebuild(walker: Walker) -> int:
    """Start again from the root."""
    _build(walker, 0, np.arange(len(walker.data.Z)), walker.random.choice((2, 3, 5, 12)))
    return -1


def regrow(walker: Walker) -> int:
    """Build a node and what lies below it afresh."""
    u = walker.random.choice(walker.nodes())
    _build(walker, u, walker.rows_at(u), walker.random.choice((1, 2, 3)))
    return -1


def grow(walker: Walker) -> int:
    """Put a new node on an arc that ends at a leaf or at a node that other arcs share."""
    state, pick = walker.state, walker.random
    nodes = walker.nodes()
    arcs = [(u, side) for u in nodes for side in (0, 1) if _free_child(walker, u, side) >= 0]
    if not arcs:
        return regrow(walker)
    # Of a few arcs, take the one with most to gain.
    options = [(*arc, _rows_on(walker, *arc)) for arc in pick.choices(arcs, k=pick.randint(1, 3))]
    u, side, rows = max(options, key=lambda option: _regret(walker, option[2]).sum())
    old, v = state.arcs[u, side], _free_child(walker, u, side)
    state.arcs[u, side] = v
    if old >= 0 and pick.random() < 0.7:
        state.arcs[v] = state.arcs[old]
        walker.set_plane(v, state.planes[old])
        walker.evaluate()
    else:
        _build(walker, v, rows, pick.choice((1, 1, 2)))
    return -1


def shake(walker: Walker) -> int:
    """Disturb a plane at random."""
    u = walker.random.choice(walker.nodes())
    plane, rows = walker.state.planes[u].copy(), walker.rows_at(u)
    if len(rows) == 0:
        return regrow(walker)
    size = math.exp(-3 * walker.random.random()) * math.sqrt(np.mean(plane[:-1] ** 2))
    turn = size * walker.noise.standard_normal(len(plane)) * (plane != 0)
    turn[-1] -= turn[:-1] @ walker.data.Z[walker.random.choice(rows)]
    walker.set_plane(u, plane + turn)
    walker.evaluate()
    return u if walker.random.random() < 0.7 else -1


def reweigh(walker: Walker) -> int:
    """Refit a plane with one side's errors made dearer."""
    u = walker.random.choice(walker.nodes())
    start = walker.state.planes[u] if walker.random.random() < 0.5 else 0.0
    walker.refit(u, start, FORCE, math.exp(walker.random.gauss(0, 1)))
    return u


def redirect(walker: Walker) -> int:
    """Point an arc somewhere else, and refit its node to that."""
    u, side = walker.random.choice(walker.nodes()), walker.random.randrange(2)
    options = [t for t in _targets(walker, u, side) if t not in walker.state.arcs[u]]
    if options:
        walker.state.arcs[u, side] = walker.random.choice(options)
    else:
        walker.state.arcs[u] = walker.state.arcs[u, ::-1].copy()
    walker.evaluate()
    walker.refit(u, walker.state.planes[u], FORCE)
    return -1


def lift(walker: Walker) -> int:
    """Replace a node by one of its children, which frees a layer below."""
    state = walker.state
    arcs = [(u, v) for u in walker.nodes() for v in state.arcs[u].tolist() if v >= 0]
    if not arcs:
        return grow(walker)
    hoist(walker, *walker.random.choice(arcs))
    return -1


def hoist(walker: Walker, u: int, v: int) -> None:
    """Put node `v`, with what lies below it, in the place of its parent `u`."""
    saved = walker.save()
    _cut(walker, u)
    _graft(walker, saved, v, u, {})
    walker.evaluate()


def insert(walker: Walker) -> int:
    """Push a node down a layer, under a new one that sends some of its rows elsewhere."""
    state, pick = walker.state, walker.random
    u, side = pick.choice(walker.nodes()), pick.randrange(2)
    saved, rows = walker.save(), walker.rows_at(u)
    _cut(walker, u)
    if (v := _free_child(walker, u, side)) < 0 or len(rows) == 0:
        walker.restore(saved)
        return shake(walker)
    state.arcs[u, side] = v
    _graft(walker, saved, u, v, {})
    state.arcs[u, 1 - side] = ~int(walker.data.cost[pick.choice(rows)].argmin())
    _fit(walker, u, rows)
    return -1


def drop_feature(walker: Walker) -> int:
    """Take a feature out of one plane or out of all, so that a rule can admit another."""
    nodes = walker.nodes()
    u = walker.random.choice(nodes)
    if features := walker.state.planes[u, :-1].nonzero()[0].tolist():
        j = walker.random.choice(features)
        for v in nodes if walker.random.random() < 0.7 else [u]:
            plane = walker.state.planes[v].copy()
            plane[j] = 0
            walker.set_plane(v, plane)
        walker.evaluate()
    return -1


def scramble(walker: Walker) -> int:
    """Give a node a random plane and random arcs, as rules may need what no data suggests."""
    state, pick = walker.state, walker.random
    u = pick.choice(walker.nodes())
    rows = walker.rows_at(u)
    for side in (0, 1):
        if pick.random() < 0.5:
            state.arcs[u, side] = pick.choice(_targets(walker, u, side))
    plane = _random_plane(walker, rows if len(rows) else np.arange(len(walker.data.Z)))
    if pick.random() < 0.5:
        plane[:-1] *= walker.noise.random(len(plane) - 1) < 0.5
    walker.set_plane(u, plane)
    walker.evaluate()
    return u


def repertoire(walker: Walker) -> list[Callable[[Walker], int]]:
    """The kicks that suit a problem, each listed as often as it should be drawn."""
    kicks: list[Callable[[Walker], int]] = [shake, reweigh, redirect, lift, insert]
    kicks += [regrow] * 6 + [grow] * 3
    if len(walker.data.upper):
        kicks += [scramble] * 2
    if max(walker.data.offset[TESTS], walker.data.offset[USES]) >= 0:
        kicks += [drop_feature] * 4
    return kicks


def _build(walker: Walker, u: int, rows: np.ndarray, layers: int) -> None:
    """Split `rows` at node `u`, and go on below it while errors are worth a node."""
    data, state, pick = walker.data, walker.state, walker.random
    classes = data.cost.shape[1]
    first = int(data.cost[rows].sum(axis=0).argmin())
    regret = _regret(walker, rows).cumsum()
    if len(rows) and regret[-1] > 0:
        other = ~int(data.cost[rows[regret.searchsorted(regret[-1] * pick.random())]].argmin())
    else:
        other = ~((first + pick.randrange(1, classes)) % classes)
    state.arcs[u] = (~first, other) if pick.random() < 0.5 else (other, ~first)
    for side in (0, 1):
        if pick.random() < 0.3:
            state.arcs[u, side] = max(state.arcs[u, side], pick.choice(_targets(walker, u, side)))
    _fit(walker, u, rows)
    for side in pick.sample((0, 1), 2) if layers > 1 else ():
        v, below = _free_child(walker, u, side), rows[state.sides[u, rows] == side]
        if v >= 0 and not state.halt[0] and _regret(walker, below).sum() > data.node_cost[v]:
            state.arcs[u, side] = v
            _build(walker, v, below, layers - 1)


def _fit(walker: Walker, u: int, rows: np.ndarray) -> None:
    """Give a node with new arcs a plane that really divides its rows."""
    pick = walker.random
    blind = len(rows) > 0 and pick.random() < 0.3
    plane = _random_plane(walker, rows) if blind else np.zeros(len(walker.task.plane))
    walker.set_plane(u, plane)
    walker.evaluate()
    if not blind or pick.random() < 0.5:
        walker.refit(u, plane, FORCE, math.exp(pick.gauss(0, 0.7)))


def _random_plane(walker: Walker, rows: np.ndarray) -> np.ndarray:
    """A plane in a random direction that passes between two of the rows."""
    Z, pick = walker.data.Z, walker.random
    weights, share = np.zeros(Z.shape[1]), pick.random()
    features = walker.noise.permutation(len(weights))[:BLOCK]
    weights[features] = walker.noise.standard_normal(len(features))
    through = share * (weights @ Z[pick.choice(rows)]) + (1 - share) * (
        weights @ Z[pick.choice(rows)]
    )
    return np.append(weights, 0.01 * pick.gauss(0, 1) - through)


def _regret(walker: Walker, rows: np.ndarray) -> np.ndarray:
    """What each row loses if all get the one class that suits them best together."""
    cost = walker.data.cost[rows]
    return cost[:, cost.sum(axis=0).argmin()] - cost.min(axis=1)


def _rows_on(walker: Walker, u: int, side: int) -> np.ndarray:
    rows = walker.rows_at(u)
    return rows[walker.state.sides[u, rows] == side]


def _targets(walker: Walker, u: int, side: int) -> list[int]:
    """The leaves and used nodes at which an arc may point."""
    below = range(*walker.data.children[u, side].tolist())
    return [*range(-walker.data.cost.shape[1], 0), *(v for v in below if walker.state.used[v])]


def _free_child(walker: Walker, u: int, side: int) -> int:
    """An unused node at which an arc may point, or -1."""
    below = range(*walker.data.children[u, side].tolist())
    free = [v for v in below if not walker.state.used[v]]
    return walker.random.choice(free) if free else -1


def _cut(walker: Walker, u: int) -> None:
    """Free the nodes that only `u` leads to."""
    walker.state.arcs[u] = -1
    walker.evaluate()


def _graft(walker: Walker, saved: Snapshot, old: int, u: int, copies: dict[int, int]) -> None:
    """Copy node `old` of a snapshot to place `u`, and as much of what lies below it as fits."""
    state, at = walker.state, int(saved.nodes.searchsorted(old))
    state.planes[u], state.sides[u] = saved.planes[at], saved.sides[at]
    state.used[u], state.settled[u], copies[old] = True, 0, u
    for side, target in enumerate(saved.arcs[at].tolist()):
        if target >= 0 and target not in copies and (v := _free_child(walker, u, side)) >= 0:
            _graft(walker, saved, target, v, copies)
        if target >= 0 and target not in copies:
            state.arcs[u, side] = walker.random.choice(_targets(walker, u, side))
        else:
            state.arcs[u, side] = copies.get(target, target)
