"""The statistics of a report."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from oddmodels.errors import InputError
from oddmodels.experiments.keys import COLUMNS
from oddmodels.experiments.rows import SOLVED

COSTS = ("alpha", "split_cost")


def shifted_geometric_mean(values: Any, shift: float = 1.0) -> float:
    """
    ``exp(mean(log(values + shift))) - shift``, over the values that are known.

    The shift keeps very short runs from deciding the mean.
    """
    known = pd.Series(values, dtype="Float64").dropna().to_numpy(float)
    if (known + shift <= 0).any():
        raise InputError("Every value plus the shift must be above 0. Use a larger shift.")
    return float(np.exp(np.log(known + shift).mean()) - shift) if len(known) else np.nan


def paired_test(values: Any, baseline: Any) -> dict[str, float]:
    """
    A two-sided Wilcoxon signed-rank test of paired values.

    Pairs with a missing value are left out. Differences under 1e-9 are ties, and carry no rank.

    Returns
    -------
    dict
        The number of `pairs`, the `mean` and `baseline_mean` over them, how many of the values
        are `lower`, `tied` and `higher`, and `p`, which is 1 if all are tied.
    """
    from scipy.stats import wilcoxon

    a, b = (
        pd.Series(v, dtype="Float64").to_numpy(float, na_value=np.nan) for v in (values, baseline)
    )
    if len(a) != len(b):
        raise InputError(f"Paired values must be equally many, not {len(a)} and {len(b)}.")
    known = ~(np.isnan(a) | np.isnan(b))
    a, b = a[known], b[known]
    # Rounding makes differences that are equal on paper share a rank.
    differences = np.round(a - b, 9)
    untied = differences[differences != 0]
    return {
        "pairs": len(a),
        "mean": a.mean() if len(a) else np.nan,
        "baseline_mean": b.mean() if len(a) else np.nan,
        "lower": int((untied < 0).sum()),
        "tied": len(a) - len(untied),
        "higher": int((untied > 0).sum()),
        "p": float(wilcoxon(untied).pvalue) if len(untied) else 1.0 if len(a) else np.nan,
    }


def holm(p: pd.Series) -> pd.Series:
    """Holm's correction of a family of p-values."""
    ordered = p.dropna().sort_values()
    return (ordered * np.arange(len(ordered), 0, -1)).cummax().clip(upper=1).reindex(p.index)


def validated(table: pd.DataFrame) -> dict[str, bool]:
    """The figures on validation rows that the runs have, each with whether less is better."""
    ways = {"validation_accuracy": False, "validation_cost": True}
    return {column: less for column, less in ways.items() if column in table}


def choose_on_validation(table: pd.DataFrame, over: Sequence[str] = COSTS) -> pd.DataFrame:
    """
    Among runs that differ only in the columns `over`, keep the best on validation.

    A tie goes to the larger value, which for `alpha` asks for the simpler diagram. Test rows play
    no part.
    """
    if not (figures := validated(table)):
        raise InputError(
            "These runs have no validation samples. Use a partition such as 'thesis' or "
            "'5-fold-validated'."
        )
    tuned = [column for column in ([over] if isinstance(over, str) else over) if column in table]
    same = [column for column in COLUMNS if column in table and column not in tuned]
    order = figures | dict.fromkeys(tuned, False)
    ranked = table.sort_values(list(order), ascending=list(order.values()), kind="stable")
    return (ranked.drop_duplicates(same) if same else ranked.head(1)).sort_index()


def timed_out(table: pd.DataFrame) -> pd.Series:
    """Which runs were killed for their time, or had a solver and met the limit with no proof."""
    reason = table["stop_reason"]
    return (reason == "hang") | (
        (reason == "time_limit") & (table["solver"] != "none") & ~table["status"].isin(SOLVED)
    )


def charged_seconds(table: pd.DataFrame) -> pd.Series:
    """
    Each run's seconds, and at least its time limit if it failed or its solver proved nothing.

    Otherwise a formulation that gives up at once would look fast. Loading libraries, which
    falls to whichever run needs it first, is left out.
    """
    loading = table["load_seconds"].fillna(0) if "load_seconds" in table else 0
    unsolved = ~table["status"].isin(SOLVED) & (table["solver"] != "none")
    limit = table["time_limit"].where(np.isfinite(table["time_limit"]))
    charge = limit.where(unsolved | (table["status"] == "failed"))
    return pd.concat([table["seconds"] - loading, charge], axis=1).max(axis=1)
