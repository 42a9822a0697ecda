"""From a file and a config to a model: the work of `oddmodels fit`, and of the explorer."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

import oddmodels
from formulations.core import Diagram, Problem
from oddmodels.config import Config
from oddmodels.data import Dataset, load_dataset
from oddmodels.data.files.options import positions
from oddmodels.folds import for_fold
from oddmodels.registry import name_and_options
from oddmodels.result import Result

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
        With the same rows, `oddmodels fit` repeats the training from this.
    """

    result: Result
    config: Config


def read(source: str | os.PathLike[str] | bytes, config: Config, **options: Any) -> Dataset:
    """A file or a named set, read as the config says. `options` go to `load_dataset` too."""
    return load_dataset(source, **config.reader_settings() | options)


def set_apart(X: Any, columns: Sequence[str | int] | None) -> tuple[Any, dict[str, np.ndarray]]:
    """The features without these columns, and those as the `attributes` of a problem."""
    if not columns:
        return X, {}
    known = [str(name) for name in getattr(X, "columns", ())]
    names = [X.columns[j] for j in sorted(positions(columns, known))]
    return X.drop(columns=names), {str(name): X[name].to_numpy() for name in names}


def completed(config: Config, dataset: Dataset) -> Config:
    """The config with what it leaves to inference spelt out: the target and the kind of split."""
    named = isinstance(config.formulation, str | dict)
    oblique = named and name_and_options("formulation", config.formulation)[0] in _ONLY_OBLIQUE
    return config.updated(
        target=str(dataset.y.name), splits=config.splits or ("oblique" if oblique else None)
    )


def build_problem(dataset: Dataset, config: Config, rows: Any = None) -> Problem:
    """The problem that the config states, on all rows or on those at these positions."""
    rows = slice(None) if rows is None else rows
    X, attributes = set_apart(dataset.X.iloc[rows], config.attributes)
    y, weights = dataset.y.iloc[rows], None if dataset.weights is None else dataset.weights[rows]
    settings = for_fold(completed(config, dataset).problem_settings(), y, dataset.y)
    return Problem(X, y, sample_weight=weights, attributes=attributes, **settings)


def as_model(diagram: Diagram, dataset: Dataset) -> Diagram:
    """Record how the file was laid out, so that `predict` can read one without a header."""
    layout = dataset.layout
    named = layout != tuple(f"x{j}" for j in range(len(layout)))
    schema = replace(diagram.schema, target=str(dataset.y.name), layout=layout, named=named)
    return replace(diagram, schema=schema)


def fit(dataset: Dataset, config: Config, rows: Any = None, **arguments: Any) -> Fit:
    """Train on all rows or on some. `arguments` go to `solve`, and override the config."""
    problem = build_problem(dataset, config, rows)
    result = oddmodels.solve(problem, **config.solve_settings() | arguments)
    if result.diagram is not None:
        result = replace(result, diagram=as_model(result.diagram, dataset))
    return Fit(result, completed(config, dataset))
