"""Going through all diagrams of one size that the pool might take."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property

import numpy as np

from formulations.rules.invariance import asymmetric_rule
from oddmodels.core import Diagram, Leaf, Node, Split
from oddmodels.core.ranks import Ranks, identical_rows
from oddmodels.exact.ruled.activities import (
    LANES,
    Activities,
    Choices,
    surrogate_slack,
    surrogates_of,
)
from oddmodels.exact.ruled.constraints import Constraints
from oddmodels.exact.ruled.levels import Levels
from oddmodels.exact.ruled.shapes import LEAF, Wiring, wirings
from oddmodels.exact.ruled.workspace import Solution, Table, Tables, ThresholdRules, Workspace
from oddmodels.runtime.effort import Spend

#: Enumerations that would need more bytes, nodes, or options for a node are not begun.
MOST_BYTES, MOST_NODES, MOST_OPTIONS = 2**30, 64, 2**24 - 1
#: After so many useless diagrams, a quotient's constraints are written anew at the present level.
_STALE = 50
#: The work of setting up a shape, of looking at a diagram, and of offering it.
_SHAPE, _LOOK, _OFFER = 300_000, 5_000, 300_000

#: The constraints that a placed wiring could break: for each a fingerprint, and its number if it
#: is dualised.
Breakable = frozenset[tuple[float, int]]


class Enumeration:
    """Offers every diagram that the pool might take, unless a smaller one stands for it."""

    def __init__(self, levels: Levels, spend: Spend) -> None:
        self._levels, self._problem = levels, levels.problem
        self._distinct, self._group = identical_rows(self._problem.X, spend)
        self._ranks = Ranks(self._problem.X, spend)
        self._is_symmetric = (
            self._problem.skeleton.is_tree or asymmetric_rule(self._problem) is None
        )
        self._surrogates: _Surrogates | None = None

    @cached_property
    def _workspace(self) -> Workspace:
        return Workspace(self._problem, self._ranks, self._distinct)

    def fits(self, size: int) -> bool:
        """Whether the arrays for this size stay within the limits."""
        problem, constraints = self._problem, self._levels.constraints(size)[0]
        samples, features, classes = len(self._distinct), problem.X.shape[1], len(problem.classes)
        options = (sum(self._ranks.top) + 2 * (features + 1)) * classes * (classes - 1)
        depths = min(size, problem.skeleton.depth) + 1
        words = (
            depths * samples * (features + LANES * (4 + classes))  # sorted samples, and cuts
            + 16 * size * options
            + 3 * samples * classes * len(constraints.dualised)  # predictions
            + 3 * size * features * len(constraints)  # tests and uses
            + 4 * size * samples * len(constraints.visit_readers)
        )
        # Wirings are listed by the skeleton's places, which a deeper tree does not have.
        most = problem.skeleton.depth if problem.skeleton.is_unlimited else MOST_NODES
        return size <= most and options <= MOST_OPTIONS and 8 * words <= MOST_BYTES

    def run(
        self,
        size: int,
        multipliers: Callable[[], np.ndarray],
        is_over: Callable[[], bool],
        spend: Spend,
    ) -> None:
        """Go through the diagrams of exactly `size` nodes, unless it `is_over` sooner."""
        for wiring in wirings(self._problem.skeleton, size):
            done: list[Breakable] = []
            for places in wiring.placements(self._problem.skeleton):
                is_done = False
                while not is_done and not is_over():
                    is_done = self._go_through(wiring, places, done, multipliers(), is_over, spend)
                if is_over():
                    return
                if self._is_symmetric:
                    break

    def _surrogates_for(self, constraints: Constraints, multipliers: np.ndarray) -> _Surrogates:
        """The last ones, with the bounds that are cached under them, if they still apply."""
        last = self._surrogates
        if last is None or last.activities.constraints is not constraints:
            activities = Activities(constraints, self._group)
        elif np.array_equal(multipliers, last.multipliers):
            return last
        else:
            activities = last.activities
        self._workspace.forget_bounds()
        self._surrogates = _Surrogates(activities, multipliers)
        return self._surrogates

    def _go_through(
        self,
        wiring: Wiring,
        places: tuple[int, ...],
        done: list[Breakable],
        multipliers: np.ndarray,
        is_over: Callable[[], bool],
        spend: Spend,
    ) -> bool:
        """Go through one placed wiring. False if it has to be done again."""
        levels, size = self._levels, len(places)
        constraints, level = levels.constraints(size)
        surrogates = self._surrogates_for(constraints, multipliers)
        activities = surrogates.activities
        structure, visits = activities.of_shape(np.reshape(wiring.children, (-1, 2)), places)
        spend(_SHAPE + 10 * (structure.activities.size + visits.activities.size))
        least = activities.predictions.least + structure.least + visits.least
        slack = constraints.upper(level) - least
        if (slack < 0).any():
            return True
        # A placement adds nothing if it could break all constraints that an earlier one could.
        breakable: Breakable = frozenset()
        if not self._is_symmetric:
            breakable = _breakable(constraints, slack, least, structure, visits)
        if not self._problem.rule_rows.thresholds and any(some <= breakable for some in done):
            return True

        usable = constraints.usable(constraints.slack(level, range(size, size + 1)))
        thresholds = self._workspace.threshold_rules(places)
        tables = surrogates.tables(structure, visits, thresholds, size, slack, usable)
        shape = self._workspace.shape(wiring, places, tables.visits.costs is not None)
        solution = Solution(size, len(self._distinct), len(constraints))
        useless = own_work = 0

        def announce() -> None:
            nonlocal useless, own_work
            own_work = _LOOK
            value = constraints.value(least + solution.activities)
            if not levels.pool.knows(solution.predicted[self._group], size, value):
                levels.pool.offer(self._adjusted(self._diagram(solution, wiring, places), spend))
                useless += levels.level(size) == level
                own_work += _OFFER

        def goes_on(work: int) -> bool:
            nonlocal level, own_work
            work, own_work = work + own_work, 0
            spend(work)
            if (now := levels.level(size)) < level:
                level = now
                tables.slack[:] = constraints.upper(level) - least
                tables.surrogate_slack[:] = surrogate_slack(tables.slack, surrogates.lanes)
            is_stale = useless > _STALE and levels.constraints(size)[0] is not constraints
            return not (is_stale or is_over())

        is_done = self._workspace.descend(shape, tables, solution, announce, goes_on)
        if is_done:
            done.append(breakable)
        return is_done

    def _adjusted(self, diagram: Diagram, spend: Spend) -> Diagram:
        """A proof needs all thresholds tried, where others give up after a while."""
        problem = self._problem
        if not problem.rule_rows.read_thresholds:
            return diagram

        def goes_on() -> bool:
            spend(_OFFER)
            return True

        return problem.adjusted(problem.route(diagram), goes_on).diagram

    def _diagram(self, solution: Solution, wiring: Wiring, places: tuple[int, ...]) -> Diagram:
        nodes = {}
        for v, place in enumerate(places):
            feature, threshold = int(solution.features[v]), int(solution.thresholds[v])
            if feature == len(self._problem.features):
                split = Split.constant(threshold == 0)
            else:
                split = self._ranks.split(feature, threshold)
            sides = zip(wiring.children[2 * v : 2 * v + 2], solution.labels[v].tolist())
            targets = (Leaf(label) if child == LEAF else places[child] for child, label in sides)
            nodes[place] = Node(split, *targets)
        return self._problem.diagram(nodes)


class _Surrogates:
    """The surrogate constraints around some multipliers, and the tables of costs under them."""

    def __init__(self, activities: Activities, multipliers: np.ndarray) -> None:
        self.activities, self.multipliers = activities, multipliers
        self.lanes = surrogates_of(activities.constraints, multipliers)
        self._predictions = Table.of(activities.predictions, self.lanes)

    def tables(
        self,
        structure: Choices,
        visits: Choices,
        thresholds: ThresholdRules,
        size: int,
        slack: np.ndarray,
        usable: np.ndarray,
    ) -> Tables:
        """The tables for one shape, in which the features of the mask `usable` can be tested."""
        activities_of_use = self.activities.uses.activities[1::2][: len(usable)]
        return Tables(
            predictions=self._predictions,
            visits=Table.of_visits(visits, self.lanes, size),
            structure=Table.of(structure, self.lanes),
            thresholds=thresholds,
            slack=slack,
            surrogate_slack=surrogate_slack(slack, self.lanes),
            usable=np.append(usable, True),
            limits_features=bool(activities_of_use[usable].any()),
            reads_uses="uses" in self.activities.constraints.problem.terms,
        )


def _breakable(
    constraints: Constraints, slack: np.ndarray, least: np.ndarray, *parts: Choices
) -> Breakable:
    """A fingerprint of each constraint that a shape's choices could break."""
    random = np.random.default_rng(0)
    most, mark = np.zeros(len(constraints)), slack.copy()
    mark[: constraints.pieces] = least[: constraints.pieces]
    for part in parts:
        most[part.constraints] += part.activities.sum(axis=0)
        mark[part.constraints] += random.random(len(part.activities)) @ part.activities
    most[constraints.dualised] = np.inf
    marks = zip(mark.tolist(), np.where(most == np.inf, np.arange(len(mark)), -1).tolist())
    return frozenset(mark for mark, can_break in zip(marks, most > slack) if can_break)
