"""Bounds that come from counting rows."""

from __future__ import annotations

import numpy as np

from formulations.core import Problem


def least_mismatch(cost: np.ndarray, nodes: int) -> np.ndarray:
    """
    For k = 0 to `nodes`, a bound on the mismatch cost with at most k nodes, given merged rows.

    Each row pays at least its cheapest class. And k nodes reach at most k + 1 leaves, so the rows
    whose cheapest class has no leaf pay at least their second cheapest.
    """
    ranked = np.sort(cost, axis=1)
    absence = np.sort(np.bincount(cost.argmin(axis=1), ranked[:, 1] - ranked[:, 0], cost.shape[1]))
    unreached = np.clip(cost.shape[1] - 1 - np.arange(nodes + 1), 0, None)
    return ranked[:, 0].sum() + np.append(0.0, np.cumsum(absence))[unreached]


def node_budget(problem: Problem) -> int:
    """The most nodes that the skeleton and any rule of the form ``sum(used) <= k`` allow."""
    rows, most = problem.rule_rows, len(problem.skeleton.nodes)
    if "used" not in rows.matrices:
        return most
    others = sum(np.diff(m.indptr) for term, m in rows.matrices.items() if term != "used")
    used = rows.matrices["used"]
    for r in np.flatnonzero((np.diff(used.indptr) == most) & (others == 0)):
        least = used.data[used.indptr[r] : used.indptr[r + 1]].min()
        if least > 0:
            most = min(most, int(np.floor(rows.upper[r] / least + 1e-6)))
    return most
