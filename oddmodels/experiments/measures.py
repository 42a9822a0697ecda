"""The measures that need more than one result: the user's own, and those against other runs."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from oddmodels.core import Problem
from oddmodels.errors import InputError
from oddmodels.experiments.keys import COLUMNS
from oddmodels.experiments.rows import FIGURES
from oddmodels.ledger.primal_integral import primal_integral
from oddmodels.ledger.result import Result

PARTS = ("train", "validation", "test")


def checked_measures(given: Any, look_up: Callable[[Any], Any] = lambda f: f) -> dict[str, Any]:
    """The user's functions by the names of their columns. `look_up` turns an entry into one."""
    if not isinstance(given, Mapping):
        entries = given if isinstance(given, list | tuple) else [given]
        given = {getattr(entry, "__name__", str(entry)): entry for entry in entries}
        if len(given) < len(entries):
            raise InputError("Two measures have the same name. Give a mapping from name to each.")
    given = {str(name): look_up(entry) for name, entry in given.items()}
    for name, function in given.items():
        if name in (
            *COLUMNS,
            *FIGURES,
            "message",
            "result",
            "versions",
            "key",
            "contender",
            "group",
        ):
            raise InputError(f"The table has a column {name!r} already. Rename the measure.")
        try:
            inspect.signature(function).bind("result", "problem", **_asked(function, {}))
        except (TypeError, ValueError):
            raise InputError(
                f"The measure {name} must be a function of (result, problem), and may also take "
                f"{', '.join(PARTS)}."
            ) from None
    return given


def _asked(function: Callable[..., Any], parts: Mapping[str, Any]) -> dict[str, Any]:
    parameters = inspect.signature(function).parameters
    return {name: parts.get(name) for name in PARTS if name in parameters}


def with_own_measures(
    row: Mapping[str, Any],
    measures: Mapping[str, Callable[..., Any]],
    result: Result,
    problem: Problem,
    parts: Mapping[str, Any],
) -> dict[str, Any]:
    """The row with the user's measures. One that fails is left empty, and costs nothing else."""
    row = dict(row)
    for name, function in measures.items():
        try:
            value = function(result, problem, **_asked(function, parts))
            row[name] = np.nan if value is None else float(value)
        except Exception as error:
            row[name] = np.nan
            row["message"] = f"{row['message']} The measure {name} raised {error!r}.".strip()
    return row


def against_the_best(
    table: pd.DataFrame, problem: Sequence[str], traces: Sequence[Any], limits: Any
) -> pd.DataFrame:
    """
    The table with the measures that refer to the best objective of any run on the same problem.

    `problem` names the columns in which such runs agree. `traces` and `limits` hold each row's
    trace, or None, and its time limit.
    """
    objective = table["objective"]
    keys = [table[column] for column in problem] or [np.zeros(len(table))]
    best = objective.groupby(keys, dropna=False).transform("min")
    # A run that ends early with a worse diagram keeps its gap until the limit.
    until = pd.Series(limits, index=table.index, dtype=float).replace(np.inf, 0)
    until = np.fmax(until, table["seconds"])
    integrals = [
        np.nan if trace is None or np.isnan(reference) else primal_integral(trace, reference, end)
        for trace, reference, end in zip(traces, best, until)
    ]
    table = table.assign(primal_integral=np.array(integrals, dtype=float))
    if "lp_bound" in table:
        room = (best - table["lp_bound"]).where(lambda room: room > 1e-9)
        closed = ((table["root_bound"] - table["lp_bound"]) / room).clip(0, 1)
        table.insert(table.columns.get_loc("root_bound") + 1, "root_gap_closed", closed)
    return table
