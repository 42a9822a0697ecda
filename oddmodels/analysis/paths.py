"""Trade-offs: solving one problem over a range of alpha, or of a rule's parameter."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from oddmodels.core import Diagram, Problem
from oddmodels.errors import InputError
from oddmodels.ledger.result import Result
from oddmodels.solving.solve import solve
from oddmodels.solving.starts import as_heuristic
from warmstart.budget import Budget, Found, Heuristic
from warmstart.driver import Driver

if TYPE_CHECKING:
    import pandas as pd


class _Seeded:
    """A heuristic that also starts from a known diagram."""

    def __init__(self, heuristic: Heuristic, known: Diagram) -> None:
        self._heuristic: Any = heuristic
        self._known = known

    def prepare(self, problem: Problem, announce: Any) -> None:
        self._heuristic.prepare(problem, announce)

    def run(self, problem: Problem, budget: Budget, **options: Any) -> Found:
        return self._heuristic.run(problem, budget, **self._with_start(options))

    def _with_start(self, options: dict[str, Any]) -> dict[str, Any]:
        return options | {"starts": [*options.get("starts", ()), self._known]}


class _SeededDriver(_Seeded, Driver):  # type: ignore[misc]
    """The same for a built-in heuristic, which can take turns with the proof."""

    def _workers(self, *arguments: Any) -> Any:  # type: ignore[override]
        return self._heuristic._workers(*arguments)

    def search(self, *arguments: Any, **options: Any) -> None:
        self._heuristic.search(*arguments, **self._with_start(options))


def _best(problem: Problem, diagrams: Sequence[Diagram]) -> Diagram | None:
    """The first of the cheapest diagrams that meet the rules."""
    allowed = filter(problem.meets_rules, diagrams)
    return min(allowed, key=lambda diagram: round(problem.objective(diagram), 12), default=None)


def _sweep(name: str, problems: Mapping[Any, Problem], options: dict[str, Any]) -> pd.DataFrame:
    """Solve the problems in turn. Each ends with the best diagram that any of them has found."""
    import pandas as pd

    if not problems:
        raise InputError(f"Give at least one {name}.")
    heuristic = as_heuristic(options.get("start", "search"))
    known: list[Diagram] = []
    results: dict[Any, Result] = {}
    for value, problem in problems.items():
        seeded: dict[str, Any] = {}
        if heuristic and (start := _best(problem, known)):
            kind = _SeededDriver if isinstance(heuristic, Driver) else _Seeded
            seeded = {"start": kind(heuristic, start)}
        results[value] = result = solve(problem, **options | seeded)
        known += [result.diagram] if result.diagram else []
        if result.stop_reason == "interrupt":
            break

    rows = []
    for value, result in sorted(results.items()):
        row, problem = {name: value, "status": result.status, "result": result}, problems[value]
        own = [result.diagram] if result.diagram else []
        # A user's block may allow or value diagrams in ways that the problem does not show.
        if diagram := result.diagram if result.blocks else _best(problem, [*own, *known]):
            errors = problem.errors(diagram)
            row |= {
                "objective": result.objective if result.blocks else problem.objective(diagram),
                "errors": errors,
                "accuracy": None if errors is None else 1 - errors / problem.count(),
                "nodes": len(diagram.nodes),
                "status": result.status if own else "feasible",
            }
        rows.append(row | {"diagram": diagram})
    counts = ["errors", "accuracy"] if problem.task == "classes" else []
    columns = [name, "objective", *counts, "nodes", "status", "diagram", "result"]
    return pd.DataFrame(rows, columns=columns)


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
    problems = {alpha: problem.replace(alpha=alpha) for alpha in alphas}
    # Small diagrams are found fast, and grow well.
    table = _sweep("alpha", dict(sorted(problems.items(), reverse=True)), options)
    free = problem.replace(alpha=0)
    points = [d and (round(free.objective(d), 12), len(d.nodes)) for d in table["diagram"]]
    marks = [
        point is not None
        and point not in points[:row]
        and not any(o and o != point and o[0] <= point[0] and o[1] <= point[1] for o in points)
        for row, point in enumerate(points)
    ]
    table.insert(table.columns.get_loc("diagram"), "frontier", marks)
    return table


def frontier(
    problem: Problem, rule: Callable[[Any], Any], values: Iterable[float], **options: Any
) -> pd.DataFrame:
    """
    Solve under a rule for each value of its parameter, reusing diagrams between the values.

    Parameters
    ----------
    problem
        Its own rules hold throughout.
    rule
        Makes the rule from a value, as ``rules.node_budget`` or
        ``lambda limit: rules.statistical_parity("sex", limit)`` does.
    values
        The numbers to try.
    options
        They go to each `solve`, so `time_limit` is for one value.

    Returns
    -------
    pandas.DataFrame
        One row per value, in a first column that is named as the parameter is. The others are
        those of `alpha_path` without `frontier`, and the `bound` and the rule's `price` from that
        row's result. Draw it with `plotting.plot_frontier`.
    """
    parameters = inspect.signature(rule).parameters if callable(rule) else {}
    if not parameters:
        raise InputError(
            f"{rule!r} takes no value. Give a function that makes the rule from one, such as "
            "lambda limit: rules.statistical_parity('sex', limit)."
        )
    made = {value: rule(value) for value in values}
    problems = {value: problem.replace(rules=[*problem.rules, r]) for value, r in made.items()}
    name = next(iter(parameters))
    # The table has columns of these names already.
    name += "_limit" * (name in ("objective", "errors", "accuracy", "nodes", "bound", "price"))
    table = _sweep(name, problems, options)
    at, results = table.columns.get_loc("status"), list(zip(table[name], table["result"]))
    table.insert(at, "price", [result.prices.get(made[v].name, 0.0) for v, result in results])
    table.insert(at, "bound", [result.bound for _, result in results])
    return table
