"""The entry point."""

from __future__ import annotations

import dataclasses
import functools
import math
import os
import threading
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from oddmodels.core import Problem
from oddmodels.core.conditioning import conditioned
from oddmodels.core.families import AXIS
from oddmodels.core.losses import SQUARED
from oddmodels.errors import FormulationError, InputError, unknown
from oddmodels.ledger import Ledger
from oddmodels.ledger.closing import result_of
from oddmodels.ledger.result import Progress, Result
from oddmodels.options import OPTIONS
from oddmodels.options.config import Config
from oddmodels.options.registry import FORMULATIONS, formulation_names, get_formulation
from oddmodels.runtime.deadline import Deadline
from oddmodels.runtime.effort import WORK_UNIT
from oddmodels.runtime.interruption import ctrl_c_sets
from oddmodels.runtime.memory import can_load, claim_blas_buffer
from oddmodels.solving.any_depth import require_searchable
from oddmodels.solving.class_plan import ClassPlan
from oddmodels.solving.conflict import with_conflict
from oddmodels.solving.options import Options
from oddmodels.solving.out_of_memory import note_out_of_memory
from oddmodels.solving.plan import Plan
from oddmodels.solving.progress import Display
from oddmodels.solving.regression_plan import RegressionPlan

if TYPE_CHECKING:
    import pyomo.environ as pyo

    from formulations.formulation import Formulation
    from oddmodels.solvers import Solver


