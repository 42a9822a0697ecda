"""A config, checked and multiplied out into runs."""

from __future__ import annotations

import copy
import itertools
import math
import os
import pickle
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from oddmodels.core import Skeleton
from oddmodels.errors import InputError, unknown
from oddmodels.experiments import keys
from oddmodels.experiments.grid.partition import Partition
from oddmodels.experiments.grid.pieces import Piece, PieceMaker
from oddmodels.experiments.grid.sources import sources
from oddmodels.experiments.grid.trial import Trial, key_of
from oddmodels.options import RIVALS
from oddmodels.options.config import written
from oddmodels.options.registry import name_and_options
from oddmodels.options.toml import load_toml, underscored

MAX_RUNS = 2_000_000
_PIECES = ("formulation", "solver", "heuristic", "rules", "objective")
_METHOD_KEYS = (*keys.AXES, *keys.SHARED, "ablate")


class Grid:
    """
    A checked experiment: every combination of the settings that are given as lists.

    Parameters
    ----------
    config
        The keys of a grid's TOML file. Formulations, solvers, heuristics and rules may also be
        objects, and a data set may be ``dict(name=..., X=..., y=...)``.
    base
        The folder from which relative paths start.
    """

    def __init__(self, config: Mapping[str, Any], base: str | os.PathLike[str] = ".") -> None:
        known = (*_METHOD_KEYS, *keys.READER, *keys.WHOLE, "methods", "report")
        config = underscored(config, known, " in the grid")
        self._base = Path(base).absolute()
        self._whole = {key: o.check(config.get(key, o.default)) for key, o in keys.WHOLE.items()}
        self._reader = {key: config[key] for key in keys.READER if key in config}
        self._pieces = PieceMaker(self._base / file for file in self._whole["python"])
        measures = self._whole.pop("measures")
        self._measures = {"measures": self._pieces.measures(measures)} if measures else {}
        if isinstance(self._whole["log"], str):
            self._whole["log"] = str(self._base / self._whole["log"])
        self.report = underscored(config.get("report", {}), keys.REPORT, " in [report]")
        for key in ("by", "within", "per"):
            for column in _listed(self.report.get(key, [])):
                if column not in keys.COLUMNS:
                    raise InputError(
                        unknown(f"column in the report's {key}:", column, keys.COLUMNS)
                    )

        shared = {key: config[key] for key in _METHOD_KEYS if key in config}
        methods = config.get("methods") or {None: {}}
        if not isinstance(methods, Mapping):
            raise InputError("Give each method a table of its own, as in [methods.mine].")
        runs: dict[tuple[Any, ...], Trial] = {}
        for method, table in methods.items():
            own = underscored(table, _METHOD_KEYS, f" in [methods.{method}]")
            displaced = {RIVALS.get(key) for key in own}
            displaced |= {key for key, kind in keys.SHARED.items() if kind in own}
            inherited = {key: value for key, value in shared.items() if key not in displaced}
            for run in self._expand(method, inherited | own):
                runs.setdefault((method, run.data.label, run.key), run)
        self.runs = _by_data(runs.values())

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Grid:
        """Read a TOML file. If it names Python files, they are run."""
        return cls(load_toml(path), Path(path).parent)

    def __len__(self) -> int:
        return len(self.runs)

    def __repr__(self) -> str:
        return f"<Grid: {len(self):,} runs>"

    def _axes(self, given: dict[str, Any]) -> list[list[dict[str, Any]]]:
        """Each axis as a list of choices; a choice sets one key or two."""
        if "data" not in given:
            raise InputError('The grid names no data. Add a line such as data = ["iris", "wine"].')
        if "alpha" in given and "split_cost" in given:
            raise InputError("Give alpha or split_cost, not both: each sets the cost of a node.")
        values = self._with_pieces(_checked(given), given)
        slots = keys.ABLATE.check(given.get("ablate", ()))
        formulations = _ablated(values.pop("formulation"), slots)
        values["data"] = [s for e in values["data"] for s in sources(e, self._reader, self._base)]

        shapes = [_shape(s) for s in values.pop("skeleton") if s is not None]
        shapes += [_shape(Skeleton.tree(d)) for d in values.pop("depth") if d is not None]
        parts = []
        for text in values.pop("partition"):
            folds = Partition.parse(text).folds
            parts += [{"partition": text, "fold": k if folds > 1 else None} for k in range(folds)]
        repeats = self._whole["repeats"]
        size = repeats * math.prod(len(a) for a in [shapes, parts, formulations, *values.values()])
        if size > MAX_RUNS:
            raise InputError(f"The grid has {size:,} runs, above {MAX_RUNS:,}. Shorten an axis.")
        again = [{"repeat": r if repeats > 1 else None} for r in range(repeats)]
        axes = {key: [{key: v} for v in vs] for key, vs in values.items()}
        axes["formulation"] = formulations
        return [parts, shapes, again, *(axes[key] for key in keys.AXES if key in axes)]

    def _with_pieces(self, values: dict[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
        """The values of each axis, with pieces in place of the names and tables of parts."""
        made = {kind: ["none" if v is None else v for v in values[kind]] for kind in _PIECES}
        for key, kind in keys.SHARED.items():
            if options := underscored(given.get(key) or {}, None, f" in {key}"):
                tables = [name_and_options(kind, value) for value in made[kind]]
                made[kind] = [{"name": name} | options | own for name, own in tables]
        # The default objective is no piece, and so no part of a run's key.
        return values | {
            kind: [
                None if (kind, v) == ("objective", "none") else self._pieces.get(kind, v)
                for v in vs
            ]
            for kind, vs in made.items()
        }

    def _expand(self, method: str | None, given: dict[str, Any]) -> Iterator[Trial]:
        cold, auto = self._pieces.get("heuristic", "none"), self._pieces.get("formulation", "auto")
        unused = Piece("none", "none", auto.pickled)
        made = False
        for choices in itertools.product(*self._axes(given)):
            settings = {key: value for choice in choices for key, value in choice.items()}
            data = settings.pop("data")
            pieces = {kind: piece for kind in _PIECES if (piece := settings.pop(kind))}
            pieces |= self._measures
            # Settings without effect are cleared, so that they neither multiply nor repeat runs.
            if not settings["warm_start"] or pieces["heuristic"].label == "none":
                pieces["heuristic"] = cold
                settings |= {"warm_start": False, "iterations": None, "search_share": None}
            if pieces["solver"].label == "none":
                if not settings["warm_start"]:
                    continue
                pieces["formulation"] = unused
                settings |= {"gap": 0.0, "solver_options": None, "lp_bound": False, "without": None}
            made = True
            trial = Trial(
                key_of(data, settings, pieces), method, data, settings, pieces, self._whole
            )
            if data.options.get("treatment") is not None and not given.keys() & {
                "alpha",
                "split_cost",
            }:
                # No fixed node cost suits outcomes of every scale, so the task chooses one.
                free = settings | {"alpha": None}
                trial = replace(trial, key=key_of(data, free, pieces), settings=free, earlier=trial)
            yield trial
        if not made:
            raise InputError("With no solver and no heuristic there is nothing to run. Name one.")

    def resumed(self, records: Mapping[str, Any]) -> Grid:
        """The grid with the runs that release 0.1 finished under its own defaults, as they were."""

        def finished(run: Trial) -> Trial:
            record = records.get(run.earlier.key) if run.earlier else None
            is_kept = record and record["versions"].get("oddmodels") == "0.1.0"
            return run.earlier if run.earlier and is_kept else run

        grid = copy.copy(self)
        grid.runs = list(map(finished, self.runs))
        return grid

    def worst_case_seconds(self, runs: Iterable[Trial] | None = None) -> float:
        """The core time if each run, of all or of these, reaches its limit."""
        return sum(
            min(run.limit, run.kill_after) * run.settings["threads"]
            for run in (self.runs if runs is None else runs)
        )


def _checked(given: Mapping[str, Any]) -> dict[str, Any]:
    """The list of values of each axis, in their standard form."""
    values: dict[str, Any] = {}
    for key, option in keys.AXES.items():
        value = given.get(key, None if RIVALS.get(key) in given else option.default)
        if not (chosen := _axis(value, option.kind.lists)):
            raise InputError(f"{key} is an empty list, which leaves nothing to run.")
        may_lack = key in RIVALS or key in _PIECES
        values[key] = [None if v is None and may_lack else option.check(v) for v in chosen]
    if "time_limit" not in given and None not in values["work_limit"]:
        values["time_limit"] = [math.inf]
    values["cost_matrix"] = written(values["cost_matrix"])
    values["rules"] = [rules or [] for rules in values["rules"]]
    return values


def _listed(value: Any) -> list[Any]:
    if hasattr(value, "tolist"):
        value = value.tolist()
    return list(value) if isinstance(value, list | tuple | range) else [value]


def _levels(value: Any) -> int:
    """How deep lists are nested in a value."""
    if not isinstance(value, list | tuple | range):
        return getattr(value, "ndim", 0)
    return 1 + max(map(_levels, value), default=0)


def _axis(value: Any, lists: int) -> list[Any]:
    """The values of a key whose single value may itself have this many levels of lists."""
    return [value] if lists and _levels(value) == lists else _listed(value)


def _ablated(formulations: list[Piece], slots: list[str]) -> list[dict[str, Any]]:
    """Each formulation whole, and without each of these slots that it has."""
    blocks = {f: getattr(pickle.loads(f.pickled), "blocks", {}) for f in formulations}
    known = dict.fromkeys(slot for own in blocks.values() for slot in own)
    for slot in slots:
        if slot not in known:
            fix = "" if known else ' Name a formulation other than "auto".'
            raise InputError(unknown("slot to ablate:", slot, known) + fix)
    return [
        {"formulation": formulation, "without": slot}
        for formulation in formulations
        for slot in (None, *(slot for slot in slots if slot in blocks[formulation]))
    ]


def _shape(given: Any) -> dict[str, Any]:
    if not isinstance(given, Skeleton | str):
        raise InputError(f'A skeleton is text such as "1-2-4-4-4", not {given!r}.')
    skeleton = given if isinstance(given, Skeleton) else Skeleton.from_text(given)
    skeleton.require_depth("A grid")
    if skeleton.is_tree:
        return {"skeleton": None, "depth": skeleton.depth}
    return {"skeleton": str(skeleton), "depth": None}


def _by_data(runs: Iterable[Trial]) -> list[Trial]:
    """Runs on the same rows follow each other, so that workers prepare those rows once."""
    groups: dict[str, dict[Any, list[Trial]]] = {}
    origins: dict[str, str] = {}
    for run in runs:
        if origins.setdefault(run.data.label, run.data.key) != run.data.key:
            raise InputError(f"Two data sets are called {run.data.label!r}. Give each a label.")
        rows = tuple(run.settings[key] for key in ("partition", "seed", "fold"))
        groups.setdefault(run.data.label, {}).setdefault(rows, []).append(run)
    return [run for data in groups.values() for rows in data.values() for run in rows]
