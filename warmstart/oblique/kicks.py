"""
Random changes that take a diagram out of a local optimum.

Each returns a node that the next sweep should leave alone, so that its neighbours adapt to the
change before it can be undone; or -1.
"""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from warmstart.oblique.arrays import BLOCK
from warmstart.oblique.descent import FORCE
from warmstart.oblique.draft import Draft, Snapshot


def rebuild(draft: Draft) -> int:
    """Start again from the root."""
    _build(draft, 0, np.arange(len(draft.data.Z)), draft.random.choice((2, 3, 5, 12)))
    return -1


def regrow(draft: Draft) -> int:
    """Build a node and what lies below it afresh."""
    u = draft.random.choice(draft.nodes())
    _build(draft, u, draft.rows_at(u), draft.random.choice((1, 2, 3)))
    return -1


def grow(draft: Draft) -> int:
    """Put a new node on an arc that ends at a leaf or at a node that other arcs share."""
    state, pick = draft.state, draft.random
    nodes = draft.nodes()
    arcs = [(u, side) for u in nodes for side in (0, 1) if _free_child(draft, u, side) >= 0]
    if not arcs:
        return regrow(draft)
    # Of a few arcs, take the one with most to gain.
    options = [(*arc, _rows_on(draft, *arc)) for arc in pick.choices(arcs, k=pick.randint(1, 3))]
    u, side, rows = max(options, key=lambda option: _regret(draft, option[2]).sum())
    old, v = state.arcs[u, side], _free_child(draft, u, side)
    state.arcs[u, side] = v
    if old >= 0 and pick.random() < 0.7:
        state.arcs[v] = state.arcs[old]
        draft.set_plane(v, state.planes[old])
        draft.evaluate()
    else:
        _build(draft, v, rows, pick.choice((1, 1, 2)))
    return -1


def shake(draft: Draft) -> int:
    """Disturb a plane at random."""
    u = draft.random.choice(draft.nodes())
    plane, rows = draft.state.planes[u].copy(), draft.rows_at(u)
    if len(rows) == 0:
        return regrow(draft)
    size = math.exp(-3 * draft.random.random()) * math.sqrt(np.mean(plane[:-1] ** 2))
    turn = size * draft.noise.standard_normal(len(plane)) * (plane != 0)
    turn[-1] -= turn[:-1] @ draft.data.Z[draft.random.choice(rows)]
    draft.set_plane(u, plane + turn)
    draft.evaluate()
    return u if draft.random.random() < 0.7 else -1


def reweigh(draft: Draft) -> int:
    """Refit a plane with one side's errors made dearer."""
    u = draft.random.choice(draft.nodes())
    start = draft.state.planes[u] if draft.random.random() < 0.5 else 0.0
    draft.refit(u, start, FORCE, math.exp(draft.random.gauss(0, 1)))
    return u


def redirect(draft: Draft) -> int:
    """Point an arc somewhere else, and refit its node to that."""
    u, side = draft.random.choice(draft.nodes()), draft.random.randrange(2)
    options = [t for t in _targets(draft, u, side) if t not in draft.state.arcs[u]]
    if options:
        draft.state.arcs[u, side] = draft.random.choice(options)
    else:
        draft.state.arcs[u] = draft.state.arcs[u, ::-1].copy()
    draft.evaluate()
    draft.refit(u, draft.state.planes[u], FORCE)
    return -1


def lift(draft: Draft) -> int:
    """Replace a node by one of its children, which frees a layer below."""
    state = draft.state
    arcs = [(u, v) for u in draft.nodes() for v in state.arcs[u].tolist() if v >= 0]
    if not arcs:
        return grow(draft)
    hoist(draft, *draft.random.choice(arcs))
    return -1


def hoist(draft: Draft, u: int, v: int) -> None:
    """Put node `v`, with what lies below it, in the place of its parent `u`."""
    saved = draft.save()
    _cut(draft, u)
    _graft(draft, saved, v, u, {})
    draft.evaluate()


def insert(draft: Draft) -> int:
    """Push a node down a layer, under a new one that sends some of its rows elsewhere."""
    state, pick = draft.state, draft.random
    u, side = pick.choice(draft.nodes()), pick.randrange(2)
    saved, rows = draft.save(), draft.rows_at(u)
    _cut(draft, u)
    if (v := _free_child(draft, u, side)) < 0 or len(rows) == 0:
        draft.restore(saved)
        return shake(draft)
    state.arcs[u, side] = v
    _graft(draft, saved, u, v, {})
    state.arcs[u, 1 - side] = ~int(draft.data.cost[pick.choice(rows)].argmin())
    _fit(draft, u, rows)
    return -1


def drop_feature(draft: Draft) -> int:
    """Take a feature out of one plane or out of all, so that a rule can admit another."""
    nodes = draft.nodes()
    u = draft.random.choice(nodes)
    if features := draft.state.planes[u, :-1].nonzero()[0].tolist():
        j = draft.random.choice(features)
        for v in nodes if draft.random.random() < 0.7 else [u]:
            plane = draft.state.planes[v].copy()
            plane[j] = 0
            draft.set_plane(v, plane)
        draft.evaluate()
    return -1


