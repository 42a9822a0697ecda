"""The suites for a rule and for an objective."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence

from formulations.formulation import Formulation
from formulations.rules.goal import Goal
from formulations.rules.rule import Rule
from oddmodels.core import Diagram, Problem
from oddmodels.errors import FormulationError
from oddmodels.options.registry import get_formulation
from oddmodels.solvers import Solver
from oddmodels.solving.solve import solve
from oddmodels.testing.brute_force import brute_force
from oddmodels.testing.cases import expect, expect_optimum, varied_diagrams
from oddmodels.testing.formulations import SMALL, problems_for

#: Enumerating is slower under rules and objectives, so the skeleton that merges comes last.
_SHAPES = (*SMALL[1:], SMALL[0])


def check_rule(
    rule: Rule,
    holds: Callable[[Diagram, Problem], bool] | None = None,
    *,
    formulations: Sequence[Formulation | str] = ("odd", "odd-threshold", "soct"),
    solver: Solver | str = "highs",
    problems: int | Iterable[Problem] = 2,
    seed: int = 0,
) -> None:
    """
    Raise `AssertionError` unless a rule holds alike in each formulation, presolve and the search.

    Only problems on which the rule changes the optimum count, and there must be some. `problems` is
    how many of those to draw with `tiny_problem`, or your own tiny ones without the rule. `holds`
    is your plain statement of the rule, which is compared with it on random diagrams.
    """

    def ruled(free: Problem) -> Problem:
        return free.replace(rules=[*free.rules, rule])

    for problem in _solved(rule, ruled, formulations, solver, problems, seed):
        for diagram in varied_diagrams(problem, seed, 30) if holds else ():
            said = problem.slack(diagram)[rule.name] >= 0
            expect(
                holds is None or bool(holds(diagram, problem)) == said,
                f"{rule} on {problem}: the rule and `holds` disagree on {dict(diagram.nodes)}",
            )


def check_objective(
    objective: Goal,
    value: Callable[[Diagram, Problem], float] | None = None,
    *,
    formulations: Sequence[Formulation | str] = ("odd", "odd-threshold", "soct"),
    solver: Solver | str = "highs",
    problems: int | Iterable[Problem] = 2,
    seed: int = 0,
) -> None:
    """
    Raise `AssertionError` unless each formulation, presolve and the search minimise an objective.

    Only problems on which it changes the optimum count, and there must be some. `problems` is how
    many of those to draw with `tiny_problem`, or your own tiny ones. `value` is your plain
    statement of the objective without the node cost, which is compared with it on random diagrams.
    """

    def aimed(free: Problem) -> Problem:
        return free.replace(objective=objective)

    for problem in _solved(objective, aimed, formulations, solver, problems, seed):
        for diagram in varied_diagrams(problem, seed, 30) if value else ():
            said = problem.objective(diagram) - problem.node_cost[list(diagram.nodes)].sum()
            meant = value(diagram, problem) if value else said
            expect(
                abs(said - meant) < 1e-9,
                f"{objective} on {problem}: the objective and `value` disagree on "
                f"{dict(diagram.nodes)}, with {said:.6g} and {meant:.6g}",
            )


def _solved(
    statement: Rule | Goal,
    stated: Callable[[Problem], Problem],
    formulations: Sequence[Formulation | str],
    solver: Solver | str,
    problems: int | Iterable[Problem],
    seed: int,
) -> Iterator[Problem]:
    """The problems whose optimum a statement changes. Each is then solved in three ways."""
    own = None if isinstance(problems, int) else list(problems)
    wanted, checked = problems if isinstance(problems, int) else len(own or ()), 0
    for choice in formulations:
        formulation = get_formulation(choice) if isinstance(choice, str) else choice
        drawn = own or problems_for(formulation, 40 * wanted, seed, _SHAPES)
        for problem, optimum, best in itertools.islice(_moved(formulation, drawn, stated), wanted):
            yield problem
            for start, presolve in ((None, False), (best, False), ("search", True)):
                result = solve(
                    problem,
                    formulation,
                    solver=solver,
                    start=start,
                    presolve=presolve,
                    time_limit=600,
                    progress=False,
                )
                expect_optimum(result, optimum, f"{statement} with {formulation.name} on {problem}")
            checked += 1
    expect(
        checked,
        f"{statement} changed the optimum of no problem, which shows nothing. Tighten it.",
    )


def _moved(
    formulation: Formulation, problems: list[Problem], stated: Callable[[Problem], Problem]
) -> Iterator[tuple[Problem, float, Diagram | None]]:
    for free in problems:
        problem = stated(free)
        try:
            formulation.check(problem)
        except FormulationError:
            continue
        optimum, best = brute_force(problem)
        if abs(optimum - brute_force(free)[0]) > 1e-9:
            yield problem, optimum, best
