"""The task of estimating a quantity."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from oddmodels.core import Diagram, Problem
from oddmodels.core.diagram import route_plain
from oddmodels.core.losses import ABSOLUTE, SQUARED
from oddmodels.core.regression import RegressionProblem
from oddmodels.data import Dataset
from oddmodels.options.config import Config
from oddmodels.tasks.task import Judge, Task


class Regression(Task):
    """Values, judged by the mean loss of the problem last posed, and by R2."""

    own_options = ("loss", "max_values")
    _loss = SQUARED

    @cached_property
    def _plain(self) -> RegressionProblem:
        import sklearn.tree  # noqa: F401  # slow, and no part of the solve that comes first

        train = self.train
        return RegressionProblem(
            self.X, train.y, sample_weight=train.weights, attributes=self.attributes
        )

    def _problem(self, config: Config) -> Problem:
        self._loss = ABSOLUTE if config.loss == "absolute" else SQUARED
        own = {"loss": self._loss.name, "max_values": config.max_values}
        return self._plain.replace(**config.problem_settings() | own)

    def judge(self, rows: Dataset) -> Judge:
        """The mean loss in the units of the target, and R2, which a constant target lacks."""
        X = self._plain.X if rows is self.train else self._plain.schema.transform(rows.X)
        y = np.asarray(rows.y, dtype=np.float64)

        varies = np.ptp(y if rows.weights is None else y[np.asarray(rows.weights) > 0]) > 0

        def mean(values: np.ndarray) -> float:
            return float(np.average(values, weights=rows.weights))

        def figures(diagram: Diagram) -> dict[str, float]:
            errors = y - np.array(diagram.classes)[route_plain(diagram, X).predicted]
            spread = mean(SQUARED(y - mean(y))) if varies else 0.0
            explained = {"r2": 1 - mean(SQUARED(errors)) / spread} if spread else {}
            return {"cost": mean(self._loss(errors))} | explained

        return figures
