"""What `oddmodels fit`, the explorer and a grid ask of every kind of task."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, ClassVar

import numpy as np

import oddmodels
from oddmodels.core import Diagram, Problem
from oddmodels.data import Dataset
from oddmodels.data.files.options import positions
from oddmodels.errors import InputError
from oddmodels.ledger.result import Result
from oddmodels.options.config import Config

#: From a diagram of the task to its figures on some samples, by name.
Judge = Callable[[Diagram], dict[str, float]]


class Task(ABC):
    """
    Training samples, and what is worked out once for all problems that are posed on them.

    Parameters
    ----------
    dataset, rows
        The data, and the positions of the training samples; by default all.
    attributes
        The columns that only rules may read.
    seed
        For whatever is random in posing a problem.

    Attributes
    ----------
    train, X, attributes
        The training samples; their features without the attributes; and those by name.
    """

    #: The options that only this kind of task takes.
    own_options: ClassVar[tuple[str, ...]] = ()

    def __init__(self, dataset: Dataset, rows: Any, attributes: Any, seed: int) -> None:
        self.dataset, self.seed = dataset, seed
        self.train = dataset if rows is None else dataset.take(rows)
        self.X, self.attributes = set_apart(self.train.X, attributes)

    def problem(self, config: Config) -> Problem:
        """The problem that the config states on the training samples."""
        for other in Task.__subclasses__():
            for name in sorted({*other.own_options} - {*self.own_options}):
                if getattr(config, name) is not None:
                    raise InputError(
                        f"{name} has no meaning for the task {self.train.task!r}. Leave it out."
                    )
        return self._problem(config)

    def solve(self, problem: Problem, **settings: Any) -> Result:
        """Solve what `problem` gave, with the arguments of `oddmodels.solve`."""
        return oddmodels.solve(problem, **settings)

    @abstractmethod
    def _problem(self, config: Config) -> Problem: ...

    @abstractmethod
    def judge(self, rows: Dataset) -> Judge:
        """
        What measures diagrams on `train` or on held-out samples.

        A grid chooses by the highest "accuracy" on validation, or else by the lowest "cost".
        """


def set_apart(X: Any, columns: Sequence[str | int] | None) -> tuple[Any, dict[str, np.ndarray]]:
    """The features without these columns, and those as the `attributes` of a problem."""
    if not columns:
        return X, {}
    known = [str(name) for name in getattr(X, "columns", ())]
    names = [X.columns[j] for j in sorted(positions(columns, known))]
    return X.drop(columns=names), {str(name): X[name].to_numpy() for name in names}
