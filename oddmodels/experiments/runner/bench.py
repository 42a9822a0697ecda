"""Doing the runs of a grid, inside a worker."""

from __future__ import annotations

import functools
import json
import pickle
import platform
import traceback
from typing import Any

import numpy as np

from oddmodels.core import Diagram, Problem
from oddmodels.core.diagram import route
from oddmodels.experiments.comparison import relaxation_bound, warm_up
from oddmodels.experiments.grid.partition import Partition
from oddmodels.experiments.grid.trial import Trial
from oddmodels.experiments.measures import PARTS, with_own_measures
from oddmodels.experiments.rows import exception_row, result_row
from oddmodels.options import OPTIONS
from oddmodels.options.config import Config
from oddmodels.runtime.deadline import Deadline
from oddmodels.tasks import task_of
from oddmodels.tasks.task import set_apart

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
        problem = self._task.problem(config)
        if settings["without"]:
            pieces["formulation"] = pieces["formulation"].remove(settings["without"])
        if pieces["solver"] is not None and trial.pieces["solver"].identity not in self._warm:
            self._warm.add(trial.pieces["solver"].identity)
            warm_up(pieces["solver"])
        options: dict[str, Any] = config.solve_settings() | {
            "solver": pieces["solver"],
            "log": bool(trial.whole["log"]),
            "start": pieces["heuristic"],
            "seed": (settings["seed"] + 1_000_003 * (settings["repeat"] or 0)) % (2**31 - 1),
        }
        result = self._task.solve(
            problem, formulation=pieces["formulation"], progress=False, **options
        )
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
        dataset, attributes = self._data
        parts = Partition.parse(partition).rows(dataset.strata, seed, fold or 0)
        task = self._task = task_of(dataset, parts[0], attributes, seed)
        held = {name: dataset.take(rows) for name, rows in zip(PARTS[1:], parts[1:]) if len(rows)}
        sets = {"train": task.train} | held
        self._parts = {
            name: (set_apart(some.X, attributes)[0], some.y) for name, some in sets.items()
        }
        self._judges = {name: task.judge(some) for name, some in sets.items()}
        self._rows_key = (partition, seed, fold)

    def _scores(self, diagram: Diagram, problem: Problem) -> dict[str, Any]:
        routing = route(diagram, problem.X)
        visits = [problem.count(routing.rows_at(u)) for u in diagram.nodes if u != diagram.root]
        scores = {"support": np.mean(visits) / problem.count() if visits else None}
        for name, judge in self._judges.items():
            scores |= {f"{name}_{figure}": value for figure, value in judge(diagram).items()}
        return scores


def _plain(value: Any) -> Any:
    return value.item() if isinstance(value, np.generic) else str(value)
