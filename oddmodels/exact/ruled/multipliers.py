"""The weights of rows under which known diagrams look worst: Kelley's master problem."""

from __future__ import annotations

import numpy as np

from oddmodels.exact.ruled.demands import Demands

#: The most that a rule's whole range may weigh, in units of the objective's range.
_HEAVIEST = 1e3
#: A small cost on each weight, so that of equally good ones the lightest are taken.
_RELUCTANCE = 1e-6


def even_weights(rows: Demands) -> np.ndarray:
    """The same weight on each piece, and none on the rules."""
    return (np.arange(len(rows)) < rows.pieces) / rows.pieces


def rules_matter(rows: Demands, excesses: np.ndarray) -> bool:
    """Whether any weights could beat `even_weights` on diagrams with these excesses."""
    return rows.pieces > 1 or bool((excesses[excesses[:, 0].argmin(), rows.priced[1:]] > 0).any())


def best_weights(rows: Demands, excesses: np.ndarray) -> np.ndarray:
    """
    The weights under which the least weighted excess is greatest. The pieces' add up to 1.

    `excesses` holds, by diagram and row, how far the row is exceeded. Any weights give a valid
    bound, so nothing rests on the accuracy of this linear program.
    """
    if not rules_matter(rows, excesses):
        return even_weights(rows)
    from scipy.optimize import linprog

    priced, pieces = rows.priced, rows.pieces
    unit = rows.spread[:pieces].max() or 1.0
    scale = np.where((priced < pieces) | (rows.spread[priced] == 0), unit, rows.spread[priced])
    solved = linprog(
        np.append(_RELUCTANCE * (priced >= pieces), -1),
        np.column_stack([-excesses[:, priced] / scale, np.ones(len(excesses))]),
        np.zeros(len(excesses)),
        np.append(priced < pieces, 0.0)[None],
        [1.0],
        bounds=[*[(0, _HEAVIEST)] * len(priced), (None, None)],
        options={"dual_feasibility_tolerance": _RELUCTANCE / 100},
    )
    if solved.status != 0:
        return even_weights(rows)
    weights = np.zeros(len(rows))
    weights[priced] = np.maximum(solved.x[:-1], 0) * unit / scale
    return weights / weights[:pieces].sum()
