"""Writing a problem's compiled rules into a model."""

from __future__ import annotations

import numpy as np
import pyomo.environ as pyo
from pyomo.core.expr import LinearExpression, MonomialTermExpression

from formulations.core import Problem
from formulations.core.terms import term_shapes
from formulations.terms import entries


def attach_rules(model: pyo.ConcreteModel, problem: Problem) -> None:
    """Add the block ``model.rules``, whose constraint ``row[r]`` is row r of the rules."""
    rows, shapes = problem.rule_rows, term_shapes(problem)
    entry = {term: entries(model, term) for term in rows.matrices}
    model.rules = b = pyo.Block()
    # A row whose terms all cancel still has to reach the solver, which may find it infeasible.
    anchor = next(model.component_data_objects(pyo.Var))

    @b.Constraint(range(len(rows)))
    def row(b, r):
        total = LinearExpression([MonomialTermExpression((0, anchor))])
        for term, matrix in rows.matrices.items():
            span = slice(matrix.indptr[r], matrix.indptr[r + 1])
            indices = np.transpose(np.unravel_index(matrix.indices[span], shapes[term])).tolist()
            for weight, index in zip(matrix.data[span].tolist(), indices):
                total += weight * entry[term](*index)
        return total <= float(rows.upper[r])
