"""Who is compared in a report, on which instances, and by which measures."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd

from oddmodels.errors import InputError, unknown
from oddmodels.experiments.keys import APPROACH_COLUMNS, COLUMNS
from oddmodels.experiments.statistics import (
    COSTS,
    charged_seconds,
    choose_on_validation,
    timed_out,
    validated,
)

#: Judged over all runs, and over those chosen on validation.
OVER_ALL = ("objective", "seconds", "gap", "primal_integral", "root_gap_closed", "solver_nodes")
OVER_CHOSEN: tuple[str, ...] = (
    "train_accuracy",
    "test_accuracy",
    "errors",
    "test_errors",
    "nodes",
    "support",
)
OVER_CHOSEN += ("train_cost", "test_cost", "train_r2", "test_r2")


class Analysis:
    """
    The runs of a grid, sorted into contenders and instances.

    Attributes
    ----------
    runs
        The table, with each row's `contender`, and with `seconds` as charged.
    chosen
        The runs whose node cost did best on validation, or all if there is nothing to choose.
    by, within
        The columns that tell contenders apart, and those whose values are compared separately.
    instance
        The columns in which paired runs agree.
    settings, own
        The columns that say which run a row is, and those of the user's own measures.
    """

    def __init__(
        self,
        table: pd.DataFrame,
        by: Sequence[str] | str = (),
        within: Sequence[str] | str = (),
        baseline: str | None = None,
        per: Sequence[str] | str | None = None,
    ) -> None:
        if table.empty:
            raise InputError("No run has ended yet, so there is nothing to report.")
        self.runs = runs = table.assign(seconds=charged_seconds(table), timed_out=timed_out(table))
        self.own = list(table.attrs.get("measures", ()))
        self.settings = [column for column in COLUMNS if column in runs]
        self.within = self._columns(within)
        self.by = self._columns(by) or self._default_by()
        runs["contender"] = row_names(runs, self.by).replace(
            "", "all blocks" * ("without" in self.by)
        )
        runs["group"] = row_names(runs, self.within)
        self.contenders = list(runs["contender"].unique())
        self.baseline = self.contenders[0] if baseline is None else str(baseline)
        if self.baseline not in self.contenders:
            raise InputError(unknown("baseline", baseline, self.contenders))
        # What a contender fixes for itself, such as its own skeleton, cannot pair runs.
        self.instance = self._distinguishing([*self.within, "contender"], self.settings)
        varied = [c for c in ("data", "skeleton", "depth", *COSTS) if self._varies(c)]
        self.per = varied if per is None else self._columns(per)
        self.tuned = [c for c in COSTS if self._varies(c) and validated(runs)]
        self.chosen = choose_on_validation(runs, self.tuned) if self.tuned else runs

    def _columns(self, given: Sequence[str] | str) -> list[str]:
        columns = [given] if isinstance(given, str) else list(dict.fromkeys(given))
        for column in columns:
            if column not in self.settings:
                raise InputError(unknown("setting", column, self.settings))
        return columns

    def _default_by(self) -> list[str]:
        by = ["method"] if "method" in self.runs and "method" not in self.within else []
        for column in (c for c in APPROACH_COLUMNS if c in self.settings):
            by += self._distinguishing([*self.within, *by], [column])
        searched = (self.runs["solver"] == "none").all()
        return by or ["heuristic" if searched else "formulation"]

    def _distinguishing(self, given: list[str], columns: list[str]) -> list[str]:
        """Those columns that vary among rows that agree in `given`."""

        def count(some: list[str]) -> int:
            return len(self.runs[list(dict.fromkeys(some))].drop_duplicates()) if some else 1

        return [column for column in columns if count([*given, column]) > count(given)]

    def _varies(self, column: str) -> bool:
        return column in self.instance

    def measures(self) -> Iterator[tuple[str, pd.DataFrame]]:
        """Each measure that these runs have, with the runs over which it is judged."""
        has_solver = (self.runs["solver"] != "none").any()
        for name in (*OVER_ALL, *OVER_CHOSEN, *self.own):
            if (
                name in self.runs
                and self.runs[name].notna().any()
                and (has_solver or name != "gap")
            ):
                yield name, self.runs if name in OVER_ALL else self.chosen

    def side_by_side(self, rows: pd.DataFrame, measure: str) -> pd.DataFrame:
        """One row per instance and one column per contender, for rows of one group."""
        index = [c for c in self.instance if c not in self._spent(measure)]
        keyed = rows.assign(instance=row_names(rows, index), value=rows[measure].astype("float64"))
        wide = (
            keyed.groupby(["instance", "data", "contender"], sort=False)["value"].mean().unstack()
        )
        if "data" not in index:
            wide = wide.groupby("instance").mean().assign(data="").set_index("data", append=True)
        return wide[[name for name in self.contenders if name in wide]]

    def _spent(self, measure: str) -> list[str]:
        return self.tuned if measure not in OVER_ALL else []


def _cell(column: str, value: Any) -> str:
    if pd.isna(value):
        return ""
    if column == "without":
        return f"without {value}"
    return value if isinstance(value, str) else f"{column}={value}"


def row_names(table: pd.DataFrame, columns: Sequence[str]) -> pd.Series:
    """Each row's values as one text. Numbers and flags come with their column's name."""
    parts = [[_cell(column, value) for value in table[column]] for column in columns]
    names = [" / ".join(filter(None, row)) for row in zip(*parts)] if parts else ""
    return pd.Series(names, index=table.index, dtype=str)
