"""One search's diagram under change: descents to a local optimum, and copies to return to."""

from __future__ import annotations

import math
import random
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from formulations.core import Problem
from warmstart.kernels import Call
from warmstart.oblique.arrays import Data, NodeTask, Planes, make_planes, make_task
from warmstart.oblique.descent import IMPROVE, refit, retarget
from warmstart.oblique.evaluation import adapt, evaluate, gather, set_sides
from warmstart.scoring.tables import equip


@dataclass(frozen=True, eq=False)
class Snapshot:
    """The used nodes of a state."""

    nodes: np.ndarray
    planes: np.ndarray
    arcs: np.ndarray
    sides: np.ndarray
    settled: np.ndarray


class Draft:
    """A state with its working space and random numbers. Each method leaves it evaluated."""

    def __init__(self, problem: Problem, data: Data, seed: str) -> None:
        self.data, self.random = data, random.Random(seed)
        self.state = make_planes(data, self.random.getrandbits(64))
        equip([self.state], problem, 1.0)
        self.state.weight[: self.state.rules] = 2.0
        self.task = make_task(data)
        self.noise = np.random.default_rng(self.random.getrandbits(64))
        rows, features = data.Z.shape
        self.effort, self.limit = 0, math.inf
        self.refit_effort = 10_000 + rows * (40 + 4 * features)
        self._pass_effort = 5_000 + 6 * rows

    @property
    def halted(self) -> bool:
        """Whether another thread, or the `limit` on the effort, calls for an end."""
        return bool(self.state.halt) or self.effort > self.limit

    @property
    def score(self) -> float:
        """The objective plus the fines."""
        return self.state.objective + self.state.paid

    @property
    def feasible(self) -> bool:
        """Whether the diagram meets the rules."""
        return self.state.paid == 0

    def nodes(self) -> list[int]:
        """The used nodes, parents first."""
        return self.state.used.nonzero()[0].tolist()

    def evaluate(self) -> float:
        """The score, after a change to the arcs or fines."""
        self.effort += self._pass_effort
        return evaluate(self.data, self.state)

    def rows_at(self, u: int) -> np.ndarray:
        """The rows that visit a node."""
        return self.task.rows[: gather(self.state, u, self.task.rows)].copy()

    def set_plane(self, u: int, plane: np.ndarray) -> None:
        """Give a node a plane. Call `evaluate` afterwards."""
        state = self.state
        state.planes[u], state.settled[u] = plane, 0
        self.effort += self._pass_effort
        set_sides(self.data.Z, state, u)

    def adopt(self, nodes: Iterable[int]) -> None:
        """Take up planes and arcs that were written straight into the state."""
        for u in nodes:
            self.set_plane(u, self.state.planes[u])
        self.evaluate()

    def refit(self, u: int, start: np.ndarray | float, mode: int, tilt: float = 1.0) -> bool:
        """Refit a node from the given plane; see `descent.refit`."""
        self.task.plane[:] = start
        self.effort += self.refit_effort
        return refit(self.data, self.state, self.task, u, mode, tilt)

    def sweep(self, prune: bool, spare: int = -1) -> None:
        """Improve every used node but `spare` once, in random order."""
        order = [u for u in self.nodes() if u != spare]
        self.random.shuffle(order)
        data, state, task = self.data, self.state, self.task
        for u in order:
            if state.used[u] and not state.halt:
                self.effort += self.refit_effort
                refit(data, state, task, u, IMPROVE, 1.0)
                retarget(data, state, task, u, prune)

    def save(self) -> Snapshot:
        """A copy of the diagram."""
        state = self.state
        at = state.used.nonzero()[0]
        return Snapshot(at, state.planes[at], state.arcs[at], state.sides[at], state.settled[at])

    def restore(self, saved: Snapshot) -> None:
        """Go back to a copy."""
        state, at = self.state, saved.nodes
        state.planes[at], state.arcs[at] = saved.planes, saved.arcs
        state.sides[at], state.settled[at] = saved.sides, saved.settled
        self.evaluate()


def kernel_calls() -> list[Call]:
    """The kernels that a draft calls, with example arguments."""
    data, state, task = Data(), Planes(), NodeTask()
    return [
        (refit, (data, state, task, 0, 0, 1.0)),
        (retarget, (data, state, task, 0, True)),
        (evaluate, (data, state)),
        (adapt, (data, state)),
        (gather, (state, 0, np.zeros(1, dtype=np.int64))),
        (set_sides, (np.zeros((2, 2), dtype=np.float32), state, 0)),
    ]
