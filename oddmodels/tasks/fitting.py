"""From a file and a config to a model: the work of `oddmodels fit`, and of the explorer."""

from __future__ import annotations

import math
import os
from dataclasses import dataclass, replace
from typing import Any

from oddmodels.certificates.statement import require_certifiable
from oddmodels.core import Diagram, Problem
from oddmodels.core.tables.reading import origin_of
from oddmodels.data import Dataset
from oddmodels.data.catalogue import read_dataset
from oddmodels.errors import InputError
from oddmodels.ledger.result import Result
from oddmodels.options.config import Config
from oddmodels.options.registry import name_and_options
from oddmodels.options.table import time_limit_of
from oddmodels.runtime.deadline import Deadline
from oddmodels.solving.options import default_work_limit
from oddmodels.tasks import task_of
from oddmodels.tuning.candidates import skeleton_for
from oddmodels.tuning.held_out import stratified_folds
from oddmodels.tuning.selection import FOLDS, CrossValidation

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
        problem, result = _tuned(problem, config, settings)
    else:
        result = task.solve(problem, **settings)
    if result.diagram is not None:
        result = replace(result, diagram=as_model(result.diagram, dataset))
    return Fit(result, completed(config, dataset), problem)


def _tuned(problem: Problem, config: Config, settings: dict[str, Any]) -> tuple[Problem, Result]:
    """The problem that cross-validation chooses, and its result. The limits are the final fit's."""
    if config.alpha is not None or config.split_cost is not None:
        raise InputError("--tune chooses the node cost. Leave out --alpha and --split-cost.")
    if config.skeleton is None and config.depth is None:
        problem = problem.replace(skeleton=skeleton_for(problem))
    if config.time_limit is None and config.formulation is None and config.solver is None:
        work = config.work_limit or default_work_limit(problem)
        settings = settings | {"time_limit": math.inf, "work_limit": work}
    seed = config.seed or 0
    folds = stratified_folds(problem, FOLDS, seed)
    validation = CrossValidation(problem, folds, None, seed, config.work_limit, config.threads)
    validation.run()
    result, problem = validation.final_fit(**settings)
    best = validation.trials[validation.best]
    note = (
        f"Cross-validation chose the split cost {best.candidate.split_cost!r} on the skeleton "
        f"{problem.skeleton}. Its mean score on held-out samples is {best.scores.mean():.3f}."
    )
    return problem, replace(result, notes=(*result.notes, note))
