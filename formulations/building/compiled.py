"""From a Pyomo model to arrays, and values back again."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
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
from pyomo.gdp import Disjunct
from pyomo.repn import generate_standard_repn
from pyomo.util.vars_from_expressions import get_vars_from_components
from scipy import sparse

from formulations.building.linear import collector_paused
from formulations.milp import FEASIBLE, NEGLIGIBLE, Milp, OrderedSet, Products, QuadraticRow, Rows
from oddmodels.core.costs import AS_STATED, LARGE, Units
from oddmodels.errors import FormulationError

_NUMBERS = (int, float)
#: How large a variable without bounds is taken to get.
_UNBOUNDED = 1e10
_TAKEN = {pyo.Block, pyo.Constraint, pyo.SOSConstraint, pyo.Objective, pyo.Suffix}
_TAKEN |= {pyo.BuildAction, pyo.BuildCheck}
#: The weight and the two columns of each product that has been met.
_Met = list[tuple[float, int, int]]


class Compiled:
    """
    A Pyomo model as a `Milp`, with the variable of each column and the constraint of each row.

    Handing a solver one matrix is many times as fast as Pyomo's row-by-row interfaces.

    Attributes
    ----------
    constraints
        In the order of `Milp.row_violation`: linear ones, quadratic ones, then SOS.
    sign
        -1 if the model maximises, so that `milp` minimises the negated objective; otherwise 1.
    units
        What turns a value of `milp` into one of the model.
    """

    units = AS_STATED

    def __init__(self, model: pyo.ConcreteModel) -> None:
        self._model, self.objective = model, the_objective(model)
        with collector_paused():
            self.variables = list(every(model, pyo.Var))
            self._column = {id(variable): j for j, variable in enumerate(self.variables)}
            self._met: _Met | None = None
            self.sign = -1 if self.objective.sense == pyo.maximize else 1
            cost, offset, products = self._objective(self.objective)
            rows, quadratic_rows = self._constraints()
            sets = list(model.component_data_objects(pyo.SOSConstraint, active=True))
            self.constraints += sets
            self._count, self._added = self._count_constraints(), list[Any]()
            ordered_sets = tuple(map(self._ordered_set, sets))
            self.milp = Milp(
                cost, offset, rows, *self._domains(), products, quadratic_rows, ordered_sets
            )
            self._ignore_unused()

    def _ignore_unused(self) -> None:
        """Pyomo leaves out a variable that nothing reads, so its range may be empty."""
        milp = self.milp
        lower, upper = milp.lower, milp.upper
        is_empty = np.where(milp.integer, np.ceil(lower) > np.floor(upper), lower > upper)
        if is_empty.any():
            kinds = (pyo.Constraint, pyo.Objective)
            read = get_vars_from_components(self._model, kinds, active=True, descend_into=True)
            is_empty[[self._column[id(variable)] for variable in read]] = False
            is_empty[[j for members in milp.ordered_sets for j in members.columns]] = False
            lower[is_empty] = upper[is_empty] = 0.0

    def refuse_tiny_coefficients(self) -> None:
        """Raise for a coefficient that solvers drop, if its variable is large enough to matter."""
        milp, entries = self.milp, self.milp.rows.matrix.tocoo()
        reach = np.minimum(np.maximum(np.abs(milp.lower), np.abs(milp.upper)), _UNBOUNDED)
        size = np.abs(entries.data)
        for at in np.flatnonzero((size <= NEGLIGIBLE) & (size * reach[entries.col] > FEASIBLE))[:1]:
            constraint, variable = (
                self.constraints[entries.row[at]],
                self.variables[entries.col[at]],
            )
            raise FormulationError(
                f"{constraint.name} has the coefficient {entries.data[at]:.3g} on {variable.name}, "
                "which solvers take for 0. Measure that variable in a larger unit."
            )

    def first_not_linear(self) -> str:
        """The name of the first part that is quadratic or an SOS, or else nothing."""
        others = self.constraints[len(self.milp.rows) :]
        parts = [self.objective] if self.milp.quadratic_cost else others
        return parts[0].name if parts else ""

    def ordinary_units(self) -> Units:
        """Units in which the objective has no size or offset that would defeat a solver."""
        milp = self.milp
        sizes = np.abs(
            np.append(milp.cost, milp.quadratic_cost.weights if milp.quadratic_cost else [])
        )
        if not (sizes := sizes[sizes > 0]).size:
            return AS_STATED
        offset = milp.offset if abs(milp.offset) > LARGE * sizes.sum() else 0.0
        total = float(sizes.sum())
        scale = total if total < 1 / LARGE else max(sizes.min() / LARGE, 1.0)
        return Units(offset, 2.0 ** math.floor(math.log2(scale)))

    def express_in(self, units: Units) -> None:
        """Give the objective of a fresh compilation in other units."""
        milp, products = self.milp, self.milp.quadratic_cost
        self.units, self.milp = (
            units,
            replace(
                milp,
                cost=milp.cost / units.scale,
                offset=AS_STATED.converted(milp.offset, units),
                quadratic_cost=products
                and replace(products, weights=products.weights / units.scale),
            ),
        )

    def _objective(self, objective: Any) -> tuple[np.ndarray, float, Products | None]:
        met: _Met = []
        self._met = met
        try:
            cost, offset = self.linear(self.sign * objective.expr, objective)
        finally:
            self._met = None
        return cost, offset, _products(met) if met else None

    def _constraints(self) -> tuple[Rows, tuple[QuadraticRow, ...]]:
        found = list(self._model.component_data_objects(pyo.Constraint, active=True))
        met: dict[int, _Met] = {}

        def relations() -> Iterator[Any]:
            for r, constraint in enumerate(found):
                self._met = []
                yield constraint.expr
                if self._met:
                    met[r] = self._met

        try:
            rows = self.rows(relations(), found)
        finally:
            self._met = None
        if not met:
            self.constraints = found
            return rows, ()
        linear = np.setdiff1d(np.arange(len(found)), list(met))
        self.constraints = [found[r] for r in (*linear, *met)]
        quadratic = (QuadraticRow(rows[np.array([r])], _products(met[r])) for r in met)
        return rows[linear], tuple(quadratic)

    def _ordered_set(self, constraint: Any) -> OrderedSet:
        if constraint.level not in (1, 2):
            raise FormulationError(f"{constraint.name} must be an SOS of type 1 or 2.")
        members = sorted(constraint.get_items(), key=lambda member: pyo.value(member[1]))
        try:
            columns = [self._column[id(variable)] for variable, _ in members]
        except KeyError as error:
            raise self._blame(constraint, error) from None
        return OrderedSet(constraint.level, np.array(columns, dtype=int))

    def _domains(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        refuse_gaps(self.variables)
        bounds = np.array(
            [(v.value, v.value) if v.fixed else v.bounds for v in self.variables], dtype=float
        ).reshape(-1, 2)
        for j in np.flatnonzero(np.isnan(bounds).all(axis=1)):
            if self.variables[j].fixed:
                raise FormulationError(f"{self.variables[j].name} is fixed, but has no value.")
        lower = np.where(np.isnan(bounds[:, 0]), -np.inf, bounds[:, 0])
        upper = np.where(np.isnan(bounds[:, 1]), np.inf, bounds[:, 1])
        discrete = {id(v.domain): v for v in self.variables}
        is_integer = {domain: v.is_integer() for domain, v in discrete.items()}
        integer = np.array([is_integer[id(v.domain)] for v in self.variables], bool)
        # To Pyomo a fixed variable is a constant, whatever its domain.
        for j in np.flatnonzero(integer & (lower == upper) & (lower != np.round(lower))):
            integer[j] = not self.variables[j].fixed
        return lower, upper, integer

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
        general = generate_standard_repn(e, quadratic=self._met is not None)
        if general.nonlinear_expr is not None:
            raise ArithmeticError
        if self._met is not None:
            for (one, other), weight in zip(general.quadratic_vars, general.quadratic_coefs):
                self._met.append((factor * weight, column[id(one)], column[id(other)]))
        columns.extend(column[id(variable)] for variable in general.linear_vars)
        values.extend(factor * weight for weight in general.linear_coefs)
        return factor * general.constant

    def _blame(self, owner: Any, error: Exception) -> FormulationError:
        name = owner if isinstance(owner, str) else owner.name
        if isinstance(error, KeyError):
            return FormulationError(f"{name} uses a variable that is not part of this model.")
        if self._met is None:
            return FormulationError(f"{name} is no linear inequality or equation, as it must be.")
        return FormulationError(f"{name} is not linear or quadratic, so no solver here takes it.")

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

    def added_constraints(self) -> list[Any]:
        """The constraints that have been added to the model since the last call."""
        count = self._count_constraints()
        if count == self._count:
            return []
        self._count, known = count, {*map(id, self.constraints), *map(id, self._added)}
        found = self._model.component_data_objects(pyo.Constraint, active=True)
        new = [constraint for constraint in found if id(constraint) not in known]
        self._added += new
        return new

    def first_change(self, later: Compiled) -> Any:
        """A part of the model that differs in a `later` compilation, or None. New rows are none."""
        old, new = self.milp, later.milp
        if list(map(id, self.variables)) != list(map(id, later.variables)):
            return next((v for v in later.variables if id(v) not in self._column), later.objective)
        if (old.cost != new.cost).any() or old.offset != new.offset:
            return later.objective
        same = (old.lower == new.lower) & (old.upper == new.upper) & (old.integer == new.integer)
        if not same.all():
            return self.variables[same.argmin()]
        place = {id(constraint): r for r, constraint in enumerate(later.constraints)}
        if (gone := next((c for c in self.constraints if id(c) not in place), None)) is not None:
            return gone
        at = np.array([place[id(c)] for c in self.constraints[: len(old.rows)]], dtype=int)
        rows = new.rows[np.minimum(at, len(new.rows) - 1)]
        same = (rows.lower == old.rows.lower) & (rows.upper == old.rows.upper)
        same &= np.diff((rows.matrix != old.rows.matrix).indptr) == 0
        return None if same.all() else self.constraints[same.argmin()]

    def _count_constraints(self) -> int:
        return sum(map(len, self._model.component_objects(pyo.Constraint)))

    def values(self) -> np.ndarray:
        """The variables' current values; NaN where one has none."""
        return np.array([variable.value for variable in self.variables], dtype=float)

    def load(self, x: Iterable[float | None]) -> None:
        """Give the variables that are not fixed these values."""
        for variable, value in zip(self.variables, x.tolist() if isinstance(x, np.ndarray) else x):
            if not variable.fixed:
                variable.set_value(value, skip_validation=True)


