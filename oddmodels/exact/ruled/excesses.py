"""The rows of the demands as the kernels take them: excesses, and eight weighted sums of those."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import islice

import numpy as np
from scipy import sparse

from formulations.core.terms import term_shapes
from oddmodels.exact.ruled.demands import Demands
from warmstart.native.lanes import LANES, aligned

#: What a lane's coefficients add up to at most, which leaves room for sums of lanes.
_FULL = 2.0**55
#: How many lanes go to single rows.
_SINGLES = 4


@dataclass(frozen=True)
class LabelChoices:
    """
    Groups of alternatives, of which every diagram takes one each.

    Attributes
    ----------
    least
        What each row gets whichever are taken.
    excess
        By alternative, what it adds beyond that to each of `rows`.
    """

    least: np.ndarray
    excess: np.ndarray
    rows: np.ndarray

    @classmethod
    def of(cls, table: np.ndarray, rows: np.ndarray, total: int) -> LabelChoices:
        """From the coefficients by group, alternative and row, for some of `total` rows."""
        lowest, least = table.min(axis=1, keepdims=True), np.zeros(total)
        least[rows] = lowest.sum(axis=(0, 1))
        return cls(least, (table - lowest).reshape(len(table) * table.shape[1], len(rows)), rows)


class Excesses:
    """The choices of a diagram, given each row's `group` of identical rows."""

    def __init__(self, demands: Demands, group: np.ndarray) -> None:
        self.demands, self._shapes = demands, term_shapes(demands.problem)
        self._columns = {t: m.tocsc() for t, m in demands.matrices.items() if t != "predicts"}
        self._merge = sparse.csr_array((np.ones(len(group)), (group, np.arange(len(group)))))
        self._every = np.arange(len(demands))
        self._nodes: dict[int, tuple[np.ndarray, LabelChoices, LabelChoices, np.ndarray]] = {}

        classes, rows = len(demands.problem.classes), np.flatnonzero(demands.reads_predictions)
        table = sparse.kron(self._merge, sparse.eye_array(classes)) @ demands.predicts[rows].T
        shape = (self._merge.shape[0], classes, len(rows))
        self.predictions = LabelChoices.of(table.toarray().reshape(shape), rows, len(demands))
        uses = self._dense("uses", np.arange(self._shapes["uses"][0]))
        self.uses = self._choices(np.stack([np.zeros_like(uses), uses], axis=1))
        self.visit_rows = np.arange(0)
        if "visits" in demands.matrices:
            self.visit_rows = np.flatnonzero(np.diff(demands.matrices["visits"].indptr))

    def _choices(self, table: np.ndarray) -> LabelChoices:
        return LabelChoices.of(table, self._every, len(self._every))

    def _dense(self, term: str, columns: np.ndarray) -> np.ndarray:
        if term not in self._columns:
            return np.zeros((len(columns), len(self._every)))
        return self._columns[term][:, columns].toarray().T

    def of_node(self, u: int) -> tuple[np.ndarray, LabelChoices, LabelChoices, np.ndarray]:
        """For a place in the skeleton: its own coefficients, its test, its visits and its arcs."""
        if u not in self._nodes:
            (rows, nodes), (features,) = self._shapes["visits"], self._shapes["uses"]
            tests = self._dense("tests", u * features + np.arange(features))
            tests = np.vstack([tests, np.zeros(len(self._every))])
            visits = np.zeros((self._merge.shape[0], 2, len(self.visit_rows)))
            if len(self.visit_rows):
                own = self._columns["visits"][:, np.arange(rows) * nodes + u].tocsr()
                visits[:, 1] = (self._merge @ own[self.visit_rows].T).toarray()
            width = 2 * self._shapes["arc"][2]
            self._nodes[u] = (
                self._dense("used", np.array([u]))[0],
                self._choices(tests[None]),
                LabelChoices.of(visits, self.visit_rows, len(self._every)),
                self._dense("arc", u * width + np.arange(width)).reshape(2, width // 2, -1),
            )
        return self._nodes[u]

    def of_shape(
        self, children: np.ndarray, places: tuple[int, ...]
    ) -> tuple[LabelChoices, LabelChoices]:
        """The tests, arcs and uses of wired and placed nodes, and their visits."""
        used, tests, visits, arcs = zip(*map(self.of_node, places))
        wired = sum(used) + sum(
            arcs[v][side, places[children[v, side]]] for v, side in np.argwhere(children >= 0)
        )
        leaves = np.concatenate([arc[:, self._shapes["used"][0] :] for arc in arcs])
        leaves = leaves * (children < 0).reshape(-1, 1, 1)
        structure = _joined([*tests, self._choices(leaves), self.uses])
        return LabelChoices(structure.least + wired, structure.excess, self._every), _joined(visits)


def _joined(parts: list[LabelChoices] | tuple[LabelChoices, ...]) -> LabelChoices:
    least = np.sum([part.least for part in parts], axis=0)
    return LabelChoices(least, np.concatenate([part.excess for part in parts]), parts[0].rows)


def lane_weights(demands: Demands, weights: np.ndarray) -> np.ndarray:
    """
    By row and lane: the given weights, the weightiest rows alone, and variations on the first.

    The best weights for the whole diagram are seldom the best once a part of it is fixed.
    """
    spread = np.where(demands.spread > 0, demands.spread, 1.0)
    ranked = sorted(demands.priced.tolist(), key=lambda r: -weights[r] * spread[r])
    single = np.eye(1, len(demands), 0)[0]
    lanes = [weights, *(np.roll(single, r) for r in ranked[:_SINGLES])]
    varied = [r for r in ranked if weights[r] and r] or [r for r in ranked if r] or [0]
    changes = ((r, factor) for factor in (2, 0.5, 1.3, 0.77, 4, 0.25) for r in varied)
    for r, factor in islice(changes, LANES - len(lanes)):
        lanes.append(weights.copy())
        lanes[-1][r] = factor * (weights[r] or 0.5 * spread[0] / spread[r])
    table = np.column_stack(lanes)
    magnitude = demands.magnitude @ table
    return table * _FULL / np.where(magnitude > 0, magnitude, _FULL)


def vectors(choices: LabelChoices, lanes: np.ndarray) -> np.ndarray:
    """Each alternative's excess in each lane, rounded down to a whole number."""
    whole = aligned(len(choices.excess), LANES)
    whole[:] = choices.excess @ lanes[choices.rows]
    return whole


def room(slack: np.ndarray, lanes: np.ndarray) -> np.ndarray:
    """The excess that each lane allows."""
    return np.ceil(np.clip(slack @ lanes, -1, 4 * _FULL))