class _Default:
    """Marks an argument as not given, so that a config may set it. Shows the default's value."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __repr__(self) -> str:
        return repr(OPTIONS[self._name].default)


def _default(name: str) -> Any:
    return _Default(name)


def solve(
    problem: Problem | pyo.ConcreteModel,
    formulation: Formulation | str = _default("formulation"),
    *,
    solver: Solver | str | None = _default("solver"),
    time_limit: float = _default("time_limit"),
    work_limit: float | None = _default("work_limit"),
    start: Any = _default("start"),
    presolve: bool = _default("presolve"),
    search_share: float | None = _default("search_share"),
    iterations: int | None = _default("iterations"),
    gap: float = _default("gap"),
    threads: int = _default("threads"),
    seed: int = _default("seed"),
    log: bool | str | os.PathLike[str] = _default("log"),
    solver_options: Mapping[str, Any] | None = _default("solver_options"),
    progress: bool | Callable[[Progress], None] | None = None,
    stop: threading.Event | None = None,
    config: Config | Mapping[str, Any] | str | os.PathLike[str] | None = None,
    **unknown_options: Any,
) -> Result:
    """
    Find the best diagram of a problem, and prove as much about it as time allows.

    Ctrl-C returns the best diagram so far, with the stop reason "interrupt".

    Parameters
    ----------
    problem
        A `Problem`, or a model from `Formulation.build` that you may have edited since. Its
        variables describe the result's diagram afterwards.
    formulation
        A `Formulation` or the name of one. "auto" chooses for the problem.
    solver
        A name or a plugin. None spends the time on the search alone.
    time_limit
        Wall seconds for the whole call; may be ``math.inf``. With a `work_limit` there is none
        by default.
    work_limit
        A budget of counted work, of which 1 takes about a second. The same problem, seed and
        budget give the same diagram under any load. The searches then run on one thread, and no
        solver runs.
    start
        A heuristic or its name, a `Diagram`, a fitted scikit-learn tree, a function from the
        problem to either, or None for a cold solve.
    presolve
        Whether to use reductions and combinatorial bounds.
    search_share
        The most that the heuristic may take of the time limit. The default adapts to the problem.
    iterations
        A limit on the heuristic's steps, which makes its diagram reproducible from the seed.
    gap
        Stop once (objective - bound) / objective is at most this.
    threads, seed
        For the search and for the solver.
    log
        True shows the solver's log on stderr; a path appends it to that file.
    solver_options
        The solver's own options, which override the common ones.
    progress
        True or False for the live line, which terminals and notebooks show by default, or a
        function that receives each `Progress`.
    stop
        Setting this event, from any thread, acts like Ctrl-C.
    config
        A TOML file or its keys. Arguments override it, and it overrides the problem's settings.
    """
    given = dict(locals())
    deadline, pressed = Deadline(), threading.Event()
    config = Config.of(config)
    keywords = {name: given[name] for name in given.keys() & OPTIONS.keys()} | unknown_options
    arguments = {name: v for name, v in keywords.items() if not isinstance(v, _Default)}
    options = Options.given(config, arguments)

    if isinstance(problem, Problem):
        changes = config.problem_settings()
        problem = problem.replace(**changes) if changes else problem
        if problem.skeleton.is_unlimited:
            require_searchable(problem)
    elif not hasattr(problem, "component_objects"):
        raise InputError(f"solve needs a Problem(X, y, ...), not a {type(problem).__name__}.")
    elif "formulation" in arguments or options.solver is None or config.problem_settings():
        raise InputError("A built model has its formulation and problem, and needs a solver.")

    deadline.at = deadline.began + options.time_limit
    deadline.work_left = WORK_UNIT * (options.work_limit or math.inf)
    deadline.cancelled = lambda: pressed.is_set() or bool(options.stop and options.stop.is_set())
    with ctrl_c_sets(pressed):
        result = _run(problem, options, deadline)
        if result.status != "infeasible":
            return result
        model = None if isinstance(problem, Problem) else problem
        stated = problem if model is None else _origin(model).problem
        chosen = _formulation(stated, options, []) if model is None else _origin(model).formulation
        return with_conflict(result, stated, chosen, model, options, deadline, _run)


def _run(given: Problem | pyo.ConcreteModel, options: Options, deadline: Deadline) -> Result:
    """Choose the formulation and the plan, and carry the plan out on a new ledger."""
    model = None if isinstance(given, Problem) else given
    problem = given if model is None else _origin(model).problem
    notes: list[str] = []
    claim_blas_buffer()
    if is_cramped := model is None and _no_room_for_a_model(problem, options):
        options = dataclasses.replace(options, formulation="auto", solver=None)
    plugin = _plugin(options)
    chosen = (
        _origin(model).formulation if model is not None else _formulation(problem, options, notes)
    )
    if chosen is None or deadline.counts_work:
        plugin = None
    if deadline.counts_work and options.threads > 1:
        notes.append("The searches ran on one thread, so that the work limit decides the diagram.")
        options = dataclasses.replace(options, threads=1)

    # A user's own code is given the problem as it was stated.
    is_stock = model is None and (options.formulation == "auto" or _is_stock(chosen, problem))
    if is_stock and chosen and options.formulation != "auto":
        problem = chosen.with_implied_rules(problem)
    ledger = Ledger(
        conditioned(problem) if is_stock else problem,
        deadline,
        gap=options.gap,
        threads=options.threads,
    )
    ledger.figures.notes += notes
    if is_cramped:
        note_out_of_memory(ledger, "too little is left to load Pyomo and a solver")
    modelling = None
    if chosen is not None:
        from oddmodels.milp.modelling import Modelling

        modelling = Modelling(chosen, ledger, is_stock, model)
    if plugin and chosen:
        ledger.figures.formulation, ledger.figures.solver = chosen.name, plugin.name
        ledger.figures.versions[plugin.name] = plugin.availability().version
    display = Display(options.progress)
    try:
        plan: type[Plan] = RegressionPlan if problem.loss else ClassPlan
        if modelling is None or is_stock:
            plan(ledger, options, display, modelling, plugin).execute()
        else:
            from oddmodels.solving.own_code import solve_own_code

            solve_own_code(plan, ledger, options, display, modelling, plugin)
        display.follow(ledger, last=True)
        return result_of(ledger, problem)
    finally:
        display.clear()


def _is_stock(formulation: Formulation | None, problem: Problem) -> bool:
    if formulation is None:
        return True
    from oddmodels.milp.extension.stock_part import is_all_stock

    return is_all_stock(formulation, problem)


def _no_room_for_a_model(problem: Problem, options: Options) -> bool:
    """Whether a stock model is wanted whose libraries do not fit beside those of the search."""
    name = options.formulation
    is_stock = isinstance(name, str) and FORMULATIONS.spelt(name) not in FORMULATIONS.registered
    wanted = options.solver is not None and is_stock and name in formulation_names()
    others = () if problem.loss == SQUARED else ("scipy.linalg", "pyomo.environ")
    return wanted and not can_load("highspy", *others)


def _origin(model: Any) -> Any:
    from formulations.block import origin

    return origin(model)


def _plugin(options: Options) -> Solver | None:
    """The solver, with its options and log file tried out before any time is spent."""
    if options.solver is None:
        return None
    from scipy import sparse

    from oddmodels.solvers import Job, Milp, Rows, require_solver
    from oddmodels.solvers.session import Session

    plugin = require_solver(options.solver)
    if options.solver_options:
        zero, one = np.zeros(1), np.ones(1)
        probe = Milp(one, 0.0, Rows(sparse.csr_array([[1.0]]), zero, one), zero, one, one > 0)
        with Session(plugin) as session:
            until = Deadline(min(options.time_limit / 4, 5)).at
            session.run(Job(probe, deadline=until, options=options.solver_options))
    if not isinstance(options.log, bool):
        try:
            open(options.log, "a").close()
        except (OSError, TypeError) as error:
            raise InputError(f"Cannot write the log to {options.log!r}: {error}.") from None
    return plugin


@functools.cache
def _default_formulation(name: str) -> Formulation:
    """Users never get hold of this object, so it can be shared."""
    return get_formulation(name)


def _formulation(problem: Problem, options: Options, notes: list[str]) -> Formulation | None:
    """The formulation, checked against the problem; None if only the search will run."""
    asked = options.formulation
    needs_none = options.solver is None or options.work_limit or problem.loss == SQUARED
    if asked == "auto" and (needs_none or problem.skeleton.is_unlimited):
        return None
    from formulations.formulation import Formulation

    if asked == "auto":
        chosen = _default_formulation(problem.family.default_formulation(problem))
        # It states every such problem, and to check that takes longer than many a proof.
        if problem.family is AXIS and not problem.terms and not problem.loss:
            return chosen
    elif isinstance(asked, str):
        chosen = get_formulation(asked)
    else:
        chosen = asked() if callable(asked) else asked
    if not isinstance(chosen, Formulation):
        raise InputError(unknown("formulation", asked, formulation_names()))
    problem.skeleton.require_depth(f"The formulation {chosen.name}")  # also without a solver
    try:
        if options.solver is not None:
            chosen.check(problem)
    except FormulationError as error:
        if asked != "auto" or options.start is None:
            raise
        notes.append(f"Only the search ran. {error}")
        return None
    return chosen.for_problem(problem)
