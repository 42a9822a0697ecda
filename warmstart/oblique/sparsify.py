"""Taking features out of planes where that costs nothing."""

from __future__ import annotations

import numpy as np

from warmstart.oblique.arrays import BLOCK
from warmstart.oblique.descent import RESTRICT, SHIFT, retarget
from warmstart.oblique.kicks import hoist
from warmstart.oblique.walker import Walker

#: How many single features may refuse to leave a plane before it is left as it is.
REFUSALS = 6
#: How many features are tried alone.
SINGLES = 32


def sparsify(walker: Walker) -> None:
    """Remove idle nodes, and thin each plane by backward elimination. The score never rises."""
    _remove_idle_nodes(walker)
    for u in reversed(walker.nodes()):
        if not walker.state.halt[0] and not _replace_by_one(walker, u):
            _eliminate(walker, u)
    _remove_idle_nodes(walker)


def _remove_idle_nodes(walker: Walker) -> None:
    """Replace nodes by a leaf or by one of their children, where the score allows."""
    state = walker.state
    for u in reversed(walker.nodes()):
        for side in (0, 1):
            if state.used[u] and (v := int(state.arcs[u, side])) >= 0 and not state.halt[0]:
                saved, before = walker.save(), walker.score
                hoist(walker, u, v)
                if walker.score > before or state.used.sum() >= len(saved.nodes):
                    walker.restore(saved)
        if state.used[u] and not state.halt[0]:
            retarget(walker.data, state, walker.task, u, True)


def _by_influence(walker: Walker, u: int) -> tuple[list[int], np.ndarray]:
    """The plane's features, the weakest first, and each feature's typical value at the node."""
    plane, rows = walker.state.planes[u], walker.rows_at(u)
    features, middle = plane[:-1].nonzero()[0], np.zeros(len(plane))
    sample = rows[:: 1 + len(rows) // 256] if len(rows) else np.arange(1)
    Z = walker.data.Z[sample[:, None], features]
    middle[features] = np.median(Z, axis=0)
    spread = (Z - middle[features]).clip(-10, 10)
    spread -= spread.mean(axis=0)
    variance = (spread**2).sum(axis=0)
    if len(features) <= BLOCK:
        # What the other features can stand in for does not count.
        variance = 1 / np.linalg.inv(spread.T @ spread + np.diag(1e-3 * variance + 1e-9)).diagonal()
    return features[(plane[features] ** 2 * variance).argsort(kind="stable")].tolist(), middle


def _replace_by_one(walker: Walker, u: int) -> bool:
    """Try a constant split, and then splits on a single feature."""
    state = walker.state
    old, before = state.planes[u].copy(), walker.score
    for offset in (-1.0, 1.0):
        walker.set_plane(u, np.append(np.zeros(len(old) - 1), offset))
        if walker.evaluate() <= before:
            return True
    walker.set_plane(u, old)
    walker.evaluate()
    for j in _by_influence(walker, u)[0][::-1][:SINGLES]:
        for sign in (1, -1):
            plane = np.zeros(len(old))
            plane[j] = sign
            if state.halt[0] or walker.refit(u, plane, SHIFT):
                return True
    return False


def _eliminate(walker: Walker, u: int) -> None:
    """Drop the weakest features, many at a time while that works, and refit the rest."""
    needed: set[int] = set()
    batch = len(walker.task.plane)
    while len(needed) < REFUSALS and not walker.state.halt[0]:
        features, middle = _by_influence(walker, u)
        batch = max(1, min(batch, len(features) // 2))
        dropped = [j for j in features if j not in needed][:batch]
        if len(features) < 2 or not dropped:
            return
        plane = walker.state.planes[u].copy()
        plane[-1] += plane[dropped] @ middle[dropped]
        plane[dropped] = 0
        if not (walker.refit(u, plane, SHIFT) or walker.refit(u, plane, RESTRICT)):
            needed.update(dropped if batch == 1 else ())
            batch //= 2
