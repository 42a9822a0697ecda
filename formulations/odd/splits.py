"""The block that follows the problem's kind of split."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import pyomo.environ as pyo

from formulations.block import origin
from formulations.building.stock import stock
from formulations.odd.axis import AxisSplits
from formulations.odd.oblique import ObliqueSplits
from oddmodels.core import Problem, Split
from oddmodels.core.diagram import Routing
from oddmodels.core.families import AXIS, OBLIQUE, SplitFamily
from oddmodels.errors import FormulationError


@stock
@dataclass(frozen=True)
class Splits:
    """Acts as `axis` or as `oblique`, whichever the problem asks for."""

    axis: AxisSplits
    oblique: ObliqueSplits
    needs = ("topology.used", "flow.side")
    provides = ("weight", "offset")

    def _for(self, problem: Problem) -> AxisSplits | ObliqueSplits:
        blocks: dict[SplitFamily, AxisSplits | ObliqueSplits]
        blocks = {AXIS: self.axis, OBLIQUE: self.oblique}
        return blocks[problem.family]

    def build(self, b: pyo.Block, model: pyo.ConcreteModel, problem: Problem) -> None:
        self._for(problem).build(b, model, problem)

    def assign(
        self, b: pyo.Block, model: pyo.ConcreteModel, problem: Problem, routing: Routing
    ) -> None:
        self._for(problem).assign(b, model, problem, routing)

    def read_split(self, b: pyo.Block, model: pyo.ConcreteModel, problem: Problem, u: int) -> Split:
        return self._for(problem).read_split(b, model, problem, u)

    def can_flip(self, b: pyo.Block, model: pyo.ConcreteModel, problem: Problem) -> bool:
        return self._for(problem).can_flip(b, model, problem)

    def margin(self, b: pyo.Block, model: pyo.ConcreteModel, problem: Problem) -> float | None:
        return self.oblique.margin(b, model, problem) if problem.family is OBLIQUE else None

    def tests(self, b: pyo.Block, model: pyo.ConcreteModel, problem: Problem) -> Callable[..., Any]:
        if not problem.family.tests_one_feature:
            raise FormulationError(origin(model).formulation.lacks("tests", problem))
        return self.axis.tests(b, model, problem)

    def size(self, problem: Problem) -> tuple[int, int]:
        return self._for(problem).size(problem)
