"""Cross-validation of the candidates, and the final fit of the best."""

from __future__ import annotations

import math
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from oddmodels.core import Diagram, Problem
from oddmodels.core.families import OBLIQUE
from oddmodels.errors import InfeasibleError, InputError, OddError
from oddmodels.ledger.result import Result
from oddmodels.solving.appraisal import appraised
from oddmodels.solving.options import default_work_limit
from oddmodels.solving.solve import solve
from oddmodels.tuning.candidates import Candidate, Fitter, split_costs_for
from oddmodels.tuning.held_out import Fold, HeldOut
from oddmodels.tuning.oblique import Projections
from oddmodels.tuning.planes import Penalty

#: From a fold's problem, its held-out weights and a diagram of it to a score.
Scorer = Callable[[Problem, np.ndarray, Diagram], float]

#: The defaults: the numbers of folds and of split costs, the ridges, and the price of a feature.
FOLDS, SPLIT_COSTS, RIDGES, FEATURE_PRICE = 5, 8, (1.0, 5.0, 0.2, 25.0, 0.01, 100.0), 0.05
#: The share of the final fit's work that each fit on a fold gets.
_FOLD_SHARE = 0.015

_NO_DIAGRAM = (
    "No diagram was found that meets the rules on a fold. Raise work_limit, or loosen a rule."
)
_NO_SCORE = (
    "The score is undefined on a fold's held-out samples, as happens if they lack a class. "
    "Use fewer folds, or another scoring."
)


@dataclass(frozen=True)
class Trial:
    """A candidate, with its score and its nodes on each fold. NaN stands for no score."""

    candidate: Candidate
    scores: np.ndarray
    nodes: np.ndarray


@dataclass
class CrossValidation:
    """
    Tries candidates on folds of a problem. A higher score is better.

    Attributes
    ----------
    scorer
        By default the score is 1 less the cost on the held-out samples, such as the accuracy.
    work_limit
        That of the final fit, of which each fit on a fold gets a small share.
    """

    problem: Problem
    folds: Sequence[Fold]
    scorer: Scorer | None = None
    seed: int = 0
    work_limit: float | None = None
    n_jobs: int | None = None
    trials: list[Trial] = field(default_factory=list)
    _causes: dict[int, str] = field(default_factory=dict)

    def run(
        self,
        split_costs: int | Sequence[float] = SPLIT_COSTS,
        ridges: Sequence[float] = RIDGES,
        feature_price: float = FEATURE_PRICE,
    ) -> None:
        """Try plain splits. On an oblique problem, try planes too: first alone, and then mixed."""
        problem = self.problem
        if isinstance(split_costs, int):
            split_costs = split_costs_for(problem, split_costs)
        costs = sorted(split_costs, reverse=True)
        self._try([Candidate("plain", cost) for cost in costs])
        if problem.family is OBLIQUE and len(problem.classes) > 1:
            self._try_planes(costs, [Penalty(ridge, feature_price) for ridge in ridges])
        self._report_unscored_folds()

    @property
    def best(self) -> int:
        """The place in `trials` of the best mean score. A tie goes to the earlier."""
        return int(mean_scores(self.trials).argmax())

    def final_fit(self, **options: Any) -> tuple[Result, Problem]:
        """
        The best candidate's result on all samples, and its problem. `options` go to `solve`.

        On an oblique problem they go to the search that the candidate has. A search of all planes
        would undo the regularisation, so the result only adds a bound to the candidate's diagram.
        """
        candidate = self.trials[self.best].candidate
        problem = self.problem.replace(split_cost=candidate.split_cost)
        if problem.family is not OBLIQUE:
            return solve(problem, **options), problem
        fitter, searching = Fitter(problem), options | {"formulation": "auto"}
        note = "The splits were chosen to hold on new samples. No search of all planes ran."
        result = appraised(problem, lambda: fitter.diagrams([candidate], **searching)[0], note)
        if result is None:  # the planes of all samples break a rule that those of the folds met
            return solve(problem, **options), problem
        if result.status == "feasible":
            result = replace(result, stop_reason=fitter.stop_reason)
        return result, problem

    def _try_planes(self, costs: list[float], penalties: list[Penalty]) -> None:
        penalty = penalties[0]
        if self.problem.task == "classes":
            pairwise = self._try([Candidate("pairwise", costs[-1], each) for each in penalties])
            penalty = penalties[mean_scores(pairwise).argmax()]
        if Projections.suit(self.problem):
            self._try([Candidate("mixed", cost, penalty) for cost in costs])

    def _try(self, path: list[Candidate]) -> list[Trial]:
        from sklearn.utils.parallel import Parallel, delayed

        work = _FOLD_SHARE * (self.work_limit or default_work_limit(self.problem))
        options = {"solver": None, "work_limit": work, "seed": self.seed, "progress": False}
        job = delayed(_on_fold)
        jobs = (job(self.problem, fold, path, self.scorer, options) for fold in self.folds)
        figures = np.empty((len(self.folds), len(path), 2))
        for k, outcome in enumerate(Parallel(self.n_jobs)(jobs)):
            figures[k] = outcome.figures
            self._causes.setdefault(k, outcome.cause)
        trials = [Trial(candidate, *figures[:, k].T) for k, candidate in enumerate(path)]
        self.trials += trials
        return trials

    def _report_unscored_folds(self) -> None:
        """A fold that judges no candidate is left out. Without any score, nothing is chosen."""
        unscored = np.flatnonzero(~scored_folds(self.trials)).tolist()
        cause = self._causes[unscored[0]] if unscored else _NO_DIAGRAM
        if np.isneginf(mean_scores(self.trials)).all():
            error = InfeasibleError if cause == _NO_DIAGRAM else InputError
            raise error(f"Cross-validation could score no candidate. {cause}")
        if unscored:
            counts = f"{len(unscored)} of the {len(self.folds)} folds"
            warnings.warn(f"Cross-validation left out {counts}. {cause}", stacklevel=5)


class _Outcome(NamedTuple):
    """By candidate the score and the nodes on one fold, and the cause of any NaN among them."""

    figures: Any
    cause: str


def _on_fold(
    whole: Problem,
    fold: Fold,
    path: list[Candidate],
    scorer: Scorer | None,
    options: dict[str, Any],
) -> _Outcome:
    try:
        trained = whole.replace(sample_weight=fold.trained)
    except OddError as error:
        return _Outcome(math.nan, f"A rule or the objective does not suit a fold: {error}")
    diagrams = Fitter(trained).diagrams(path, **options)
    try:
        if scorer is None:
            score = HeldOut(whole, trained, fold.held).score
        else:
            score = partial(scorer, trained, fold.held)
        figures = [(score(d), len(d.nodes)) if d else (math.nan, math.nan) for d in diagrams]
    except (ValueError, TypeError) as error:
        return _Outcome(math.nan, f"{_NO_SCORE} The error was: {error}")
    return _Outcome(figures, _NO_SCORE if any(diagrams) else _NO_DIAGRAM)


def scored_folds(trials: Sequence[Trial]) -> np.ndarray:
    """The mask of the folds on which some candidate has a score."""
    return np.asarray(~np.isnan([trial.scores for trial in trials]).all(axis=0))


def mean_scores(trials: Sequence[Trial]) -> np.ndarray:
    """In single precision, so that rounding breaks no tie. Minus infinity stands for NaN."""
    if not (folds := scored_folds(trials)).any():
        return np.full(len(trials), -np.inf)
    means = np.array([trial.scores[folds].mean() for trial in trials], np.float32)
    return np.where(np.isnan(means), -np.inf, means)
