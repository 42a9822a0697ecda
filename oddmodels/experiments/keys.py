"""The keys of a grid's config: their defaults, and the values that each may take."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from numbers import Integral, Real
from typing import Any

from formulations.errors import InputError, unknown

#: The version of the config, and of the files in a run folder.
FORMAT_VERSION = 1

#: How a data file is read. A data set's own table overrides these.
READER = ("target", "drop", "attributes", "sep", "decimal", "encoding", "header", "sheet")

#: What is solved. Runs that agree in these are paired in a report.
PROBLEM: dict[str, Any] = {
    "data": None,
    "partition": "all",
    "seed": 0,
    "skeleton": "1-2-4-4-4",
    "depth": None,
    "splits": "axis",
    "alpha": 0.1,
    "split_cost": None,
    "class_weight": None,
    "rules": (),
}

#: How it is solved.
APPROACH: dict[str, Any] = {
    "formulation": "auto",
    "solver": "highs",
    "heuristic": "search",
    "warm_start": True,
    "presolve": True,
    "time_limit": 30.0,
    "iterations": None,
    "search_share": None,
    "gap": 0.0,
    "threads": 1,
    "solver_options": None,
    "lp_bound": False,
}

#: A list of values for any of these is an axis of the grid.
AXES = PROBLEM | APPROACH

#: The columns that say which run a row is. In a table, `gap` and `lp_bound` are outcomes.
APPROACH_COLUMNS = tuple("gap_limit" if k == "gap" else k for k in APPROACH if k != "lp_bound")
COLUMNS: tuple[str, ...] = ("method", "data", "partition", "seed", "fold", "repeat")
COLUMNS += tuple(key for key in (*PROBLEM, *APPROACH_COLUMNS) if key not in COLUMNS)

#: Setting one of a pair in a method takes the other away.
RIVALS = {"skeleton": "depth", "depth": "skeleton", "alpha": "split_cost", "split_cost": "alpha"}

#: The keys that apply to the whole grid.
WHOLE = ("version", "python", "repeats", "kill_after", "memory_gb", "keep_models")

REPORT = ("by", "within", "baseline", "per")

Check = tuple[Callable[[Any], bool], str]


def _number(low: float, high: float, words: str, kind: type = Real) -> Check:
    def accepts(value: Any) -> bool:
        return isinstance(value, kind) and not isinstance(value, bool) and low <= value <= high  # type: ignore[operator]

    return accepts, words


_FLAG: Check = (lambda value: isinstance(value, bool), "true or false")
_COUNT = _number(1, math.inf, "a whole number of at least 1", Integral)
_POSITIVE = _number(1e-9, math.inf, "a number above 0, or inf")
_COST = _number(0, 1e300, "a finite number of at least 0")
_CHECKS: dict[str, Check] = {
    **dict.fromkeys(("warm_start", "presolve", "lp_bound", "keep_models"), _FLAG),
    **dict.fromkeys(("depth", "iterations", "threads", "repeats", "jobs"), _COUNT),
    **dict.fromkeys(("time_limit", "kill_after", "memory_gb"), _POSITIVE),
    **dict.fromkeys(("alpha", "split_cost", "gap"), _COST),
    "seed": _number(0, 2**31 - 1, "a whole number from 0 to 2147483647", Integral),
    "search_share": _number(0, 1, "a number from 0 to 1"),
    "splits": (lambda value: value in ("axis", "oblique"), "'axis' or 'oblique'"),
    "class_weight": (
        lambda value: isinstance(value, Mapping) or value == "balanced",
        "'balanced' or a table from label to weight",
    ),
    "solver_options": (lambda value: isinstance(value, Mapping), "a table"),
    "version": (lambda value: value == FORMAT_VERSION, f"{FORMAT_VERSION} for this release"),
}
_REAL = ("alpha", "split_cost", "gap", "time_limit", "search_share", "kill_after", "memory_gb")


def checked(key: str, value: Any) -> Any:
    """The value in its standard form, so that 1 and 1.0 name the same run."""
    if key not in _CHECKS or (value is None and AXES.get(key) is None):
        return value
    accepts, words = _CHECKS[key]
    if not accepts(value):
        raise InputError(f"{key} must be {words}, not {value!r}.")
    if key in _REAL:
        return float(value)
    return int(value) if isinstance(value, Integral) and not isinstance(value, bool) else value


def check_keys(table: Any, known: Any, where: str) -> None:
    """Refuse anything but a table of known keys."""
    if not isinstance(table, Mapping):
        raise InputError(f"Expected a table of keys {where}, not {table!r}.")
    for key in table:
        if key not in known:
            raise InputError(unknown(f"key {where}:", key, known))
