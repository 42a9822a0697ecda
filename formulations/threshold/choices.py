"""A node's ordered threshold indicators, seen as one choice among tests."""

from __future__ import annotations

from typing import Any

import numpy as np
import pyomo.environ as pyo
from scipy import sparse

from formulations.building.linear import dot
from formulations.threshold.splits import ranks_of
from oddmodels.core import NEGATIVE, POSITIVE, Problem, Split


class Choices:
    """
    The tests of `ThresholdSplits`, of which a used node chooses exactly one.

    They are numbered: first the thresholds, then "all to the positive side", and last "all to the
    negative side". A threshold is chosen if its indicator is set and the one before it is not.
    """

    def __init__(self, model: pyo.ConcreteModel, problem: Problem) -> None:
        self._model, self._ranks = model, ranks_of(problem)
        self._thresholds = [(j, r) for u, j, r in model.splits.at_most if u == 0]
        self._feature, self._rank = np.array(self._thresholds, int).reshape(-1, 2).T
        count = len(self._thresholds)
        follows = np.flatnonzero(np.diff(self._feature) == 0)
        last = np.setdiff1d(np.arange(count + 1), follows)
        less = (np.append(follows + 1, np.full(len(last), count + 1)), np.append(follows, last))
        #: Turns a node's `_variables` into its choice.
        self._matrix = sparse.csr_array(sparse.identity(count + 2)) - sparse.csr_array(
            (np.ones(count + 1), less), shape=(count + 2, count + 2)
        )

    def __len__(self) -> int:
        return len(self._thresholds) + 2

    def positive(self, rows: Any, tests: Any = slice(None)) -> np.ndarray:
        """By sample and test, whether the sample goes to the positive side."""
        feature = np.append(self._feature, [0, 0])[tests]
        least = np.append(self._rank, [0, np.iinfo(np.int32).max])[tests]
        return self._ranks.rank[rows][:, feature] >= least

    def dividing(self, rows: np.ndarray) -> np.ndarray:
        """One threshold for each way in which a feature can divide some samples."""
        rank = self._ranks.rank[rows]
        present = np.zeros((rank.shape[1], max(self._ranks.top) + 2), bool)
        present[np.arange(rank.shape[1]), rank] = True
        present[np.arange(rank.shape[1]), rank.min(axis=0)] = False
        return np.flatnonzero(present[self._feature, self._rank])

    def side(self, test: int, s: int) -> np.ndarray:
        """A mask of the samples that a test sends to side `s`."""
        return self.positive(slice(None), [test])[:, 0] == s

    def split(self, test: int) -> Split:
        """A test as a diagram has it."""
        if test < len(self._thresholds):
            return self._ranks.split(*self._thresholds[test])
        return Split.constant(POSITIVE if test == len(self._thresholds) else NEGATIVE)

    def values(self, u: int) -> np.ndarray:
        """By test, how far node `u` chooses it at the current point."""
        return self._matrix @ np.array([variable.value for variable in self._variables(u)], float)

    def weighted(self, u: int, weights: np.ndarray) -> Any:
        """An expression for the weight of the test that node `u` chooses; 0 if it is unused."""
        return dot((self._matrix.T @ weights).tolist(), self._variables(u))

    def chosen(self, u: int, test: int) -> Any:
        """An expression that is 1 if node `u` chooses this test, and else 0."""
        return self.weighted(u, 1.0 * (np.arange(len(self)) == test))

    def _variables(self, u: int) -> list[Any]:
        splits, used = self._model.splits, self._model.topology.used
        at_most = splits.at_most
        return [*(at_most[u, j, r] for j, r in self._thresholds), splits.always[u], used[u]]
