"""One thread's search: ever longer rounds of annealing, from scratch or from an elite."""

from __future__ import annotations

import math
import random
from functools import partial

import numpy as np

from formulations.core import Diagram, Problem
from formulations.runtime.sink import EPSILON
from warmstart.crew import ENDLESS, Candidate, Walker
from warmstart.search.anneal import anneal
from warmstart.search.rules import Rules
from warmstart.search.state import BITS, TARGET, Annealing
from warmstart.search.translate import to_diagram, to_table

_FIRST_ROUND, _GROWTH = 1_000, 0.12  # a round's steps: at least, and as a share of those so far
# For layered skeletons, then trees. A tree's root rarely changes within a round, so trees gain
# from hotter and shorter ones.
_HEAT = 0.24, 0.33  # scales a round's first temperature, in errors
_SHORT = 0.4, 0.9  # the chance that a round is shortened
_COOLED = 0.18  # the share of the temperature left at a round's end
_ELITES = 4
_REHEATS, _WILD = 0.55, 0.2  # the chances that a round begins at an elite, and that it runs hot
_CONFIRMATIONS = 5  # rounds from scratch that must end at the best before it counts as final
_THOROUGH = 0.06  # the share of moves with auditions, in those rounds that have any
_SAME = 1e-9


class Annealer(Walker):
    """A `Walker` whose iterations are moves. No schedule depends on the budget or the clock."""

    def __init__(
        self, problem: Problem, state: Annealing, rules: Rules | None, stagnation: bool
    ) -> None:
        self._problem, self._state, self._rules = problem, state, rules
        self._stagnation = stagnation
        self._random = random.Random(int(state.random[0]))
        state.best_score = state.best_objective = math.inf
        totals = np.ones(state.rows) @ state.regret + state.floor
        self._baseline = float(totals.min())
        self._blank = to_table(problem, state.order, problem.constant(int(totals.argmin())))
        self._starts: list[np.ndarray] = []
        # What descends from the starts is kept apart, or it would crowd out younger lines.
        self._own: list[tuple[float, np.ndarray]] = []
        self._heirs: list[tuple[float, np.ndarray]] = []
        self._pool = self._own
        self._from_scratch: list[float] = []
        self._origin = self._blank
        self._round_end = 0
        self._kept_score = math.inf
        self._best_table = self._blank

    @property
    def iterations(self) -> int:
        """The moves tried so far."""
        return self._state.steps

    @property
    def effort(self) -> int:
        """See `Walker`."""
        return self._state.work

    @property
    def between_rounds(self) -> bool:
        """Whether the next `advance` begins a round."""
        return self._state.steps >= self._round_end

    def adopt(self, diagram: Diagram) -> None:
        """Let the next round begin at this legal diagram."""
        self._starts.append(to_table(self._problem, self._state.order, diagram))

    def advance(self, effort: int, iterations: int, target: float) -> str | None:
        """See `Walker`."""
        s = self._state
        if self.between_rounds:
            self._remember()
            if self._stagnation and self._stagnates():
                return self._finish("stagnation")
            self._begin_round()
        s.target = target
        anneal(s, self._rules, effort, min(iterations, self._round_end))
        self._keep()
        if s.best_objective <= s.target:
            return self._finish("target")
        return self._finish("iterations") if s.steps >= iterations else None

    def wind_up(self) -> None:
        """See `Walker`."""
        self._tidy(500_000)

    def _finish(self, reason: str) -> str:
        self._tidy(50_000_000)
        return reason

    def _tidy(self, work: int) -> None:
        """Bypass the nodes of the best diagram that earn nothing. It ends the search."""
        s = self._state
        if self.best and s.temperature:
            self._load(self._best_table)
            s.tidying, s.temperature, s.discount, s.target = ENDLESS, 0.0, 0.0, -math.inf
            anneal(s, self._rules, work, ENDLESS)
            self._keep()

    def _keep(self) -> None:
        s, r = self._state, self._rules
        if s.best_score < self._kept_score:
            self._kept_score = s.best_score
            self._best_table = table = s.best[s.classes : s.best_top].copy()
            holder = r.best_holder.copy() if r and r.placed else None
            build = partial(to_diagram, self._problem, s.order, table, holder)
            self.best = Candidate(s.best_objective, build)

    def _load(self, table: np.ndarray) -> None:
        s = self._state
        s.top = s.classes + len(table)
        s.nodes[s.classes : s.top] = table
        s.nodes[s.classes, [TARGET + 1, BITS]] = -1, 0  # the entry sends every row one way
        s.energy = s.round_score = math.inf

    def _remember(self) -> None:
        s = self._state
        score = s.round_score
        if s.steps and score < math.inf:
            if self._origin is self._blank:
                self._from_scratch.append(score)
            # An equal newcomer takes the elite's place, so that the search drifts along plateaus.
            others = [elite for elite in self._pool if abs(elite[0] - score) > _SAME]
            newcomer = score, s.round_best[s.classes : s.round_top].copy()
            self._pool[:] = sorted([*others, newcomer], key=lambda elite: elite[0])[:_ELITES]

    def _begin_round(self) -> None:
        s, draw = self._state, self._random.random
        # Differences between rival diagrams grow about as the root of their errors, and in a
        # large diagram each node decides fewer of them.
        errors = (min(s.best_objective, self._baseline) - s.floor) / s.error_cost
        bulk = max(1.0, s.best_size / 15)
        heat = _HEAT[s.is_tree] * max(errors, 1.0) ** 0.4 / bulk * s.error_cost
        heat *= 1.5 ** (2 * draw() - 1)
        cold, discount = _COOLED * heat, 0.8 * draw()
        if s.steps and (self.best is None or draw() < _WILD):
            # Parity-like structure, or a rule that demands a node, lies beyond a barrier.
            heat, discount = heat * (4 if self.best else s.rows) ** draw(), 1.0
        pools = [pool for pool in (self._own, self._heirs) if pool]
        if self._starts:
            self._origin, self._pool = self._starts.pop(), self._heirs
            heat, discount = 2 * cold, 0.0
        elif pools and draw() < _REHEATS:
            self._pool = self._random.choice(pools)
            self._origin, heat = self._pool[int(len(self._pool) * draw() ** 2)][1], 0.8 * heat
        else:
            self._origin, self._pool = self._blank, self._own
        self._load(self._origin)
        s.thoroughness = _THOROUGH if self._rules and draw() < 0.6 else 0.0
        shortest = _FIRST_ROUND * min(bulk**2, 50)
        stretch = max(1.0, _GROWTH * s.steps / shortest)
        steps = int(shortest * stretch ** (draw() if draw() < _SHORT[s.is_tree] else 1))
        self._round_end = s.steps + steps
        s.temperature, s.cooling = heat, (cold / heat) ** (1 / steps)
        s.discount, s.fading = discount, discount / (0.7 * steps)

    def _stagnates(self) -> bool:
        s = self._state
        if self.best is None:
            difficulty = float(s.rows)
        else:
            difficulty = max(s.best_mismatch - s.floor, 0.0) / s.error_cost + s.best_size
            if not self._rules and s.best_size <= 1 and s.best_mismatch <= s.floor + EPSILON:
                return True
        # The more there is left to gain, the longer a lull must last to mean anything.
        room = min(1.0, len(self._problem.skeleton.nodes) / 15) * (4 if self._rules else 1)
        pace = s.steps / max(s.work, 1)
        lull = min(4_000 * difficulty**3, 1_000 * self._problem.X.size, 3e6)
        lull *= min(1.0, 2_000 * pace)  # on large data, fewer steps
        patience = room * lull + min(3e4, 1e7 * pace) + 3 * _FIRST_ROUND
        if sum(score <= s.best_score + _SAME for score in self._from_scratch) >= _CONFIRMATIONS:
            return s.steps >= patience + 2 * s.best_step
        return s.steps >= 10 * (patience + s.best_step)
