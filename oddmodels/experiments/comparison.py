"""Formulations and solvers side by side on one problem."""

from __future__ import annotations

import contextlib
import inspect
import itertools
import warnings
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

import oddmodels
from oddmodels.errors import InputError, OddError, unknown
from oddmodels.experiments.measures import against_the_best, checked_measures, with_own_measures
from oddmodels.experiments.rows import disagreements, exception_row, result_row, tidy
from oddmodels.options import OPTIONS
from oddmodels.options.registry import make

if TYPE_CHECKING:
    from oddmodels.core import Problem
    from oddmodels.ledger.result import Result


def compare(
    problem: Problem,
    formulations: Any,
    solvers: Any = "highs",
    *,
    time_limit: float = 30,
    start: Any = "search",
    presolve: bool = False,
    lp_bound: bool = True,
    iterations: int | None = None,
    seed: int = 0,
    measures: Any = (),
    **options: Any,
) -> pd.DataFrame:
    """
    Solve one problem with each formulation on each solver, one after another.

    Presolve is off and every run gets the same start, so that it is the formulations that are
    compared. A combination that cannot run gets the status "failed" and a `message` that says why.
    Ctrl-C returns the rows so far.

    Parameters
    ----------
    problem
        The problem.
    formulations
        Names or `Formulation` objects, or a mapping from label to either.
    solvers
        Names or plugins, or a mapping from label to either.
    time_limit
        Seconds for each run. The shared search and each LP bound may take as long again.
    start
        As in `solve`. It is computed once, outside the runs' times. None starts every run cold.
    presolve
        Whether each run presolves.
    lp_bound
        Whether to solve each formulation's LP relaxation too, with HiGHS.
    iterations, seed
        The limit of the shared search, and the seed of it and of the solvers.
    measures
        Functions of (result, problem) that each give a number, or a mapping from column to one.
    **options
        Passed to each `solve`, such as `gap`, `threads` or `progress`.

    Returns
    -------
    pandas.DataFrame
        One row per run: status, objective, bounds, gap, model size, nodes, cuts per block, times,
        primal integral, and the `Result` itself. `diagram_objective` is worked out from the diagram
        alone. `disagrees` marks the runs where it differs from `objective`, proofs that another run
        contradicts, and those runs. They also raise a warning.
    """
    from oddmodels.solvers import get_solver

    known = inspect.signature(oddmodels.solve).parameters.keys() - {"formulation", "solver"}
    for name in options.keys() - known:
        raise InputError(unknown("option", name, sorted({*known, "solvers", "lp_bound"})))
    models = _labelled("formulation", formulations, _formulation)
    plugins = _labelled("solver", solvers, get_solver)
    measures = checked_measures(measures)
    options |= {"time_limit": time_limit, "seed": seed}
    for name in options.keys() & OPTIONS.keys():
        OPTIONS[name].check(options[name])

    rows: list[dict[str, Any]] = []
    try:
        if start is not None:
            shared = {"solver": None, "presolve": False, "iterations": iterations}
            start = _shared_start(problem, start, options | shared)
        options |= {"start": start, "presolve": presolve}
        for plugin in plugins.values():
            warm_up(plugin)
        bounds: dict[str, float | None] = {}
        for model, plugin in itertools.product(models, plugins):
            row: dict[str, Any] = {"formulation": model, "solver": plugin, "result": None}
            try:
                result = oddmodels.solve(problem, models[model], solver=plugins[plugin], **options)
            except Exception as error:
                rows.append(row | exception_row(error))
                continue
            figures = with_own_measures(result_row(result), measures, result, problem, {})
            rows.append(row | figures | {"result": result})
            _check_interrupt(result)
            if lp_bound:
                if model not in bounds:
                    bounds[model] = relaxation_bound(problem, models[model], result, time_limit)
                rows[-1]["lp_bound"] = bounds[model]
    except KeyboardInterrupt:
        total = len(models) * len(plugins)
        warnings.warn(f"Interrupted: the table has {len(rows)} of {total} runs.", stacklevel=2)

    table = tidy(rows, ["formulation", "solver"])
    traces = [row["result"] and row["result"]._trace for row in rows]
    table = against_the_best(table, [], traces, time_limit)
    results = [row["result"] for row in rows]
    valuers = [getattr(models[row["formulation"]], "value", None) for row in rows]
    _mark_disagreements(table, results, valuers)
    return table


