"""The cuts by which a model obeys monotone rules."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyomo.environ as pyo

from formulations.block import origin
from formulations.building.shared import entries, threshold_entries
from formulations.building.stock import stock
from oddmodels.core import Problem
from oddmodels.core.examples import example_features, reversing_regions
from oddmodels.core.monotone import Path, reversals
from oddmodels.core.terms import vertex

#: The most cuts for one rule at one point.
_MOST = 20


@stock
@dataclass(frozen=True)
class MonotoneCuts:
    """
    For two inputs that break a monotone rule on their paths, one of them must leave its path::

        sum(1 - arc[u, s, v] + takes[x, u, 1 - s] for x in the inputs for u, s, v in path[x]) >= 1

    The inputs need not be samples. There are too many such pairs to list, so each cut is added
    when a solution breaks it. A formulation gets this block whenever the problem needs it.
    """

    needs = ("splits.always",)
    provides = ()
    restricts = False

    def build(self, b: pyo.Block, model: pyo.ConcreteModel, problem: Problem) -> None:
        entries(model, "arc")

    def separate(self, b: pyo.Block, model: pyo.ConcreteModel, problem: Problem) -> Iterator[Any]:
        diagram = origin(model).formulation.decode(model, problem)
        arc, at_most = entries(model, "arc"), threshold_entries(model)

        def departures(x: np.ndarray, path: Path) -> Iterator[Any]:
            for u, side in path:
                tested = sum(at_most(u, j, value) for j, value in enumerate(x.tolist()))
                positive = model.splits.always[u] + tested
                yield 1 - positive if side else positive
                yield 1 - arc(u, side, vertex(diagram.nodes[u].targets[side], problem))

        for row, demand in problem.rule_rows.monotone:
            constraint = model.find_component(f"rules.row[{row}]")
            if constraint is None or not (constraint.active and model.rules.active):
                continue  # an edit has switched the rule off
            for pair in itertools.islice(reversals(diagram, demand), _MOST):
                regions = reversing_regions(problem.schema, demand, pair)
                inputs = (example_features(problem.schema, own) for own in regions)
                yield sum(itertools.chain(*map(departures, inputs, pair.paths))) >= 1
