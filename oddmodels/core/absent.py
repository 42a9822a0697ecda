"""Leaving out the samples of weight 0, so that they move no threshold and no plane."""

from __future__ import annotations

import copy
from dataclasses import replace

import numpy as np
from scipy import sparse

from oddmodels.core.problem import Problem
from oddmodels.core.terms import TERMS, term_shapes

_BY_SAMPLE = [name for name, term in TERMS.items() if term.axes[0] == "row"]


def without_absent(problem: Problem) -> Problem:
    """
    The problem without its samples of weight 0.

    One that a user's rule or objective names all the same stays: that is how to demand a
    prediction for a case that is not in the data.
    """
    own, kept = problem.own_objective, problem.sample_weight > 0
    # A problem from an earlier release's pickle has its own objective only as costs.
    if kept.all() or (own is None and problem.cost is not problem.default_cost):
        return problem
    shapes = term_shapes(problem)
    for forms in [problem.rule_rows.forms, *([own.numerators, own.denominators] if own else [])]:
        for term in forms.matrices.keys() & _BY_SAMPLE:
            kept[forms.matrices[term].indices // shapes[term][1]] = True
    if kept.all():
        return problem

    def move(term: str, matrix: sparse.csr_array) -> sparse.csr_array:
        if term not in _BY_SAMPLE:
            return matrix
        return matrix[:, np.flatnonzero(kept.repeat(shapes[term][1]))]

    smaller = copy.copy(problem)
    smaller.keep_samples(kept)
    smaller.rule_rows = replace(
        problem.rule_rows, matrices=problem.rule_rows.forms.moved(move).matrices
    )
    if own is None:
        return smaller
    above, below = own.numerators.moved(move), own.denominators.moved(move)
    return smaller.extended(objective=replace(own, numerators=above, denominators=below))
