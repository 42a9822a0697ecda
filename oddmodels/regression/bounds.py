"""Bounds that hold for any splits and any values."""

from __future__ import annotations

import numpy as np

from oddmodels.core.losses import SQUARED
from oddmodels.core.ranks import identical_rows
from oddmodels.core.regression import RegressionProblem
from oddmodels.ledger import Ledger
from oddmodels.regression.clusters import Clusters
from oddmodels.runtime.effort import Spend

SOURCE = "clustering the target"
_MOST_CLUSTERS = 128


def claim_clusters(problem: RegressionProblem, ledger: Ledger, spend: Spend) -> None:
    """
    A diagram of k nodes has at most k + 1 values, and gives identical samples the same one.

    Under squared loss the two add up: the loss within sets of identical samples, and that of the
    best k + 1 values for their means. Under absolute loss the larger of the two holds.
    """
    y, weights = problem.scaled(problem.target), problem.weights
    first, group = identical_rows(problem.X, spend)
    mass = np.bincount(group, weights)
    if problem.loss == SQUARED:
        centres = np.bincount(group, weights * y) / np.where(mass > 0, mass, 1)
        clusters = Clusters(centres, mass, problem.loss)
    else:
        order = np.lexsort((y, group))
        middle = weights[order].cumsum().searchsorted(mass.cumsum() - mass / 2)
        centres = y[order[np.minimum(middle, len(y) - 1)]]
        clusters = Clusters(y, weights, problem.loss)
    forced = float(weights @ problem.loss(y - centres[group])) if len(first) < len(y) else 0.0
    ledger.report("identical rows", f"identical samples force {forced:.4g} of the constant's loss")

    lower = np.full(len(problem.skeleton.nodes) + 1, forced)
    lower[0] = 1.0
    for nodes in range(1, min(len(problem.classes), _MOST_CLUSTERS)):
        ledger.claim_sizes(lower, SOURCE)
        if clusters.loss < 1e-9 or nodes > max(ledger.open_sizes(), default=0):
            return
        clusters.add(spend)
        loss = forced + clusters.loss if problem.loss == SQUARED else max(forced, clusters.loss)
        lower[nodes : nodes + 1 if nodes + 1 < len(problem.classes) else None] = loss
    ledger.claim_sizes(lower, SOURCE)
