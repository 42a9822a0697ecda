"""The suite for a formulation."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from formulations.building.members import hooks
from formulations.building.shared import entries
from formulations.formulation import Formulation
from formulations.milp import Rows
from formulations.rules.goal import Goal
from oddmodels.core import Diagram, Problem, Skeleton
from oddmodels.core.diagram import route
from oddmodels.core.families import AXIS, OBLIQUE
from oddmodels.core.terms import term_shapes, term_values
from oddmodels.errors import FormulationError
from oddmodels.milp.extension.stock_part import is_all_stock
from oddmodels.solvers import Solver, require_solver
from oddmodels.solvers.session import Session
from oddmodels.solving.solve import solve
from oddmodels.testing.brute_force import Predicate, brute_force
from oddmodels.testing.cases import expect, expect_optimum, tiny_problem, varied_diagrams
from oddmodels.testing.cuts import gathered, loss_from, removed_point
from oddmodels.testing.probe import Probe
from warmstart.inject import takes_starts

#: Small enough to enumerate. The first lets arcs merge, and samples skip a layer.
SMALL = ("1-2-1", Skeleton.tree(2), "1-2", "1-1-1", Skeleton.tree(1))
#: Only for putting diagrams into the model.
LARGE = ("1-2-3-2", Skeleton.tree(3))


def problems_for(
    formulation: Formulation,
    count: int,
    seed: int = 0,
    shapes: Sequence[Skeleton | str] = SMALL,
    **settings: Any,
) -> list[Problem]:
    """Tiny problems of each kind that the formulation accepts, in turn; none if there is none."""

    def accepts(kind: dict[str, Any]) -> bool:
        try:
            formulation.check(tiny_problem(0, **kind | settings))
        except FormulationError:
            return False
        return True

    settings.setdefault("rows", 6)
    for binary in (False, True):
        kinds: list[dict[str, Any]] = [
            {"skeleton": skeleton, "splits": splits, "binary": binary}
            for skeleton in shapes
            for splits in (AXIS.name, OBLIQUE.name)
        ]
        if kinds := list(filter(accepts, kinds)):
            # The offset keeps a kind from always meeting the same costs, which also cycle.
            return [
                tiny_problem(s + s // len(kinds), **kinds[s % len(kinds)] | settings)
                for s in range(seed, seed + count)
            ]
    return []


def check_formulation(
    formulation: Formulation,
    solver: Solver | str = "highs",
    problems: int | Iterable[Problem] = 8,
    seed: int = 0,
    *,
    allows: Predicate | None = None,
    objective: Goal | None = None,
) -> None:
    """
    Raise `AssertionError` unless a formulation is exact on tiny problems, whatever it declares.

    Random diagrams, which merge and skip layers, must inject, keep their objective, decode to the
    same predictions and survive every required cut. However the model is pushed, each point must be
    a diagram that is worth no more than the model says, and each term must equal its definition.
    Cuts from `strengthen` must remove no integer point, and those from `dominate` must together
    keep an optimum. The optimum must equal brute force, warm and cold. A formulation with a `value`
    function is held to that, in place of the problem's objective and brute force.

    Parameters
    ----------
    formulation, solver
        What to check, and with what.
    problems
        How many to draw, or your own tiny ones.
    seed
        For the problems and diagrams.
    allows
        For a formulation that restricts on purpose: ``allows(diagram, problem)`` says which
        diagrams it is to hold. It must hold those and no others.
    objective
        An `objective` that says what is to be minimised. The problems get it, unless you replaced
        the slot "objective": then your block must amount to it.
    """
    replaced = objective is not None and "objective" in formulation.own
    settings: dict[str, Any] = {"objective": objective} if objective and not replaced else {}
    large: list[Problem] = []
    if isinstance(problems, int):
        large = problems_for(formulation, (problems + 1) // 2, seed, LARGE, **settings)
        small = problems_for(formulation, problems, seed, **settings)
        expect(small, f"{formulation.name} accepts none of the tiny problems. Pass your own.")
    else:
        small = [problem.replace(**settings) for problem in problems]

    with Session(require_solver(solver)) as session:
        checks = []
        for number, given in enumerate([*small, *large]):
            problem = formulation.with_implied_rules(given)
            judge = problem.replace(objective=objective) if replaced else problem
            case = f"{formulation.name} on problem {number}, {problem}"
            check = _Check(formulation, problem, judge, allows, session, case, number < len(small))
            check.injected(varied_diagrams(problem, seed + number))
            checks.append(check)
        shown = {promise for check in checks for promise in check.strengthened()}
        for check in checks[: len(small)]:
            shown |= check.dominated()
            check.solved()
    promises = {(s.slot, s.method) for check in checks for s in check.probe.optional.sources}
    for slot, method in sorted(promises - shown):
        if method in ("strengthen", "dominate"):
            warnings.warn(
                f"`{method}` of {slot!r} gave no cut on these problems, so it is untested. "
                "Pass more problems, or your own.",
                stacklevel=2,
            )


@dataclass
class _Check:
    """One problem's checks. `judge` is the problem with the objective that the model is to have."""

    formulation: Formulation
    problem: Problem
    judge: Problem
    allows: Predicate | None
    session: Session
    case: str
    small: bool

    def __post_init__(self) -> None:
        self.probe = Probe(self.formulation.build(self.problem), self.session)
        self.held: dict[Diagram, np.ndarray] = {}

    def expect(self, condition: Any, message: str) -> None:
        expect(condition, f"{self.case}: {message}")

    def wanted(self, diagram: Diagram) -> bool:
        return self.problem.meets_rules(diagram) and (
            self.allows is None or bool(self.allows(diagram, self.problem))
        )

    def worth(self, diagram: Diagram) -> float:
        """What the model is to minimise, worked out without it."""
        if (value := self.formulation.value) is None:
            return self.judge.objective(diagram)
        return self.probe.compiled.sign * value(diagram, self.problem)

    @property
    def lacks_leaves(self) -> bool:
        """Whether results keep to a model that always uses its root, as those of a user's do."""
        if is_all_stock(self.formulation, self.problem):
            return False
        report = self.probe.inject(self.problem.constant(0))
        return not report or report.diagram is None or bool(report.diagram.nodes)

    def strengthened(self) -> set[tuple[str, str]]:
        """Strengthening cuts remove no integer point. Gives the methods that had cuts."""
        found = gathered(self.probe, "strengthen", self.held.values())
        for slot, cuts in found.items():
            removed = (x for x in self.held.values() if cuts.violation(x).max() > 1e-6)
            x = next(removed, None)
            if x is None and self.small:
                x = removed_point(self.probe, cuts)
            self.expect(
                x is None,
                f"a cut from `strengthen` of {slot!r} removes an integer point, of the diagram "
                f"{x is not None and dict(self.probe.decoded(x).nodes)}. If it keeps an optimum, "
                "name the method `dominate`.",
            )
        return {(slot, "strengthen") for slot in found}

    def dominated(self) -> set[tuple[str, str]]:
        """Dominance cuts together keep an optimum. Gives the methods that had cuts."""
        found = gathered(self.probe, "dominate", self.held.values())
        if found:
            self.expect(
                loss_from(self.probe, Rows.stack(list(found.values()))) < 1e-6,
                f"the cuts from `dominate` of {', '.join(map(repr, found))} remove every optimum",
            )
        return {(slot, "dominate") for slot in found}

    def solved(self) -> None:
        """All that takes a solver or brute force."""
        formulation, problem, probe = self.formulation, self.problem, self.probe
        self.corners()
        if formulation.value:  # brute force knows only the problem's objective
            result = solve(problem, formulation, solver=self.session.plugin, progress=False)
            self.expect(result.status != "feasible", " ".join(result.notes))
            return
        optimum, best = brute_force(self.judge, self.allows)
        if best is not None and not best.nodes and self.lacks_leaves:
            optimum, best = brute_force(self.judge, lambda d, _: bool(d.nodes) and self.wanted(d))
        self.injected([best] if best else [])
        if pool := probe.cuts.pool:
            slots = ", ".join(repr(source.slot) for source in probe.cuts.sources)
            broken = any(pool.violation(x).max() > 1e-6 for x in self.held.values())
            self.expect(not broken, f"a cut of {slots} removes a legal diagram")
        for term in term_shapes(problem):
            try:
                model = formulation.build(problem, terms=[term])
            except FormulationError:
                continue  # refusing a term is allowed
            self.term(Probe(model, self.session), term)
        for start in (None, best):
            result = solve(
                problem,
                formulation,
                solver=self.session.plugin,
                start=start,
                presolve=False,
                time_limit=600,
                progress=False,
            )
            expect_optimum(result, optimum, self.case)

    def injected(self, diagrams: list[Diagram]) -> None:
        """The model holds each diagram that it should, at its objective."""
        probe = self.probe
        for diagram in diagrams if takes_starts(probe.model) else ():
            report, shown, wanted = probe.inject(diagram), dict(diagram.nodes), self.wanted(diagram)
            if not report:
                # The model may need a node to express a bare leaf, which a restriction can forbid.
                excused = not diagram.nodes and (report.slot == "rules" or self.allows)
                hint = " If it is meant to, pass `allows`." * (self.allows is None)
                self.expect(
                    not wanted or excused,
                    f"{report.slot!r} refuses the legal {shown}: {report.reason}.{hint}",
                )
                continue
            self.held[diagram] = x = probe.compiled.values()
            decoded = self.sound(x)
            for slot, _ in hooks(probe.model, lambda block: block.separate):
                broken = probe.cuts.separate(x, [slot])
                self.expect(not broken, f"a cut of {slot!r} removes a legal diagram")
            # Where a solver set some variables, it may have found a better diagram.
            same = self.problem.route(decoded).predicted == self.problem.route(diagram).predicted
            self.expect(report.completed or same.all(), f"{shown} decodes to other predictions")
            true = self.worth(diagram if diagram.nodes and wanted else decoded)
            excess = probe.milp.objective(x) - true
            self.expect(
                excess < 1e-6 and (report.completed or excess > -1e-6),
                f"the model values {shown} at {true + excess:.6g}, not {true:.6g}",
            )

    def sound(self, x: np.ndarray) -> Diagram:
        """A point is a wanted diagram, which the model does not flatter. Gives that diagram."""
        diagram = self.probe.decoded(x)
        value, true = self.probe.milp.objective(x), self.worth(diagram)
        shown = dict(diagram.nodes) or diagram.root
        self.expect(self.wanted(diagram), f"the model holds the forbidden {shown}")
        self.expect(value > true - 1e-5, f"the model values {shown} at {value:.6g}, not {true:.6g}")
        return diagram

    def corners(self) -> None:
        """Look for a point that is not sound, which a missing constraint lets in."""
        milp, random = self.probe.milp, np.random.default_rng(0)
        binary = milp.integer & np.isfinite(milp.upper - milp.lower)
        noise = [0.0, -0.01, random.normal(size=len(binary))]
        corners = [self.probe.pushed(milp.cost + direction * binary) for direction in noise]
        for x in [*corners, *map(self.probe.cheapest_like, self.held.values())]:
            if x is not None:
                self.sound(x)

    def term(self, probe: Probe, term: str) -> None:
        """The term equals its definition on diagrams, and when it is pushed either way."""
        problem, entry = self.problem, entries(probe.model, term)
        shape = term_shapes(problem)[term]
        forms = [probe.compiled.linear(entry(*index)) for index in np.ndindex(shape)]
        matrix, constants = map(np.array, zip(*forms))
        points = [probe.compiled.values() for held in list(self.held)[:4] if probe.inject(held)]
        ones, mixed = np.ones(len(matrix)), np.random.default_rng(0).normal(size=len(matrix))
        for x in [*points, *(probe.pushed(way @ matrix) for way in (ones, -ones, mixed))]:
            if x is not None:
                true = term_values(term, route(probe.decoded(x), problem.X), problem)
                wrong = np.abs(matrix @ x + constants - true.ravel())
                at = list(map(int, np.unravel_index(wrong.argmax(), shape)))
                self.expect(wrong.max() < 1e-4, f"the term {term}{at} differs from its definition")
