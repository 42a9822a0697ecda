"""The Lagrange multipliers that give the best bound, by Kelley's cutting planes."""

from __future__ import annotations

import math

import numpy as np

from oddmodels import rules
from oddmodels.core import Diagram, Problem
from oddmodels.runtime.deadline import Deadline
from oddmodels.solving.solve import solve
from warmstart.scoring.tables import usable_features

_ROUNDS = 40


def best_multipliers(problem: Problem, diagram: Diagram, deadline: Deadline) -> list[float]:
    """One for each constraint. Any would be valid, so nothing here has to be trusted."""
    from scipy.optimize import linprog

    rows, best = problem.rule_rows, np.zeros(len(problem.rule_rows))
    if "predicts" not in rows.matrices:
        return best.tolist()
    matrix, samples = rows.matrices["predicts"], np.arange(len(problem.X))
    others = [m.minimum(0).sum(axis=1) for term, m in rows.matrices.items() if term != "predicts"]
    limits, objective = rows.upper - sum(others), problem.objective(diagram)
    # Beyond its ceiling, a multiplier makes the smallest breach dearer than the whole objective.
    smallest = [np.abs(matrix[[r]].data).min(initial=math.inf) for r in range(len(rows))]
    ceilings = 2 * (objective - problem.cost.min(axis=1).sum()) / np.maximum(smallest, 1e-12)

    def line(found: Diagram) -> tuple[float, np.ndarray]:
        """A diagram's Lagrangian objective is the first of these plus multipliers @ the second."""
        predicted = np.zeros(problem.cost.shape)
        predicted[samples, found.route(problem.X).predicted] = 1
        value = (problem.cost * predicted).sum() + problem.node_cost[: len(found.nodes)].sum()
        return value, matrix @ predicted.ravel() - limits

    lines, multipliers, highest = [line(diagram)], best, -math.inf
    for _ in range(_ROUNDS):
        cost = problem.cost + (multipliers @ matrix).reshape(problem.cost.shape)
        result = solve(_relaxed(problem, cost), time_limit=max(deadline.remaining() / 4, 0.01))
        if result.diagram is None or result.bound is None:
            break
        if result.bound - multipliers @ limits > highest:
            highest, best = result.bound - multipliers @ limits, multipliers
        lines.append(line(result.diagram))
        values, slopes = map(np.array, zip(*lines))
        peak = linprog(
            np.r_[-1.0, np.zeros(len(rows))],
            np.c_[np.ones(len(lines)), -slopes],
            values,
            bounds=[(None, None), *((0, ceiling) for ceiling in ceilings)],
        )
        if not peak.success or highest >= -peak.fun - 1e-10 or deadline.expired():
            break
        multipliers = np.maximum(peak.x[1:], 0)
    return best.tolist()


def _relaxed(problem: Problem, cost: np.ndarray) -> Problem:
    """The problem with other costs, and of its rules only the node budget and the bans."""
    banned = sorted(set(problem.features) - set(usable_features(problem).tolist()))
    kept = [rules.node_budget(problem.rule_rows.most_nodes(len(problem.skeleton.nodes)))]
    kept += [rules.banned_features(banned)] if banned else []
    relaxed = Problem.from_costs(problem.X, cost * len(cost), problem.skeleton, rules=kept)
    return relaxed.extended(node_cost=problem.node_cost)
