"""What is true of a case, and where a result departs from it."""

import math

import numpy as np

from tests.truth.enumeration import MERGE, outcomes
from tests.truth.translate import as_drawing


class Truth:
    """
    The `optimum` of a case, which is inf if it has none, and a `drawing` that attains it.

    `merges` says that every optimal diagram merges. `passes` says that the plainest one has a node
    that sends all its rows one way. `binds` says that the demands change the optimum.
    """

    def __init__(self, case, found):
        self.outcomes = found
        mismatch = case.costs()[range(len(case.y)), found.predictions].sum(axis=1)
        self.losses = case.loss(mismatch[found.prediction], found.value)
        self.free = self.losses + case.node_cost(found.nodes)
        self.allowed = np.ones(len(found.nodes), bool)
        for demand in case.rules + case.blocks:
            self.allowed &= demand.holds(found.value)
        self.objectives = np.where(self.allowed, self.free, math.inf)
        self.optimum = float(self.objectives.min())
        self.binds = bool(self.optimum > self.free.min() + 1e-9)
        self.drawing, self.merges, self.passes = None, False, False
        if self.allowed.any():
            best = np.flatnonzero(self.objectives <= self.optimum + 1e-12)
            self.best = best[found.oddity[best].argmin()]
            self.drawing = found.drawing(self.best)
            self.merges, self.passes = map(bool, divmod(found.oddity[self.best], MERGE))

    def by_size(self):
        """For k = 0 to I, the least objective without node costs on exactly k nodes, or inf."""
        sizes, nodes = range(self.outcomes.shape.size + 1), self.outcomes.nodes
        return [float(self.losses[self.allowed & (nodes == k)].min(initial=np.inf)) for k in sizes]

    def by_prediction(self):
        """The least objective of each tuple of predicted classes that the demands allow."""
        least = np.full(len(self.outcomes.predictions), math.inf)
        np.minimum.at(least, self.outcomes.prediction, self.objectives)
        pairs = zip(map(tuple, self.outcomes.predictions.tolist()), least.tolist())
        return {prediction: value for prediction, value in pairs if value < math.inf}

    def near(self, within):
        """The sorted objectives up to `within` above the optimum, one for each prediction."""
        return sorted(v for v in self.by_prediction().values() if v <= self.optimum + within + 1e-9)


def truth(case):
    """Enumerate a case."""
    return Truth(case, outcomes(case.shape, case.forms))


def faults(case, result, optimum=None, tolerance=1e-6):
    """Each false statement in a result, in words. To leave a case unproven is no fault."""
    optimum, found = truth(case).optimum if optimum is None else optimum, []
    if result.status == "infeasible" and optimum < math.inf:
        found.append(f"infeasible, but the optimum is {optimum:.6g}")
    if result.bound is not None and result.bound > optimum + tolerance:
        found.append(f"bound {result.bound:.6g} above the optimum {optimum:.6g}")
    if result.diagram is None:
        return found + ["optimal without a diagram"] * result.status.startswith("optimal")
    drawing = as_drawing(case, result.diagram)
    if not case.allows(drawing):
        return [*found, f"returns the forbidden {drawing}"]
    value = case.value(drawing)
    if abs(value - result.objective) > tolerance:
        found.append(f"objective {result.objective:.6g} for a diagram worth {value:.6g}")
    if result.status.startswith("optimal") and value > optimum + tolerance:
        found.append(f"{result.status} at {value:.6g}, but the optimum is {optimum:.6g}")
    return found
