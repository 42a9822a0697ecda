"""From a Pyomo model to arrays, and values back again."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
import pyomo.environ as pyo
from pyomo.core.base.var import ScalarVar, VarData
from pyomo.core.expr import (
    EqualityExpression,
    InequalityExpression,
    LinearExpression,
    MonomialTermExpression,
    NegationExpression,
    RangedExpression,
    SumExpression,
)
from pyomo.repn import generate_standard_repn
from scipy import sparse

from formulations.building.linear import collector_paused
from formulations.errors import FormulationError
from formulations.milp import Milp, Rows

_NUMBERS = (int, float)
_PLAIN = (pyo.Block, pyo.Constraint, pyo.Objective, pyo.Suffix, pyo.BuildAction, pyo.BuildCheck)


class Compiled:
    """
    A linear Pyomo model as a `Milp`, with the variable of each column and constraint of each row.

    Handing a solver one matrix is many times as fast as Pyomo's row-by-row interfaces.
    """

    def __init__(self, model: pyo.ConcreteModel) -> None:
        for kind in foreign_kinds(model):
            raise FormulationError(
                f"The model has an active {kind.__name__}, which is no linear constraint. "
                "Transform it first, for example with Pyomo's 'gdp.bigm'."
            )
        objectives = list(model.component_data_objects(pyo.Objective, active=True))
        if len(objectives) != 1:
            raise FormulationError(
                f"The model has {len(objectives)} active objectives and needs one: see the "
                "slot 'objective'."
            )
        with collector_paused():
            self.variables = list(model.component_data_objects(pyo.Var, descend_into=True))
            self.constraints = list(model.component_data_objects(pyo.Constraint, active=True))
            self._column = {id(variable): j for j, variable in enumerate(self.variables)}
            rows = self.rows([constraint.expr for constraint in self.constraints], self.constraints)
            cost, offset = self.linear(objectives[0].expr, objectives[0])
            sign = -1 if objectives[0].sense == pyo.maximize else 1
            self.milp = Milp(sign * cost, sign * offset, rows, *self._domains())

    def _domains(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        refuse_gaps(self.variables)
        bounds = np.array(
            [(v.value, v.value) if v.fixed else v.bounds for v in self.variables], dtype=float
        ).reshape(-1, 2)
        lower = np.where(np.isnan(bounds[:, 0]), -np.inf, bounds[:, 0])
        upper = np.where(np.isnan(bounds[:, 1]), np.inf, bounds[:, 1])
        discrete = {id(v.domain): v for v in self.variables}
        is_integer = {domain: v.is_integer() for domain, v in discrete.items()}
        return lower, upper, np.array([is_integer[id(v.domain)] for v in self.variables], bool)

    def _collect(self, e: Any, factor: float, columns: list[int], values: list[float]) -> float:
        """Append the terms of ``factor * e``, and return its constant."""
        kind, column = e.__class__, self._column
        if kind is VarData or kind is ScalarVar:
            columns.append(column[id(e)])
            values.append(factor)
            return 0.0
        if kind in _NUMBERS:
            return factor * e
        if kind is LinearExpression or kind is SumExpression or kind is MonomialTermExpression:
            constant = 0.0
            for term in (e,) if kind is MonomialTermExpression else e.args:
                if term.__class__ is MonomialTermExpression:
                    weight, variable = term.args
                    columns.append(column[id(variable)])
                    values.append(
                        factor * (weight if weight.__class__ in _NUMBERS else pyo.value(weight))
                    )
                else:
                    constant += self._collect(term, factor, columns, values)
            return constant
        if kind is NegationExpression:
            return self._collect(e.args[0], -factor, columns, values)
        if getattr(e, "is_named_expression_type", bool)():
            return self._collect(e.expr, factor, columns, values)
        general = generate_standard_repn(e, quadratic=False)
        if not general.is_linear():
            raise ArithmeticError
        columns.extend(column[id(variable)] for variable in general.linear_vars)
        values.extend(factor * weight for weight in general.linear_coefs)
        return factor * general.constant

    def _blame(self, owner: Any, error: Exception) -> FormulationError:
        name = owner if isinstance(owner, str) else owner.name
        if isinstance(error, KeyError):
            return FormulationError(f"{name} uses a variable that is not part of this model.")
        return FormulationError(f"{name} is not linear. Only linear models can be solved.")

    def linear(self, expression: Any, owner: Any = "An expression") -> tuple[np.ndarray, float]:
        """The coefficient of each column in a linear expression, and its constant."""
        columns: list[int] = []
        values: list[float] = []
        try:
            constant = self._collect(expression, 1.0, columns, values)
        except (ArithmeticError, KeyError) as error:
            raise self._blame(owner, error) from None
        weights = np.bincount(np.array(columns, dtype=int), values, len(self.variables))
        return weights.astype(float), float(constant)

    def rows(self, relations: Iterable[Any], owners: list[Any]) -> Rows:
        """Pyomo inequalities and equations as rows. `owners` name them in an error."""
        columns: list[int] = []
        values: list[float] = []
        starts, lower, upper = [0], [], []
        collect = self._collect
        try:
            for relation in relations:
                if isinstance(relation, InequalityExpression | EqualityExpression):
                    left, right = relation.args
                    high = -collect(left, 1.0, columns, values)
                    high -= collect(right, -1.0, columns, values)
                    low = high if isinstance(relation, EqualityExpression) else -math.inf
                elif isinstance(relation, RangedExpression):
                    least, body, most = relation.args
                    constant = collect(body, 1.0, columns, values)
                    low = (-math.inf if least is None else pyo.value(least)) - constant
                    high = (math.inf if most is None else pyo.value(most)) - constant
                else:
                    raise ArithmeticError
                lower.append(low)
                upper.append(high)
                starts.append(len(columns))
        except (ArithmeticError, KeyError) as error:
            raise self._blame(owners[len(lower)], error) from None
        matrix = sparse.csr_array(
            (np.array(values, float), np.array(columns, np.int32), np.array(starts, np.int32)),
            shape=(len(lower), len(self.variables)),
        )
        matrix.sum_duplicates()
        matrix.eliminate_zeros()
        return Rows(matrix, np.array(lower, float), np.array(upper, float))

    def values(self) -> np.ndarray:
        """The variables' current values; NaN where one has none."""
        return np.array([variable.value for variable in self.variables], dtype=float)

    def load(self, x: Iterable[float | None]) -> None:
        """Give the variables that are not fixed these values."""
        for variable, value in zip(self.variables, x.tolist() if isinstance(x, np.ndarray) else x):
            if not variable.fixed:
                variable.set_value(value, skip_validation=True)


def foreign_kinds(model: pyo.ConcreteModel) -> list[type]:
    """The kinds of active component that restrict a model but are no linear constraints."""
    kinds = model.collect_ctypes(active=True, descend_into=True)
    return [kind for kind in kinds if kind not in _PLAIN and hasattr(kind, "deactivate")]


def refuse_gaps(variables: Iterable[Any]) -> None:
    """Raise for a domain such as {0, 2}, which a solver would take for the whole interval."""
    for variable in {id(v.domain): v for v in variables if not v.fixed}.values():
        if not variable.is_integer() and not variable.is_continuous():
            raise FormulationError(
                f"The domain of {variable.name} is no interval of reals or of integers. "
                "Choose among its values with binary variables."
            )


def slot_of(component: Any) -> str:
    """The name of the top-level block, or component, that holds a variable or constraint."""
    while component.parent_block().parent_block() is not None:
        component = component.parent_block()
    return component.parent_component().local_name
