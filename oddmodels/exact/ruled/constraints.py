"""The rules, and a limit on the objective, as one set of linear constraints."""

from __future__ import annotations

from functools import cached_property

import numpy as np
from scipy import sparse

from oddmodels.core import Problem
from oddmodels.core.forms import Forms
from oddmodels.core.rule_rows import TOLERANCE
from oddmodels.core.terms import barred_features
from oddmodels.ledger.granularity import common_unit

#: The rounding error of a constraint's value, as a share of the sum of its coefficients' sizes.
_NOISE = 1e-13


class Constraints:
    """
    Constraints that hold if a diagram meets the rules and its value is at most some level.

    The *value* is the objective without the node cost. The first `pieces` constraints limit it.

    Parameters
    ----------
    problem
        Gives the rules and the objective.
    level
        The constraints of a quotient are exact at this level, relaxed below it, and wrong above it.

    Attributes
    ----------
    slope
        How far, at least, each piece's constraint moves with the level: its least denominator.
    magnitude
        The sum of the sizes of each constraint's coefficients.
    dualised
        The pieces and the constraints that read predictions, which a Lagrangian relaxation takes.
    visit_readers
        The constraints that read visits.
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
        self.dualised = np.flatnonzero(
            self.reads_predictions | (np.arange(len(forms)) < self.pieces)
        )
        visits = forms.matrices.get("visits", sparse.csr_array((len(forms), 1)))
        self.visit_readers = np.flatnonzero(np.diff(visits.indptr))
        others = sum((size for term, size in sizes.items() if term != "predicts"), np.zeros(1))
        self._only_predictions = self.reads_predictions & (others == 0)

    def __len__(self) -> int:
        return len(self.forms)

    def at(self, level: float) -> Constraints:
        """Constraints that are exact at this level."""
        return self if self._is_exact or level == self.level else Constraints(self.problem, level)

    def upper(self, level: float, rounded: bool = True) -> np.ndarray:
        """The most activity that each constraint allows. Rounded, it is one that can be reached."""
        upper = _NOISE * self.magnitude - self.forms.constant
        upper[: self.pieces] += self.slope * (level - self.level)
        upper[self.pieces :] += TOLERANCE
        if rounded:
            some, base, unit, error = self._granularity
            steps = np.floor((upper[some] - base + error) / unit)
            upper[some] = np.minimum(upper[some], base + unit * steps + error)
        return upper

    @cached_property
    def _of_predictions(self) -> np.ndarray:
        """By constraint: their least sum, their spread, and their unit with its error."""
        facts = np.zeros((4, len(self)))
        data, columns, start = self.predicts.data, self.predicts.indices, self.predicts.indptr
        classes = len(self.problem.classes)
        for c in np.flatnonzero(self.reads_predictions):
            span = slice(start[c], start[c + 1])
            samples, position = np.unique(columns[span] // classes, return_inverse=True)
            table = np.zeros((classes, len(samples)))
            table[columns[span] % classes, position] = data[span]
            least = table.min(axis=0)
            table -= least
            facts[:2, c] = least.sum(), table.max(axis=0).sum()
            if self._only_predictions[c] and (unit := common_unit(table)):
                facts[2:, c] = unit, np.abs(table - unit * np.rint(table / unit)).sum()
        return facts

    @cached_property
    def _granularity(self) -> tuple[np.ndarray, ...]:
        least, _, unit, error = self._of_predictions
        some = np.flatnonzero(unit)
        return some, least[some], unit[some], error[some] + _NOISE * self.magnitude[some]

    @property
    def spread(self) -> np.ndarray:
        """How far predictions can move each constraint."""
        return self._of_predictions[1]

    def value(self, activity: np.ndarray) -> float:
        """The value of a diagram with this activity in each constraint; -inf for a quotient."""
        pieces = slice(self.pieces)
        return max(activity[pieces] + self.forms.constant[pieces]) if self._is_exact else -np.inf

    def activity(self, predicted: np.ndarray) -> np.ndarray:
        """What these predictions, one class for each sample, add to each constraint."""
        return self.predicts @ np.eye(len(self.problem.classes))[predicted].ravel()

    def cost(self, multipliers: np.ndarray) -> np.ndarray:
        """By sample and class, what that prediction adds to this sum of the constraints."""
        return (multipliers @ self.predicts).reshape(self.problem.cost.shape)

    def least_structure(self, sizes: range) -> np.ndarray:
        """The least that all other terms add to each constraint, at any of these sizes from 1."""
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
        """The most that predictions may add to each constraint, at any of these sizes."""
        return self.upper(level) - self.least_structure(sizes)

    def slack(self, level: float, sizes: range) -> np.ndarray:
        """The most slack that each constraint can have at these sizes; negative if it breaks."""
        return self.left(level, sizes) - self._of_predictions[0]

    def usable(self, slack: np.ndarray) -> np.ndarray:
        """Which features some node can test, given each constraint's `slack`."""
        usable = np.ones(len(self.problem.features), dtype=bool)
        for term in self.matrices.keys() & {"tests", "uses"}:
            entries = self.matrices[term].tocoo()
            barred = np.zeros(entries.shape[1], dtype=bool)
            barred[entries.col[entries.data > slack[entries.row]]] = True
            usable &= ~barred_features(term, barred, self.problem)
        return usable
