"""Asking a model's blocks for cuts and proposals, and keeping what they give."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

import numpy as np
import pyomo.environ as pyo

from formulations.building.compiled import Compiled
from formulations.core import Diagram
from formulations.errors import FormulationError
from formulations.milp import Milp, Rows
from oddmodels.solving.cut_sources import CutSource, cut_sources, why_no_dominance
from oddmodels.solving.priorities import branching_priorities

#: A cut must be missed by this much, which is above every solver's feasibility tolerance.
VIOLATION = 1e-5


class Cuts:
    """
    Turns a solver's point into the rows that it violates. False if no block has required cuts.

    `edited` says that the model is more than its formulation built, which rules out dominance.

    Attributes
    ----------
    sources
        The methods that give cuts or proposals, less those that are switched off.
    pool
        The required cuts found so far.
    counts, times
        The distinct cuts of each slot, and the seconds spent in its methods.
    notes
        What was switched off, and why.
    """

    def __init__(self, model: pyo.ConcreteModel, compiled: Compiled, edited: bool = False) -> None:
        self._compiled, self.base = compiled, compiled.milp
        self.priorities = branching_priorities(model, compiled)
        self.sources = cut_sources(model, "separate") + cut_sources(model, "strengthen")
        self.notes: list[str] = []
        for source in cut_sources(model, "dominate"):
            if why := why_no_dominance(model, source.slot) or (edited and "an edit of the model"):
                self.notes.append(
                    f"The dominance cuts of {source.slot!r} are off: {why} may need what they "
                    "remove."
                )
            else:
                self.sources.append(source)
        self.counts = Counter({source.slot: 0 for source in self.sources})
        self.sources += cut_sources(model, "propose")
        self.times = {source.slot: 0.0 for source in self.sources}
        self.pool: Rows | None = None
        self.rounds = 0
        self._known: set[tuple[str, bytes]] = set()
        self._spent: Counter[str] = Counter()
        self._clean: set[int] = set()

    def __bool__(self) -> bool:
        return bool(self.having("separate"))

    def having(self, *methods: str) -> list[CutSource]:
        """The sources that are one of these methods."""
        return [source for source in self.sources if source.method in methods]

    @property
    def seconds(self) -> float:
        """The time spent in all the sources."""
        return sum(self.times.values())

    @property
    def milp(self) -> Milp:
        """The model with the required cuts found so far."""
        return self.base.with_rows(self.pool) if self.pool else self.base

    def violated(self, x: np.ndarray) -> Rows | None:
        """Rows that cut off an integer point, from the pool or new; None if it is feasible."""
        milp = self.base
        # SCIP also asks about points that break the model's own rows, which no block expects.
        for rows, limit in ((milp.rows, 100 * VIOLATION), (self.pool, VIOLATION)):
            if rows and (broken := rows.violation(x) > limit).any():
                return rows[broken]
        x = milp.rounded(x)
        if (key := hash(x.tobytes())) in self._clean:
            return None
        found = self.separate(x, list(self.counts))
        if found is None:
            self._clean.add(key)
        return found

    def separate(self, x: np.ndarray, slots: list[str]) -> Rows | None:
        """The required cuts of these slots at `x`."""
        sources = [source for source in self.having("separate") if source.slot in slots]
        return stacked(self.ask(x, sources).values())

    def ask(self, x: np.ndarray, sources: Sequence[CutSource]) -> dict[CutSource, Rows]:
        """
        The cuts at `x` of each source that has any.

        Required cuts count together if `x` violates one. Of others only the violated ones count,
        the most violated first, up to the block's `max_cuts`.
        """
        asked = [
            source
            for source in sources
            if source.method != "propose" and self._spent[source.slot] < source.max_cuts
        ]
        found = {}
        if asked:
            self._compiled.load(x)
            self.rounds += 1
        for source in asked:
            with self._timing(source):
                if rows := self._cuts_of(source, x):
                    found[source] = rows
        return found

    def proposals(self, x: np.ndarray, sources: Sequence[CutSource]) -> list[Diagram]:
        """The diagrams that these sources make of `x`, for the model's own problem."""
        diagrams = []
        for source in sources:
            if source.method == "propose":
                with self._timing(source):
                    self._compiled.load(x)
                    diagram = source.call()
                if not isinstance(diagram, Diagram | None):
                    raise FormulationError(
                        f"`propose` of block {source.slot!r} must return a Diagram or None, "
                        f"not {type(diagram).__name__}."
                    )
                diagrams += [] if diagram is None else [diagram]
        return diagrams

    def _cuts_of(self, source: CutSource, x: np.ndarray) -> Rows | None:
        given, slot = source.call(), source.slot
        if given is None:
            return None
        cuts = given if isinstance(given, Iterable) else [given]
        # Python settles a cut that has no variable in it.
        relations = [cut for cut in cuts if cut is not True and cut is not np.True_]
        if not relations:
            return None
        rows = self._compiled.rows(relations, [f"A cut of block {slot!r}"] * len(relations))
        violation = rows.violation(x)
        if not (count := int((violation > VIOLATION).sum())):
            return None
        if source.method != "separate":
            room = int(min(count, source.max_cuts - self._spent[slot]))
            if not room:
                return None
            rows = rows[np.argsort(-violation, kind="stable")[:room]]
        new = rows[np.array([self._is_new(source, rows, r) for r in range(len(rows))])]
        self.counts[slot] += len(new)
        if source.method == "separate":
            self.pool = Rows.stack([self.pool, new]) if self.pool else new
        else:
            self._spent[slot] += len(new)
        return rows

    def _is_new(self, source: CutSource, rows: Rows, r: int) -> bool:
        columns, weights = rows.row(r)
        key = source.method, np.array([*columns, *weights, rows.lower[r], rows.upper[r]]).tobytes()
        known = key in self._known
        self._known.add(key)
        return not known

    @contextmanager
    def _timing(self, source: CutSource) -> Iterator[None]:
        since = time.monotonic()
        yield
        self.times[source.slot] += time.monotonic() - since


def stacked(parts: Iterable[Rows | None]) -> Rows | None:
    """The rows of all the parts, or None if there are none."""
    some = [part for part in parts if part]
    return Rows.stack(some) if some else None
