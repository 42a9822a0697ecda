"""Constraints with variables of their own, solved alone for a diagram: logic-based Benders."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from scipy import sparse

from formulations.milp import FEASIBLE, Milp, Rows
from formulations.rules.invariance import exchanged, node_exchanges, side_exchanges
from oddmodels.core import Problem
from oddmodels.core.diagram import Routing
from oddmodels.core.forms import Forms
from oddmodels.milp.extension.edits import bounds_of
from oddmodels.milp.extension.extraction import OWN, Sum
from oddmodels.milp.extension.farkas import farkas_cut
from oddmodels.runtime.deadline import Deadline
from oddmodels.solvers import Job, get_solver
from oddmodels.solvers.big_m import LARGE, solve_exactly
from oddmodels.solvers.session import Session

#: The longest that one refusal may take to explain, and the most solves for each part of that.
_SECONDS, _SOLVES = 5.0, 100
#: Marks a term that may take either value.
_FREE = -1.0


class Check:
    """
    Whether some values of their own variables meet the constraints, given the terms that they read.

    A cut is an array with a coefficient for each term that is read, and then a constant. Every
    diagram that the constraints allow keeps its value at or below zero. A pattern is an array with
    0, 1 or `_FREE` for each term that is read.
    """

    def __init__(self, rows: Sequence[Sum], own: Mapping[int, Any], problem: Problem) -> None:
        keys = dict.fromkeys(key for row in rows for key in row if key)
        self._read = [key for key in keys if key[0] != OWN]
        self._variables = variables = [own[key[1]] for key in keys if key[0] == OWN]
        ordered = [*self._read, *(key for key in keys if key[0] == OWN)]
        self._column = {key: j for j, key in enumerate(ordered)}
        triples = [
            (w, r, self._column[k]) for r, row in enumerate(rows) for k, w in row.items() if k
        ]
        values, at, columns = zip(*triples)
        matrix = sparse.csr_array((values, (at, columns)), shape=(len(rows), len(ordered)))
        upper, bounds = -np.array([row[None] for row in rows]), list(map(bounds_of, variables))
        self._milp = Milp(
            np.zeros(len(ordered)),
            0.0,
            Rows(matrix, np.full(len(rows), -np.inf), upper),
            np.array([0.0] * len(self._read) + [limit.lower for limit in bounds]),
            np.array([1.0] * len(self._read) + [limit.upper for limit in bounds]),
            np.array(
                [True] * len(self._read) + [v.is_integer() and not v.fixed for v in variables]
            ),
        )
        self._problem = problem
        self._answers: dict[bytes, np.ndarray | None] = {}
        #: The value of each term that is read.
        self.reader = Forms.of(({key: 1.0} for key in self._read), problem)

    def judge(self, routing: Routing, deadline: Deadline) -> tuple[bool | None, Forms | None]:
        """Whether a diagram is allowed, and new cuts if not. A time-out gives None for both."""
        values = self.reader.values(routing, self._problem)
        if values.tobytes() in self._answers:
            return self._answers[values.tobytes()] is not None, None
        with Session(get_solver("highs")) as self._session:
            self._deadline = Deadline(min(_SECONDS, max(deadline.remaining(), 0.2)))
            refused, point = self._solve(values)
            if not refused and point is None:
                return None, None
            self._answers[values.tobytes()] = point
            if point is not None:
                return True, None
            cuts = self._cuts(values)
        sums = [dict(zip([*self._read, None], cut.tolist())) for cut in cuts]
        return False, Forms.of(sums, self._problem)

    def own_values(self, routing: Routing) -> list[tuple[Any, float]]:
        """Each own variable with its value, for a diagram that was allowed; otherwise nothing."""
        point = self._answers.get(self.reader.values(routing, self._problem).tobytes())
        return (
            [] if point is None else list(zip(self._variables, point[len(self._read) :].tolist()))
        )

    def _solve(self, pattern: np.ndarray) -> tuple[bool, np.ndarray | None]:
        """Whether the pattern is refused, and a point if it is allowed."""
        if self._deadline.expired():
            return False, None
        values = np.append(pattern, np.full(len(self._variables), _FREE))
        job = Job(self._milp.fixed(values != _FREE, values), deadline=self._deadline.at)
        outcome = solve_exactly(self._session, job)
        return outcome.stop == "infeasible", outcome.x

    def _cuts(self, values: np.ndarray) -> list[np.ndarray]:
        """
        A cut for these refused values, and for each of their mirror images that is refused too.

        If even the LP is infeasible, its certificate is far stronger than a no-good.
        """
        certified = farkas_cut(self._milp, values)
        patterns = [self._essential(values) if certified is None else values]
        cuts = [_no_good(patterns[0]) if certified is None else certified]
        tried = {patterns[0].tobytes()}
        for pattern in patterns:
            for image in self._images(pattern, 0.0 if certified is not None else _FREE):
                if len(tried) > _SOLVES or self._deadline.expired():
                    return cuts
                if image.tobytes() in tried:
                    continue
                tried.add(image.tobytes())
                if certified is None:
                    cut = _no_good(image) if self._solve(image)[0] else None
                elif any(known[:-1] @ image + known[-1] > FEASIBLE for known in cuts):
                    cut = None
                else:
                    cut = farkas_cut(self._milp, image)
                if cut is not None:
                    cuts.append(cut)
                    patterns.append(image)
        return cuts

    def _essential(self, values: np.ndarray) -> np.ndarray:
        """Free as many terms as leave the constraints infeasible."""
        pattern, matrix = values.copy(), self._milp.rows.matrix
        # A term with a big-M stays fixed, which keeps that constant away from the solver.
        small = ~np.isin(np.arange(len(values)), matrix.indices[np.abs(matrix.data) >= LARGE])
        parts = [np.flatnonzero(small & (values == value)) for value in (1, 0)]
        for _ in range(_SOLVES):
            if not parts:
                break
            part = parts.pop()
            pattern[part] = _FREE
            if len(part) and not self._solve(pattern)[0]:
                pattern[part] = values[part]
                parts += np.array_split(part, 2) if len(part) > 1 else []
        return pattern

    def _images(self, pattern: np.ndarray, blank: float) -> Iterator[np.ndarray]:
        """The pattern under each symmetry of the skeleton. Terms that it lacks are `blank`."""
        skeleton, places = self._problem.skeleton, np.flatnonzero(pattern != blank)
        for exchange in (*node_exchanges(skeleton), *side_exchanges(skeleton)):
            moved = [
                self._column.get((term, int(exchanged(term, flat, exchange, self._problem))))
                for term, flat in map(self._read.__getitem__, places)
            ]
            if None not in moved:
                image = np.full(len(pattern), blank)
                image[np.array(moved, int)] = pattern[places]
                yield image


def _no_good(pattern: np.ndarray) -> np.ndarray:
    """The cut that forbids just this pattern."""
    return np.append(np.where(pattern == _FREE, 0, 2 * pattern - 1), 1 - (pattern == 1).sum())
