"""
The problem as the searches and solvers should get it.

They compare objectives within absolute tolerances. A huge offset or an extreme unit changes no
optimum, but would put the differences between diagrams beyond those tolerances.
"""

from __future__ import annotations

import copy
import math
from dataclasses import replace

import numpy as np
from scipy import sparse

from oddmodels.core.absent import without_absent
from oddmodels.core.costs import LARGE, Units
from oddmodels.core.forms import Forms
from oddmodels.core.pieces import Pieces
from oddmodels.core.problem import Problem

#: Costs are rescaled if a typical mistake on every sample would cost less than this in all.
_SMALL = 0.01
#: Rescaling does not take any total above this, which solvers still tell from infinity.
_MOST = 1e12


def conditioned(problem: Problem, keep_absent: bool = False) -> Problem:
    """
    A problem with the same best diagrams, with no absent samples and costs of an ordinary size.

    Its `units` turn its objectives into those of `problem`. Most problems come back unchanged.
    """
    if problem.units != Units():
        return problem
    present = problem if keep_absent else without_absent(problem)
    return present if problem.loss else _rescaled(_shifted(present))


def _shifted(problem: Problem) -> Problem:
    """The problem without a large constant in its objective."""
    shifted = copy.copy(problem)
    shifted.large_offset = None
    if problem.own_objective is None:
        if problem.large_offset is None:
            return problem
        offset, shifted.cost = problem.large_offset
        shifted.default_cost = shifted.cost
    else:
        offset, pieces = _without_offset(problem.own_objective, problem)
        if not offset and pieces is problem.own_objective:
            return problem
        shifted = shifted.extended(objective=pieces)
    shifted.units = Units(offset=offset)
    return shifted


def _without_offset(pieces: Pieces, problem: Problem) -> tuple[float, Pieces]:
    """A large constant of an objective, and the rest; or 0 and the objective."""
    above = pieces.numerators
    if pieces.is_linear:
        above = _centred(above, problem)
        level = float(above.least(problem).max())
    else:
        level = pieces.value(problem.route(problem.constant(0)), problem)
    rest = replace(pieces, numerators=above.minus(pieces.denominators, level))
    low, high = rest.ranges(problem)
    size = abs(level)
    if pieces.is_linear:  # the samples' own offsets may be large, and cancel in their sum
        size = max(size, float(np.abs(_offsets(pieces.numerators, problem)).sum(axis=1).max()))
    return (level, rest) if size > LARGE * (high.max() - low.max()) else (0.0, pieces)


def _offsets(forms: Forms, problem: Problem) -> np.ndarray:
    """By form and sample, the least coefficient of any prediction."""
    if "predicts" not in forms.matrices:
        return np.zeros((len(forms), 1))
    lines = (forms.matrices["predicts"][[r]].toarray() for r in range(len(forms)))
    return np.array([line.reshape(len(problem.X), -1).min(axis=1) for line in lines])


def _centred(forms: Forms, problem: Problem) -> Forms:
    """The same forms, with what a sample adds whatever its prediction moved to the constant."""
    offsets = _offsets(forms, problem)
    if not offsets.any():
        return forms
    repeated = sparse.kron(sparse.csr_array(offsets), np.ones((1, len(problem.classes))))
    return forms.minus(Forms({"predicts": sparse.csr_array(repeated)}, -offsets.sum(axis=1)), 1.0)


def _rescaled(problem: Problem) -> Problem:
    """The problem in a unit that is a power of two, so that no cost is rounded."""
    scale = _scale(problem)
    if scale == 1:
        return problem
    rescaled, pieces = copy.copy(problem), problem.pieces
    rescaled.cost, rescaled.node_cost = problem.cost / scale, problem.node_cost / scale
    if problem.cost is problem.default_cost:
        rescaled.default_cost = rescaled.cost
    if pieces:
        above = pieces.numerators.combined(sparse.eye_array(len(pieces)) / scale)
        rescaled.pieces = replace(pieces, numerators=above)
    rescaled.units = replace(problem.units, scale=scale)
    return rescaled


def _scale(problem: Problem) -> float:
    # NumPy reduces a short last axis slowly.
    excess = problem.cost - np.minimum.reduce(list(problem.cost.T))[:, None]
    totals = excess[excess > 0] * len(excess)
    if not len(totals) and problem.pieces:
        low, high = problem.pieces.ranges(problem)
        totals = (high - low)[high > low]
    if not len(totals):
        return 1.0
    least = float(totals.min())
    if least > LARGE:  # by the least, or a few prohibitive costs would make all others vanish
        return 2.0 ** math.floor(math.log2(least / LARGE))
    if least < _SMALL and (typical := float(np.median(totals))) < _SMALL:
        most = max(float(totals.max()), float(problem.node_cost.sum()))
        return min(2.0 ** math.floor(math.log2(max(typical, most / _MOST))), 1.0)
    return 1.0
