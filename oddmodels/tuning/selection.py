"""Cross-validation of the candidates, and the final fit of the best."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from oddmodels.core import Diagram, Problem
from oddmodels.core.families import OBLIQUE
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


@dataclass(frozen=True)
class Trial:
    """A candidate, with its score and its nodes on each fold. They are NaN if it met no rules."""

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
        if problem.family is not OBLIQUE or len(problem.classes) == 1:
            return
        penalties = [Penalty(ridge, feature_price) for ridge in ridges]
        penalty = penalties[0]
        if problem.task == "classes":
            pairwise = self._try([Candidate("pairwise", costs[-1], each) for each in penalties])
            if not np.isnan((best := pairwise[mean_scores(pairwise).argmax()]).scores).any():
                penalty = best.candidate.penalty or penalty
        if Projections.suit(problem):
            self._try([Candidate("mixed", cost, penalty) for cost in costs])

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
        (diagram,) = Fitter(problem).diagrams([candidate], **options | {"formulation": "auto"})
        if diagram is None:  # the planes of all samples break a rule that those of the folds met
            return solve(problem, **options), problem
        note = "The splits were chosen to hold on new samples. No search of all planes ran."
        return appraised(problem, diagram, note), problem

    def _try(self, path: list[Candidate]) -> list[Trial]:
        from sklearn.utils.parallel import Parallel, delayed

        work = _FOLD_SHARE * (self.work_limit or default_work_limit(self.problem))
        options = {"solver": None, "work_limit": work, "seed": self.seed, "progress": False}
        job = delayed(_on_fold)
        jobs = (job(self.problem, fold, path, self.scorer, options) for fold in self.folds)
        figures = np.array(Parallel(self.n_jobs)(jobs))
        trials = [Trial(candidate, *figures[:, k].T) for k, candidate in enumerate(path)]
        self.trials += trials
        return trials


def _on_fold(
    whole: Problem,
    fold: Fold,
    path: list[Candidate],
    scorer: Scorer | None,
    options: dict[str, Any],
) -> list[tuple[float, float]]:
    """The score and the nodes of each candidate."""
    trained = whole.replace(sample_weight=fold.trained)
    if scorer is None:
        score = HeldOut(whole, trained, fold.held).score
    else:
        score = partial(scorer, trained, fold.held)
    diagrams = Fitter(trained).diagrams(path, **options)
    return [(math.nan, math.nan) if d is None else (score(d), len(d.nodes)) for d in diagrams]


def mean_scores(trials: Sequence[Trial]) -> np.ndarray:
    """In single precision, so that rounding breaks no tie. Minus infinity stands for NaN."""
    means = np.array([trial.scores.mean() for trial in trials], np.float32)
    return np.where(np.isnan(means), -np.inf, means)
