"""Shattering cuts."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
import pyomo.environ as pyo

from formulations.building.stock import stock
from formulations.odd.oblique import NodeChoice, chosen_nodes
from formulations.soct.certificates import inseparable_subset
from formulations.soct.subproblem import HighsSeparator, Separator
from oddmodels.core import SIDES, Problem
from oddmodels.errors import FormulationError

#: (sample, side) pairs that no plane realises together.
Pattern = tuple[tuple[int, int], ...]


@stock
@dataclass(frozen=True)
class ShatteringCuts:
    """
    No node may divide a set of samples in a way that no plane can; poster (3) and (4)::

        sum(side[i, u, s] for i, s in pattern) <= len(pattern) - 1

    A pattern holds at every node and with its sides exchanged, so all go into one pool, ``b.pool``,
    which is tried before any LP is solved. Nodes in `except_at` get no cuts.
    """

    except_at: NodeChoice = "none"
    cuts_per_node: int = 5
    relaxation_rounds: int = 0
    separator: Separator = HighsSeparator()  # noqa: RUF009  (frozen and stateless)
    needs = ("flow.side",)
    provides = ("pool",)
    full_margin = True

    def __post_init__(self) -> None:
        for name, value, least in (
            ("cuts_per_node", self.cuts_per_node, 1),
            ("relaxation_cuts", self.relaxation_rounds, 0),
        ):
            if not isinstance(value, Integral) or value < least:
                raise FormulationError(f"{name} must be a whole number of at least {least}.")

    def build(self, b: pyo.Block, model: pyo.ConcreteModel, problem: Problem) -> None:
        skipped = chosen_nodes(self.except_at, problem.skeleton)
        b.nodes = tuple(u for u in problem.skeleton.nodes if u not in skipped)
        b.pool = {}

    def separate(self, b: pyo.Block, model: pyo.ConcreteModel, problem: Problem) -> Iterator[Any]:
        side, layer_of = model.flow.side, problem.skeleton.layer_of
        for u in b.nodes:
            flow = np.array([[pyo.value(side[i, u, s]) for s in SIDES] for i in problem.rows])
            values = flow.tolist()
            patterns = [pattern for pattern in b.pool if _breaks(values, pattern)]
            if not patterns:
                found = self.patterns(problem.X, flow, seed=len(b.pool))
                patterns = [pattern for pattern in found if _breaks(values, pattern)]
            # The solver's next try is usually the mirror image, or the same routing next door.
            twins = [
                v for v in b.nodes if layer_of[v] == layer_of[u] and (v + 1) // 2 == (u + 1) // 2
            ]
            for pattern in patterns[: 4 * self.cuts_per_node]:
                for variant in (pattern, tuple((i, 1 - s) for i, s in pattern)):
                    b.pool[variant] = None
                    for v in twins:
                        yield sum(side[i, v, s] for i, s in variant) <= len(variant) - 1

    def patterns(self, X: np.ndarray, flow: np.ndarray, seed: int = 0) -> list[Pattern]:
        """Inseparable patterns within one node's flow, given as a (sample, side) array."""
        rows = np.flatnonzero(flow.max(axis=1) > 0.5 + 1e-6)
        sides = flow[rows].argmax(axis=1)
        cost = 100 * (1 - flow[rows].max(axis=1)) + np.random.default_rng(seed).random(len(rows))
        found: dict[Pattern, None] = {}
        for _ in range(self.cuts_per_node):
            subset = inseparable_subset(X[rows], 2.0 * sides - 1, cost, self.separator)
            if subset is None:
                break
            pattern = tuple(zip(rows[subset].tolist(), sides[subset].tolist()))
            if pattern in found:
                break
            found[pattern] = None
            cost[subset] += 1  # steers the next solve to other samples
        return list(found)


@stock
@dataclass(frozen=True)
class FractionalShatteringCuts(ShatteringCuts):
    """Seeks the cuts at fractional nodes too, among the samples that lean to one side."""

    node_rounds = 1
    strengthen = ShatteringCuts.separate


def _breaks(flow: list[list[float]], pattern: Pattern) -> bool:
    return sum(flow[i][s] for i, s in pattern) > len(pattern) - 1 + 1e-4
