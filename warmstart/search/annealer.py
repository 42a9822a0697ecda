"""One thread's search: ever longer rounds of annealing, from scratch or from an elite."""

from __future__ import annotations

import math
import random
from functools import partial
from typing import NamedTuple

import numpy as np

from oddmodels.core import Diagram, Problem
from oddmodels.core.ranks import Ranks
from oddmodels.core.sink import EPSILON
from oddmodels.native import annealing
from oddmodels.runtime.effort import Spend
from warmstart.random_state import random_state
from warmstart.scoring.tables import FormTable, form_table
from warmstart.search.data import search_data
from warmstart.search.threshold_rules import threshold_rules
from warmstart.search.translate import to_diagram, to_snapshot
from warmstart.worker import Candidate, Worker

_FIRST_ROUND, _GROWTH = 1_000, 0.12  # a round's steps: at least, and as a share of those so far
# For layered skeletons, then trees. A tree's root rarely changes within a round, so trees gain
# from hotter and shorter ones.
_HEAT = 0.24, 0.33  # scales a round's first temperature, in errors
_SHORT = 0.4, 0.9  # the chance that a round is shortened
_COOLED = 0.18  # the share of the temperature left at a round's end
_ELITES = 4
_REHEATS, _WILD = 0.55, 0.2  # the chances that a round begins at an elite, and that it runs hot
_CONFIRMATIONS = 5  # rounds from scratch that must end at the best before it counts as final
# The share of the moves whose nodes are fitted by evaluation, in those rounds that have any.
_EVALUATED = 0.06
_SAME = 1e-9


class Tables:
    """What the annealers of one problem share. `forms` is None if costs are all that counts."""

    def __init__(self, problem: Problem, ranks: Ranks, thresholds: int, spend: Spend) -> None:
        self.problem = problem
        self.data = search_data(problem, ranks)
        self.splits = annealing.SplitTable(self.data, min(int(thresholds), len(problem.X)), spend)
        self.thresholds = threshold_rules(problem, ranks)
        self.forms: FormTable | None = None
        if len(problem.rule_rows) or problem.pieces:
            self.forms = form_table(problem, self.data.error_cost)


class _Elite(NamedTuple):
    """The best diagram of an earlier round."""

    score: float
    snapshot: annealing.Snapshot


