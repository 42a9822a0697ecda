"""One run as one row of a table."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from formulations.errors import OddError

if TYPE_CHECKING:
    import pandas as pd

    from oddmodels.result import Result

#: The statuses of a run that closed its gap.
SOLVED = ("optimal", "optimal_within_margin", "infeasible")

SIZES = ("variables", "integers", "constraints", "nonzeros")
_FLOATS = ("objective", "bound", "gap", "lp_bound", "start_objective", "seconds")
_COUNTS = ("errors", "nodes", *SIZES, "solver_nodes", "cuts", "cut_rounds", "search_iterations")
_ORDER = (
    *("status", "stop_reason", "objective", "bound", "gap", "lp_bound", "rows", "errors", "nodes"),
    *("train_accuracy", "validation_accuracy", "test_accuracy"),
    *("validation_errors", "test_errors", "support"),
    *SIZES,
    *("solver_nodes", "cuts", "cut_rounds", "search_iterations", "start", "start_objective"),
    *("bound_source", "seconds"),
)
_OPTIONAL = ("lp_bound", "rows", "support")


def result_row(result: Result) -> dict[str, Any]:
    """The figures of a result, flat."""
    direct = (
        *("status", "stop_reason", "objective", "bound", "gap", "errors", "nodes", "solver_nodes"),
        *("cut_rounds", "search_iterations", "start", "start_objective", "bound_source", "seconds"),
    )
    return {
        **{name: getattr(result, name) for name in direct},
        **{name: result.model_size.get(name) for name in SIZES},
        **{f"{phase}_seconds": spent for phase, spent in result.times.items()},
        "separation_seconds": result.separation_seconds,
        "cuts": sum(result.cuts.values()),
        "message": " ".join(result.notes),
    }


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
    held_out = ("_accuracy", "_errors")
    figures = [c for c in _ORDER if c in table or not (c in _OPTIONAL or c.endswith(held_out))]
    rest = [c for c in table if c not in (*settings, *figures, "message")]
    times = sorted(c for c in rest if c.endswith("_seconds"))
    others = [c for c in rest if c not in times]
    table = table.reindex(columns=[*settings, *figures, *times, "message", *others])
    for column in (*figures, *times):
        if column in (*_COUNTS, "rows") or column.endswith("_errors"):
            table[column] = table[column].astype("float64").astype("Int64")
        elif column in (*_FLOATS, *times, "support") or column.endswith("_accuracy"):
            table[column] = table[column].astype("float64")
    return table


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
