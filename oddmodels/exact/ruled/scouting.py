"""Prices on skeletons that the exact search cannot finish, with the local search in its place."""

from __future__ import annotations

import copy
from collections.abc import Callable
from contextlib import suppress

from oddmodels.core import Diagram, Problem
from oddmodels.core.rule_rows import RuleRows
from oddmodels.core.sink import Incumbent
from oddmodels.exact.ruled.lagrangian import Lagrangian
from oddmodels.exact.ruled.levels import Levels
from oddmodels.runtime.effort import Spend, Stopped
from warmstart.search import LocalSearch

_ROUNDS, _EFFORT = 4, 6e7


class _Enough(Stopped):
    """A round has had its effort."""


def scout(
    levels: Levels,
    lagrangian: Lagrangian,
    best: Diagram,
    offer: Callable[[Diagram], None],
    spend: Spend,
) -> None:
    """Offer large diagrams that are cheap at the present prices. Each corrects the next prices."""
    for number in range(_ROUNDS):
        constraints, multipliers = lagrangian.overall_multipliers(best)
        priced = copy.copy(levels.problem)
        priced.rules, priced.rule_rows, priced.pieces = (), RuleRows.stack([]), None
        priced.cost = constraints.cost(multipliers)
        priced.cost /= multipliers[: constraints.pieces] @ constraints.slope
        if found := _cheap_diagram(priced, best, number, spend):
            offer(found)


def _cheap_diagram(problem: Problem, start: Diagram, seed: int, spend: Spend) -> Diagram | None:
    found, left = Incumbent(problem), _EFFORT

    def counted(effort: float) -> None:
        nonlocal left
        spend(effort)
        if (left := left - effort) < 0:
            raise _Enough

    with suppress(_Enough):
        LocalSearch().search(problem, found, counted, seed=seed, starts=[start])
    return found.diagram
