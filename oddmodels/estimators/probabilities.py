"""The chance of each class at each exit, by hierarchical shrinkage (Agarwal et al., 2022)."""

from __future__ import annotations

import numpy as np

from formulations.rules.groups import counting_unit
from oddmodels.core import Diagram, Leaf, Problem
from oddmodels.core.diagram import route
from oddmodels.core.prediction import exits

#: The shares upstream count as so many samples.
_PRIOR = 3


def class_shares(diagram: Diagram, problem: Problem) -> np.ndarray:
    """
    By exit, the shares of the classes among its samples, shrunk towards those at its node.

    The shares at a node are those of the arcs into it, which are shrunk in the same way. At the
    root they are those of all samples, in which every class has some weight.
    """
    routing, prior = route(diagram, problem.X), _PRIOR * counting_unit(problem)

    def totals_of(rows: np.ndarray | slice) -> np.ndarray:
        return np.bincount(problem.y[rows], problem.sample_weight[rows], len(diagram.classes))

    everyone = totals_of(slice(None))
    if isinstance(diagram.root, Leaf):
        return _led_by(everyone / everyone.sum(), everyone, diagram.root.index)[None]
    arriving, at_exit = {diagram.root: everyone}, {}
    for u, node in diagram.nodes.items():
        upstream = arriving[u] / arriving[u].sum()
        for side, target in enumerate(node.targets):
            totals = totals_of(routing.rows[u, side])
            shrunk = totals + prior * upstream
            if isinstance(target, Leaf):
                at_exit[u, side] = _led_by(shrunk / shrunk.sum(), totals, target.index)
            else:
                arriving[target] = arriving.get(target, 0) + shrunk
    return np.array([at_exit[arc] for arc in exits(diagram)])


def _led_by(shares: np.ndarray, totals: np.ndarray, label: int) -> np.ndarray:
    """Shrinking must not overturn a majority: the label shares first place with what passed it."""
    shares = np.maximum(shares, np.finfo(float).tiny)
    if totals[label] >= totals.max() * (1 - 1e-12):
        passed = shares >= shares[label]
        shares[passed] = shares[passed].mean()
        shares[label] *= 1 + 1e-12  # so that argmax gives the predicted class
    return shares / shares.sum()
