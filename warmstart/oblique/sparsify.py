"""Taking features out of planes where that costs nothing."""

from __future__ import annotations

import numpy as np

from warmstart.oblique.data import MOST_FREE
from warmstart.oblique.perturbations import replace_by_child
from warmstart.oblique.working_diagram import WorkingDiagram

#: How many single features may refuse to leave a plane before it is left as it is.
REFUSALS = 6
#: How many features are tried alone.
SINGLES = 32


def sparsify(working: WorkingDiagram) -> None:
    """Remove idle nodes, and thin each plane by backward elimination. The score never rises."""
    _remove_idle_nodes(working)
    for u in reversed(working.nodes()):
        if not working.halted and not _replace_by_one(working, u):
            _eliminate(working, u)
    _remove_idle_nodes(working)


def _remove_idle_nodes(working: WorkingDiagram) -> None:
    """Replace nodes by a leaf or by one of their children, where the score allows."""
    arrays = working.arrays
    for u in reversed(working.nodes()):
        for side in (0, 1):
            if arrays.used[u] and (v := int(arrays.arcs[u, side])) >= 0 and not working.halted:
                saved, before = working.save(), working.score
                replace_by_child(working, u, v)
                if working.score > before or arrays.used.sum() >= len(saved.nodes):
                    working.restore(saved)
        if arrays.used[u] and not working.halted:
            working.improve_arcs(u, prune=True)


def _by_influence(working: WorkingDiagram, u: int) -> tuple[list[int], np.ndarray]:
    """The plane's features, the weakest first, and each feature's typical value at the node."""
    plane, samples = working.arrays.planes[u], working.samples_at(u)
    features, middle = plane[:-1].nonzero()[0], np.zeros(len(plane))
    some = samples[:: 1 + len(samples) // 256] if len(samples) else np.arange(1)
    values = working.data.values[some[:, None], features]
    middle[features] = np.median(values, axis=0)
    spread = (values - middle[features]).clip(-10, 10)
    spread -= spread.mean(axis=0)
    variance = (spread**2).sum(axis=0)
    if len(features) <= MOST_FREE:
        # What the other features can stand in for does not count.
        variance = 1 / np.linalg.inv(spread.T @ spread + np.diag(1e-3 * variance + 1e-9)).diagonal()
    return features[(plane[features] ** 2 * variance).argsort(kind="stable")].tolist(), middle


def _replace_by_one(working: WorkingDiagram, u: int) -> bool:
    """Try a constant split, and then splits on a single feature."""
    arrays = working.arrays
    old, before = arrays.planes[u].copy(), working.score
    for offset in (-1.0, 1.0):
        working.set_plane(u, np.append(np.zeros(len(old) - 1), offset))
        if working.evaluate() <= before:
            return True
    working.set_plane(u, old)
    working.evaluate()
    for j in _by_influence(working, u)[0][::-1][:SINGLES]:
        for sign in (1, -1):
            plane = np.zeros(len(old))
            plane[j] = sign
            if working.halted or working.try_direction(u, plane):
                return True
    return False


def _eliminate(working: WorkingDiagram, u: int) -> None:
    """Drop the weakest features, many at a time while that works, and refit the rest."""
    needed: set[int] = set()
    batch = working.data.features + 1
    while len(needed) < REFUSALS and not working.halted:
        features, middle = _by_influence(working, u)
        batch = max(1, min(batch, len(features) // 2))
        dropped = [j for j in features if j not in needed][:batch]
        if len(features) < 2 or not dropped:
            return
        plane = working.arrays.planes[u].copy()
        plane[-1] += plane[dropped] @ middle[dropped]
        plane[dropped] = 0
        if not (working.try_direction(u, plane) or working.try_features(u, plane)):
            needed.update(dropped if batch == 1 else ())
            batch //= 2
