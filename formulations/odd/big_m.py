"""The big-M constraints that tie a hyperplane to the flow. Both kinds of split use them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pyomo.environ as pyo

from formulations.building.linear import dot
from oddmodels.core import NEGATIVE, POSITIVE


def add_planes(b: pyo.Block, nodes: Sequence[int], width: int, gap: float) -> None:
    """Declare each node's `weight` (a) and `offset` (b), for points in [-1/2, 1/2]."""
    b.weight = pyo.Var(nodes, range(width), bounds=(-1, 1))
    b.offset = pyo.Var(nodes, bounds=(-(1 + gap) / 2, (1 + gap) / 2))


def follow_planes(
    b: pyo.Block, takes: dict[tuple[int, ...], Any], points: np.ndarray, gap: float
) -> None:
    """
    A sample that takes a side lies half of `gap` beyond the plane on that side; thesis 2-15, 2-16.

    `takes` maps (sample, node, side, ...) to a 0/1 variable. Given ``sum(|a|) <= 1``, a sample's
    own largest coordinate bounds ``a @ x``, which makes M at most ``1 + gap``.
    """
    big_m = (np.abs(points).max(axis=1) + 0.5 + gap).tolist()
    towards = {
        NEGATIVE: np.column_stack([points, -np.ones(len(points)), big_m]).tolist(),
        POSITIVE: np.column_stack([-points, np.ones(len(points)), big_m]).tolist(),
    }
    plane = {u: [*(b.weight[u, j] for j in range(points.shape[1])), b.offset[u]] for u in b.offset}

    @b.Constraint([key for key in takes if key[1] in plane])
    def on_its_side(b, *key):
        i, u, s = key[:3]
        return dot(towards[s][i], [*plane[u], takes[key]]) <= big_m[i] - gap / 2


def set_plane(b: pyo.Block, u: int, weights: Iterable[float], offset: float) -> None:
    """Give node `u` these values."""
    for variable, value in [
        *((b.weight[u, j], w) for j, w in enumerate(weights)),
        (b.offset[u], offset),
    ]:
        variable.set_value(float(value), skip_validation=True)


def one_way_offset(side: int, gap: float) -> float:
    """The offset that sends every point to `side`, whatever the weights."""
    return (1 + gap) / 2 * (-1 if side == POSITIVE else 1)
