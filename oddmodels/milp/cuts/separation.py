"""Asking a model's blocks for cuts and proposals."""

from __future__ import annotations

import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import pyomo.environ as pyo
from pyomo.core.base.constraint import ConstraintData

from formulations.block import origin
from formulations.building.compiled import Compiled
from formulations.building.members import function_of, members_of
from formulations.building.monotone_cuts import MonotoneCuts
from formulations.milp import Milp, Rows
from oddmodels.core import Diagram
from oddmodels.errors import FormulationError
from oddmodels.milp.cuts.priorities import branching_priorities
from oddmodels.milp.cuts.required import RequiredCuts, first_seen
from oddmodels.milp.cuts.sources import CutSource, cut_sources, why_no_dominance

#: A cut must be missed by this much, which is above every solver's feasibility tolerance.
VIOLATION = 1e-5


class Cuts:
    """
    Turns a solver's point into the constraints that it violates. False if no block has required
    cuts.

    Parameters
    ----------
    edited
        The model is more than its formulation built, which rules out dominance.
    plain
        The model may hold points that its stock blocks do not expect, so their optional cuts and
        proposals are left out.
    required
        The required cuts that other steps have found.

    Attributes
    ----------
    sources
        The methods that give cuts or proposals, less those that are switched off.
    counts, times
        The new cuts of each slot, and the seconds spent in its methods.
    notes
        What was switched off, and why.
    """

    def __init__(
        self,
        model: pyo.ConcreteModel,
        compiled: Compiled,
        edited: bool = False,
        plain: bool = False,
        required: RequiredCuts | None = None,
    ) -> None:
        self._origin, self._compiled, self.base = origin(model), compiled, compiled.milp
        self._own = set(self._origin.formulation.own)
        self.required = RequiredCuts(model, compiled) if required is None else required
        self.priorities = branching_priorities(model, compiled)
        self.notes: list[str] = []
        self.sources = cut_sources(model, "separate")
        for method in ("strengthen", "dominate", "propose"):
            for source in cut_sources(model, method):
                if why := self._why_off(model, source, edited, plain):
                    self.notes.append(why)
                else:
                    self.sources.append(source)
        self.counts = Counter({s.slot: 0 for s in self.sources if s.method != "propose"})
        self.times = {source.slot: 0.0 for source in self.sources}
        self.rounds = 0
        self._known: dict[str, set[bytes]] = defaultdict(set)
        self._spent: Counter[str] = Counter()

    def _why_off(
        self, model: pyo.ConcreteModel, source: CutSource, edited: bool, plain: bool
    ) -> str | None:
        slot, method = source.slot, source.method
        why = method == "dominate" and (
            why_no_dominance(model, slot) or (edited and "an edit of the model")
        )
        if why:
            return f"The dominance cuts of {slot!r} are off: {why} may need what they remove."
        function = function_of(members_of(self._origin.formulation.blocks[slot]).cutting[method])
        if plain and getattr(function, "__module__", "").startswith("formulations."):
            return f"`{method}` of {slot!r} is off: it is known to hold only for the stock model."
        return None

    def __bool__(self) -> bool:
        return bool(self.having("separate") or self.required)

    def having(self, *methods: str) -> list[CutSource]:
        """The sources that are one of these methods."""
        return [source for source in self.sources if source.method in methods]

    @property
    def pool(self) -> Rows | None:
        """The required cuts found so far."""
        return self.required.rows

    @property
    def milp(self) -> Milp:
        """The model with the required cuts found so far."""
        return self.base.with_rows(self.pool) if self.pool else self.base

    def violated(self, x: np.ndarray) -> Rows | None:
        """Cuts that remove an integer point, from the pool or new; None if it is feasible."""
        milp = self.base
        # SCIP also asks about points that break the model's own constraints, which no block
        # expects.
        for rows, limit in ((milp.rows, 100 * VIOLATION), (self.pool, VIOLATION)):
            if rows and (broken := rows.violation(x) > limit).any():
                return rows[broken]
        x = milp.rounded(x)
        if (key := hash(x.tobytes())) in self.required.passed:
            return None
        found = self.separate(x, list(self.counts))
        if found is None:
            self.required.passed.add(key)
        return found

    def refusing(self, x: np.ndarray) -> str | None:
        """The slot with a required cut that an injected point breaks, or None."""
        # The other stock cuts hold for every diagram.
        blocks = self._origin.formulation.blocks
        ruled = {slot for slot, block in blocks.items() if isinstance(block, MonotoneCuts)}
        if not self.required.broken_by(x, VIOLATION):
            self.separate(x, [slot for slot in self.counts if slot in self._own | ruled])
        return self.required.broken_by(x, VIOLATION)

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
        slot, relations = source.slot, _relations(source.call())
        # Pyomo's own callbacks add a cut to a ConstraintList, so that is a way to give one too.
        added = self._compiled.added_constraints() if slot in self._own else []
        relations += [constraint.expr for constraint in added]
        if not relations:
            return None
        rows = self._compiled.rows(relations, [f"A cut of block {slot!r}"] * len(relations))
        violation = rows.violation(x)
        count = int((violation > VIOLATION).sum())
        if source.method == "separate":
            if count or slot in self._own:
                self.counts[slot] += self._require(slot, relations, rows)
            return rows if count else None

        block = members_of(self._origin.formulation.blocks[slot])
        is_required = function_of(block.cutting[source.method]) is function_of(block.separate)
        if slot in self._own and is_required:
            self._require(slot, relations, rows)
        elif added:
            self.required.add(slot, rows[np.arange(len(rows) - len(added), len(rows))])
        if not (room := int(min(count, source.max_cuts - self._spent[slot]))):
            return None
        rows = rows[np.argsort(-violation, kind="stable")[:room]]
        new = int(first_seen(rows, self._known[source.method]).sum())
        self.counts[slot] += new
        self._spent[slot] += new
        return rows

    def _require(self, slot: str, relations: list[Any], rows: Rows) -> int:
        """Keep cuts for this solve, and those of the user's with the model. Counts the new ones."""
        is_new = self.required.add(slot, rows)
        if slot in self._own:
            self._origin.cuts.setdefault(slot, []).extend(c for c, n in zip(relations, is_new) if n)
        return int(is_new.sum())

    @contextmanager
    def _timing(self, source: CutSource) -> Iterator[None]:
        since = time.monotonic()
        yield
        self.times[source.slot] += time.monotonic() - since


def _relations(given: Any) -> list[Any]:
    """What a cut method gave, which may be nothing, one cut or several, as Pyomo relations."""
    single = isinstance(given, ConstraintData) or not isinstance(given, Iterable)
    cuts = [given] if single else given
    # Python settles a cut that has no variable in it.
    kept = [cut for cut in cuts if cut is not None and cut is not True and cut is not np.True_]
    return [cut.expr if isinstance(cut, ConstraintData) else cut for cut in kept]


def stacked(parts: Iterable[Rows | None]) -> Rows | None:
    """The constraints of all the parts, or None if there are none."""
    some = [part for part in parts if part]
    return Rows.stack(some) if some else None
