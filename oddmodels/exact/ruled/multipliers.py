"""The multipliers under which known diagrams look worst: Kelley's master problem."""

from __future__ import annotations

import numpy as np

from oddmodels.exact.ruled.constraints import Constraints

#: The most that a rule's whole range may weigh, in units of the objective's range.
_HEAVIEST = 1e3
#: A small cost on each multiplier, so that of equally good ones the least are taken.
_RELUCTANCE = 1e-6


def even_multipliers(constraints: Constraints) -> np.ndarray:
    """The same multiplier on each piece, and none on the rules."""
    return (np.arange(len(constraints)) < constraints.pieces) / constraints.pieces


def rules_matter(constraints: Constraints, violations: np.ndarray) -> bool:
    """Whether any multipliers could beat the even ones on diagrams with these violations."""
    cheapest = violations[violations[:, 0].argmin()]
    return constraints.pieces > 1 or bool((cheapest[constraints.dualised[1:]] > 0).any())


def best_multipliers(constraints: Constraints, violations: np.ndarray) -> np.ndarray:
    """
    The multipliers under which the least total violation is greatest. The pieces' add up to 1.

    `violations` holds, by diagram and constraint, the activity less its limit. Any multipliers give
    a valid bound, so nothing rests on the accuracy of this linear program.
    """
    if not rules_matter(constraints, violations):
        return even_multipliers(constraints)
    from scipy.optimize import linprog

    dualised, pieces, spread = constraints.dualised, constraints.pieces, constraints.spread
    unit = spread[:pieces].max() or 1.0
    scale = np.where((dualised < pieces) | (spread[dualised] == 0), unit, spread[dualised])
    solved = linprog(
        np.append(_RELUCTANCE * (dualised >= pieces), -1),
        np.column_stack([-violations[:, dualised] / scale, np.ones(len(violations))]),
        np.zeros(len(violations)),
        np.append(dualised < pieces, 0.0)[None],
        [1.0],
        bounds=[*[(0, _HEAVIEST)] * len(dualised), (None, None)],
        options={"dual_feasibility_tolerance": _RELUCTANCE / 100},
    )
    if solved.status != 0:
        return even_multipliers(constraints)
    multipliers = np.zeros(len(constraints))
    multipliers[dualised] = np.maximum(solved.x[:-1], 0) * unit / scale
    return multipliers / multipliers[:pieces].sum()
