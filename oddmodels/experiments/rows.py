"""One run as one row of a table."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from oddmodels.errors import OddError

if TYPE_CHECKING:
    import pandas as pd

    from oddmodels.ledger.result import Result

#: The statuses of a run that closed its gap.
SOLVED = ("optimal", "optimal_within_margin", "infeasible")

#: The columns that every table orders alike, and their types. Whatever else a result has follows.
FIGURES = {
    **dict.fromkeys(("status", "stop_reason")),
    **dict.fromkeys(("objective", "bound", "gap", "lp_bound", "root_bound"), "float64"),
    "root_gap_closed": "float64",
    **dict.fromkeys(("rows", "errors", "nodes"), "Int64"),
    **dict.fromkeys(("train_accuracy", "validation_accuracy", "test_accuracy"), "float64"),
    **dict.fromkeys(("validation_errors", "test_errors"), "Int64"),
    **dict.fromkeys(("train_cost", "validation_cost", "test_cost"), "float64"),
    **dict.fromkeys(("train_r2", "validation_r2", "test_r2"), "float64"),
    "support": "float64",
    **dict.fromkeys(("variables", "integers", "constraints", "nonzeros"), "Int64"),
    **dict.fromkeys(("solver_nodes", "cuts", "cut_rounds", "search_iterations"), "Int64"),
    "start": None,
    "start_objective": "float64",
    "bound_source": None,
    **dict.fromkeys(("primal_integral", "time_to_best", "seconds"), "float64"),
}
_OPTIONAL = (
    "lp_bound",
    "root_gap_closed",
    "rows",
    "support",
    "_accuracy",
    "_errors",
    "_cost",
    "_r2",
)

#: The fields of a result that are settings in a table, or that a table does without.
_NOT_IN_ROWS = (
    "task",
    "formulation",
    "solver",
    "format_version",
    "bound_covers",
    "diagram_objective",
    "slack",
    "versions",
)
#: The column of an entry in a field that is a mapping. Any other field gives ``KEY_FIELD``.
_ENTRIES = {"model_size": "{}", "times": "{}_seconds", "separation_times": "{}_separation_seconds"}


def result_row(result: Result) -> dict[str, Any]:
    """The figures of a result, flat."""
    row: dict[str, Any] = {"message": " ".join(result.notes), "cuts": sum(result.cuts.values())}
    for name, value in result.to_dict().items():
        if name in _NOT_IN_ROWS or isinstance(value, list | tuple):
            continue
        if isinstance(value, Mapping):
            column = _ENTRIES.get(name, f"{{}}_{name}")
            row |= {column.format(key): entry for key, entry in value.items()}
        else:
            row[name] = value
    return row


def failure_row(reason: str, message: str) -> dict[str, Any]:
    """The row of a run that gave no result."""
    return {"status": "failed", "stop_reason": reason, "message": message}


def exception_row(error: Exception) -> dict[str, Any]:
    """The row of a run that raised. A deliberate error means that the combination was refused."""
    if isinstance(error, OddError):
        return failure_row("refused", str(error))
    reason = "memory" if isinstance(error, MemoryError) else "error"
    return failure_row(reason, f"{type(error).__name__}: {error}")


def tidy(rows: Iterable[Mapping[str, Any]], settings: Sequence[str]) -> pd.DataFrame:
    """The rows as a table: settings, figures, times, then the rest, each with a steady type."""
    import pandas as pd

    table = pd.DataFrame(list(rows))
    figures = [c for c in FIGURES if c in table or not c.endswith(_OPTIONAL)]
    if "errors" not in table and "objective" in table:  # diagrams whose rows have no classes
        figures.remove("errors")
    rest = [c for c in table if c not in (*settings, *figures, "message")]
    times = sorted(c for c in rest if c.endswith("_seconds"))
    others = [c for c in rest if c not in times]
    table = table.reindex(columns=[*settings, *figures, *times, "message", *others])
    types = {c: kind for c in figures if (kind := FIGURES[c])} | dict.fromkeys(times, "float64")
    table = table.astype(dict.fromkeys(types, "float64"))
    # Samples count by their weights, which may be fractions.
    return table.astype(
        {c: k for c, k in types.items() if k != "Int64" or not (table[c] % 1).any()}
    )


def disagreements(table: pd.DataFrame, problem: Sequence[str] = ()) -> pd.Series:
    """
    Which rows contradict another row of the same problem, whose columns are `problem`.

    Every objective is that of a checked diagram. So a proof is wrong if any row lies below it, and
    both are marked. A proof within a margin speaks only of its own margin, and is compared with
    other proofs of its kind alone.
    """
    import pandas as pd

    tolerance = 2e-6  # each of two proofs may be 1e-6 from its bound
    marked = pd.Series(False, index=table.index)
    groups = table.groupby(list(problem), dropna=False) if problem else [((), table)]
    for _, rows in groups:
        if not rows["status"].isin(SOLVED).any():
            continue
        objective, status = rows["objective"], rows["status"]
        claim = objective.where(status == "optimal").mask(status == "infeasible", float("inf"))
        wrong = (claim > objective.min() + tolerance) | (objective < claim.max() - tolerance)
        # A start outside the margin may rightly beat the margin's optimum.
        own = (status == "optimal_within_margin") & ~(objective >= rows["start_objective"] - 1e-9)
        for _, alike in objective[own].groupby(rows["formulation"]):
            if alike.max() - alike.min() > tolerance:
                wrong[alike.index] = True
        marked[rows.index] = wrong
    return marked
