"""The diagram that one search is changing, and copies of it to return to."""

from __future__ import annotations

import math
import random
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np

from oddmodels.core import Problem
from oddmodels.native import oblique
from warmstart.oblique.data import Data
from warmstart.random_state import random_state
from warmstart.scoring.tables import form_table


@dataclass(frozen=True, eq=False)
class NodeArrays:
    """
    A diagram by the places of the skeleton. Python and the inner loops both write to these arrays.

    Attributes
    ----------
    planes
        One weight for each scaled feature, and then an offset. A sample goes to side 1 if its score
        is at least 0.
    arcs
        For each side a place, or ``~k`` for the leaf of class k.
    sides
        The side of every sample, whether it reaches the node or not.
    settled
        A hash of the samples that the node was last refitted to, or 0.
    """

    planes: np.ndarray
    arcs: np.ndarray
    sides: np.ndarray
    used: np.ndarray
    settled: np.ndarray


@dataclass(frozen=True, eq=False)
class Snapshot:
    """The used nodes, and their part of the `NodeArrays`."""

    nodes: np.ndarray
    planes: np.ndarray
    arcs: np.ndarray
    sides: np.ndarray
    settled: np.ndarray


class WorkingDiagram:
    """
    A diagram under change, with the search's random numbers and its count of work.

    After writing to `arrays` or calling `set_plane`, call `evaluate`. The other methods need an
    evaluated diagram, and leave it so.
    """

    def __init__(self, problem: Problem, data: Data, seed: str) -> None:
        self.data, self.random = data, random.Random(seed)
        self.arrays = NodeArrays(
            planes=np.zeros((data.nodes, data.features + 1)),
            arcs=np.full((data.nodes, 2), ~0, dtype=np.int64),
            sides=np.zeros((data.nodes, data.samples), dtype=np.uint8),
            used=np.zeros(data.nodes, dtype=np.uint8),
            settled=np.zeros(data.nodes, dtype=np.uint64),
        )
        forms = form_table(problem, 1.0)
        self.has_forms = forms.constraints + forms.pieces > 0
        self._constraints = forms.constraints
        self._native = oblique.WorkingDiagram(data, self.arrays, forms)
        self._descent = oblique.Descent(self._native, random_state(self.random.getrandbits(64), 0))
        self._weigh_constraints(2.0)
        self._samples = np.empty(data.samples, dtype=np.int32)
        self.noise = np.random.default_rng(self.random.getrandbits(64))
        self.effort, self.limit = 0, math.inf
        self.refit_effort = 10_000 + data.samples * (40 + 4 * data.features)
        self._pass_effort = 5_000 + 6 * data.samples

    @property
    def interrupted(self) -> bool:
        """Set it from another thread to make the inner loops return at once."""
        return self._descent.interrupt

    @interrupted.setter
    def interrupted(self, value: bool) -> None:
        self._descent.interrupt = value

    @property
    def halted(self) -> bool:
        """Whether an interrupt, or the `limit` on the effort, calls for an end."""
        return self.interrupted or self.effort > self.limit

    @property
    def objective(self) -> float:
        """In the search's units."""
        return self._native.objective

    @property
    def score(self) -> float:
        """The objective plus the penalties."""
        return self._native.score

    @property
    def feasible(self) -> bool:
        """Whether the diagram meets the rules."""
        return self._native.penalties == 0

    def nodes(self) -> list[int]:
        """The used nodes, parents first."""
        return self.arrays.used.nonzero()[0].tolist()

    def samples_at(self, u: int) -> np.ndarray:
        """The samples that visit a node."""
        return self._samples[: self._native.samples_at(u, self._samples)].astype(np.intp)

    def evaluate(self) -> float:
        """The score, after a change to the planes, the arcs or the penalties."""
        self.effort += self._pass_effort
        return self._native.evaluate()

    def set_plane(self, u: int, plane: np.ndarray) -> None:
        """Give a node a plane."""
        self.arrays.planes[u], self.arrays.settled[u] = plane, 0
        self.effort += self._pass_effort
        self._native.update_sides(u)

    def adopt(self, nodes: Iterable[int]) -> None:
        """Take up planes and arcs that were written straight into the arrays."""
        for u in nodes:
            self.set_plane(u, self.arrays.planes[u])
        self.evaluate()

    def force_plane(self, u: int, start: np.ndarray, tilt: float = 1.0) -> None:
        """Refit a node, for better or worse. Side 1 counts `tilt` times as much as side 0."""
        self.effort += self.refit_effort
        self._descent.force_plane(u, start, tilt)

    def try_features(self, u: int, start: np.ndarray) -> bool:
        """Refit a node on the features of `start`, if the score does not rise by it."""
        self.effort += self.refit_effort
        return self._descent.try_features(u, start)

    def try_direction(self, u: int, start: np.ndarray) -> bool:
        """Give a node the weights of `start` and the best offset, if the score does not rise."""
        self.effort += self.refit_effort
        return self._descent.try_direction(u, start)

    def improve_arcs(self, u: int, prune: bool) -> None:
        """Point a node's arcs at the best targets. Arcs into nodes move only if `prune`."""
        self._descent.improve_arcs(u, prune)

    def sweep(self, prune: bool, spare: int = -1) -> None:
        """Improve every used node but `spare` once, in random order."""
        order = [u for u in self.nodes() if u != spare]
        self.random.shuffle(order)
        for u in order:
            if self.arrays.used[u] and not self.interrupted:
                self.effort += self.refit_effort
                self._descent.improve_plane(u)
                self.improve_arcs(u, prune)

    def save(self) -> Snapshot:
        """A copy of the diagram."""
        own = self.arrays
        at = own.used.nonzero()[0]
        return Snapshot(at, own.planes[at], own.arcs[at], own.sides[at], own.settled[at])

    def restore(self, saved: Snapshot) -> None:
        """Go back to a copy."""
        own, at = self.arrays, saved.nodes
        own.planes[at], own.arcs[at] = saved.planes, saved.arcs
        own.sides[at], own.settled[at] = saved.sides, saved.settled
        self.evaluate()

    def adapt_penalties(self) -> None:
        """Make the violated constraints dearer and the others cheaper, from the next evaluation."""
        if self.has_forms:
            self._native.reweigh(rise=1.3, fall=0.93, least=0.2, most=1e4 * self.data.samples)

    @contextmanager
    def hard_constraints(self) -> Iterator[None]:
        """Within this, evaluations make any violation cost more than the objective could gain."""
        weights = self._native.weights
        self._weigh_constraints(1e6 * self.data.samples)
        try:
            yield
        finally:
            self._native.weights = weights

    def _weigh_constraints(self, weight: float) -> None:
        of_pieces = self._native.weights[self._constraints :]
        self._native.weights = [weight] * self._constraints + of_pieces
