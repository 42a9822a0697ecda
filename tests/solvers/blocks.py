"""Blocks for `odd_threshold` that give cuts, priorities and proposals."""

import numpy as np
import pyomo.environ as pyo


def best_stump(problem, rows):
    """The least mismatch cost of these rows under one split or none."""
    X, cost = problem.X[rows], problem.cost[rows]
    sides = [column <= value for column in X.T for value in column]
    return min((cost[side].sum(0).min() + cost[~side].sum(0).min() for side in sides), default=0)


class Empty:
    restricts = False

    def __init__(self, **limits):
        vars(self).update(limits, restricts=False)

    def build(self, b, model, problem):
        pass


class Silent(Empty):
    def strengthen(self, b, model, problem):
        return None


class Lookahead(Empty):
    """On skeleton 1-2, a split of the root errs as much as the best stumps under it."""

    def strengthen(self, b, model, problem):
        yield model.flow.mismatch >= sum(self.parts(model, problem))

    def parts(self, model, problem):
        at_most = model.splits.at_most
        for u, j, r in at_most:
            chosen = at_most[u, j, r] - (at_most[u, j, r - 1] if r > 1 else 0)
            if u == 0 and pyo.value(chosen) > 1e-6:
                above = problem.X[:, j] >= np.unique(problem.X[:, j])[r]
                yield (best_stump(problem, above) + best_stump(problem, ~above)) * chosen


class NoCopies(Empty):
    """Of features that are equal, one is enough."""

    kept = 0

    def dominate(self, b, model, problem):
        for (_, j, _), indicator in model.splits.at_most.items():
            if j != self.kept and (problem.X[:, j] == problem.X[:, self.kept]).all():
                yield indicator <= 0


class Proposes(Empty):
    def propose(self, b, model, problem):
        return self.make([variable.value for variable in model.splits.at_most.values()])
