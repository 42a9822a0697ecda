"""The task of choosing a decision for each sample."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from oddmodels.core import Diagram, Problem
from oddmodels.core.diagram import route_plain
from oddmodels.core.tables.weights import given_weights
from oddmodels.data import Dataset
from oddmodels.errors import InputError
from oddmodels.ledger.result import Result
from oddmodels.options.config import Config
from oddmodels.policies.observations import Observations
from oddmodels.policies.problem import policy_problem
from oddmodels.tasks.task import Judge, Task

if TYPE_CHECKING:
    from oddmodels.policies.scores import Scorer


class Prescription(Task):
    """Decisions, from a table of costs or from observed treatments, judged by their mean cost."""

    own_options = ("score_method",)

    @cached_property
    def _plain(self) -> Problem:
        train = self.train
        costs = np.zeros((len(train.y), 1)) if train.costs is None else train.costs
        return Problem.from_costs(
            self.X, costs, sample_weight=train.weights, attributes=self.attributes
        )

    @cached_property
    def _scorer(self) -> Scorer:
        from oddmodels.policies.scores import Scorer  # scikit-learn is slow to import

        train = self.train
        seen = Observations.of(
            self._plain.sample_weight, train.treatment, train.y, train.propensity
        )
        return Scorer(self._plain.X, seen, seed=self.seed)

    def _problem(self, config: Config) -> Problem:
        if self.train.costs is not None:
            if config.score_method is not None:
                raise InputError("score_method is for --treatment. With --costs, leave it out.")
            return self._plain.replace(**config.problem_settings())
        scorer, method, settings = self._scorer, config.score_method, config.problem_settings()
        scores, error = scorer.training(method), scorer.error(method)
        return policy_problem(self._plain, scores, scorer.treatments, settings, error)

    def solve(self, problem: Problem, **settings: Any) -> Result:
        """The result notes poor overlap, since nobody sees a warning in a grid's worker."""
        result = super().solve(problem, **settings)
        doubts = () if self.train.treatment is None else self._scorer.notes
        return replace(result, notes=(*doubts, *result.notes))

    def judge(self, rows: Dataset) -> Judge:
        """The mean cost. For treatments that is minus the doubly robust value, on any problem."""
        X = self._plain.X if rows is self.train else self._plain.schema.transform(rows.X)
        if rows.costs is not None:
            costs = rows.costs.to_numpy()
        elif rows is self.train:
            costs = -self._scorer.training()
        else:
            weights = given_weights(rows.weights, len(X))
            costs = -self._scorer.held_out(X, weights, rows.treatment, rows.y, rows.propensity)

        def figures(diagram: Diagram) -> dict[str, float]:
            paid = costs[np.arange(len(X)), route_plain(diagram, X).predicted]
            return {"cost": float(np.average(paid, weights=rows.weights))}

        return figures
