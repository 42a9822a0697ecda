"""A bound on what one oblique split can do."""

from __future__ import annotations

from collections.abc import Callable
from itertools import combinations

import numpy as np

from oddmodels.core import Problem
from oddmodels.core.ranks import identical_rows, summed
from oddmodels.ledger import Ledger
from oddmodels.runtime.effort import Spend

#: The effort of finding one inseparable subset: a part that is fixed, and one for each cell.
_SUBSET_EFFORT = (1e6, 1e3)


def bound_single_split(problem: Problem, ledger: Ledger, spend: Spend) -> None:
    """As an engine for oblique splits: claim a bound on the diagrams of one node."""
    if 1 not in ledger.open_sizes():
        return
    first, group = identical_rows(problem.X, spend)
    X, root = problem.X[first], ledger.granularity.node_costs[1]

    def is_enough(bound: float) -> bool:
        spend(_SUBSET_EFFORT[0] + _SUBSET_EFFORT[1] * X.size)
        return bound >= ledger.objective - root - 1e-9

    bound = one_plane_bound(X, summed(problem.cost, group), is_enough)
    ledger.report("plane", f"no single plane can cost less than {bound:.6g}")
    ledger.claim_sizes([-np.inf, bound], "inseparable subsets")


def one_plane_bound(X: np.ndarray, cost: np.ndarray, is_enough: Callable[[float], bool]) -> float:
    """
    A bound on the mismatch cost of any diagram with one oblique node.

    One split predicts two classes, and each sample prefers one of them by some regret. In a set of
    samples that no plane divides as they prefer, some sample pays its regret, so sets that share
    out the regrets add up. The work on a pair of classes ends once its bound `is_enough`.
    """
    from formulations.soct.certificates import inseparable_subset
    from formulations.soct.subproblem import HighsSeparator

    pairs = [list(pair) for pair in combinations(range(cost.shape[1]), 2)]
    floors = [float(cost[:, pair].min(axis=1).sum()) for pair in pairs]
    least = np.inf
    for bound, (one, other) in sorted(zip(floors, pairs)):
        regret = np.abs(cost[:, one] - cost[:, other])
        signs = np.sign(cost[:, one] - cost[:, other])
        # Samples deep inside the other side are worth the most, as few others are spent with them.
        price = _closeness_to_own_side(X, signs)
        while bound < least and not is_enough(bound):
            rows = np.flatnonzero(regret > 1e-15)
            subset = inseparable_subset(X[rows], signs[rows], price[rows], HighsSeparator())
            if subset is None:
                break
            paid = regret[rows[subset]].min()
            regret[rows[subset]] -= paid
            bound += paid
        least = min(least, bound)
    return float(least)


def _closeness_to_own_side(X: np.ndarray, signs: np.ndarray) -> np.ndarray:
    """Prices that make the LP pair each misplaced sample with samples that are safely placed."""
    lifted = np.column_stack([X - X.mean(axis=0), np.ones(len(X))])
    lifted /= np.maximum(np.abs(lifted).max(axis=0), 1e-300)
    # Rounded, so that a sample on the fitted plane gets the same price on every processor.
    agreement = np.round(signs * (lifted @ np.linalg.lstsq(lifted, signs, rcond=None)[0]), 9)
    return np.where(agreement < 0, 2.0, 1.0 + 0.1 * np.tanh(agreement))
