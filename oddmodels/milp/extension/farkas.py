"""A cut from an infeasible LP, confirmed in rational arithmetic."""

from __future__ import annotations

import math
from collections import defaultdict
from fractions import Fraction

import numpy as np
from scipy import sparse

from formulations.milp import Milp

#: The cut must remove its point by this much, far above the tolerance of a rule.
_CLEARLY = 1e-5
#: The solver's multipliers are read as fractions with denominators up to this.
_DENOMINATOR = 10**6


def farkas_cut(milp: Milp, values: np.ndarray) -> np.ndarray | None:
    """
    A cut over the first columns, which are binary, that removes these `values` of them.

    `milp` has only upper sides. For multipliers y >= 0, each of its points (t, z) meets::

        y @ A_t @ t + min(y @ A_z @ z over the bounds of z) - y @ upper <= 0

    The LP only proposes y. The cut holds for any y, since it is worked out exactly and then rounded
    down. Gives its coefficients and then its constant, or None if no clear cut is found.
    """
    from scipy.optimize import linprog

    count, matrix, upper = len(values), milp.rows.matrix, milp.rows.upper
    lp = linprog(
        np.append(np.zeros(len(milp.cost) - count), 1.0),
        sparse.hstack([matrix[:, count:], -np.ones((len(upper), 1))]),
        upper - matrix[:, :count] @ values,
        bounds=[*zip(milp.lower[count:], milp.upper[count:]), (0, None)],
    )
    if lp.status != 0 or lp.fun < _CLEARLY:
        return None
    multipliers = np.maximum(-lp.ineqlin.marginals, 0)
    weights: dict[int, Fraction] = defaultdict(Fraction)
    constant = Fraction(0)
    for r in np.flatnonzero(multipliers).tolist():
        y = Fraction(multipliers[r] / multipliers.max()).limit_denominator(_DENOMINATOR)
        constant -= y * Fraction(upper[r])
        for j, weight in zip(*milp.rows.row(r)):
            weights[j] += y * Fraction(weight)
    for j in [j for j in weights if j >= count and weights[j]]:
        end = milp.lower[j] if weights[j] > 0 else milp.upper[j]
        if not math.isfinite(end):
            return None
        constant += weights[j] * Fraction(end)

    exact = [weights[j] for j in range(count)]
    scale = max(map(abs, exact), default=0) or 1
    cut = np.array([_rounded_down(number / scale) for number in (*exact, constant)])
    return cut if cut[:-1] @ values + cut[-1] >= _CLEARLY else None


def _rounded_down(number: Fraction) -> float:
    nearest = float(number)
    return nearest if Fraction(nearest) <= number else math.nextafter(nearest, -math.inf)
