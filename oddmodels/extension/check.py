"""Rows with variables of their own, solved alone for a diagram: logic-based Benders."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from scipy import sparse

from formulations.core import Problem
from formulations.core.forms import Forms, Key
from formulations.core.routing import Routing
from formulations.milp import Milp, Rows
from formulations.rules.invariance import exchanged, node_exchanges, side_exchanges
from formulations.runtime.deadline import Deadline
from oddmodels.extension.additions import bounds_of
from oddmodels.extension.lifting import OWN, Sum
from oddmodels.solvers import Job, get_solver
from oddmodels.solvers.session import Session

#: The longest that one refusal may take to explain, and the most solves for each part of that.
_SECONDS, _SOLVES = 5.0, 100
#: A row must be missed by this much, which is above the solver's tolerance.
_CLEARLY = 1e-5


class Check:
    """
    Whether some values of their own variables meet the rows, given the terms that these read.

    A cut is an array with a coefficient for each term that is read, and then a constant. Every
    diagram that the rows allow keeps its value at or below zero.
    """

    def __init__(self, rows: Sequence[Sum], own: Mapping[int, Any], problem: Problem) -> None:
        keys = dict.fromkeys(key for row in rows for key in row if key)
        self._read = [key for key in keys if key[0] != OWN]
        variables = [own[key[1]] for key in keys if key[0] == OWN]
        ordered = [*self._read, *(key for key in keys if key[0] == OWN)]
        self._column: dict[Key, int] = {key: j for j, key in enumerate(ordered)}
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
            np.array([True] * len(self._read) + [variable.is_integer() for variable in variables]),
        )
        self._problem, self._answers = problem, dict[bytes, bool]()
        #: The value of each term that is read.
        self.reader = Forms.of(({key: 1.0} for key in self._read), problem)

    def judge(self, routing: Routing, deadline: Deadline) -> tuple[bool | None, Forms | None]:
        """Whether a diagram is allowed, and new cuts if not. A time-out gives None for both."""
        values = self.reader.values(routing, self._problem)
        if (known := self._answers.get(values.tobytes())) is not None:
            return known, None
        with Session(get_solver("highs"), self._milp) as self._session:
            self._deadline = Deadline(min(_SECONDS, max(deadline.remaining(), 0.2)))
            stop = self._solve(values, np.ones(len(values), bool))
            if stop not in ("finished", "infeasible"):
                return None, None
            self._answers[values.tobytes()] = stop == "finished"
            if stop == "finished":
                return True, None
            cut = self._dual_cut(values)
            cuts = self._with_images(self._no_good(values) if cut is None else cut)
        sums = [dict(zip([*self._read, None], cut.tolist())) for cut in cuts]
        return False, Forms.of(sums, self._problem)

    def _solve(self, values: np.ndarray, fixed: np.ndarray, extra: Rows | None = None) -> str:
        session, columns = self._session, np.flatnonzero(fixed)
        session.milp = self._milp.with_rows(extra) if extra else self._milp
        session.set_bounds(columns, values[columns], values[columns])
        if self._deadline.expired():
            return "time_limit"
        return session.run(Job(session.milp, deadline=self._deadline.at)).stop

    def _dual_cut(self, values: np.ndarray) -> np.ndarray | None:
        """If even the LP is infeasible, its certificate is far stronger than a no-good."""
        from scipy.optimize import linprog

        milp, count = self._milp, len(values)
        matrix, upper = milp.rows.matrix, milp.rows.upper
        read, own = matrix[:, :count], matrix[:, count:]
        low, high = milp.lower[count:], milp.upper[count:]
        lp = linprog(
            np.append(np.zeros(len(low)), 1.0),
            sparse.hstack([own, -np.ones((len(upper), 1))]),
            upper - read @ values,
            bounds=[*zip(low, high), (0, None)],
        )
        if lp.status != 0 or lp.fun < _CLEARLY:
            return None
        dual = np.maximum(-lp.ineqlin.marginals, 0)
        weights = dual @ own
        matters = np.abs(weights) > 1e-11
        least = weights[matters] @ np.where(weights > 0, low, high)[matters]
        cut = np.append(dual @ read, least - dual @ upper)
        if not np.isfinite(least) or cut[:-1] @ values + cut[-1] < _CLEARLY:
            return None
        return np.round(cut / (np.abs(cut[:-1]).max(initial=0) or 1.0), 13)

    def _no_good(self, values: np.ndarray) -> np.ndarray:
        """Free as many terms as leave the rows infeasible, and forbid the others' values."""
        fixed = np.ones(len(values), bool)
        parts = [np.flatnonzero(values), np.flatnonzero(values == 0)]
        for _ in range(_SOLVES):
            if not parts:
                break
            part = parts.pop()
            fixed[part] = False
            if len(part) and self._solve(values, fixed) != "infeasible":
                fixed[part] = True
                parts += np.array_split(part, 2) if len(part) > 1 else []
        return np.append(fixed * (2 * values - 1), 1 - values[fixed].sum())

    def _with_images(self, cut: np.ndarray) -> list[np.ndarray]:
        """The cut, and those of its images under the skeleton's symmetries that are valid too."""
        skeleton, problem = self._problem.skeleton, self._problem
        exchanges = [*node_exchanges(skeleton), *side_exchanges(skeleton)]
        cuts, tried, free = [cut], {cut.tobytes()}, np.zeros(len(self._read), bool)
        for known in cuts:
            places = np.flatnonzero(known[:-1])
            for exchange in exchanges:
                if len(tried) > _SOLVES or self._deadline.expired():
                    return cuts
                moved = [
                    self._column.get((term, int(exchanged(term, flat, exchange, problem))))
                    for term, flat in map(self._read.__getitem__, places)
                ]
                if None in moved:
                    continue
                image = np.append(np.zeros(len(free)), known[-1])
                image[np.array(moved, int)] = known[places]
                if image.tobytes() not in tried:
                    tried.add(image.tobytes())
                    if self._solve(free, free, self._broken(image)) == "infeasible":
                        cuts.append(image)
        return cuts

    def _broken(self, cut: np.ndarray) -> Rows:
        """The row that holds where a cut does not."""
        line = np.append(cut[:-1], np.zeros(len(self._milp.cost) - len(self._read)))
        return Rows(sparse.csr_array(line[None]), _CLEARLY - cut[-1:], np.full(1, np.inf))
