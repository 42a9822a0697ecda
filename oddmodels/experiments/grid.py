"""A config, checked and multiplied out into runs."""

from __future__ import annotations

import hashlib
import itertools
import json
import math
import os
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from formulations.core import Skeleton
from formulations.errors import InputError, unknown
from oddmodels.experiments import keys
from oddmodels.experiments.partition import Partition
from oddmodels.experiments.pieces import Piece, Pieces
from oddmodels.experiments.sandbox import Job
from oddmodels.experiments.sources import Source, sources

MAX_RUNS = 2_000_000
_PIECES = ("formulation", "solver", "heuristic", "rules")
_METHOD_KEYS = (*keys.AXES, "formulation_options")


@dataclass(frozen=True, eq=False)
class Run:
    """One point of a grid. Its `key` changes with whatever can change its outcome."""

    key: str
    method: str | None
    data: Source
    settings: dict[str, Any]
    pieces: dict[str, Piece]

    @property
    def config(self) -> dict[str, Any]:
        """All settings, with names in place of objects."""
        labels = {kind: piece.label for kind, piece in self.pieces.items()}
        return {"data": self.data.label} | self.settings | labels

    @property
    def columns(self) -> dict[str, Any]:
        """The run's place in the table."""
        plain = {k: json.dumps(v) if isinstance(v, Mapping) else v for k, v in self.config.items()}
        plain |= {"method": self.method, "gap_limit": plain["gap"]}
        return {column: plain[column] for column in keys.COLUMNS} | {"key": self.key}

    @property
    def approach(self) -> str:
        """A name shared by runs that should take about equally long."""
        return str([self.method, *(piece.label for piece in self.pieces.values())])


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
        config = _table(config, known, "in the grid")
        self._base = Path(base).absolute()
        self._whole = {key: keys.checked(key, config[key]) for key in keys.WHOLE if key in config}
        self._reader = {key: config[key] for key in keys.READER if key in config}
        self._pieces = Pieces(self._base / str(file) for file in _listed(config.get("python", [])))
        self.report = _table(config.get("report", {}), keys.REPORT, "in [report]")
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
        runs: dict[tuple[Any, ...], Run] = {}
        for method, table in methods.items():
            own = _table(table, _METHOD_KEYS, f"in [methods.{method}]")
            displaced = {keys.RIVALS.get(key) for key in own}
            if "formulation" in own:
                displaced.add("formulation_options")
            inherited = {key: value for key, value in shared.items() if key not in displaced}
            for run in self._expand(method, inherited | own):
                runs.setdefault((method, run.data.label, run.key), run)
        self.runs = _by_data(runs.values())

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Grid:
        """Read a TOML file. If it names Python files, they are run."""
        try:
            config = tomllib.loads(Path(path).read_text(encoding="utf-8-sig"))
        except OSError as error:
            raise InputError(f"Cannot read {path}: {error.strerror}. Give a TOML file.") from error
        except ValueError as error:
            raise InputError(f"{path} is not valid TOML: {error}.") from error
        return cls(config, Path(path).parent)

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
        values = {}
        for key, default in keys.AXES.items():
            value = given.get(key, None if keys.RIVALS.get(key) in given else default)
            chosen = _rule_sets(value) if key == "rules" else _listed(value)
            if not chosen:
                raise InputError(f"{key} is an empty list, which leaves nothing to run.")
            taken_away = value is None and key in keys.RIVALS
            values[key] = [None] if taken_away else [keys.checked(key, v) for v in chosen]

        if options := given.get("formulation_options"):
            keys.check_keys(options, options, "in formulation_options")
            tables = [f if isinstance(f, Mapping) else {"name": f} for f in values["formulation"]]
            values["formulation"] = [{**options, **table} for table in tables]
        for kind in _PIECES:
            named = ["none" if value is None else value for value in values[kind]]
            values[kind] = [self._pieces.get(kind, value) for value in named]
        values["data"] = [s for e in values["data"] for s in sources(e, self._reader, self._base)]

        shapes = [_shape(s) for s in values.pop("skeleton") if s is not None]
        shapes += [_shape(Skeleton.tree(d)) for d in values.pop("depth") if d is not None]
        parts = []
        for text in values.pop("partition"):
            folds = Partition.parse(text).folds
            parts += [{"partition": text, "fold": k if folds > 1 else None} for k in range(folds)]
        repeats = self._whole.get("repeats", 1)
        size = repeats * len(shapes) * len(parts) * math.prod(map(len, values.values()))
        if size > MAX_RUNS:
            raise InputError(f"The grid has {size:,} runs, above {MAX_RUNS:,}. Shorten an axis.")
        again = [{"repeat": r if repeats > 1 else None} for r in range(repeats)]
        return [parts, shapes, again, *([{key: v} for v in vs] for key, vs in values.items())]

    def _expand(self, method: str | None, given: dict[str, Any]) -> Iterator[Run]:
        cold, auto = self._pieces.get("heuristic", "none"), self._pieces.get("formulation", "auto")
        unused = Piece("none", "none", auto.pickled)
        made = False
        for choices in itertools.product(*self._axes(given)):
            settings = {key: value for choice in choices for key, value in choice.items()}
            data, pieces = settings.pop("data"), {kind: settings.pop(kind) for kind in _PIECES}
            # Settings without effect are cleared, so that they neither multiply nor repeat runs.
            if not settings["warm_start"] or pieces["heuristic"].label == "none":
                pieces["heuristic"] = cold
                settings |= {"warm_start": False, "iterations": None, "search_share": None}
            if pieces["solver"].label == "none":
                if not settings["warm_start"]:
                    continue
                pieces["formulation"] = unused
                settings |= {"gap": 0.0, "solver_options": None, "lp_bound": False}
            identity = {k: v for k, v in settings.items() if v != keys.AXES.get(k)}
            identity |= {"repeat": settings["repeat"] or None, "data": data.key}
            identity |= {kind: piece.identity for kind, piece in pieces.items()}
            try:
                text = json.dumps(identity, sort_keys=True)
            except TypeError as error:
                raise InputError(f"Settings must be plain numbers or text: {error}.") from error
            made = True
            yield Run(
                hashlib.sha256(text.encode()).hexdigest()[:20], method, data, settings, pieces
            )
        if not made:
            raise InputError("With no solver and no heuristic there is nothing to run. Name one.")

    def worst_case_seconds(self, runs: Iterable[Run] | None = None) -> float:
        """The core time if each run, of all or of these, reaches its limit."""
        return sum(
            min(_limit(run), self._kill_after(run)) * run.settings["threads"]
            for run in (self.runs if runs is None else runs)
        )

    def _kill_after(self, run: Run) -> float:
        # The margin covers a first run's imports and the compilation of the search.
        default = 2 * _limit(run) + 300 if math.isfinite(_limit(run)) else 3600
        return self._whole.get("kill_after", default)

    def _job(self, run: Run) -> Job:
        return Job(
            run.settings,
            {kind: piece.pickled for kind, piece in run.pieces.items()},
            run.data.key,
            self._kill_after(run),
            self._whole.get("memory_gb"),
            self._whole.get("keep_models", False),
        )


