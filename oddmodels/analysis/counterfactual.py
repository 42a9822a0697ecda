"""The least change to one sample that gives it another label."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyomo.environ as pyo

from formulations.building.compiled import Compiled
from oddmodels.analysis.embedding import GAP, diagram_block, input_features
from oddmodels.core import Diagram
from oddmodels.core.costs import non_negative
from oddmodels.core.diagram import route
from oddmodels.core.regions import Region, side_region, whole
from oddmodels.core.schema import lacking
from oddmodels.core.tables.categories import meant
from oddmodels.core.tables.column import Column
from oddmodels.core.tables.containers import as_frame, is_table
from oddmodels.core.tables.labels import position
from oddmodels.core.tables.marks import is_mark
from oddmodels.errors import InfeasibleError, InputError, SolverError, unknown
from oddmodels.solvers import Job, Solver, require_solver
from oddmodels.solvers.session import Session


@dataclass(frozen=True)
class Counterfactual:
    """
    A changed sample.

    Attributes
    ----------
    sample
        A DataFrame with its one row.
    changes
        For each column that differs, its old and its new value.
    label
        What the diagram predicts for it.
    distance
        The size of the change.
    """

    sample: pd.DataFrame
    changes: Mapping[str, tuple[Any, Any]]
    label: Any
    distance: float

    def __str__(self) -> str:
        changes = [f"{name}: {old} -> {new}" for name, (old, new) in self.changes.items()]
        return "\n".join([*(changes or ["no change"]), f"gives {self.label}"])


def counterfactual(
    diagram: Diagram,
    sample: Any,
    label: Any = None,
    *,
    fixed: Iterable[str] | str = (),
    costs: Mapping[str, float] | None = None,
    solver: Solver | str = "highs",
) -> Counterfactual:
    """
    Find the least change to a sample that makes the diagram predict another label.

    The size of a change is a sum over the columns. Moving a number across its whole training range
    counts 1, and so does changing a category. A number stays within that range, or as far outside
    as the sample or a threshold is. A missing value stays missing.

    Parameters
    ----------
    sample
        One row of a table, a mapping by column, or a list of values.
    label
        The label that is wanted, or a list of those that would do. By default any other.
    fixed
        The columns that may not change.
    costs
        By column, a factor on the size of its change. The default is 1.

    Raises
    ------
    InfeasibleError
        If no change gives such a label.
    """
    if not isinstance(diagram, Diagram):
        raise InputError(f"Give a Diagram, such as result.diagram, not {diagram!r:.60}.")
    schema, before = diagram.schema, _by_column(diagram, sample)
    x = schema.transform(pd.DataFrame([before]))
    wanted = _wanted(diagram, label, int(route(diagram, x).predicted[0]))
    held = {schema.part_of(name)[0] for name in ([fixed] if isinstance(fixed, str) else fixed)}
    prices = {schema.part_of(c)[0]: non_negative("A cost", v) for c, v in (costs or {}).items()}
    tested = (schema.parts[j][0] for node in diagram.nodes.values() for j in node.split.features)

    model, changes = pyo.ConcreteModel(), {}
    for number, column in enumerate(dict.fromkeys(tested)):
        own = x[0, list(schema.features_of(column.name))]
        if column not in held and not _is_missing(column, own, before[column.name]):
            model.add_component(f"column{number}", b := pyo.Block())
            changes[column] = _Change(b, diagram, column, before[column.name], own)
    inputs = before | {column.name: change.input for column, change in changes.items()}
    model.diagram = diagram_block(diagram, input_features(diagram, inputs), None, clear=True)
    model.reached = pyo.Var(bounds=(1, 1))
    predicted = sum(model.diagram.predicts[c] for c in {diagram.classes[k] for k in wanted})
    model.wanted = pyo.Constraint(expr=predicted == model.reached)
    model.size = pyo.Objective(expr=sum(prices.get(c, 1) * own.size for c, own in changes.items()))
    model.other_path = pyo.ConstraintList()

    while _is_solved(model, solver):
        path = [arc for arc, taken in model.diagram.takes.items() if taken.value > 0.5]
        found = {column: change.settled(path) for column, change in changes.items()}
        new = {column.name: value for column, (value, size) in found.items() if size}
        after = pd.DataFrame([before | new])
        if (k := route(diagram, schema.transform(after)).predicted[0]) in wanted:
            distance = sum(prices.get(column, 1) * size for column, (_, size) in found.items())
            pairs = {name: (before[name], value) for name, value in new.items()}
            return Counterfactual(after, pairs, diagram.classes[k], float(distance))
        # The path is open only within the solver's tolerance.
        model.other_path.add(sum(model.diagram.takes[arc] for arc in path) <= len(path) - 1)
    labels = [diagram.classes[k] for k in sorted(wanted)]
    raise InfeasibleError(f"No change to this sample gives any of {labels}. Fix fewer columns.")


class _Change:
    """
    The variables by which one column changes.

    Attributes
    ----------
    input, size
        The column's input for the diagram's block, and the size of its change.
    """

    def __init__(
        self, b: pyo.Block, diagram: Diagram, column: Column, value: Any, features: np.ndarray
    ) -> None:
        self._b, self._diagram, self._column = b, diagram, column
        self._feature, self._start = diagram.schema.features_of(column.name)[0], features[0]
        self.input: Any
        if column.kind == "category":
            (own,) = meant(column, [value])
            b.chosen = pyo.Var(range(len(column.categories)), within=pyo.Binary)
            self.input = dict(zip(column.categories, b.chosen.values()))
            # An unseen category stays if none is chosen.
            b.one = pyo.Constraint(expr=(int(own is not None), sum(b.chosen.values()), 1))
            self.size = sum(v for category, v in self.input.items() if category != own)
            self._own = own
            return
        self._range = column.levels - 1 if column.levels else column.high - column.low
        self._range = self._range or 1.0
        low, high = self._limits()
        b.up = pyo.Var(bounds=(0, (high - self._start) / self._range))
        b.down = pyo.Var(bounds=(0, (self._start - low) / self._range))
        self.input, self.size = self._start + self._range * (b.up - b.down), b.up + b.down
        if column.levels:
            b.level = pyo.Var(within=pyo.Integers, bounds=(low, high))
            b.is_level = pyo.Constraint(expr=b.level == self.input)

    def _limits(self) -> tuple[float, float]:
        column, splits = self._column, (node.split for node in self._diagram.nodes.values())
        if column.levels:
            return 0, column.levels - 1
        own = [s.threshold for s in splits if s.is_axis and s.features == (self._feature,)]
        ends = [column.low, column.high, self._start, *own]
        return min(*ends, *(t - 4 * GAP * self._range for t in own)), max(ends)

    def settled(self, path: list[tuple[int, int]]) -> tuple[Any, float]:
        """The new value, free of the solver's rounding, and the size of the change."""
        column, b = self._column, self._b
        if column.kind == "category":
            chosen = next((c for c, variable in self.input.items() if variable.value > 0.5), None)
            return chosen, float(chosen != self._own)
        region, number = whole(column), self._start
        for u, side in path:
            split = self._diagram.nodes[u].split
            if split.is_axis and split.features == (self._feature,):
                region &= side_region(column, 0, split.threshold, side)
            elif self._feature in split.features and pyo.value(b.up + b.down) > 1e-9:
                number = round(b.level.value) if column.levels else pyo.value(self.input)
        number = self._nearest(number, region)
        return column.value_of(number), abs(number - self._start) / self._range

    def _nearest(self, number: float, region: Region) -> float:
        column = self._column
        if region.low <= number < region.high:
            return number
        # Dates and times have whole seconds, which also survive the way to a value and back.
        is_whole = column.kind != "number"
        if number < region.low:
            return math.ceil(region.low) if is_whole else region.low
        if is_whole:
            return math.ceil(region.high) - 1
        gap = 10 ** math.floor(math.log10(min(GAP * self._range, column.step / 4 or math.inf)))
        below = min(float(f"{region.high - gap:.15g}"), math.nextafter(region.high, -math.inf))
        return max(below, region.low)


