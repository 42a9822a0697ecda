"""Taking features out of planes where that costs nothing."""

from __future__ import annotations

import numpy as np

from warmstart.oblique.arrays import BLOCK
from warmstart.oblique.descent import RESTRICT, SHIFT, retarget
from warmstart.oblique.draft import Draft
from warmstart.oblique.kicks import hoist

#: How many single features may refuse to leave a plane before it is left as it is.
REFUSALS = 6
#: How many features are tried alone.
SINGLES = 32


def sparsify(draft: Draft) -> None:
    """Remove idle nodes, and thin each plane by backward elimination. The score never rises."""
    _remove_idle_nodes(draft)
    for u in reversed(draft.nodes()):
        if not draft.halted and not _replace_by_one(draft, u):
            _eliminate(draft, u)
    _remove_idle_nodes(draft)


def _remove_idle_nodes(draft: Draft) -> None:
    """Replace nodes by a leaf or by one of their children, where the score allows."""
    state = draft.state
    for u in reversed(draft.nodes()):
        for side in (0, 1):
            if state.used[u] and (v := int(state.arcs[u, side])) >= 0 and not draft.halted:
                saved, before = draft.save(), draft.score
                hoist(draft, u, v)
                if draft.score > before or state.used.sum() >= len(saved.nodes):
                    draft.restore(saved)
        if state.used[u] and not draft.halted:
            retarget(draft.data, state, draft.task, u, True)


def _by_influence(draft: Draft, u: int) -> tuple[list[int], np.ndarray]:
    """The plane's features, the weakest first, and each feature's typical value at the node."""
    plane, rows = draft.state.planes[u], draft.rows_at(u)
    features, middle = plane[:-1].nonzero()[0], np.zeros(len(plane))
    sample = rows[:: 1 + len(rows) // 256] if len(rows) else np.arange(1)
    Z = draft.data.Z[sample[:, None], features]
    middle[features] = np.median(Z, axis=0)
    spread = (Z - middle[features]).clip(-10, 10)
    spread -= spread.mean(axis=0)
    variance = (spread**2).sum(axis=0)
    if len(features) <= BLOCK:
        # What the other features can stand in for does not count.
        variance = 1 / np.linalg.inv(spread.T @ spread + np.diag(1e-3 * variance + 1e-9)).diagonal()
    return features[(plane[features] ** 2 * variance).argsort(kind="stable")].tolist(), middle


def _replace_by_one(draft: Draft, u: int) -> bool:
    """Try a constant split, and then splits on a single feature."""
    state = draft.state
    old, before = state.planes[u].copy(), draft.score
    for offset in (-1.0, 1.0):
        draft.set_plane(u, np.append(np.zeros(len(old) - 1), offset))
        if draft.evaluate() <= before:
            return True
    draft.set_plane(u, old)
    draft.evaluate()
    for j in _by_influence(draft, u)[0][::-1][:SINGLES]:
        for sign in (1, -1):
            plane = np.zeros(len(old))
            plane[j] = sign
            if draft.halted or draft.refit(u, plane, SHIFT):
                return True
    return False


def _eliminate(draft: Draft, u: int) -> None:
    """Drop the weakest features, many at a time while that works, and refit the rest."""
    needed: set[int] = set()
    batch = len(draft.task.plane)
    while len(needed) < REFUSALS and not draft.halted:
        features, middle = _by_influence(draft, u)
        batch = max(1, min(batch, len(features) // 2))
        dropped = [j for j in features if j not in needed][:batch]
        if len(features) < 2 or not dropped:
            return
        plane = draft.state.planes[u].copy()
        plane[-1] += plane[dropped] @ middle[dropped]
        plane[dropped] = 0
        if not (draft.refit(u, plane, SHIFT) or draft.refit(u, plane, RESTRICT)):
            needed.update(dropped if batch == 1 else ())
            batch //= 2
