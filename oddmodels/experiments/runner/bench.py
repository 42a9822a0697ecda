"""Doing the runs of a grid, inside a worker."""

from __future__ import annotations

import functools
import json
import pickle
import platform
import traceback
from typing import Any

import numpy as np
import pandas as pd

import oddmodels
from formulations.core import Diagram, Problem
from formulations.core.routing import route
from formulations.runtime.deadline import Deadline
from oddmodels.config import Config
from oddmodels.experiments.comparison import relaxation_bound, warm_up
from oddmodels.experiments.grid.partition import Partition
from oddmodels.experiments.grid.trial import Trial
from oddmodels.experiments.measures import PARTS, with_own_measures
from oddmodels.experiments.rows import exception_row, result_row
from oddmodels.folds import for_fold
from oddmodels.options import OPTIONS

_load = functools.lru_cache(64)(pickle.loads)


class Bench:
    """Does runs, and keeps the data and the encoded rows of the last for the next."""

    def __init__(self) -> None:
        self._data: Any = None
        self._rows_key: Any = None
        self._warm: set[str] = set()

    def run(self, trial: Trial, data: bytes | None) -> dict[str, Any]:
        """The record of a run, whether or not it raises."""
        clock = Deadline()
        try:
            if data is not None:
                self._data = self._rows_key = None
                self._data = pickle.loads(data)
            record = self._solve(trial)
        except Exception as error:
            row = exception_row(error) | {"seconds": clock.elapsed()}
            record = {"row": row, "traceback": traceback.format_exc()}
        # Only plain values go back, whatever a user's plugin has put into the result.
        return json.loads(json.dumps(record | {"host": platform.node()}, default=_plain))

    def _solve(self, trial: Trial) -> dict[str, Any]:
        settings = trial.settings
        pieces = {kind: _load(piece.pickled) for kind, piece in trial.pieces.items()}
        self._prepare_rows(*(settings[key] for key in ("partition", "seed", "fold")))
        stated = {key: value for key, value in settings.items() if key in OPTIONS}
        config = Config(**stated, rules=pieces["rules"], objective=pieces.get("objective"))
        labels = self._parts["train"][1], self._data[2]
        problem = self._training.replace(**for_fold(config.problem_settings(), *labels))
        if settings["without"]:
            pieces["formulation"] = pieces["formulation"].remove(settings["without"])
        if hasattr(pieces["heuristic"], "prepare"):
            # Loading compiled code is no part of whichever run happens to come first.
            pieces["heuristic"].prepare(problem, lambda message: None)
        if pieces["solver"] is not None and trial.pieces["solver"].identity not in self._warm:
            self._warm.add(trial.pieces["solver"].identity)
            warm_up(pieces["solver"])
        options: dict[str, Any] = config.solve_settings() | {
            "solver": pieces["solver"],
            "log": bool(trial.whole["log"]),
            "start": pieces["heuristic"],
            "seed": (settings["seed"] + 1_000_003 * (settings["repeat"] or 0)) % (2**31 - 1),
        }
        result = oddmodels.solve(problem, pieces["formulation"], progress=False, **options)
        measures = pieces.get("measures", {})
        row = with_own_measures(result_row(result), measures, result, problem, self._parts)
        record = {"row": row, "versions": dict(result.versions), "trace": result._trace}
        record["measures"] = list(measures)
        if pieces["formulation"] == "auto" and result.formulation:
            row["formulation_chosen"] = result.formulation
        if settings["lp_bound"]:
            limit = settings["time_limit"]
            row["lp_bound"] = relaxation_bound(problem, pieces["formulation"], result, limit)
        if result.diagram is not None:
            row |= self._scores(result.diagram, problem)
            if trial.whole["keep_models"]:
                record["model"] = result.diagram.to_json()
        return record

    def _prepare_rows(self, partition: str, seed: int, fold: int | None) -> None:
        if self._rows_key == (partition, seed, fold):
            return
        self._rows_key = None
        X, attributes, y, weights = self._data
        parts = dict(zip(PARTS, Partition.parse(partition).rows(y, seed, fold or 0)))
        self._parts = {
            name: (_take(X, rows), _take(y, rows))
            for name, rows in parts.items()
            if len(rows) or name == "train"
        }
        # Encodings are learnt from the training rows alone, as they would be in real use.
        problem = self._training = Problem(
            *self._parts["train"],
            sample_weight=None if weights is None else weights[parts["train"]],
            attributes={name: column[parts["train"]] for name, column in attributes.items()},
        )
        index = {label: k for k, label in enumerate(problem.classes)}
        self._held_out = {
            name: (problem.schema.transform(X), np.array([index.get(label, -1) for label in y]))
            for name, (X, y) in self._parts.items()
            if name != "train"
        }
        self._rows_key = (partition, seed, fold)

    def _scores(self, diagram: Diagram, problem: Problem) -> dict[str, Any]:
        routing = route(diagram, problem.X)
        visits = [len(routing.rows_at(u)) for u in diagram.nodes if u != diagram.root]
        scores = {
            "train_accuracy": (routing.predicted == problem.y).mean(),
            "support": np.mean(visits) / len(problem.y) if visits else None,
        }
        for name, (X, y) in self._held_out.items():
            errors = int((route(diagram, X).predicted != y).sum())
            scores |= {f"{name}_errors": errors, f"{name}_accuracy": 1 - errors / len(y)}
        return scores


def _take(table: Any, rows: np.ndarray) -> Any:
    if isinstance(table, pd.DataFrame | pd.Series):
        return table.iloc[rows]
    return np.asarray(table)[rows]


def _plain(value: Any) -> Any:
    return value.item() if isinstance(value, np.generic) else str(value)
