"""The problem as the inner loops read it."""

from __future__ import annotations

import functools
from dataclasses import dataclass

import numpy as np

from oddmodels.core import SIDES, Problem
from oddmodels.native import oblique
from warmstart.steering import regrets, steering_costs

#: Scores closer than this count as equal.
TIE = oblique.TIE
#: The most weights that one refit moves freely. The rest keep their proportions.
MOST_FREE = oblique.MOST_FREE


@dataclass(frozen=True, eq=False)
class Data:
    """
    A problem in the search's units, in which the mean sample costs 1 to get wrong.

    Attributes
    ----------
    values
        The scaled features, in single precision.
    costs
        What each class costs a sample beyond its cheapest. Under an objective with pieces, these
        only steer the proposals.
    children
        For each arc ``2 * node + side``, the start and stop of the places at which it may point.
    unit, floor
        The problem's objective is ``floor + unit * score``.
    has_sample_terms, has_feature_terms
        Whether a constraint or the objective counts samples, or features.
    """

    samples: int
    features: int
    classes: int
    nodes: int
    values: np.ndarray
    costs: np.ndarray
    node_cost: np.ndarray
    children: np.ndarray
    unit: float
    floor: float
    has_sample_terms: bool
    has_feature_terms: bool

    @classmethod
    def of(cls, problem: Problem, values: np.ndarray) -> Data:
        """The data of a problem, given its scaled features."""
        skeleton = problem.skeleton
        regret, floor = regrets(steering_costs(problem))
        unit = float(functools.reduce(np.maximum, regret.T).mean()) or 1 / len(values)
        children = [skeleton.children(u, side) for u in skeleton.nodes for side in SIDES]
        return cls(
            samples=len(values),
            features=values.shape[1],
            classes=regret.shape[1],
            nodes=len(skeleton.nodes),
            values=values,
            costs=np.ascontiguousarray(regret / unit, dtype=np.float64),
            node_cost=np.ascontiguousarray(problem.node_cost / unit, dtype=np.float64),
            children=np.array([(below.start, below.stop) for below in children], dtype=np.int64),
            unit=unit,
            floor=floor,
            has_sample_terms=bool(problem.terms & {"predicts", "visits"}),
            has_feature_terms=bool(problem.terms & {"tests", "uses"}),
        )
