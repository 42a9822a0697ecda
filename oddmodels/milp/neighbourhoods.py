"""Searching with the solver: free a few nodes of a diagram, and fix the rest."""

from __future__ import annotations

import contextlib
import itertools
from typing import Any

import numpy as np

from formulations.building.compiled import slot_of
from oddmodels.core import Diagram
from oddmodels.ledger import Ledger
from oddmodels.milp.built import in_time
from oddmodels.milp.cuts.branch_and_cut import BranchAndCut
from oddmodels.milp.cuts.separation import Cuts
from oddmodels.milp.points import Points
from oddmodels.milp.suggestions import Suggestions
from oddmodels.runtime.deadline import Deadline
from oddmodels.runtime.effort import Spend
from oddmodels.runtime.interruption import Tripped
from oddmodels.solvers import Job, Monitor, Solver
from oddmodels.solvers.session import Session
from warmstart.inject import assigned

#: The time for one neighbourhood: this many seconds, or this share of the solve so far.
_SECONDS, _SHARE = 2.0, 0.2


class Neighbourhoods:
    """
    Improves the incumbent, and repairs better diagrams that the model refused.

    A node's variables are those of the slots `topology` and `splits` whose first index is the node.
    More nodes are freed after a neighbourhood is exhausted, and fewer after one runs out of time.
    """

    def __init__(
        self, built: Points, suggestions: Suggestions, ledger: Ledger, plugin: Solver, seed: int
    ) -> None:
        self._built, self._suggestions = built, suggestions
        self._ledger, self._plugin = ledger, plugin
        self._random = np.random.default_rng(seed)
        self._tried: set[tuple[int, frozenset[int]]] = set()
        self._centres: list[Diagram] = []
        self.solved = self.gains = 0

    def work(self, spend: Spend) -> None:
        """As a step."""
        built, ledger, size = self._built, self._ledger, 1
        nodes = len(ledger.problem.skeleton.nodes)
        self._owner = np.array([self._node_of(v, nodes) for v in built.compiled.variables])
        if not (self._owner >= 0).any():
            return
        cuts = Cuts(built.model, built.compiled, True, built.plain, built.required)
        with Session(self._plugin) as session, contextlib.suppress(Tripped):
            for turn in itertools.count():
                clock, centre = Deadline(), self._centre(turn)
                if centre is not None:
                    exhausted = self._search(session, cuts, centre, size)
                    size = min(size + 1, nodes) if exhausted else max(size - 1, 1)
                spend(max(1e9 * clock.elapsed(), 1e7))

    @staticmethod
    def _node_of(variable: Any, nodes: int) -> int:
        index, name = variable.index(), variable.parent_component().local_name
        first = index[0] if isinstance(index, tuple) else index
        shapes = slot_of(variable) in ("topology", "splits") and name != "used"
        return first if shapes and isinstance(first, int) and 0 <= first < nodes else -1

    def _centre(self, turn: int) -> Diagram | None:
        ledger = self._ledger
        value, plain = ledger.problem.objective, self._built.plain
        refused = [d for d in self._suggestions.refused if plain or value(d) < ledger.objective]
        grown = ledger.diagram is not None and bool(ledger.diagram.nodes)
        if refused and (turn % 2 == 0 or not grown):
            return sorted(refused, key=value)[min(self._random.geometric(0.7), len(refused)) - 1]
        return ledger.diagram

    def _search(self, session: Session, cuts: Cuts, centre: Diagram, size: int) -> bool:
        """Solve one neighbourhood. True if it was searched to its end with no gain."""
        built, ledger, milp = self._built, self._ledger, cuts.base
        with in_time(ledger, "neighbourhoods"):
            start = (
                built.compiled.values()
                if ledger.diagram is centre and built.inject(centre)
                else None
            )
            x = assigned(built.model, centre, built.compiled) if start is None else start
        free = self._choose(centre, size, self._blamed(x))
        if not any(known is centre for known in self._centres):
            self._centres.append(centre)  # keeps its id from being used again
        if (key := (id(centre), frozenset(free))) in self._tried:
            return True
        self._tried.add(key)

        fixed = (self._owner >= 0) & ~np.isin(self._owner, free) & ~np.isnan(x)
        session.milp = milp
        session.set_bounds(fixed, x[fixed], x[fixed])
        limit = ledger.deadline.within(max(_SECONDS, _SHARE * ledger.deadline.elapsed()))
        before = ledger.objective

        def take(point: np.ndarray) -> None:
            built.take(point)

        monitor = Monitor(take, stopped=lambda: bool(limit.cancelled()) or ledger.within_gap)
        job = Job(session.milp, start, limit.at)
        outcome = BranchAndCut(session, cuts, monitor, lambda _: None, lambda: start).solve(job)
        if outcome.x is not None:
            take(outcome.x)
        self.solved, self.gains = self.solved + 1, self.gains + (ledger.objective < before)
        ledger.report(
            "neighbourhoods",
            f"{self.gains} of {self.solved} partly fixed models gave a better diagram",
        )
        return outcome.stop in ("finished", "infeasible") and ledger.objective == before

    def _blamed(self, x: np.ndarray) -> np.ndarray:
        """The nodes that take part in a broken constraint or bound."""
        milp = self._built.compiled.milp
        broken = milp.column_violation(x) > 1e-6
        rows = milp.rows.matrix[np.flatnonzero(milp.rows.violation(x) > 1e-6)]
        broken[rows.indices[np.abs(x[rows.indices]) > 1e-6]] = True
        return np.setdiff1d(self._owner[broken], [-1])

    def _choose(self, centre: Diagram, size: int, blamed: np.ndarray) -> list[int]:
        """So many nodes, among those in use and the places next to them; the blamed come first."""
        skeleton = self._ledger.problem.skeleton
        used = list(centre.nodes) or [0]
        free = self._random.permutation(blamed)[: size + 1].tolist()
        while len(free) < size:
            near = {v for u in free for side in (0, 1) for v in skeleton.children(u, side)}
            if not (others := sorted({*used, *near} - {*free})):
                break
            free.append(int(self._random.choice(others)))
        return free
