"""The suite for a formulation."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pyomo.environ as pyo

from formulations.block import hooks, origin
from formulations.building.compiled import Compiled
from formulations.building.shared import entries
from formulations.core import Diagram, Problem, Skeleton
from formulations.core.routing import route
from formulations.core.terms import term_shapes, term_values
from formulations.errors import FormulationError
from formulations.formulation import Formulation
from oddmodels.solvers import Job, Monitor, Solver, require_solver
from oddmodels.solvers.session import Session
from oddmodels.solving.cuts import Cuts
from oddmodels.solving.driver import CutDriver
from oddmodels.solving.solve import solve
from oddmodels.study import inject
from oddmodels.testing.brute_force import brute_force
from oddmodels.testing.cases import expect, expect_optimum, random_diagram, tiny_problem


def problems_for(
    formulation: Formulation, count: int, seed: int = 0, **settings: Any
) -> list[Problem]:
    """Tiny problems of each kind that the formulation accepts, in turn."""

    def accepts(kind: dict[str, Any]) -> bool:
        try:
            formulation.check(tiny_problem(0, **kind))
        except FormulationError:
            return False
        return True

    settings.setdefault("rows", 6)
    shapes: list[Skeleton | str] = ["1-2", Skeleton.tree(2), "1-1-1", Skeleton.tree(1)]
    for binary in (False, True):
        kinds: list[dict[str, Any]] = [
            {"skeleton": skeleton, "splits": splits, "binary": binary}
            for skeleton in shapes
            for splits in ("axis", "oblique")
        ]
        if kinds := list(filter(accepts, kinds)):
            # The offset keeps a kind from always meeting the same costs, which also cycle.
            return [
                tiny_problem(s + s // len(kinds), **kinds[s % len(kinds)] | settings)
                for s in range(seed, seed + count)
            ]
    raise AssertionError(f"{formulation.name} accepts none of the tiny problems. Pass your own.")


def check_formulation(
    formulation: Formulation,
    solver: Solver | str = "highs",
    problems: int | Iterable[Problem] = 8,
    seed: int = 0,
) -> None:
    """
    Raise `AssertionError` unless a formulation is exact on tiny problems.

    Random diagrams must inject, keep their objective, decode to the same predictions and survive
    every cut. Each term must equal its definition at integer points, however it is pushed. The
    optimum must equal brute force, warm and cold. `problems` is a count, or your own tiny ones.
    """
    cases = problems_for(formulation, problems, seed) if isinstance(problems, int) else problems
    for number, problem in enumerate(cases):
        case = f"{formulation.name} on problem {number}, {problem}"
        problem = formulation.with_implied_rules(problem)
        optimum, best = brute_force(problem)
        drawn = (random_diagram(problem, 100 * (seed + number) + draw) for draw in range(15))
        diagrams = [d for d in [*drawn, best] if d is not None and problem.meets_rules(d)]

        model = formulation.build(problem)
        compiled = Compiled(model)
        points = list(_injected(model, compiled, diagrams, case))
        _check_cuts(model, compiled, solver, points, case)
        for term, shape in term_shapes(problem).items():
            try:
                model = formulation.build(problem, terms=[term])
            except FormulationError:
                continue  # refusing a term is allowed
            _check_term(model, term, shape, solver, diagrams[-4:], case)
        for start in (None, best):
            result = solve(
                problem, formulation, solver=solver, start=start, presolve=False, progress=False
            )
            expect_optimum(result, optimum, case)


def _injected(
    model: pyo.ConcreteModel, compiled: Compiled, diagrams: list[Diagram], case: str
) -> Iterator[np.ndarray]:
    source = origin(model)
    problem = source.problem
    for diagram in diagrams:
        report = inject(model, diagram)
        if not diagram.nodes and not report and report.slot == "rules":
            continue  # the model may need a node to express a bare leaf
        expect(
            report,
            f"{case}: {report.slot!r} refuses the legal {dict(diagram.nodes)}: {report.reason}",
        )
        decoded = source.formulation.decode(model, problem)
        expect(
            np.array_equal(problem.route(decoded).predicted, problem.route(diagram).predicted),
            f"{case}: {dict(diagram.nodes)} decodes to other predictions",
        )
        true = problem.objective(diagram if diagram.nodes else decoded)
        expect(
            abs((report.objective or 0) - true) < 1e-7,
            f"{case}: the model values a diagram at {report.objective}, not {true}",
        )
        yield compiled.values()


def _pushed(cuts: Cuts, cost: np.ndarray | None, solver: Solver | str) -> np.ndarray | None:
    """A best point under another objective. `cuts` keeps what was separated on the way."""
    with Session(require_solver(solver)) as session:
        if cost is not None:
            cuts.base = replace(cuts.base, cost=cost, offset=0.0)
        driver = CutDriver(session, cuts, Monitor(), lambda _: None, lambda: None)
        return driver.solve(Job(cuts.milp)).x


def _check_cuts(
    model: pyo.ConcreteModel,
    compiled: Compiled,
    solver: Solver | str,
    points: list[np.ndarray],
    case: str,
) -> None:
    if not (cuts := Cuts(model, compiled)):
        return
    for x, (slot, _) in itertools.product(points, hooks(model, "separate")):
        expect(not cuts.separate(x, [slot]), f"{case}: a cut of {slot!r} removes a legal diagram")
    _pushed(cuts, None, solver)
    for x in points if cuts.pool else ():
        broken = cuts.pool is not None and cuts.pool.violation(x).max() > 1e-6
        expect(not broken, f"{case}: a cut of {', '.join(cuts.counts)} removes a legal diagram")


def _check_term(
    model: pyo.ConcreteModel,
    term: str,
    shape: tuple[int, ...],
    solver: Solver | str,
    diagrams: list[Diagram],
    case: str,
) -> None:
    source, entry = origin(model), entries(model, term)
    compiled = Compiled(model)
    forms = [compiled.linear(entry(*index)) for index in np.ndindex(shape)]
    matrix, constants = map(np.array, zip(*forms))

    def check(x: np.ndarray) -> None:
        compiled.load(x)
        routing = route(source.formulation.decode(model, source.problem), source.problem.X)
        wrong = np.abs(matrix @ x + constants - term_values(term, routing, source.problem).ravel())
        index = list(map(int, np.unravel_index(wrong.argmax(), shape)))
        expect(wrong.max() < 1e-4, f"{case}: the term {term}{index} differs from its definition")

    for diagram in diagrams:
        if inject(model, diagram):
            check(compiled.values())
    cuts, mixed = Cuts(model, compiled), np.random.default_rng(0).normal(size=len(matrix))
    for direction in (np.ones(len(matrix)), -np.ones(len(matrix)), mixed):
        if (x := _pushed(cuts, direction @ matrix, solver)) is not None:
            check(x)
