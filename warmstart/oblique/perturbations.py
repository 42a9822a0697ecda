"""
Random changes that take a diagram out of a local optimum.

Each returns a node that the next sweep should leave alone, so that its neighbours adapt to the
change before it can be undone; or -1.
"""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from warmstart.oblique.data import MOST_FREE
from warmstart.oblique.working_diagram import Snapshot, WorkingDiagram

Perturbation = Callable[[WorkingDiagram], int]


def restart(working: WorkingDiagram) -> int:
    """Start again from the root."""
    _build(working, 0, np.arange(working.data.samples), working.random.choice((2, 3, 5, 12)))
    return -1


def rebuild_below(working: WorkingDiagram) -> int:
    """Build a node and what lies below it afresh."""
    u = working.random.choice(working.nodes())
    _build(working, u, working.samples_at(u), working.random.choice((1, 2, 3)))
    return -1


def add_node(working: WorkingDiagram) -> int:
    """Put a new node on an arc that ends at a leaf or at a node that other arcs share."""
    arrays, pick = working.arrays, working.random
    nodes = working.nodes()
    arcs = [(u, side) for u in nodes for side in (0, 1) if _free_child(working, u, side) >= 0]
    if not arcs:
        return rebuild_below(working)
    # Of a few arcs, take the one with most to gain.
    few = pick.choices(arcs, k=pick.randint(1, 3))
    options = [(*arc, _samples_on(working, *arc)) for arc in few]
    u, side, samples = max(options, key=lambda option: _regret(working, option[2]).sum())
    old, v = arrays.arcs[u, side], _free_child(working, u, side)
    arrays.arcs[u, side] = v
    if old >= 0 and pick.random() < 0.7:
        arrays.arcs[v] = arrays.arcs[old]
        working.set_plane(v, arrays.planes[old])
        working.evaluate()
    else:
        _build(working, v, samples, pick.choice((1, 1, 2)))
    return -1


def jitter(working: WorkingDiagram) -> int:
    """Disturb a plane at random."""
    u = working.random.choice(working.nodes())
    plane, samples = working.arrays.planes[u].copy(), working.samples_at(u)
    if len(samples) == 0:
        return rebuild_below(working)
    size = math.exp(-3 * working.random.random()) * math.sqrt(np.mean(plane[:-1] ** 2))
    turn = size * working.noise.standard_normal(len(plane)) * (plane != 0)
    turn[-1] -= turn[:-1] @ working.data.values[working.random.choice(samples)]
    working.set_plane(u, plane + turn)
    working.evaluate()
    return u if working.random.random() < 0.7 else -1


def reweigh(working: WorkingDiagram) -> int:
    """Refit a plane with one side's errors made dearer."""
    u = working.random.choice(working.nodes())
    plane = working.arrays.planes[u]
    start = plane if working.random.random() < 0.5 else np.zeros_like(plane)
    working.force_plane(u, start, math.exp(working.random.gauss(0, 1)))
    return u


def redirect(working: WorkingDiagram) -> int:
    """Point an arc somewhere else, and refit its node to that."""
    u, side = working.random.choice(working.nodes()), working.random.randrange(2)
    options = [t for t in _targets(working, u, side) if t not in working.arrays.arcs[u]]
    if options:
        working.arrays.arcs[u, side] = working.random.choice(options)
    else:
        working.arrays.arcs[u] = working.arrays.arcs[u, ::-1].copy()
    working.evaluate()
    working.force_plane(u, working.arrays.planes[u])
    return -1


def remove_node(working: WorkingDiagram) -> int:
    """Replace a node by one of its children, which frees a layer below."""
    arrays = working.arrays
    arcs = [(u, v) for u in working.nodes() for v in arrays.arcs[u].tolist() if v >= 0]
    if not arcs:
        return add_node(working)
    replace_by_child(working, *working.random.choice(arcs))
    return -1


def replace_by_child(working: WorkingDiagram, u: int, v: int) -> None:
    """Put node `v`, with what lies below it, in the place of its parent `u`."""
    saved = working.save()
    _cut(working, u)
    _copy_below(working, saved, v, u, {})
    working.evaluate()


def insert_node(working: WorkingDiagram) -> int:
    """Push a node down a layer, under a new one that sends some of its samples elsewhere."""
    arrays, pick = working.arrays, working.random
    u, side = pick.choice(working.nodes()), pick.randrange(2)
    saved, samples = working.save(), working.samples_at(u)
    _cut(working, u)
    if (v := _free_child(working, u, side)) < 0 or len(samples) == 0:
        working.restore(saved)
        return jitter(working)
    arrays.arcs[u, side] = v
    _copy_below(working, saved, u, v, {})
    arrays.arcs[u, 1 - side] = ~int(working.data.costs[pick.choice(samples)].argmin())
    _fit(working, u, samples)
    return -1


def drop_feature(working: WorkingDiagram) -> int:
    """Take a feature out of one plane or out of all, so that a rule can admit another."""
    nodes = working.nodes()
    u = working.random.choice(nodes)
    if features := working.arrays.planes[u, :-1].nonzero()[0].tolist():
        j = working.random.choice(features)
        for v in nodes if working.random.random() < 0.7 else [u]:
            plane = working.arrays.planes[v].copy()
            plane[j] = 0
            working.set_plane(v, plane)
        working.evaluate()
    return -1


