"""The tables of a report."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from oddmodels.experiments.formats import TIME_OUTS
from oddmodels.experiments.keys import PROBLEM_COLUMNS
from oddmodels.experiments.reporting.analysis import OVER_ALL, OVER_CHOSEN, Analysis, row_names
from oddmodels.experiments.rows import SOLVED, disagreements
from oddmodels.experiments.statistics import holm, paired_test, shifted_geometric_mean

#: The measures that a time limit cuts short.
_CUT_SHORT = ("seconds", "gap", "objective", "solver_nodes")


def summary(analysis: Analysis) -> pd.DataFrame:
    """Counts and means over all runs."""
    averaged = ["objective"]
    if (analysis.runs["solver"] != "none").any():
        averaged += ["start_objective", "bound", "lp_bound", "gap", "cuts"]

    def figures(rows: pd.DataFrame) -> dict[str, Any]:
        return {
            **_counts(rows),
            "compared": int(rows["objective"].count()),
            **_means(rows, averaged),
            "mean_seconds": rows["seconds"].mean(),
            "sgm_seconds": shifted_geometric_mean(rows["seconds"], 1),
            "sgm_solver_nodes": shifted_geometric_mean(rows["solver_nodes"], 100),
        }

    runs = _comparable(analysis, analysis.runs, averaged)
    return _marked(_aggregate(analysis, runs, figures), "mean_seconds", "sgm_seconds")


def ablation(analysis: Analysis) -> pd.DataFrame:
    """Each formulation without one block against itself with all, on the runs that both did."""
    if "without" not in analysis.runs:
        return pd.DataFrame()
    runs = _comparable(analysis, analysis.runs, ("gap", "root_bound")).query("solver != 'none'")
    names = row_names(runs, [c for c in (*analysis.within, *analysis.by) if c != "without"])
    runs = runs.assign(
        contender=names.mask(names == "", runs["formulation"]), without=runs["without"].fillna("")
    ).set_index(row_names(runs, [c for c in analysis.settings if c != "without"]))
    whole, found = runs[runs["without"] == ""], []
    for name, slot in dict.fromkeys(zip(runs["contender"], runs["without"])):
        rows = runs[(runs["contender"] == name) & (runs["without"] == slot)]
        rows = rows[rows.index.isin(whole.index)]
        base = whole.loc[rows.index]
        found.append(
            {
                "contender": name,
                "without": slot or "(nothing)",
                **_counts(rows),
                **_means(rows, ("gap", "root_bound")),
                "sgm_seconds": shifted_geometric_mean(rows["seconds"], 1),
                "time_ratio": _ratio(rows["seconds"], base["seconds"], 1),
                "node_ratio": _ratio(rows["solver_nodes"], base["solver_nodes"], 100),
                "p": paired_test(rows["seconds"], base["seconds"])["p"] if slot else np.nan,
            }
        )
    return _marked(pd.DataFrame(found).dropna(axis=1, how="all"), "sgm_seconds", "time_ratio")


def effort(analysis: Analysis) -> pd.DataFrame:
    """Means of what the runs did on the way: the root, early diagrams, and each block's cuts."""
    columns = ["root_bound", "root_gap_closed", "primal_integral", "time_to_best", "solver_nodes"]
    runs = _comparable(analysis, analysis.runs, columns)
    if runs["cuts"].fillna(0).any():
        columns += [c for c in runs if c.endswith(("cuts", "separation_seconds"))]

    def figures(rows: pd.DataFrame) -> dict[str, Any]:
        counted = {"roots": int(rows["root_bound"].count())} if "root_bound" in runs else {}
        return counted | _means(rows, columns)

    table = _aggregate(analysis, runs, figures)
    return table if table.columns.isin(columns).any() else table[:0]


def accuracy(analysis: Analysis) -> pd.DataFrame:
    """Means over the chosen runs."""
    columns = [*analysis.tuned, "train_accuracy", "validation_accuracy", *OVER_CHOSEN[1:]]
    columns.insert(columns.index("test_cost"), "validation_cost")

    def figures(rows: pd.DataFrame) -> dict[str, Any]:
        return {"runs": int(rows["objective"].count()), **_means(rows, columns + analysis.own)}

    runs = _comparable(analysis, analysis.chosen, ["objective", *columns, *analysis.own])
    return _aggregate(analysis, runs, figures)


def tests(analysis: Analysis) -> pd.DataFrame:
    """Each contender against the baseline, on each measure."""
    baseline, rows = analysis.baseline, []
    measures = dict(analysis.measures())
    for measure, runs in measures.items():
        for group, some in runs.groupby("group", sort=False):
            wide = analysis.side_by_side(some, measure)
            for name in wide.columns.drop(baseline) if baseline in wide else ():
                pair = wide[[name, baseline]].dropna()
                if pair.empty:
                    continue
                test = {"measure": measure, **paired_test(pair[name], pair[baseline])}
                means = pair.groupby("data").mean()
                if len(means) > 1:
                    test["p_data_sets"] = paired_test(means[name], means[baseline])["p"]
                rows.append((str(group), name, test))
    table = _labelled(analysis, rows)
    if not table.empty:
        order = list(measures).index
        table = table.sort_values("measure", key=lambda m: m.map(order), kind="stable")
        table = table.reset_index(drop=True)
        families = [column for column in ("within", "measure") if column in table]
        corrected = table.groupby(families)["p"].transform(holm)
        table.insert(table.columns.get_loc("p") + 1, "p_holm", corrected)
    return table


