"""For each kind of task, how a data set and a config become a problem, and a diagram is judged."""

from __future__ import annotations

from typing import Any

from oddmodels.data import Dataset
from oddmodels.tasks.classes import Classification
from oddmodels.tasks.decisions import Prescription
from oddmodels.tasks.task import Task
from oddmodels.tasks.values import Regression

_BY_NAME: dict[str, type[Task]] = {
    "classes": Classification,
    "decisions": Prescription,
    "values": Regression,
}


def task_of(dataset: Dataset, rows: Any = None, attributes: Any = None, seed: int = 0) -> Task:
    """The task that a data set poses. The arguments are those of `Task`."""
    return _BY_NAME[dataset.task](dataset, rows, attributes, seed)
