"""From a file and a config to a model: the work of `oddmodels fit`, and of the explorer."""

from __future__ import annotations

import os
from dataclasses import dataclass, replace
from typing import Any

from oddmodels.certificates.statement import require_certifiable
from oddmodels.core import Diagram, Problem
from oddmodels.core.tables.reading import origin_of
from oddmodels.data import Dataset
from oddmodels.data.catalogue import read_dataset
from oddmodels.ledger.result import Result
from oddmodels.options.config import Config
from oddmodels.options.registry import name_and_options
from oddmodels.options.table import time_limit_of
from oddmodels.runtime.deadline import Deadline
from oddmodels.tasks import task_of

_ONLY_OBLIQUE = ("soct", "oct-h")


@dataclass(frozen=True)
class Fit:
    """
    A finished training.

    Attributes
    ----------
    result
        Its diagram knows the file's target and layout, and is the model to save.
    config
        With the same samples, `oddmodels fit` repeats the training from this.
    problem
        What was solved.
    """

    result: Result
    config: Config
    problem: Problem


def read(source: str | os.PathLike[str] | bytes, config: Config, **options: Any) -> Dataset:
    """A file or a named set, read as the config says. `options` go to `load_dataset` too."""
    return read_dataset(source, **config.reader_settings() | options)


def completed(config: Config, dataset: Dataset) -> Config:
    """The config with what it leaves to inference spelt out: the target and the kind of split."""
    named = isinstance(config.formulation, str | dict)
    oblique = named and name_and_options("formulation", config.formulation)[0] in _ONLY_OBLIQUE
    target = str(dataset.y.name) if dataset.costs is None else None
    return config.updated(target=target, splits=config.splits or ("oblique" if oblique else None))


def build_problem(dataset: Dataset, config: Config, rows: Any = None) -> Problem:
    """The problem that the config states, on all samples or on those at these positions."""
    task = task_of(dataset, rows, config.attributes, config.seed or 0)
    return task.problem(completed(config, dataset))


def as_model(diagram: Diagram, dataset: Dataset) -> Diagram:
    """Record how the file was laid out and read, so that `predict` reads others alike."""
    layout = dataset.layout
    named = layout != tuple(f"x{j}" for j in range(len(layout)))
    chosen = dataset.y if dataset.treatment is None else dataset.treatment
    schema = replace(diagram.schema, target=str(chosen.name), layout=layout, named=named)
    schema = replace(schema, reading=origin_of(dataset.X).get("reading"))
    return replace(diagram, schema=schema)


def fit(dataset: Dataset, config: Config, rows: Any = None, **arguments: Any) -> Fit:
    """Train on all samples or on some. `arguments` go to `solve`, and override the config."""
    task = task_of(dataset, rows, config.attributes, config.seed or 0)
    clock, settings = Deadline(), config.solve_settings() | arguments
    problem = task.problem(completed(config, dataset))
    if config.certificate:
        require_certifiable(problem)
    # Posing a problem may fit models. That counts against the limit, but may not starve the solve.
    limit = time_limit_of(settings)
    settings["time_limit"] = max(limit - clock.elapsed(), limit / 2)
    if config.tune:
        from oddmodels.tasks.tuned import tuned  # its libraries are slow to import

        problem, result = tuned(problem, config, settings)
    else:
        result = task.solve(problem, **settings)
    if result.diagram is not None:
        result = replace(result, diagram=as_model(result.diagram, dataset))
    return Fit(result, completed(config, dataset), problem)
