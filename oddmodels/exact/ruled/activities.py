"""
What each choice of a diagram adds to the constraints, and to eight surrogate constraints.

A surrogate is a sum of the constraints with non-negative multipliers. The native code bounds all
eight at once, each in a *lane* of a vector. See ``native/src/ruled/constraints.h``.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import numpy as np
from scipy import sparse

from oddmodels.core.terms import term_shapes
from oddmodels.exact.ruled.constraints import Constraints
from oddmodels.native import ruled as native

LANES = native.LANES
#: What a surrogate's coefficients add up to at most, which leaves room for sums of its costs.
_FULL = 2.0**55
#: How many lanes go to single constraints.
_SINGLES = 4


@dataclass(frozen=True)
class Choices:
    """
    Groups of alternatives, of which every diagram takes one each.

    Attributes
    ----------
    least
        The activity that every constraint gets whichever are taken.
    activities
        By alternative, what it adds beyond that to each of `constraints`.
    """

    least: np.ndarray
    activities: np.ndarray
    constraints: np.ndarray

    @classmethod
    def of(cls, table: np.ndarray, constraints: np.ndarray, total: int) -> Choices:
        """From the coefficients by group, alternative and constraint, for some of `total`."""
        lowest, least = table.min(axis=1, keepdims=True), np.zeros(total)
        least[constraints] = lowest.sum(axis=(0, 1))
        added = (table - lowest).reshape(len(table) * table.shape[1], len(constraints))
        return cls(least, added, constraints)

    @classmethod
    def joined(cls, parts: Sequence[Choices]) -> Choices:
        """The groups of several, which concern the same constraints, one after another."""
        least = np.sum([part.least for part in parts], axis=0)
        return cls(least, np.concatenate([part.activities for part in parts]), parts[0].constraints)

    def costs(self, surrogates: np.ndarray) -> np.ndarray:
        """What each alternative adds to each surrogate, rounded down to a whole number."""
        return (self.activities @ surrogates[self.constraints]).astype(np.int64, order="C")


class _Place(NamedTuple):
    """The coefficients of one node of the skeleton. Those of its arcs are by side and target."""

    used: np.ndarray
    tests: Choices
    visits: Choices
    arcs: np.ndarray


class Activities:
    """The choices of a diagram, given each sample's `group` of identical samples."""

    def __init__(self, constraints: Constraints, group: np.ndarray) -> None:
        self.constraints, self._shapes = constraints, term_shapes(constraints.problem)
        self._columns = {t: m.tocsc() for t, m in constraints.matrices.items() if t != "predicts"}
        self._merge = sparse.csr_array((np.ones(len(group)), (group, np.arange(len(group)))))
        self._every = np.arange(len(constraints))
        self._places: dict[int, _Place] = {}

        classes = len(constraints.problem.classes)
        readers = np.flatnonzero(constraints.reads_predictions)
        table = (
            sparse.kron(self._merge, sparse.eye_array(classes)) @ constraints.predicts[readers].T
        )
        shape = (self._merge.shape[0], classes, len(readers))
        self.predictions = Choices.of(table.toarray().reshape(shape), readers, len(constraints))
        uses = self._dense("uses", np.arange(self._shapes["uses"][0]))
        self.uses = self._choices(np.stack([np.zeros_like(uses), uses], axis=1))

    def _choices(self, table: np.ndarray) -> Choices:
        return Choices.of(table, self._every, len(self._every))

    def _dense(self, term: str, columns: np.ndarray) -> np.ndarray:
        if term not in self._columns:
            return np.zeros((len(columns), len(self._every)))
        return self._columns[term][:, columns].toarray().T

    def _place(self, u: int) -> _Place:
        if u not in self._places:
            (samples, nodes), (_, features) = self._shapes["visits"], self._shapes["tests"]
            tests = self._dense("tests", u * features + np.arange(features))
            tests = np.vstack([tests, np.zeros(len(self._every))])  # a constant split tests nothing
            readers = self.constraints.visit_readers
            visits = np.zeros((self._merge.shape[0], 2, len(readers)))
            if len(readers):
                own = self._columns["visits"][:, np.arange(samples) * nodes + u].tocsr()
                visits[:, 1] = (self._merge @ own[readers].T).toarray()
            width = 2 * self._shapes["arc"][2]
            self._places[u] = _Place(
                self._dense("used", np.array([u]))[0],
                self._choices(tests[None]),
                Choices.of(visits, readers, len(self._every)),
                self._dense("arc", u * width + np.arange(width)).reshape(2, width // 2, -1),
            )
        return self._places[u]

    def of_shape(self, children: np.ndarray, places: tuple[int, ...]) -> tuple[Choices, Choices]:
        """The tests, leaves and uses of wired and placed nodes, in this order, and their visits."""
        used, tests, visits, arcs = zip(*map(self._place, places))
        wired = sum(used) + sum(
            arcs[v][side, places[children[v, side]]] for v, side in np.argwhere(children >= 0)
        )
        leaves = np.concatenate([arc[:, self._shapes["used"][0] :] for arc in arcs])
        leaves = leaves * (children < 0).reshape(-1, 1, 1)
        free = Choices.joined([*tests, self._choices(leaves), self.uses])
        return Choices(free.least + wired, free.activities, self._every), Choices.joined(visits)


def surrogates_of(constraints: Constraints, multipliers: np.ndarray) -> np.ndarray:
    """
    Multipliers by constraint and lane: the given ones, the heaviest alone, and variations.

    The best multipliers for the whole diagram are seldom the best once a part of it is fixed.
    """
    spread = np.where(constraints.spread > 0, constraints.spread, 1.0)
    ranked = sorted(constraints.dualised.tolist(), key=lambda c: -multipliers[c] * spread[c])
    single = np.eye(1, len(constraints), 0)[0]
    lanes = [multipliers, *(np.roll(single, c) for c in ranked[:_SINGLES])]
    varied = [c for c in ranked if multipliers[c] and c] or [c for c in ranked if c] or [0]
    changes = ((c, factor) for factor in (2, 0.5, 1.3, 0.77, 4, 0.25) for c in varied)
    for c, factor in islice(changes, LANES - len(lanes)):
        lanes.append(multipliers.copy())
        lanes[-1][c] = factor * (multipliers[c] or 0.5 * spread[0] / spread[c])
    table = np.column_stack(lanes)
    magnitude = constraints.magnitude @ table
    return table * _FULL / np.where(magnitude > 0, magnitude, _FULL)


def surrogate_slack(slack: np.ndarray, surrogates: np.ndarray) -> np.ndarray:
    """The cost that each surrogate allows, rounded up to a whole number."""
    return np.ceil(np.clip(slack @ surrogates, -1, 4 * _FULL)).astype(np.int64)