def _is_solved(model: pyo.ConcreteModel, solver: Solver | str) -> bool:
    compiled = Compiled(model)
    with Session(require_solver(solver)) as session:
        outcome = session.run(Job(compiled.milp))
    if outcome.stop == "infeasible":
        return False
    if outcome.stop != "finished" or outcome.x is None:
        raise SolverError(f"The solver stopped with {outcome.stop!r}. Try another solver.")
    compiled.load(outcome.x)
    return True


def _by_column(diagram: Diagram, sample: Any) -> dict[str, Any]:
    """The sample's value in each of the diagram's columns."""
    columns = diagram.schema.columns
    if is_table(sample) or np.ndim(sample) == 2:
        if len(sample) != 1:
            raise InputError(f"Give one sample, not {len(sample)}, as in X.iloc[i].")
        sample = as_frame(sample).astype(object).iloc[0] if is_table(sample) else sample[0]
    if hasattr(sample, "items"):
        given = {str(name): value for name, value in sample.items()}
        if absent := [name for name in columns if name not in given]:
            if diagram.schema.named:
                raise lacking("The sample", absent, given)
            sample = list(given.values())
        else:
            sample = [given[name] for name in columns]
    if np.ndim(sample) != 1 or len(sample) != len(columns):
        raise InputError(f"The sample needs one value for each of the {len(columns)} columns.")
    return {c: v.item() if isinstance(v, np.number) else v for c, v in zip(columns, sample)}


def _is_missing(column: Column, features: np.ndarray, value: Any) -> bool:
    is_flagged = column.marks_missing and features[len(features) - len(column.subsets) - 1] == 1
    return bool(is_flagged or pd.isna(value) or (column.kind != "category" and is_mark(value)))


def _wanted(diagram: Diagram, label: Any, present: int) -> set[int]:
    classes = diagram.classes
    if label is None:
        return {k for k, other in enumerate(classes) if other != classes[present]}
    wanted = set()
    for one in label if isinstance(label, list | set) else [label]:
        if (k := position(one, classes)) is None:
            raise InputError(unknown("label", one, classes))
        wanted |= {at for at, other in enumerate(classes) if other == classes[k]}
    return wanted
