"""The subproblem: do the convex hulls of a node's two sides meet?"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pyomo.environ as pyo

#: Takes the subproblem's `columns` and `cost`; returns an optimal vertex, or None if infeasible.
Separator = Callable[[np.ndarray, np.ndarray], np.ndarray | None]


@dataclass(frozen=True)
class Subproblem:
    """
    The Farkas dual of the poster's system (2)::

        minimise  sum(cost[i] * share[i])
        such that sum(share[i] * columns[i]) == 0,  sum(share[i]) == 1,  share >= 0

    ``columns[i]`` is sample i's point with a 1 appended, times -1 on the negative side. It is
    feasible exactly if no plane separates the sides. A vertex has at most p + 2 positive shares,
    and those samples are a minimal infeasible subsystem.
    """

    def build(self, b: pyo.Block, columns: np.ndarray, cost: np.ndarray) -> None:
        rows, coordinates = map(range, columns.shape)
        b.share = pyo.Var(rows, within=pyo.NonNegativeReals)

        @b.Constraint([j for j in coordinates if columns[:, j].any()])
        def hulls_meet(b, j):
            return sum(float(columns[i, j]) * b.share[i] for i in rows) == 0

        b.shares_sum_to_one = pyo.Constraint(expr=sum(b.share.values()) == 1)
        b.weighted = pyo.Objective(expr=sum(float(cost[i]) * b.share[i] for i in rows))


@dataclass(frozen=True)
class HighsSeparator:
    """Solves the LP of `Subproblem` directly in highspy, which saves building it in Pyomo."""

    def __call__(self, columns: np.ndarray, cost: np.ndarray) -> np.ndarray | None:
        import highspy

        count, height = len(columns), columns.shape[1] + 1
        lp = highspy.HighsLp()
        lp.num_col_, lp.num_row_ = count, height
        lp.col_cost_, lp.col_lower_, lp.col_upper_ = cost, np.zeros(count), np.full(count, np.inf)
        lp.row_lower_ = lp.row_upper_ = np.append(np.zeros(height - 1), 1.0)
        lp.a_matrix_.start_ = np.arange(count + 1) * height
        lp.a_matrix_.index_ = np.tile(np.arange(height), count)
        lp.a_matrix_.value_ = np.column_stack([columns, np.ones(count)]).ravel()
        highs = highspy.Highs()
        for option, value in (("output_flag", False), ("presolve", "off"), ("solver", "simplex")):
            highs.setOptionValue(option, value)
        highs.passModel(lp)
        highs.run()
        if highs.getModelStatus() != highspy.HighsModelStatus.kOptimal:
            return None
        return np.array(highs.getSolution().col_value)