class Annealer(Worker):
    """A `Worker` whose iterations are moves. No schedule depends on the budget or the clock."""

    def __init__(self, tables: Tables, stagnation: bool, seed: int, index: int = 0) -> None:
        self._problem, self._data, self._stagnation = tables.problem, tables.data, stagnation
        self._has_forms = tables.forms is not None
        state = random_state(seed, index)
        self._native = annealing.Annealer(tables.splits, tables.forms, tables.thresholds, state)
        self._random = random.Random(np.uint64(state).view(np.int64).item())

        leaf_costs = np.ones(self._data.samples) @ self._data.regret + self._data.floor
        self._leaf_cost = float(leaf_costs.min())
        self._leaf = self._snapshot(self._problem.constant(int(leaf_costs.argmin())))
        self._starts: list[annealing.Snapshot] = []
        # What descends from the starts is kept apart, or it would crowd out younger lines.
        self._own_elites: list[_Elite] = []
        self._inherited_elites: list[_Elite] = []
        self._scores_from_scratch: list[float] = []

        # The round under way: where it began, the elites that it may join, and its last step.
        self._origin, self._elites, self._round_end = self._leaf, self._own_elites, 0
        self._best_score = math.inf
        self._is_tidy = False

    @property
    def iterations(self) -> int:
        """The moves tried so far."""
        return self._native.steps

    @property
    def effort(self) -> int:
        """See `Worker`."""
        return self._native.work

    def adopt(self, diagram: Diagram) -> None:
        """Let the next round begin at this legal diagram."""
        self._starts.append(self._snapshot(diagram))

    def advance(self, effort: int, iterations: int, target: float) -> str | None:
        """See `Worker`."""
        if self.iterations >= self._round_end:
            self._end_round()
            if self._stagnation and self._stagnates():
                return self._finish("stagnation")
            self._begin_round()
        self._native.run(effort, min(iterations, self._round_end), target)
        self._update_best()
        if self.best and self.best.objective <= target:
            return self._finish("target")
        return self._finish("iterations") if self.iterations >= iterations else None

    def wind_up(self) -> None:
        """See `Worker`."""
        self._tidy(500_000)

    def _snapshot(self, diagram: Diagram) -> annealing.Snapshot:
        return to_snapshot(self._problem, self._data.order, diagram)

    def _finish(self, reason: str) -> str:
        self._tidy(50_000_000)
        return reason

    def _tidy(self, work: int) -> None:
        """Bypass the nodes of the best diagram that earn nothing. It ends the search."""
        if self.best and not self._is_tidy:
            self._is_tidy = True
            self._native.tidy(work)
            self._update_best()

    def _update_best(self) -> None:
        record = self._native.record
        if record.score < self._best_score:
            build = partial(to_diagram, self._problem, self._data.order, self._native.best)
            self.best, self._best_score = Candidate(record.objective, build), record.score

    def _end_round(self) -> None:
        """Let the round's best diagram compete with the elites."""
        score = self._native.round_score
        if score == math.inf:
            return
        if self._origin is self._leaf:
            self._scores_from_scratch.append(score)
        # An equal newcomer takes the elite's place, so that the search drifts along plateaus.
        others = [elite for elite in self._elites if abs(elite.score - score) > _SAME]
        newcomer = _Elite(score, self._native.round_best)
        self._elites[:] = sorted([*others, newcomer], key=lambda elite: elite.score)[:_ELITES]

    def _begin_round(self) -> None:
        data, record, draw = self._data, self._native.record, self._random.random
        # Differences between rival diagrams grow about as the root of their errors, and in a
        # large diagram each node decides fewer of them.
        errors = (min(record.objective, self._leaf_cost) - data.floor) / data.error_cost
        bulk = max(1.0, record.size / 15)
        heat = _HEAT[data.is_tree] * max(errors, 1.0) ** 0.4 / bulk * data.error_cost
        heat *= 1.5 ** (2 * draw() - 1)
        cold, discount = _COOLED * heat, 0.8 * draw()
        if self.iterations and (self.best is None or draw() < _WILD):
            # Parity-like structure, or a rule that demands a node, lies beyond a barrier.
            heat, discount = heat * (4 if self.best else data.samples) ** draw(), 1.0

        lines = [elites for elites in (self._own_elites, self._inherited_elites) if elites]
        if self._starts:
            self._origin, self._elites = self._starts.pop(), self._inherited_elites
            heat, discount = 2 * cold, 0.0
        elif lines and draw() < _REHEATS:
            self._elites = self._random.choice(lines)
            self._origin = self._elites[int(len(self._elites) * draw() ** 2)].snapshot
            heat *= 0.8
        else:
            self._origin, self._elites = self._leaf, self._own_elites

        evaluated_share = _EVALUATED if self._has_forms and draw() < 0.6 else 0.0
        shortest = _FIRST_ROUND * min(bulk**2, 50)
        stretch = max(1.0, _GROWTH * self.iterations / shortest)
        steps = int(shortest * stretch ** (draw() if draw() < _SHORT[data.is_tree] else 1))
        schedule = annealing.Schedule(
            temperature=heat,
            cooling=(cold / heat) ** (1 / steps),
            discount=discount,
            fading=discount / (0.7 * steps),
            evaluated_share=evaluated_share,
        )
        self._native.begin_round(self._origin, schedule)
        self._round_end = self.iterations + steps

    def _stagnates(self) -> bool:
        data, record, steps = self._data, self._native.record, self.iterations
        if self.best is None:
            difficulty = float(data.samples)
        else:
            avoidable = max(record.prediction_cost - data.floor, 0.0)
            difficulty = avoidable / data.error_cost + record.size
            if not self._has_forms and record.size <= 1 and avoidable <= EPSILON:
                return True
        # The more there is left to gain, the longer a lull must last to mean anything.
        room = min(1.0, len(self._problem.skeleton.nodes) / 15) * (4 if self._has_forms else 1)
        pace = steps / max(self.effort, 1)
        lull = min(4_000 * difficulty**3, 1_000 * self._problem.X.size, 3e6)
        lull *= min(1.0, 2_000 * pace)  # on large data, fewer steps
        patience = room * lull + min(3e4, 1e7 * pace) + 3 * _FIRST_ROUND
        confirmations = sum(score <= record.score + _SAME for score in self._scores_from_scratch)
        if confirmations >= _CONFIRMATIONS:
            return steps >= patience + 2 * record.step
        return steps >= 10 * (patience + record.step)
