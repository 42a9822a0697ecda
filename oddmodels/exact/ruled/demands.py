"""The rules, and a limit on the objective, as one set of linear rows."""

from __future__ import annotations

from functools import cached_property

import numpy as np
from scipy import sparse

from formulations.core import Problem
from formulations.core.forms import Forms
from formulations.core.rule_rows import TOLERANCE
from oddmodels.ledger.lattice import common_unit

#: The rounding error of a row's value, as a share of the sum of its coefficients' sizes.
_NOISE = 1e-13


class Demands:
    """
    Rows that hold if a diagram meets the rules and its value is at most some level.

    The *value* is the objective without the node cost. The first `pieces` rows limit it.

    Parameters
    ----------
    problem
        Gives the rules and the objective.
    level
        The rows of a quotient are exact at this level, relaxed below it, and wrong above it.

    Attributes
    ----------
    slope
        How far, at least, each piece's row moves with the level: its least denominator.
    magnitude
        The sum of the sizes of each row's coefficients.
    priced
        The pieces and the rows that read predictions.
    """

    def __init__(self, problem: Problem, level: float) -> None:
        self.problem, self._is_exact = problem, not problem.pieces or problem.pieces.is_linear
        self.level = 0.0 if self._is_exact else level
        if pieces := problem.pieces:
            limits = pieces.numerators.minus(pieces.denominators, self.level)
            self.slope = pieces.denominators.least(problem)
        else:
            limits = Forms({"predicts": sparse.csr_array(problem.cost.reshape(1, -1))}, np.zeros(1))
            self.slope = np.ones(1)
        self.pieces = len(limits)
        self.forms = forms = Forms.stack([limits, problem.rule_rows.forms])
        self.matrices = forms.matrices
        empty = sparse.csr_array((len(forms), problem.cost.size))
        self.predicts = forms.matrices.get("predicts", empty)
        sizes = {term: abs(matrix).sum(axis=1) for term, matrix in forms.matrices.items()}
        self.magnitude = np.abs(forms.constant) + sum(sizes.values())
        self.reads_predictions = np.diff(self.predicts.indptr) > 0
        self.priced = np.flatnonzero(self.reads_predictions | (np.arange(len(forms)) < self.pieces))
        others = sum((size for term, size in sizes.items() if term != "predicts"), np.zeros(1))
        self._only_predictions = self.reads_predictions & (others == 0)

    def __len__(self) -> int:
        return len(self.forms)

    def at(self, level: float) -> Demands:
        """Rows that are exact at this level."""
        return self if self._is_exact or level == self.level else Demands(self.problem, level)

    def upper(self, level: float, rounded: bool = True) -> np.ndarray:
        """The most that each row's terms may add up to. Rounded, it is a sum they can reach."""
        upper = _NOISE * self.magnitude - self.forms.constant
        upper[: self.pieces] += self.slope * (level - self.level)
        upper[self.pieces :] += TOLERANCE
        if rounded:
            rows, base, unit, error = self._lattice
            steps = np.floor((upper[rows] - base + error) / unit)
            upper[rows] = np.minimum(upper[rows], base + unit * steps + error)
        return upper

    @cached_property
    def _by_row(self) -> np.ndarray:
        """For each row's predictions: the least sum, the spread, and the unit with its error."""
        facts = np.zeros((4, len(self)))
        data, columns, start = self.predicts.data, self.predicts.indices, self.predicts.indptr
        classes = len(self.problem.classes)
        for r in np.flatnonzero(self.reads_predictions):
            span = slice(start[r], start[r + 1])
            rows, position = np.unique(columns[span] // classes, return_inverse=True)
            table = np.zeros((classes, len(rows)))
            table[columns[span] % classes, position] = data[span]
            least = table.min(axis=0)
            table -= least
            facts[:2, r] = least.sum(), table.max(axis=0).sum()
            if self._only_predictions[r] and (unit := common_unit(table)):
                facts[2:, r] = unit, np.abs(table - unit * np.rint(table / unit)).sum()
        return facts

    @cached_property
    def _lattice(self) -> tuple[np.ndarray, ...]:
        least, _, unit, error = self._by_row
        rows = np.flatnonzero(unit)
        return rows, least[rows], unit[rows], error[rows] + _NOISE * self.magnitude[rows]

    @property
    def spread(self) -> np.ndarray:
        """How far predictions can move each row."""
        return self._by_row[1]

    def value(self, activity: np.ndarray) -> float:
        """The value of a diagram whose terms add up to this in each row; -inf for a quotient."""
        pieces = slice(self.pieces)
        return max(activity[pieces] + self.forms.constant[pieces]) if self._is_exact else -np.inf

    def activity(self, predicted: np.ndarray) -> np.ndarray:
        """What these predictions, one class number for each row of the data, add to each row."""
        return self.predicts @ np.eye(len(self.problem.classes))[predicted].ravel()

    def least_structure(self, sizes: range) -> np.ndarray:
        """A lower bound on what all other terms add to each row, at any of these sizes from 1."""
        if (used := self._least_used) is None:
            return self._least_optional
        return self._least_optional + used[:, sizes.start - 1 : sizes.stop - 1].min(axis=1)

    @cached_property
    def _least_used(self) -> np.ndarray | None:
        if "used" not in self.matrices:
            return None
        used = self.matrices["used"].toarray()
        used[:, 1:].sort(axis=1)
        return used.cumsum(axis=1)

    @cached_property
    def _least_optional(self) -> np.ndarray:
        some = {t: m for t, m in self.matrices.items() if t not in ("predicts", "used")}
        return Forms(some, np.zeros(len(self))).least(self.problem)

    def left(self, level: float, sizes: range) -> np.ndarray:
        """The most that predictions may add to each row, at any of these sizes."""
        return self.upper(level) - self.least_structure(sizes)

    def slack(self, level: float, sizes: range) -> np.ndarray:
        """The most room that each row can have; negative if it cannot hold at these sizes."""
        return self.left(level, sizes) - self._by_row[0]

    def usable(self, slack: np.ndarray) -> np.ndarray:
        """Which features some node can test, given each row's `slack`."""
        usable = np.ones(len(self.problem.features), dtype=bool)
        for term in self.matrices.keys() & {"tests", "uses"}:
            entries = self.matrices[term].tocoo()
            fits = np.ones(entries.shape[1], dtype=bool)
            fits[entries.col[entries.data > slack[entries.row]]] = False
            usable &= fits.reshape(-1, len(usable)).any(axis=0)
        return usable
