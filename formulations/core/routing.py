"""Sending rows through a diagram."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from formulations.core.node import Leaf, Target

if TYPE_CHECKING:
    from formulations.core.diagram import Diagram


@dataclass(frozen=True, eq=False)
class Routing:
    """
    A diagram together with the way that each row takes through it.

    Attributes
    ----------
    diagram
        The diagram.
    rows
        For each (node, side) of the diagram, the indices of the rows that leave by it.
    predicted
        Each row's predicted class, as an index into the diagram's classes.
    """

    diagram: Diagram
    rows: Mapping[tuple[int, int], np.ndarray]
    predicted: np.ndarray

    def rows_at(self, v: int) -> np.ndarray:
        """The rows that visit node `v`: none if the diagram does not use it."""
        if v not in self.diagram.nodes:
            return np.empty(0, dtype=np.intp)
        return np.concatenate([self.rows[v, 0], self.rows[v, 1]])


def route(diagram: Diagram, X: np.ndarray, start: Target | None = None) -> Routing:
    """Route the encoded matrix `X` from the root, or from `start`."""
    predicted = np.empty(len(X), dtype=np.intp)
    waiting: dict[int, list[np.ndarray]] = {}
    taken: dict[tuple[int, int], np.ndarray] = {}

    def send(rows: np.ndarray, target: Target) -> None:
        if isinstance(target, Leaf):
            predicted[rows] = target.index
        else:
            waiting.setdefault(target, []).append(rows)

    send(np.arange(len(X)), diagram.root if start is None else start)
    for u, node in diagram.nodes.items():
        if u in waiting:
            rows = np.concatenate(waiting.pop(u))
            positive = node.split.is_positive(X, rows)
            taken[u, 0], taken[u, 1] = rows[~positive], rows[positive]
            send(taken[u, 0], node.negative)
            send(taken[u, 1], node.positive)
    return Routing(diagram, taken, predicted)
