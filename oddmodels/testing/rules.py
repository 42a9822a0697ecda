"""The suite for a rule."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence

from formulations.core import Diagram, Problem
from formulations.errors import FormulationError
from formulations.formulation import Formulation
from formulations.rules.rule import Rule
from oddmodels.registry import get_formulation
from oddmodels.solvers import Solver
from oddmodels.solving.solve import solve
from oddmodels.testing.brute_force import brute_force
from oddmodels.testing.cases import expect, expect_optimum, random_diagram
from oddmodels.testing.formulations import problems_for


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
    own = None if isinstance(problems, int) else list(problems)
    wanted, checked = problems if isinstance(problems, int) else len(own or ()), 0
    for choice in formulations:
        formulation = get_formulation(choice) if isinstance(choice, str) else choice
        binding = 0
        for free in own or problems_for(formulation, 40 * wanted, seed):
            problem = free.replace(rules=[*free.rules, rule])
            try:
                formulation.check(problem)
            except FormulationError:
                continue
            optimum, best = brute_force(problem)
            if optimum < brute_force(free)[0] + 1e-9:
                continue
            case = f"{rule} with {formulation.name} on {problem}"
            for diagram in (random_diagram(problem, draw) for draw in range(30) if holds):
                said = problem.slack(diagram)[rule.name] >= 0
                expect(
                    holds is None or bool(holds(diagram, problem)) == said,
                    f"{case}: the rule and `holds` disagree on {dict(diagram.nodes)}",
                )
            for start, presolve in ((None, False), (best, False), ("search", True)):
                result = solve(
                    problem,
                    formulation,
                    solver=solver,
                    start=start,
                    presolve=presolve,
                    progress=False,
                )
                expect_optimum(result, optimum, case)
            if (binding := binding + 1) == wanted:
                break
        checked += binding
    expect(checked, f"{rule} changed the optimum of no problem, so nothing was shown. Tighten it.")
