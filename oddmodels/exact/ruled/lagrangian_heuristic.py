"""
A Lagrangian heuristic: the local search in the place of the exact one, on the relaxed costs.

It serves `Result.prices`. Where the exact search never gets to large diagrams, a rule that binds
only on those would otherwise have no price.
"""

from __future__ import annotations

import copy
from collections.abc import Callable

from oddmodels.core import Diagram, Problem
from oddmodels.core.rule_rows import RuleRows
from oddmodels.core.sink import Incumbent
from oddmodels.exact.ruled.lagrangian import Lagrangian
from oddmodels.exact.ruled.levels import Levels
from oddmodels.runtime.effort import Spend
from oddmodels.runtime.scheduler import FunctionTask, Scheduler
from warmstart.search import LocalSearch

#: The number of rounds, and the work of each.
_ROUNDS, _WORK = 4, 6e7


def offer_relaxed_diagrams(
    levels: Levels,
    lagrangian: Lagrangian,
    best: Diagram,
    offer: Callable[[Diagram], None],
    spend: Spend,
) -> None:
    """Offer diagrams that are cheap under the present multipliers. Each corrects the next ones."""
    for number in range(_ROUNDS):
        constraints, multipliers = lagrangian.overall_multipliers(best)
        relaxed = copy.copy(levels.problem)
        relaxed.rules, relaxed.rule_rows, relaxed.pieces = (), RuleRows.stack([]), None
        relaxed.cost = constraints.cost(multipliers)
        relaxed.cost /= multipliers[: constraints.pieces] @ constraints.slope
        if found := _cheap_diagram(relaxed, best, number, spend):
            offer(found)


def _cheap_diagram(problem: Problem, start: Diagram, seed: int, spend: Spend) -> Diagram | None:
    found = Incumbent(problem)
    task = FunctionTask(
        lambda spend: LocalSearch().search(problem, found, spend, seed=seed, starts=[start])
    )
    Scheduler([task], spend, is_over=lambda: task.spent > _WORK).run()
    return found.diagram
