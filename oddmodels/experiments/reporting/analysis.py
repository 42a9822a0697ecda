"""The tables of a report: who is compared, on which instances, and how they did."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd

from formulations.errors import InputError, unknown
from oddmodels.experiments.keys import APPROACH_COLUMNS, COLUMNS, PROBLEM_COLUMNS
from oddmodels.experiments.rows import SOLVED, disagreements
from oddmodels.experiments.statistics import (
    COSTS,
    charged_seconds,
    choose_on_validation,
    holm,
    paired_test,
    shifted_geometric_mean,
)

#: Judged over all runs, and over those chosen on validation.
OVER_ALL = ("objective", "seconds", "gap")
OVER_CHOSEN = ("train_accuracy", "test_accuracy", "errors", "test_errors", "nodes", "support")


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
        self.runs = runs = table.assign(seconds=charged_seconds(table))
        self._settings = [column for column in COLUMNS if column in runs]
        self.within = self._columns(within)
        self.by = self._columns(by) or self._default_by()
        runs["contender"] = _names(runs, self.by)
        runs["group"] = _names(runs, self.within)
        self.contenders = list(runs["contender"].unique())
        self.baseline = self.contenders[0] if baseline is None else str(baseline)
        if self.baseline not in self.contenders:
            raise InputError(unknown("baseline", baseline, self.contenders))
        # What a contender fixes for itself, such as its own skeleton, cannot pair runs.
        self.instance = self._distinguishing([*self.within, "contender"], self._settings)
        varied = [c for c in ("data", "skeleton", "depth", *COSTS) if self._varies(c)]
        self.per = varied if per is None else self._columns(per)
        self.tuned = [c for c in COSTS if self._varies(c) and "validation_accuracy" in runs]
        self.chosen = choose_on_validation(runs, self.tuned) if self.tuned else runs

    def _columns(self, given: Sequence[str] | str) -> list[str]:
        columns = [given] if isinstance(given, str) else list(dict.fromkeys(given))
        for column in columns:
            if column not in self._settings:
                raise InputError(unknown("setting", column, self._settings))
        return columns

    def _default_by(self) -> list[str]:
        by = ["method"] if "method" in self.runs and "method" not in self.within else []
        for column in (c for c in APPROACH_COLUMNS if c in self._settings):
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
        for name in (*OVER_ALL, *OVER_CHOSEN):
            if (
                name in self.runs
                and self.runs[name].notna().any()
                and (has_solver or name != "gap")
            ):
                yield name, self.runs if name in OVER_ALL else self.chosen

    def side_by_side(self, rows: pd.DataFrame, measure: str) -> pd.DataFrame:
        """One row per instance and one column per contender, for rows of one group."""
        index = [c for c in self.instance if c not in self._spent(measure)]
        keyed = rows.assign(instance=_names(rows, index), value=rows[measure].astype("float64"))
        wide = (
            keyed.groupby(["instance", "data", "contender"], sort=False)["value"].mean().unstack()
        )
        if "data" not in index:
            wide = wide.groupby("instance").mean().assign(data="").set_index("data", append=True)
        return wide[[name for name in self.contenders if name in wide]]

    def _spent(self, measure: str) -> list[str]:
        return self.tuned if measure in OVER_CHOSEN else []

    def _aggregate(self, rows: pd.DataFrame, figures: Any) -> pd.DataFrame:
        groups = rows.groupby(["group", "contender"], sort=False)
        return self._labelled([(*key, figures(some)) for key, some in groups]).round(12)

    def _labelled(self, rows: list[tuple[str, str, dict[str, Any]]]) -> pd.DataFrame:
        groups = list(self.runs["group"].unique())
        rows = sorted(rows, key=lambda row: (groups.index(row[0]), self.contenders.index(row[1])))
        table = pd.DataFrame([{"within": g, "contender": c, **figures} for g, c, figures in rows])
        table = table if self.within or table.empty else table.drop(columns="within")
        return table.dropna(axis=1, how="all")

    def summary(self) -> pd.DataFrame:
        """Counts and means over all runs."""

        def figures(rows: pd.DataFrame) -> dict[str, Any]:
            averaged = ("objective", "start_objective", "bound", "lp_bound", "gap", "cuts")
            if (self.runs["solver"] == "none").all():
                averaged = averaged[:1]  # type: ignore[assignment]
            return {
                "runs": len(rows),
                "failed": int((rows["status"] == "failed").sum()),
                "with_diagram": int(rows["objective"].count()),
                "solved": int(rows["status"].isin(SOLVED).sum()),
                **{c: rows[c].astype("float64").mean() for c in averaged if c in rows},
                "mean_seconds": rows["seconds"].mean(),
                "sgm_seconds": shifted_geometric_mean(rows["seconds"], 1),
                "sgm_solver_nodes": shifted_geometric_mean(rows["solver_nodes"], 100),
            }

        return self._aggregate(self.runs, figures)

    def accuracy(self) -> pd.DataFrame:
        """Means over the chosen runs."""
        columns = [*self.tuned, "train_accuracy", "validation_accuracy", *OVER_CHOSEN[1:]]

        def figures(rows: pd.DataFrame) -> dict[str, Any]:
            means = {c: rows[c].astype("float64").mean() for c in columns if c in rows}
            return {"runs": int(rows["objective"].count()), **means}

        return self._aggregate(self.chosen, figures)

    def tests(self) -> pd.DataFrame:
        """Each contender against the baseline, on each measure."""
        rows = []
        for measure, runs in self.measures():
            for group, some in runs.groupby("group", sort=False):
                wide = self.side_by_side(some, measure)
                if self.baseline not in wide:
                    continue
                for name in wide.columns.drop(self.baseline):
                    pair = wide[[name, self.baseline]].dropna()
                    if pair.empty:
                        continue
                    test = {"measure": measure, **paired_test(pair[name], pair[self.baseline])}
                    means = pair.groupby("data").mean()
                    if len(means) > 1:
                        test["p_data_sets"] = paired_test(means[name], means[self.baseline])["p"]
                    rows.append((str(group), name, test))
        table = self._labelled(rows)
        if not table.empty:
            order = [*OVER_ALL, *OVER_CHOSEN].index
            table = table.sort_values("measure", key=lambda m: m.map(order), kind="stable")
            table = table.reset_index(drop=True)
            families = [column for column in ("within", "measure") if column in table]
            corrected = table.groupby(families)["p"].transform(holm)
            table.insert(table.columns.get_loc("p") + 1, "p_holm", corrected)
        return table

    def breakdown(self, measure: str, column: str) -> pd.DataFrame:
        """The mean of a measure for each value of a setting, with the contenders side by side."""
        rows = self.runs if measure in OVER_ALL or column in self.tuned else self.chosen
        names = (rows["group"] + ": " if self.within else "") + rows["contender"]
        means = rows[measure].astype("float64").groupby([rows[column], names], sort=False).mean()
        wide = means.unstack().reindex(index=rows[column].dropna().unique(), columns=names.unique())
        return wide.rename_axis(index=column, columns=None).reset_index(allow_duplicates=True)

    def _listing(self, rows: pd.Series, columns: list[str]) -> pd.DataFrame:
        named = dict.fromkeys(["data", *self.within, *self.instance, "contender", *columns])
        return self.runs.loc[rows, list(named)]

    def failures(self) -> pd.DataFrame:
        """The runs that gave no result."""
        return self._listing(self.runs["status"] == "failed", ["stop_reason", "message"])

    def disagreements(self) -> pd.DataFrame:
        """The proofs that another run on the same problem contradicts, and those runs."""
        problem = [column for column in PROBLEM_COLUMNS if column in self.runs]
        return self._listing(disagreements(self.runs, problem), ["status", "objective"])


def _names(table: pd.DataFrame, columns: Sequence[str]) -> pd.Series:
    """Each row's values as one text. Numbers and flags come with their column's name."""
    parts = [
        [
            "" if pd.isna(value) else value if isinstance(value, str) else f"{column}={value}"
            for value in table[column]
        ]
        for column in columns
    ]
    names = [" / ".join(filter(None, row)) for row in zip(*parts)] if parts else ""
    return pd.Series(names, index=table.index, dtype=str)
