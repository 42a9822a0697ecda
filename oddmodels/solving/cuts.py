"""Separation for every block that has `separate`, with one pool of cuts."""

from __future__ import annotations

import time
from collections import Counter

import numpy as np
import pyomo.environ as pyo

from formulations.block import hooks, origin
from formulations.building.compiled import Compiled
from formulations.milp import Milp, Rows

#: A cut must be missed by this much, which is above every solver's feasibility tolerance.
VIOLATION = 1e-5


class Cuts:
    """Turns a solver's point into the rows that it violates. False if no block separates."""

    def __init__(self, model: pyo.ConcreteModel, compiled: Compiled) -> None:
        self._compiled, self.base = compiled, compiled.milp
        self._separators = dict(hooks(model, "separate"))
        blocks = origin(model).formulation.blocks
        #: How often each slot wants to see the LP relaxation.
        self.relaxation_rounds = {
            slot: getattr(blocks[slot], "relaxation_rounds", 0) for slot in self._separators
        }
        self.pool: Rows | None = None
        self.counts: Counter[str] = Counter(dict.fromkeys(self._separators, 0))
        self.rounds, self.seconds = 0, 0.0
        self._known: set[bytes] = set()
        self._clean: set[int] = set()

    def __bool__(self) -> bool:
        return bool(self._separators)

    @property
    def milp(self) -> Milp:
        """The model with the cuts found so far."""
        return self.base.with_rows(self.pool) if self.pool else self.base

    def violated(self, x: np.ndarray) -> Rows | None:
        """Rows that cut off an integer point, from the pool or new; None if it is feasible."""
        milp = self.base
        # SCIP also asks about points that break the model's own rows, which no block expects.
        for rows, limit in ((milp.rows, 100 * VIOLATION), (self.pool, VIOLATION)):
            if rows and (broken := rows.violation(x) > limit).any():
                return rows[broken]
        x = np.where(milp.integer, np.round(x), x) + 0.0
        if (key := hash(x.tobytes())) in self._clean:
            return None
        found = self.separate(x, list(self._separators))
        if found is None:
            self._clean.add(key)
        return found

    def separate(self, x: np.ndarray, slots: list[str]) -> Rows | None:
        """Ask these slots for cuts at `x`. A slot's cuts count if `x` violates at least one."""
        since = time.monotonic()
        self._compiled.load(x)
        found = []
        for slot in slots:
            relations = list(self._separators[slot]() or ())
            rows = self._compiled.rows(relations, [f"A cut of block {slot!r}"] * len(relations))
            if (rows.violation(x) > VIOLATION).any():
                found.append(rows)
                new = rows[np.array([self._is_new(rows, r) for r in range(len(rows))])]
                self.counts[slot] += len(new)
                self.pool = Rows.stack([self.pool, new]) if self.pool else new
        self.rounds += 1
        self.seconds += time.monotonic() - since
        return Rows.stack(found) if found else None

    def _is_new(self, rows: Rows, r: int) -> bool:
        span = slice(rows.matrix.indptr[r], rows.matrix.indptr[r + 1])
        parts = rows.matrix.indices[span], rows.matrix.data[span], rows.lower[r], rows.upper[r]
        key, before = b"".join(part.tobytes() for part in parts), len(self._known)
        self._known.add(key)
        return len(self._known) > before