def _mark_disagreements(
    table: pd.DataFrame, results: list[Result | None], valuers: list[Any]
) -> None:
    """Add the columns `diagram_objective` and `disagrees`, and warn of what the second marks."""
    worth = [result and result.diagram_objective for result in results]
    table.insert(table.columns.get_loc("bound"), "diagram_objective", np.array(worth, float))
    excess = table["diagram_objective"] - table["objective"]
    # Before the optimum, a model may overstate what a diagram costs.
    excess = excess.abs().where(table["stop_reason"] == "finished", excess)
    misvalued = excess > 1e-5 * table["objective"].abs().clip(lower=1)

    # Runs are compared if the same function values their diagrams. Many a user's model always uses
    # its root, so a bare leaf does not contradict it.
    runs = table.assign(valuer=[id(valuer) for valuer in valuers])
    is_users = np.array([bool(result and result.blocks) for result in results], bool)
    is_leaf = runs["nodes"].eq(0).fillna(False).to_numpy(bool)
    contradicted = pd.Series(False, index=table.index)
    for comparable in (~is_users, is_users | ~is_leaf):
        contradicted[comparable] |= disagreements(runs[comparable], ["valuer"])
    table.insert(table.columns.get_loc("message"), "disagrees", misvalued | contradicted)

    def listed(marked: pd.Series, describe: Any) -> str:
        runs = table[marked].itertuples()
        return "; ".join(f"{run.formulation} on {run.solver}: {describe(run)}" for run in runs)

    if misvalued.any():
        figures = listed(
            misvalued, lambda run: f"{run.diagram_objective:.6g}, not {run.objective:.6g}"
        )
        warnings.warn(
            f"Diagrams disagree with their objectives ({figures}). The model or its decoder may be "
            "at fault. If it has an objective of its own, give the formulation a `value` function.",
            stacklevel=3,
        )
    if contradicted.any():
        figures = listed(contradicted, lambda run: f"{run.status}, {run.objective:.6g}")
        warnings.warn(
            f"Proven optima disagree ({figures}). A block may cut off legal diagrams, or a "
            "solver's tolerance may be at fault.",
            stacklevel=3,
        )


def warm_up(plugin: Any) -> None:
    """Solve a toy problem, so that the first run is not charged for imports."""
    from oddmodels.core import Problem

    options: dict[str, Any] = {"start": None, "presolve": False, "progress": False}
    with contextlib.suppress(Exception):  # a solver at fault shows it in the runs that follow
        toy = Problem([[0], [1]], [0, 1], "1")
        _check_interrupt(oddmodels.solve(toy, "odd", solver=plugin, time_limit=5, **options))


def relaxation_bound(
    problem: Problem, formulation: Any, result: Result, time_limit: float
) -> float | None:
    """The LP bound of the formulation behind `result`, or None if it is out of reach."""
    from oddmodels.analysis.models import lp_bound

    if result.stop_reason == "too_large" or result.formulation is None:
        return None
    try:
        formulation = _formulation(result.formulation) if formulation == "auto" else formulation
        return lp_bound(formulation.build(problem), time_limit=time_limit)
    except OddError:
        return None


def _formulation(name: str) -> Any:
    return name if name == "auto" else make("formulation", name)


def _shared_start(problem: Problem, start: Any, options: dict[str, Any]) -> Any:
    from oddmodels.core import Diagram

    if isinstance(start, Diagram):
        return problem.place(start)
    options = {k: v for k, v in options.items() if k != "solver_options"}
    found = oddmodels.solve(problem, start=start, **options)
    _check_interrupt(found)
    return found.diagram


def _check_interrupt(result: Result) -> None:
    if result.stop_reason == "interrupt":
        raise KeyboardInterrupt


def _labelled(kind: str, given: Any, look_up: Any) -> dict[str, Any]:
    """The objects by label. Two of one name are told apart by a number."""
    if isinstance(given, Mapping):
        pairs = [(str(label), item) for label, item in given.items()]
    else:
        single = isinstance(given, str) or hasattr(given, "name") or not isinstance(given, Iterable)
        pairs = [(getattr(item, "name", item), item) for item in ([given] if single else given)]
    if not pairs:
        raise InputError(f"Give at least one {kind} to compare.")
    labelled: dict[str, Any] = {}
    for name, item in pairs:
        if not isinstance(item, str) and not hasattr(item, "name"):
            hint = " Call it, as in odd()." if callable(item) else ""
            raise InputError(f"{item!r} is neither a {kind} nor the name of one.{hint}")
        labels = itertools.chain([name], (f"{name} #{n}" for n in itertools.count(2)))
        label = next(label for label in labels if label not in labelled)
        labelled[label] = look_up(item) if isinstance(item, str) else item
    return labelled
