"""The task of predicting each sample's class."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from oddmodels.core import Diagram, Problem
from oddmodels.core.diagram import route_plain
from oddmodels.core.folds import for_fold
from oddmodels.core.tables.weights import as_count, given_weights
from oddmodels.data import Dataset
from oddmodels.options.config import Config
from oddmodels.tasks.task import Judge, Task


class Classification(Task):
    """Classes, judged by errors and accuracy."""

    own_options = ("class_weight", "cost_matrix")

    @cached_property
    def _plain(self) -> Problem:
        # Encodings are learnt from the training samples alone, as they would be in real use.
        train = self.train
        return Problem(self.X, train.y, sample_weight=train.weights, attributes=self.attributes)

    def _problem(self, config: Config) -> Problem:
        settings = for_fold(config.problem_settings(), self.train.y, self.dataset.y)
        return self._plain.replace(**settings)

    def judge(self, rows: Dataset) -> Judge:
        """Errors and accuracy, in which samples count by their weights."""
        index = {label: k for k, label in enumerate(self._plain.classes)}
        X = self._plain.X if rows is self.train else self._plain.schema.transform(rows.X)
        y = np.array([index.get(label, -1) for label in rows.y])
        weights = given_weights(rows.weights, len(y))

        def figures(diagram: Diagram) -> dict[str, float]:
            errors = as_count(weights @ (route_plain(diagram, X).predicted != y))
            accuracy = {"accuracy": 1 - errors / float(weights.sum())}
            return accuracy if rows is self.train else accuracy | {"errors": errors}

        return figures
