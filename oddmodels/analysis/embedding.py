"""A fitted diagram as a Pyomo block, whose inputs are the user's own variables."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyomo.environ as pyo
from pyomo.contrib.fbbt.fbbt import compute_bounds_on_expr
from pyomo.core.expr import identify_mutable_parameters
from pyomo.core.expr.numvalue import NumericValue
from pyomo.repn import generate_standard_repn

from oddmodels.core import NEGATIVE, POSITIVE, SIDES, Diagram, Leaf, Split
from oddmodels.core.costs import non_negative
from oddmodels.core.schema import Schema
from oddmodels.core.tables.categories import meant
from oddmodels.core.tables.column import Column
from oddmodels.errors import InputError, unknown
from oddmodels.plotting.flows import as_diagram

#: The default gap, as a share of the range of a split's score. Solvers blur about a tenth of it.
GAP = 1e-5


class Feature(NamedTuple):
    """A number or an expression, with its range, and whether it is always a whole number."""

    value: Any
    low: float
    high: float
    is_whole: bool


def embed(diagram: Any, inputs: Mapping[Any, Any], gap: float | None = None) -> pyo.Block:
    """
    A block that ties a diagram's prediction to variables of your model. Assign it to that model.

    ``block.predicts[label]`` is 1 for the predicted label and else 0. A diagram of values also has
    ``block.value``. ``block.takes[node, side]`` is 1 for the arcs of the input's path.

    A point on a threshold takes the positive side, as it does in `predict`. A model cannot say
    "strictly below", so the negative side ends a small `gap` below the threshold, and points within
    that gap are infeasible. No point is lost if the split reads only whole numbers.

    Parameters
    ----------
    diagram
        A `Diagram`, a `Result` or a fitted estimator.
    inputs
        By name or position, for each column that the diagram tests: a fixed value, which may be
        missing, or a Pyomo variable or expression with finite bounds. A date then counts in seconds
        since 1970, and an ordered category by its place from 0. For any column of categories, you
        may give a mapping from category to binary variable, of which at most one is 1.
    gap
        In the units of a split's threshold. The default is 0.00001 of the range that the bounds
        allow, but at most a quarter of the least difference between two training values.
    """
    diagram = as_diagram(diagram)
    gap = gap if gap is None else non_negative("gap", gap)
    return diagram_block(diagram, input_features(diagram, inputs), gap)


def diagram_block(
    diagram: Diagram,
    features: Mapping[int, Feature],
    gap: float | None,
    positive: Mapping[int, Any] | None = None,
) -> pyo.Block:
    """
    The block of `embed`.

    If `positive` is given, it has for some nodes an expression that is 1 where the input goes to
    the positive side. All other nodes then leave a gap on both sides.
    """
    b = pyo.Block(concrete=True)
    b.takes = pyo.Var([(u, side) for u in diagram.nodes for side in SIDES], within=pyo.Binary)
    b.flow, b.split = pyo.Constraint(list(diagram.nodes)), pyo.Constraint(b.takes.index_set())
    arriving: dict[Any, Any] = {diagram.root: 1}
    for u, node in diagram.nodes.items():
        b.flow[u] = b.takes[u, NEGATIVE] + b.takes[u, POSITIVE] == arriving[u]
        score = _score(node.split, features)
        ends = _ends(node.split, score, gap, positive is not None, diagram.schema)
        if positive and u in positive:
            score, ends = Feature(positive[u], 0, 1, True), (0, 1)
        for side, target in enumerate(node.targets):
            arriving[target] = arriving.get(target, 0) + b.takes[u, side]
            b.split[u, side] = _if_taken(b.takes[u, side], score, ends[side], side)
    b.predicts = pyo.Expression(pyo.Any)
    for label in dict.fromkeys(diagram.classes):
        own = (k for k, other in enumerate(diagram.classes) if other == label)
        b.predicts[label] = sum(arriving.get(Leaf(k), 0) for k in own)
    if diagram.task == "values":
        b.value = pyo.Expression(expr=sum(float(v) * b.predicts[v] for v in b.predicts))
    return b


def _score(split: Split, features: Mapping[int, Feature]) -> Feature:
    parts = [(weight, features[j]) for j, weight in zip(split.features, split.weights)]
    value, low, high = 0.0, 0.0, 0.0
    for weight, part in parts:  # in the order in which `Split` adds
        ends = sorted((weight * part.low, weight * part.high))
        value, low, high = value + weight * part.value, low + ends[0], high + ends[1]
    return Feature(value, low, high, all(p.is_whole and w.is_integer() for w, p in parts))


def _ends(
    split: Split, score: Feature, gap: float | None, clear: bool, schema: Schema
) -> tuple[float, float]:
    """The highest score on the negative side, and the lowest on the positive one."""
    threshold = split.threshold
    if score.is_whole:
        return math.ceil(threshold) - 1, math.ceil(threshold)
    if not score.low < threshold <= score.high:  # the bounds decide the side
        return math.nextafter(threshold, -math.inf), threshold
    if gap is None:
        step = schema.parts[split.features[0]][0].step if split.is_axis else 0
        gap = min(GAP * (score.high - score.low), step / 4 or math.inf)
    # Without this, a solver's rounding could put its point on the threshold a last digit below.
    rounding = 16 * math.ulp(max(-score.low, score.high))
    return max(threshold - gap, score.low), min(
        threshold + (gap if clear else rounding), score.high
    )


def _if_taken(taken: Any, score: Feature, end: float, side: int) -> Any:
    """The score is beyond `end` if the side is taken."""
    sign, worst, best = (1, score.low, score.high) if side else (-1, score.high, score.low)
    if sign * best < sign * end:
        return taken <= 0
    if sign * worst >= sign * end:
        return pyo.Constraint.Skip
    # Solvers drop coefficients under 1e-9, and a date has a range of 1e9. So centre them on 1.
    weights = generate_standard_repn(score.value, quadratic=False).linear_coefs
    reach = abs(end - worst)
    scale = math.sqrt(reach * min(map(abs, filter(None, weights)), default=1.0))
    return sign * (score.value - worst) / scale >= reach / scale * taken


def input_features(diagram: Diagram, inputs: Mapping[Any, Any]) -> dict[int, Feature]:
    """The features of the columns that a diagram tests."""
    schema = diagram.schema
    if not hasattr(inputs, "items"):
        raise InputError("Give the inputs by column, as in {'age': model.age, 'colour': 'red'}.")
    given = {}
    for key, value in inputs.items():
        by_position = isinstance(key, int) and str(key) not in schema.columns
        given[
            schema.columns[key] if by_position and key in range(len(schema.columns)) else str(key)
        ] = value
    tested = {j for node in diagram.nodes.values() for j in node.split.features}
    features: dict[int, Feature] = {}
    for column in dict.fromkeys(schema.parts[j][0] for j in sorted(tested)):
        if column.name not in given:
            raise InputError(f"The diagram tests column {column.name!r}. Give it in the inputs.")
        own = _column_features(schema, column, given[column.name])
        features |= dict(zip(schema.features_of(column.name), own))
    return features


def encoded(schema: Schema, column: Column, values: list[Any]) -> np.ndarray:
    """By value, the features of one column."""
    frame = pd.DataFrame({column.name: pd.Series(values, dtype=object).infer_objects()})
    return schema.with_columns([column]).transform(frame)


def _column_features(schema: Schema, column: Column, given: Any) -> list[Feature]:
    if hasattr(given, "items") and not isinstance(given, NumericValue):
        if column.kind not in ("category", "ordered"):
            raise InputError(f"Column {column.name!r} has no categories. Give one variable for it.")
        values, choices = list(given.keys()), list(given.values())
        for value, category in zip(values, meant(column, values)):
            if category is None and value is not None:
                raise InputError(unknown(f"category of {column.name!r}", value, column.categories))
        # Where no variable is 1, the value is one that training did not show.
        rest = [column.fill or 0.0, 0.0] if column.levels else [0.0] * len(column.features)
        return [
            Feature(
                base + sum((own - base) * choice for own, choice in zip(owns, choices)),
                min(base, *owns),
                max(base, *owns),
                True,
            )
            for base, *owns in zip(rest, *encoded(schema, column, values).tolist())
        ]
    if not isinstance(given, NumericValue):
        return [
            Feature(x, x, x, x.is_integer()) for x in encoded(schema, column, [given])[0].tolist()
        ]
    if column.kind == "category":
        raise InputError(f"Column {column.name!r} holds categories. Map each to a binary variable.")
    if next(iter(identify_mutable_parameters(given)), None) is not None:
        raise InputError(
            f"The input for {column.name!r} has a mutable parameter, so its bounds may change. "
            "Give a variable with bounds, and tie that to the expression."
        )
    # A variable that is fixed now may be freed later, so only its bounds count.
    low, high = compute_bounds_on_expr(given, ignore_fixed=True)
    if low is None or high is None:
        raise InputError(f"The input for {column.name!r} has no finite bounds. Give it both.")
    is_whole = bool(column.levels) or (given.is_variable_type() and given.is_integer())
    return [Feature(given, low, high, is_whole), Feature(0.0, 0.0, 0.0, True)]