def scramble(draft: Draft) -> int:
    """Give a node a random plane and random arcs, as rules may need what no data suggests."""
    state, pick = draft.state, draft.random
    u = pick.choice(draft.nodes())
    rows = draft.rows_at(u)
    for side in (0, 1):
        if pick.random() < 0.5:
            state.arcs[u, side] = pick.choice(_targets(draft, u, side))
    plane = _random_plane(draft, rows if len(rows) else np.arange(len(draft.data.Z)))
    if pick.random() < 0.5:
        plane[:-1] *= draft.noise.random(len(plane) - 1) < 0.5
    draft.set_plane(u, plane)
    draft.evaluate()
    return u


def repertoire(draft: Draft) -> list[Callable[[Draft], int]]:
    """The kicks that suit a problem, each listed as often as it should be drawn."""
    kicks: list[Callable[[Draft], int]] = [shake, reweigh, redirect, lift, insert]
    kicks += [regrow] * 6 + [grow] * 3
    if len(draft.state.load):
        kicks += [scramble] * 2
    if draft.data.by_feature:
        kicks += [drop_feature] * 4
    return kicks


def _build(draft: Draft, u: int, rows: np.ndarray, layers: int) -> None:
    """Split `rows` at node `u`, and go on below it while errors are worth a node."""
    data, state, pick = draft.data, draft.state, draft.random
    classes = data.cost.shape[1]
    first = int(data.cost[rows].sum(axis=0).argmin())
    regret = _regret(draft, rows).cumsum()
    if len(rows) and regret[-1] > 0:
        other = ~int(data.cost[rows[regret.searchsorted(regret[-1] * pick.random())]].argmin())
    else:
        other = ~((first + pick.randrange(1, classes)) % classes)
    state.arcs[u] = (~first, other) if pick.random() < 0.5 else (other, ~first)
    for side in (0, 1):
        if pick.random() < 0.3:
            state.arcs[u, side] = max(state.arcs[u, side], pick.choice(_targets(draft, u, side)))
    _fit(draft, u, rows)
    for side in pick.sample((0, 1), 2) if layers > 1 else ():
        v, below = _free_child(draft, u, side), rows[state.sides[u, rows] == side]
        if v >= 0 and not state.halt and _regret(draft, below).sum() > data.node_cost[v]:
            state.arcs[u, side] = v
            _build(draft, v, below, layers - 1)


def _fit(draft: Draft, u: int, rows: np.ndarray) -> None:
    """Give a node with new arcs a plane that really divides its rows."""
    pick = draft.random
    blind = len(rows) > 0 and pick.random() < 0.3
    plane = _random_plane(draft, rows) if blind else np.zeros(len(draft.task.plane))
    draft.set_plane(u, plane)
    draft.evaluate()
    if not blind or pick.random() < 0.5:
        draft.refit(u, plane, FORCE, math.exp(pick.gauss(0, 0.7)))


def _random_plane(draft: Draft, rows: np.ndarray) -> np.ndarray:
    """A plane in a random direction that passes between two of the rows."""
    Z, pick = draft.data.Z, draft.random
    weights, share = np.zeros(Z.shape[1]), pick.random()
    features = draft.noise.permutation(len(weights))[:BLOCK]
    weights[features] = draft.noise.standard_normal(len(features))
    through = share * (weights @ Z[pick.choice(rows)]) + (1 - share) * (
        weights @ Z[pick.choice(rows)]
    )
    return np.append(weights, 0.01 * pick.gauss(0, 1) - through)


def _regret(draft: Draft, rows: np.ndarray) -> np.ndarray:
    """What each row loses if all get the one class that suits them best together."""
    cost = draft.data.cost[rows]
    return cost[:, cost.sum(axis=0).argmin()] - cost.min(axis=1)


def _rows_on(draft: Draft, u: int, side: int) -> np.ndarray:
    rows = draft.rows_at(u)
    return rows[draft.state.sides[u, rows] == side]


def _targets(draft: Draft, u: int, side: int) -> list[int]:
    """The leaves and used nodes at which an arc may point."""
    below = range(*draft.data.children[2 * u + side].tolist())
    return [*range(-draft.data.cost.shape[1], 0), *(v for v in below if draft.state.used[v])]


def _free_child(draft: Draft, u: int, side: int) -> int:
    """An unused node at which an arc may point, or -1."""
    below = range(*draft.data.children[2 * u + side].tolist())
    free = [v for v in below if not draft.state.used[v]]
    return draft.random.choice(free) if free else -1


def _cut(draft: Draft, u: int) -> None:
    """Free the nodes that only `u` leads to."""
    draft.state.arcs[u] = -1
    draft.evaluate()


def _graft(draft: Draft, saved: Snapshot, old: int, u: int, copies: dict[int, int]) -> None:
    """Copy node `old` of a snapshot to place `u`, and as much of what lies below it as fits."""
    state, at = draft.state, int(saved.nodes.searchsorted(old))
    state.planes[u], state.sides[u] = saved.planes[at], saved.sides[at]
    state.used[u], state.settled[u], copies[old] = True, 0, u
    for side, target in enumerate(saved.arcs[at].tolist()):
        if target >= 0 and target not in copies and (v := _free_child(draft, u, side)) >= 0:
            _graft(draft, saved, target, v, copies)
        if target >= 0 and target not in copies:
            state.arcs[u, side] = draft.random.choice(_targets(draft, u, side))
        else:
            state.arcs[u, side] = copies.get(target, target)
