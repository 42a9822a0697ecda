"""The settings among which tuning chooses, and fitting each of them."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from formulations.rules.groups import counting_unit
from oddmodels.core import Diagram, Problem, Skeleton
from oddmodels.core.families import OBLIQUE
from oddmodels.ledger.result import Result
from oddmodels.solving.solve import solve
from oddmodels.tuning.oblique import Projections, pairwise_diagram, with_plain_splits
from oddmodels.tuning.planes import Penalty, Planes
from warmstart.search.heuristic import SearchFrom

#: The most layers of a skeleton that grows with the data, and the most nodes in one of them.
_DEEPEST, _WIDEST = 14, 64


@dataclass(frozen=True)
class Candidate:
    """
    Attributes
    ----------
    kind
        "plain" has no planes, "pairwise" has one for each two classes, and in "mixed" a search
        chooses among those planes and the plain splits.
    penalty
        That of the planes.
    """

    kind: Literal["plain", "pairwise", "mixed"]
    split_cost: float
    penalty: Penalty | None = None


def skeleton_for(problem: Problem) -> Skeleton:
    """About log2(n) layers of about sqrt(n) / 3 nodes, and room for each two classes to meet."""
    samples = _samples(problem)
    classes = 2 if problem.loss else min(len(problem.classes), 31)
    depth = max(min(round(math.log2(samples + 1)) - 1, _DEEPEST), classes - 1, 3)
    width = max(min(round(math.sqrt(samples) / 3), _WIDEST), classes - 1, 4)
    return Skeleton.layered([min(2**layer, width) for layer in range(depth)])


def split_costs_for(problem: Problem, count: int) -> list[float]:
    """Falling costs, from the worth of sqrt(n) samples to less than that of one."""
    samples = max(_samples(problem), 2)
    is_a_share = problem.loss or problem.pieces
    mistake = 1.0 if is_a_share else float(np.ptp(problem.cost, axis=1).sum()) or 1.0
    least = 0.2 if problem.loss else 0.7
    return (mistake / samples * np.geomspace(math.sqrt(samples), least, count)).tolist()


def _samples(problem: Problem) -> float:
    return problem.count() / counting_unit(problem)


def warm_started(problems: Sequence[Problem], **options: Any) -> Iterator[Result]:
    """Solve in turn, with the default search going on from the diagram before."""
    last: Diagram | None = None
    for problem in problems:
        is_warm = last is not None and options.get("start", "search") == "search"
        warm: dict[str, Any] = {"start": SearchFrom(first=last)} if is_warm else {}
        result = solve(problem, **options | warm)
        if result.stop_reason == "interrupt":
            raise KeyboardInterrupt
        last = result.diagram or last
        yield result


class Fitter:
    """Fits candidates to the samples of one problem. `stop_reason` is that of its last search."""

    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        self._planes: Planes | None = None
        self.stop_reason = "finished"

    def diagrams(self, path: Sequence[Candidate], **options: Any) -> list[Diagram | None]:
        """
        Candidates of one kind. A search gets the `options` of `solve`, and has one penalty.

        None stands for a candidate that met no rules.
        """
        problems = [self._problem.replace(split_cost=each.split_cost) for each in path]
        if path[0].kind == "pairwise":
            return [self._pairwise(*both) for both in zip(problems, path)]
        if (penalty := path[0].penalty) is None:
            plain = [p.replace(splits="axis") if p.family is OBLIQUE else p for p in problems]
            return self._searched(plain, options)
        projections = Projections(self._problem, self._fitted_planes(), penalty)
        found = self._searched(list(map(projections.extended, problems)), options)
        return [
            diagram
            and with_plain_splits(
                problem, problem.place(projections.restored(diagram)), penalty.feature_price
            )
            for problem, diagram in zip(problems, found)
        ]

    def _searched(self, problems: list[Problem], options: dict[str, Any]) -> list[Diagram | None]:
        results = list(warm_started(problems, **options))
        self.stop_reason = results[-1].stop_reason
        return [result.diagram for result in results]

    def _fitted_planes(self) -> Planes:
        self._planes = self._planes or Planes(self._problem)
        return self._planes

    def _pairwise(self, problem: Problem, candidate: Candidate) -> Diagram | None:
        assert candidate.penalty is not None
        diagram = pairwise_diagram(problem, self._fitted_planes(), candidate.penalty)
        return diagram if problem.meets_rules(diagram) else None
