"""The least change to one sample that gives it another label."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyomo.environ as pyo

from formulations.building.compiled import Compiled
from oddmodels.analysis.changes import Choice, Shift
from oddmodels.analysis.embedding import diagram_block, input_features
from oddmodels.core import Diagram
from oddmodels.core.costs import non_negative
from oddmodels.core.schema import Schema, lacking
from oddmodels.core.tables.column import Column
from oddmodels.core.tables.containers import as_frame, is_table
from oddmodels.core.tables.labels import position
from oddmodels.core.tables.marks import is_mark
from oddmodels.errors import InfeasibleError, InputError, SolverError, unknown
from oddmodels.plotting.flows import as_diagram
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
    diagram: Any,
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
    counts 1, and so does changing a category. No missing value is filled in, and no value is made
    missing. A number that an oblique split reads stays within its training range.

    Parameters
    ----------
    diagram
        A `Diagram`, a `Result` or a fitted estimator.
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
    diagram = as_diagram(diagram)
    schema, before = diagram.schema, _by_column(diagram, sample)
    wanted = _wanted(diagram, label, int(diagram.route(pd.DataFrame([before])).predicted[0]))
    held = {schema.part_of(name)[0] for name in ([fixed] if isinstance(fixed, str) else fixed)}
    prices = {schema.part_of(c)[0]: non_negative("A cost", v) for c, v in (costs or {}).items()}
    tested = [schema.part_of(name)[0] for name in diagram.tested_columns]
    missing = [column for column in tested if _is_missing(schema, column, before[column.name])]
    model, changes = _model(diagram, before, [c for c in tested if c not in {*held, *missing}])

    model.reached = pyo.Var(bounds=(1, 1))
    predicted = sum(model.diagram.predicts[c] for c in {diagram.classes[k] for k in wanted})
    model.wanted = pyo.Constraint(expr=predicted == model.reached)
    sizes = [(prices.get(c, 1) * s, v) for c, change in changes.items() for s, v in change.sizes]
    # Solvers overlook tiny costs, so the least becomes 1, as far as the others allow.
    positive = [size for size, _ in sizes if size > 0] or [1.0]
    unit = max(min(positive), 1e-12 * max(positive))
    model.size = pyo.Objective(expr=sum(size / unit * variable for size, variable in sizes))
    model.other_path = pyo.ConstraintList()

    while _is_solved(model, solver):
        found = {column: change.outcome() for column, change in changes.items()}
        new = {column.name: value for column, (value, size) in found.items() if size}
        after = pd.DataFrame([before | new])
        if (k := diagram.route(after).predicted[0]) in wanted:
            distance = sum(prices.get(column, 1) * size for column, (_, size) in found.items())
            pairs = {name: (before[name], value) for name, value in new.items()}
            return Counterfactual(after, pairs, diagram.classes[k], float(distance))
        # The path is open only within the solver's tolerance.
        path = [taken for taken in model.diagram.takes.values() if taken.value > 0.5]
        model.other_path.add(sum(path) <= len(path) - 1)

    limits = [f"{c.name!r} is held fixed" for c in tested if c in held]
    limits += [f"{c.name!r} stays missing" for c in missing]
    limits += [
        f"{c.name!r} stays in its training range" for c in changes if isinstance(changes[c], Shift)
    ]
    labels = " or ".join(repr(diagram.classes[k]) for k in sorted(wanted)) or "another label"
    condition = f" while {' and '.join(limits)}" if limits else ", short of making a value missing"
    raise InfeasibleError(f"No change to this sample gives {labels}{condition}.")


def _model(
    diagram: Diagram, sample: Mapping[str, Any], free: list[Column]
) -> tuple[pyo.ConcreteModel, dict[Column, Choice | Shift]]:
    """The diagram's block, on a sample in which these columns may change."""
    schema, model = diagram.schema, pyo.ConcreteModel()
    splits = {u: node.split for u, node in diagram.nodes.items()}
    in_planes = {schema.parts[j] for s in splits.values() if not s.is_axis for j in s.features}
    features, changes = input_features(diagram, sample), dict[Column, Choice | Shift]()
    for number, column in enumerate(free):
        model.add_component(f"column{number}", b := pyo.Block())
        shifts = (column, 0) in in_planes and not column.levels and column.kind != "category"
        changes[column] = (Shift if shifts else Choice)(b, diagram, column, sample[column.name])
        features |= dict(zip(schema.features_of(column.name), changes[column].features))
    positive = {}
    for u, split in splits.items():
        if split.is_axis:
            column, part = schema.parts[split.features[0]]
            if isinstance(change := changes.get(column), Choice):
                positive[u] = change.reaches(part, split.threshold)
    model.diagram = diagram_block(diagram, features, None, positive)
    return model, changes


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


def _is_missing(schema: Schema, column: Column, value: Any) -> bool:
    if pd.isna(value) or column.kind == "category":
        return bool(pd.isna(value))
    marks = schema.marks_in(column)
    return (is_mark(value) and not column.categories) or value in marks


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