def _products(met: _Met) -> Products:
    weights, first, second = zip(*met)
    return Products(np.array(first), np.array(second), np.array(weights, dtype=float))


def every(model: pyo.ConcreteModel, kind: type) -> Iterator[Any]:
    """All of a kind. An active constraint may read variables of an inactive block or disjunct."""
    return model.component_data_objects(kind, descend_into=(pyo.Block, Disjunct))


def the_objective(model: pyo.ConcreteModel) -> Any:
    """The one active objective of a model in which solvers can take every active component."""
    for kind in model.collect_ctypes(active=True, descend_into=True):
        if kind not in _TAKEN and hasattr(kind, "deactivate"):
            way = "core.logical_to_linear" if kind is pyo.LogicalConstraint else "gdp.bigm"
            example = f", for example with Pyomo's {way!r}"
            known = kind is pyo.LogicalConstraint or kind.__module__.startswith("pyomo.gdp")
            raise FormulationError(
                f"The model has an active {kind.__name__}, which no solver here takes. "
                f"Transform it into constraints first{example if known else ''}."
            )
    objectives = list(model.component_data_objects(pyo.Objective, active=True))
    if len(objectives) != 1:
        raise FormulationError(
            f"The model has {len(objectives)} active objectives and needs one. To add "
            "a cost to the stock objective, write model.objective.total.expr += your_cost."
        )
    return objectives[0]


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