def breakdown(analysis: Analysis, measure: str, column: str) -> pd.DataFrame:
    """The mean of a measure for each value of a setting, with the contenders side by side."""
    rows = analysis.runs if measure in OVER_ALL or column in analysis.tuned else analysis.chosen
    rows = _comparable(analysis, rows, [measure])
    names = (rows["group"] + ": " if analysis.within else "") + rows["contender"]

    def spread(values: pd.Series, how: str) -> pd.DataFrame:
        wide = values.groupby([rows[column], names], sort=False).agg(how).unstack()
        wide = wide.reindex(index=rows[column].dropna().unique(), columns=names.unique())
        return wide.rename_axis(index=column, columns=None)

    table = spread(rows[measure].astype("float64"), "mean").reset_index(allow_duplicates=True)
    if measure in _CUT_SHORT:
        counts = spread(rows["timed_out"], "sum").fillna(0).astype(int).to_numpy()
        table.attrs[TIME_OUTS] = {(i, j + 1): int(n) for (i, j), n in np.ndenumerate(counts) if n}
    return table


def failures(analysis: Analysis) -> pd.DataFrame:
    """The runs that gave no result."""
    return _listing(analysis, analysis.runs["status"] == "failed", ["stop_reason", "message"])


def contradictions(analysis: Analysis) -> pd.DataFrame:
    """The proofs that another run on the same problem contradicts, and those runs."""
    problem = [column for column in PROBLEM_COLUMNS if column in analysis.runs]
    return _listing(analysis, disagreements(analysis.runs, problem), ["status", "objective"])


def _comparable(analysis: Analysis, runs: pd.DataFrame, columns: Sequence[str]) -> pd.DataFrame:
    """
    The runs, with each of these figures only on the instances where no contender lacks it.

    Figures go missing on the hard instances, so plain means would favour whoever fails there. A
    contender that never has the figure, such as a heuristic without a bound, takes no part.
    """
    # Each contender has chosen its own node cost, so that cannot pair the chosen runs.
    spent = analysis.tuned if runs is analysis.chosen else []
    instance = [runs["group"], row_names(runs, [c for c in analysis.instance if c not in spent])]
    runs = runs.assign(with_diagram=runs["objective"].notna())
    for column in runs.columns.intersection(columns):
        has = runs[column].notna()
        takes_part = has.groupby([runs["group"], runs["contender"]]).transform("any")
        runs[column] = runs[column].mask((takes_part & ~has).groupby(instance).transform("any"))
    return runs


def _listing(analysis: Analysis, rows: pd.Series, columns: list[str]) -> pd.DataFrame:
    named = dict.fromkeys(["data", *analysis.within, *analysis.instance, "contender", *columns])
    return analysis.runs.loc[rows, list(named)]


def _aggregate(analysis: Analysis, rows: pd.DataFrame, figures: Callable[..., Any]) -> pd.DataFrame:
    groups = rows.groupby(["group", "contender"], sort=False)
    return _labelled(analysis, [(*key, figures(some)) for key, some in groups]).round(12)


def _labelled(analysis: Analysis, rows: list[tuple[str, str, dict[str, Any]]]) -> pd.DataFrame:
    groups = list(analysis.runs["group"].unique())
    rows = sorted(rows, key=lambda row: (groups.index(row[0]), analysis.contenders.index(row[1])))
    table = pd.DataFrame([{"within": g, "contender": c, **figures} for g, c, figures in rows])
    table = table if analysis.within or table.empty else table.drop(columns="within")
    return table.dropna(axis=1, how="all")


def _counts(rows: pd.DataFrame) -> dict[str, int]:
    return {
        "runs": len(rows),
        "failed": int((rows["status"] == "failed").sum()),
        "with_diagram": int(rows["with_diagram"].sum()),
        "solved": int(rows["status"].isin(SOLVED).sum()),
        "timed_out": int(rows["timed_out"].sum()),
    }


def _means(rows: pd.DataFrame, columns: Sequence[str]) -> dict[str, float]:
    return {column: rows[column].astype("float64").mean() for column in columns if column in rows}


def _ratio(values: pd.Series, baseline: pd.Series, shift: float) -> float:
    """The geometric mean of the shifted ratios, over the pairs that have both."""
    return shifted_geometric_mean((values + shift) / (baseline + shift), 0)


def _marked(table: pd.DataFrame, *columns: str) -> pd.DataFrame:
    """Mark these columns in the rows that count runs which timed out."""
    places = [j for j, column in enumerate(table) if column in columns]
    counts = enumerate(table.get("timed_out", ()))
    table.attrs[TIME_OUTS] = {(i, j): int(count) for i, count in counts if count for j in places}
    return table