def _limit(run: Run) -> float:
    return run.settings["time_limit"] * (1 + run.settings["lp_bound"])


def _table(given: Any, known: Iterable[str], where: str) -> dict[str, Any]:
    """The table with underscores for dashes in its keys, which must all be known."""
    if isinstance(given, Mapping):
        given = {str(key).replace("-", "_"): value for key, value in given.items()}
    keys.check_keys(given, known, where)
    return given


def _listed(value: Any) -> list[Any]:
    if hasattr(value, "tolist"):
        value = value.tolist()
    return list(value) if isinstance(value, list | tuple | range) else [value]


def _rule_sets(value: Any) -> list[list[Any]]:
    """A list of rules applies to every run; a list of such lists is an axis."""
    entries = _listed(value)
    if any(isinstance(entry, list | tuple) for entry in entries):
        return [_listed(entry) for entry in entries]
    return [entries]


def _shape(given: Any) -> dict[str, Any]:
    if not isinstance(given, Skeleton | str):
        raise InputError(f'A skeleton is text such as "1-2-4-4-4", not {given!r}.')
    skeleton = given if isinstance(given, Skeleton) else Skeleton.layered(given)
    if skeleton.is_tree:
        return {"skeleton": None, "depth": skeleton.depth}
    return {"skeleton": str(skeleton), "depth": None}


def _by_data(runs: Iterable[Run]) -> list[Run]:
    """Runs on the same rows follow each other, so that workers prepare those rows once."""
    groups: dict[str, dict[Any, list[Run]]] = {}
    origins: dict[str, str] = {}
    for run in runs:
        if origins.setdefault(run.data.label, run.data.key) != run.data.key:
            raise InputError(f"Two data sets are called {run.data.label!r}. Give each a label.")
        rows = tuple(run.settings[key] for key in ("partition", "seed", "fold"))
        groups.setdefault(run.data.label, {}).setdefault(rows, []).append(run)
    return [run for data in groups.values() for rows in data.values() for run in rows]
