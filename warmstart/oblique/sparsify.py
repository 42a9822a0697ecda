"""Taking features out of planes where that costs nothing."""

from __future__ import annotations

import numpy as np

from warmstart.oblique.descent import RESTRICT, SHIFT
from warmstart.oblique.walker import Walker

#: How many single features may refuse to leave a plane before it is left as it is.
REFUSALS = 6
#: How many features are tried alone.
SINGLES = 32


def sparsify(walker: Walker) -> None:
    """Thin each plane by backward elimination. The score never rises."""
    for u in reversed(walker.nodes()):
        if not walker.state.halt[0] and not _replace_by_one(walker, u):
            _eliminate(walker, u)


def _by_influence(walker: Walker, u: int) -> tuple[list[int], np.ndarray]:
    """The plane's features, the weakest first, and each feature's typical value at the node."""
    plane, rows = walker.state.planes[u], walker.rows_at(u)
    Z = walker.data.Z[rows[:: 1 + len(rows) // 256] if len(rows) else [0]].astype(np.float64)
    middle = np.median(Z, axis=0)
    influence = np.abs(plane[:-1]) * np.abs(Z - middle).clip(max=10).mean(axis=0)
    return [j for j in influence.argsort(kind="stable").tolist() if plane[j] != 0], middle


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
