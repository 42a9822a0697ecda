"""What the search remembers of a solution, and how that becomes a diagram."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from formulations.core import Diagram, Leaf, Node, Problem, Split, Target
from formulations.core.node import between
from oddmodels.exact.table import Table

#: In place of a feature: send every row low, or take the best stump for the rows that arrive.
PASS, ANY_STUMP = -1, -2


@dataclass(eq=False, slots=True)
class Plan:
    """
    A node. Sides that hold the same object are merged; None is a leaf.

    Leaves and last splits are left open, as most plans are never built.
    """

    feature: int
    level: int = 0
    low: Plan | None = None
    high: Plan | None = None


def build(
    plan: Plan | None,
    problem: Problem,
    table: Table,
    best_stump: Callable[[np.ndarray], tuple[int, int]],
) -> Diagram:
    """
    The legal diagram of a plan, with the cheapest class at each leaf.

    `best_stump` gives the feature and level for some rows of the table, or `PASS` if none helps.
    """

    def leaf(rows: np.ndarray) -> Leaf:
        return Leaf(int(table.cost[rows].sum(axis=0).argmin()))

    everything = np.arange(len(table.rows))
    if plan is None:
        return problem.constant(leaf(everything).index)

    nodes: dict[int, Node] = {}
    layer, numbers = {plan: everything}, {plan: 0}
    while layer:
        below: dict[Plan, np.ndarray] = {}
        for node, rows in layer.items():
            feature, level = node.feature, node.level
            if feature == ANY_STUMP:
                feature, level = best_stump(rows)
            is_low = (
                np.full(len(rows), True) if feature == PASS else table.rank[feature, rows] <= level
            )
            sides = [(node.low, rows[is_low]), (node.high, rows[~is_low])]
            sides = [(child, some) for child, some in sides if len(some)]
            targets: list[Target] = []
            for child, some in sides:
                if child is not None:
                    below[child] = np.concatenate([below.get(child, everything[:0]), some])
                targets.append(
                    leaf(some) if child is None else numbers.setdefault(child, len(numbers))
                )
            if len(set(targets)) == 1:
                nodes[numbers[node]] = Node.passing_to(targets[0])
                continue
            step = -1 if table.descending[feature] else 1
            column = table.columns[feature]
            small, large = (problem.X[table.rows[some], column] for _, some in sides[::step])
            split = Split.axis(column, between(small.max(), large.min()))
            nodes[numbers[node]] = Node(split, *targets[::step])
        layer = below
    return problem.place(problem.diagram(nodes))
