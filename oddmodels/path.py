"""The trade-off between accuracy and size, over a range of alpha."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from formulations.core import Diagram, Problem
from formulations.errors import InputError
from oddmodels.result import Result
from oddmodels.solving.solve import solve
from oddmodels.solving.starts import as_heuristic
from warmstart.budget import Budget, Found, Heuristic

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class _Seeded:
    """A heuristic that also starts from the best of some known diagrams."""

    heuristic: Heuristic
    known: Sequence[Diagram]

    def prepare(self, problem: Problem, announce: Any) -> None:
        self.heuristic.prepare(problem, announce)

    def run(self, problem: Problem, budget: Budget, **options: Any) -> Found:
        best = sorted(self.known, key=problem.objective)[:1]
        options["starts"] = [*options.get("starts", ()), *best]
        return self.heuristic.run(problem, budget, **options)


def alpha_path(
    problem: Problem,
    alphas: Iterable[float] = (0.0, 0.02, 0.05, 0.1, 0.2, 0.5, 1.0),
    **options: Any,
) -> pd.DataFrame:
    """
    Solve for each alpha, reusing diagrams between the values. `options` go to each `solve`.

    Returns one row per alpha with `objective`, `errors`, `accuracy`, `nodes`, `status`, `diagram`
    and `result`. A row's diagram is the best at its alpha of all those found, so it may come from
    another row's result. `frontier` marks the first row of each diagram that no other beats in
    both mismatch cost and size. Only classes have `errors` and `accuracy`.
    """
    import pandas as pd

    problems = {alpha: problem.replace(alpha=alpha) for alpha in alphas}
    if not problems:
        raise InputError("Give at least one alpha.")
    heuristic = as_heuristic(options.get("start", "search"))
    known: list[Diagram] = []
    results: dict[float, Result] = {}
    for alpha in sorted(problems, reverse=True):  # small diagrams are found fast, and grow well
        seeded: dict[str, Any] = {"start": _Seeded(heuristic, tuple(known))} if heuristic else {}
        results[alpha] = result = solve(problems[alpha], **options | seeded)
        known += [result.diagram] if result.diagram else []
        if result.stop_reason == "interrupt":
            break

    free, rows, seen = problem.replace(alpha=0), [], set()
    points = [(round(free.objective(diagram), 12), len(diagram.nodes)) for diagram in known]
    for alpha, result in sorted(results.items()):
        row = {"alpha": alpha, "status": result.status, "frontier": False, "result": result}
        own = [result.diagram] if result.diagram else []
        if known:
            diagram = min([*own, *known], key=lambda d: round(problems[alpha].objective(d), 12))
            point, errors = points[known.index(diagram)], problem.errors(diagram)
            beaten = any(o != point and o[0] <= point[0] and o[1] <= point[1] for o in points)
            row |= {
                "objective": problems[alpha].objective(diagram),
                "errors": errors,
                "accuracy": None if errors is None else 1 - errors / len(problem.rows),
                "nodes": len(diagram.nodes),
                "status": result.status if own else "feasible",
                "frontier": not beaten and point not in seen,
                "diagram": diagram,
            }
            seen.add(point)
        rows.append(row)
    columns = "alpha objective errors accuracy nodes status frontier diagram result"
    table = pd.DataFrame(rows, columns=columns.split())
    return table if problem.task == "classes" else table.drop(columns=["errors", "accuracy"])