def randomise(working: WorkingDiagram) -> int:
    """Give a node a random plane and random arcs, as rules may need what no data suggests."""
    arrays, pick = working.arrays, working.random
    u = pick.choice(working.nodes())
    samples = working.samples_at(u)
    for side in (0, 1):
        if pick.random() < 0.5:
            arrays.arcs[u, side] = pick.choice(_targets(working, u, side))
    plane = _random_plane(working, samples if len(samples) else np.arange(working.data.samples))
    if pick.random() < 0.5:
        plane[:-1] *= working.noise.random(len(plane) - 1) < 0.5
    working.set_plane(u, plane)
    working.evaluate()
    return u


def suitable(working: WorkingDiagram) -> list[Perturbation]:
    """The perturbations that suit a problem, each listed as often as it should be drawn."""
    drawn: list[Perturbation] = [jitter, reweigh, redirect, remove_node, insert_node]
    drawn += [rebuild_below] * 6 + [add_node] * 3
    if working.has_forms:
        drawn += [randomise] * 2
    if working.data.has_feature_terms:
        drawn += [drop_feature] * 4
    return drawn


def _build(working: WorkingDiagram, u: int, samples: np.ndarray, layers: int) -> None:
    """Split `samples` at node `u`, and go on below it while errors are worth a node."""
    data, arrays, pick = working.data, working.arrays, working.random
    classes = data.classes
    first = int(data.costs[samples].sum(axis=0).argmin())
    regret = _regret(working, samples).cumsum()
    if len(samples) and regret[-1] > 0:
        other = ~int(data.costs[samples[regret.searchsorted(regret[-1] * pick.random())]].argmin())
    else:
        other = ~((first + pick.randrange(1, classes)) % classes)
    arrays.arcs[u] = (~first, other) if pick.random() < 0.5 else (other, ~first)
    for side in (0, 1):
        if pick.random() < 0.3:
            target = pick.choice(_targets(working, u, side))
            arrays.arcs[u, side] = max(arrays.arcs[u, side], target)
    _fit(working, u, samples)
    for side in pick.sample((0, 1), 2) if layers > 1 else ():
        v, below = _free_child(working, u, side), samples[arrays.sides[u, samples] == side]
        if v >= 0 and not working.interrupted and _regret(working, below).sum() > data.node_cost[v]:
            arrays.arcs[u, side] = v
            _build(working, v, below, layers - 1)


def _fit(working: WorkingDiagram, u: int, samples: np.ndarray) -> None:
    """Give a node with new arcs a plane that really divides its samples."""
    pick = working.random
    blind = len(samples) > 0 and pick.random() < 0.3
    plane = _random_plane(working, samples) if blind else np.zeros(working.data.features + 1)
    working.set_plane(u, plane)
    working.evaluate()
    if not blind or pick.random() < 0.5:
        working.force_plane(u, plane, math.exp(pick.gauss(0, 0.7)))


def _random_plane(working: WorkingDiagram, samples: np.ndarray) -> np.ndarray:
    """A plane in a random direction that passes between two of the samples."""
    values, pick = working.data.values, working.random
    weights, share = np.zeros(values.shape[1]), pick.random()
    features = working.noise.permutation(len(weights))[:MOST_FREE]
    weights[features] = working.noise.standard_normal(len(features))
    one, other = (weights @ values[pick.choice(samples)] for _ in range(2))
    through = share * one + (1 - share) * other
    return np.append(weights, 0.01 * pick.gauss(0, 1) - through)


def _regret(working: WorkingDiagram, samples: np.ndarray) -> np.ndarray:
    """What each sample loses if all get the one class that suits them best together."""
    cost = working.data.costs[samples]
    return cost[:, cost.sum(axis=0).argmin()] - cost.min(axis=1)


def _samples_on(working: WorkingDiagram, u: int, side: int) -> np.ndarray:
    samples = working.samples_at(u)
    return samples[working.arrays.sides[u, samples] == side]


def _targets(working: WorkingDiagram, u: int, side: int) -> list[int]:
    """The leaves and used nodes at which an arc may point."""
    below = range(*working.data.children[2 * u + side].tolist())
    return [*range(-working.data.classes, 0), *(v for v in below if working.arrays.used[v])]


def _free_child(working: WorkingDiagram, u: int, side: int) -> int:
    """An unused node at which an arc may point, or -1."""
    below = range(*working.data.children[2 * u + side].tolist())
    free = [v for v in below if not working.arrays.used[v]]
    return working.random.choice(free) if free else -1


def _cut(working: WorkingDiagram, u: int) -> None:
    """Free the nodes that only `u` leads to."""
    working.arrays.arcs[u] = ~0
    working.evaluate()


def _copy_below(
    working: WorkingDiagram, saved: Snapshot, old: int, u: int, copies: dict[int, int]
) -> None:
    """Copy node `old` of a snapshot to place `u`, and as much of what lies below it as fits."""
    arrays, at = working.arrays, int(saved.nodes.searchsorted(old))
    arrays.planes[u], arrays.sides[u] = saved.planes[at], saved.sides[at]
    arrays.used[u], arrays.settled[u], copies[old] = True, 0, u
    for side, target in enumerate(saved.arcs[at].tolist()):
        if target >= 0 and target not in copies and (v := _free_child(working, u, side)) >= 0:
            _copy_below(working, saved, target, v, copies)
        if target >= 0 and target not in copies:
            arrays.arcs[u, side] = working.random.choice(_targets(working, u, side))
        else:
            arrays.arcs[u, side] = copies.get(target, target)
