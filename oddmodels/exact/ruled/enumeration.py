"""Going through all diagrams of one size that might be wanted."""

from __future__ import annotations

import ctypes
from collections.abc import Callable

import numpy as np

from formulations.core import Diagram, Leaf, Node, Problem, Split
from formulations.core.ranks import Ranks, identical_rows
from formulations.rules.invariance import asymmetric_rule
from formulations.runtime.effort import Spend
from formulations.runtime.memory import cache_allowance
from oddmodels.exact.ruled import workspace
from oddmodels.exact.ruled.bounds import OPTION
from oddmodels.exact.ruled.demands import Demands
from oddmodels.exact.ruled.descent import descend
from oddmodels.exact.ruled.excesses import Excesses, LabelChoices, lane_weights, room, vectors
from oddmodels.exact.ruled.shapes import Wiring, wirings
from oddmodels.exact.ruled.wanted import Levels
from oddmodels.exact.ruled.workspace import COSTS, LOW_ROWS, RuledWorkspace
from warmstart.native.lanes import LANES, aligned

#: Enumerations that would need more bytes or nodes than these are not begun.
MOST_BYTES, MOST_NODES = 2**30, 64
#: After so many useless diagrams, the rows of a quotient are written anew at the present level.
_STALE = 50
_SHAPE = 300_000  # the effort of setting one up


#: The rows that a placed wiring could break: a fingerprint, and the number of those priced.
Faced = frozenset[tuple[float, int]]


class Enumeration:
    """Offers every diagram that might be wanted, but for those that a smaller one stands for."""

    def __init__(self, levels: Levels, spend: Spend) -> None:
        self._problem = problem = levels.problem
        self._wanted, self._level, self._demands = levels.wanted, levels.level, levels.demands
        self._first, self._group = identical_rows(problem.X, spend)
        self._ranks = Ranks(problem.X, spend)
        self._is_symmetric = problem.skeleton.is_tree or asymmetric_rule(problem) is None
        self._random = np.random.default_rng(0)
        self._words: dict[object, int] = {}
        self._s: RuledWorkspace | None = None
        self._excesses: Excesses | None = None
        self._weights, self._lanes = np.empty(0), np.empty(0)

    def fits(self, size: int) -> bool:
        """Whether the arrays for this size stay within the limits."""
        demands, (n, features) = self._demands(size)[0], self._problem.X.shape
        n, classes = len(self._first), len(self._problem.classes)
        depth = min(size, self._problem.skeleton.depth) + 1
        words = depth * n * (features + LANES * (COSTS + classes)) + size * self._options() * 16
        words += 3 * n * classes * len(demands.priced) + 3 * size * features * len(demands)
        if "visits" in demands.matrices:
            words += 4 * size * n * np.count_nonzero(np.diff(demands.matrices["visits"].indptr))
        return size <= MOST_NODES and self._options() <= OPTION and 8 * words <= MOST_BYTES

    def _options(self) -> int:
        cuts = sum(self._ranks.top) + 2 * (len(self._ranks.top) + 1)
        return cuts * len(self._problem.classes) * (len(self._problem.classes) - 1)

    def run(
        self, size: int, weights: Callable[[], np.ndarray], over: Callable[[], bool], spend: Spend
    ) -> None:
        """Go through the diagrams of exactly `size` nodes, unless `over` ends it sooner."""
        self._allocate(size)
        for wiring in wirings(self._problem.skeleton, size):
            done: list[Faced] = []
            for places in wiring.placements(self._problem.skeleton):
                while not over() and not self._shape(wiring, places, done, weights(), over, spend):
                    pass
                if over():
                    return
                if self._is_symmetric:
                    break

    def _word(self, key: object) -> int:
        """A random word that is the same for the same key."""
        return self._words.setdefault(key, int(self._random.integers(-(2**63), 2**63 - 1)))

    def _allocate(self, size: int) -> None:
        n, features = len(self._first), len(self._problem.features)
        classes, depth = len(self._problem.classes), min(size, self._problem.skeleton.depth) + 1
        if (s := self._s) is None:
            s = self._s = RuledWorkspace()
            s.rows, s.features, s.classes, s.idle = n, features, classes, _idle(self._problem)
            s.rank = np.vstack([self._ranks.rank[self._first].T, np.zeros(n, dtype=np.int64)])
            s.mark = self._random.integers(-(2**63), 2**63 - 1, (n, 2))
            s.feature_key = self._random.integers(-(2**63), 2**63 - 1, features + 1)
            s.order = np.sort(s.rank << 32 | np.arange(n), axis=1).ravel()
            s.member, s.allowed = np.zeros(n), np.zeros((2, features + 1))
            s.gain, s.totals = aligned(n, LANES), aligned(2 * classes, LANES)
            slots = 2 ** int(np.clip(2 * np.log2(sum(self._ranks.top) + 1) + 4, 10, 20))
            while slots > 2**14 and slots * 8 * (4 + LANES) > cache_allowance():
                slots //= 2
            s.keys, s.values = aligned(slots, 4), aligned(slots, LANES)
            s.room, s.seen = aligned(1, LANES), aligned(min(16 * slots, 2**18), 2)
            s.reads_uses = "uses" in self._problem.terms
        order = np.zeros(depth * (features + 1) * n + n + 1, dtype=np.int64)
        order[: s.rank.size] = s.order[: s.rank.size]
        s.order, s.count, s.stack = order, np.full(depth, n), np.zeros((depth, 160))
        s.sums = aligned(depth * (n + 2) * (COSTS + classes), LANES)
        s.cuts = np.zeros((depth * (n + 2), 3), dtype=np.int64)
        s.sequence, s.ranking, s.run_end = np.zeros((3, size, self._options()), dtype=np.int64)
        s.options = np.zeros((s.ranking.size, LOW_ROWS + 1), dtype=np.int64)
        s.option_bounds, s.floor = aligned(s.ranking.size, LANES), aligned(size, LANES)
        s.listed, s.highest, s.span = np.zeros(size), np.zeros(size), np.zeros((size, 2))
        s.chosen, s.at = np.zeros((size, LOW_ROWS + 1)), np.zeros((size + 1, n))

    def _weigh(self, s: RuledWorkspace, demands: Demands, weights: np.ndarray) -> Excesses:
        """Bring the predictions' lanes up to date."""
        if self._excesses is None or self._excesses.demands is not demands:
            self._excesses, self._weights = Excesses(demands, self._group), np.empty(0)
        if not np.array_equal(weights, self._weights):
            self._weights, self._lanes = weights, lane_weights(demands, weights)
            predictions = self._excesses.predictions
            s.cost = vectors(predictions, self._lanes)
            s.cost_excess, s.cost_rows = predictions.excess, predictions.rows
            self._words.clear()
        return self._excesses

    def _shape(
        self,
        wiring: Wiring,
        places: tuple[int, ...],
        done: list[Faced],
        weights: np.ndarray,
        over: Callable[[], bool],
        spend: Spend,
    ) -> bool:
        """Go through one placed wiring. False if it has to be done again."""
        s, size = self._s, len(places)
        assert s is not None
        demands, level = self._demands(size)
        excesses, children = self._weigh(s, demands, weights), np.reshape(wiring.children, (-1, 2))
        structure, visits = excesses.of_shape(children, places)
        spend(_SHAPE + 10 * (structure.excess.size + visits.excess.size))
        least = excesses.predictions.least + structure.least + visits.least
        slack = demands.upper(level) - least
        if (slack < 0).any():
            return True
        # A placement adds nothing if it faces all the rows that an earlier one did.
        faced = (
            frozenset() if self._is_symmetric else _faced(demands, slack, least, structure, visits)
        )
        if any(earlier <= faced for earlier in done):
            return True

        self._wire(s, wiring, places, bool(self._lanes[visits.rows].any()))
        self._charge(s, structure, visits, slack)
        usable = demands.usable(demands.slack(level, range(size, size + 1)))
        s.usable = np.append(usable, True)
        s.limits_features = int(excesses.uses.excess[1::2][usable].any())
        useless = 0

        def listen() -> bool:
            nonlocal useless, level
            effort, s.effort = s.effort, 0
            if s.event == workspace.FOUND:
                effort += 5_000
                value = demands.value(least + s.load[size])
                if not self._wanted.knows(~s.at[size][self._group], size, value):
                    self._wanted.offer(self._diagram(s, places))
                    useless, effort = useless + (self._level(size) == level), effort + 300_000
            spend(effort)
            if (now := self._level(size)) < level:
                level = now
                s.slack[:] = demands.upper(level) - least
                s.room[0] = room(s.slack, self._lanes)
            is_stale = useless > _STALE and self._demands(size)[0] is not demands
            return not (is_stale or over())

        finished = _descend(s, listen)
        done += [faced] * finished
        return finished

    def _wire(
        self, s: RuledWorkspace, wiring: Wiring, places: tuple[int, ...], tolls: bool
    ) -> None:
        """Tell the kernels the wiring. With `tolls`, the lanes count visits, so places matter."""
        children, size = np.reshape(wiring.children, (-1, 2)), len(places)
        s.child, s.tested = children, np.zeros(s.features + 1)
        s.layer_end = ends = np.repeat(np.cumsum(wiring.widths), wiring.widths)
        s.merged = np.bincount(children[children >= 0], minlength=size) > 1
        s.joins = np.array([end < size and s.merged[end : ends[end]].any() for end in ends])
        kinds = [0] * (size + 1)  # the last is that of a leaf
        for v in reversed(range(size)):
            below = [(kinds[u], tolls and u >= 0 and places[u]) for u in children[v].tolist()]
            kinds[v] = self._word(tuple(below))
        s.kind, s.shape_key = np.array(kinds[:size]), int(self._random.integers(2**63))

    def _charge(
        self, s: RuledWorkspace, structure: LabelChoices, visits: LabelChoices, slack: np.ndarray
    ) -> None:
        """Tell the kernels what each choice adds to the rows, and how much those allow."""
        size, tolls = len(s.child), self._lanes[visits.rows].any()
        s.choice, s.choice_excess = vectors(structure, self._lanes), structure.excess
        s.first_arc = size * (s.features + 1)
        s.first_use = s.first_arc + 2 * size * s.classes
        s.visit = vectors(visits, self._lanes) if tolls else np.zeros((0, LANES))
        s.visit_excess, s.visit_rows = visits.excess.T, visits.rows
        by_node = visits.excess.reshape(size, 2 * s.rows, len(visits.rows))
        s.reads_visits = np.asarray(by_node.any(axis=1))
        s.slack, s.room[0] = slack, room(slack, self._lanes)
        s.load = np.zeros((2 * size + 2, len(slack)))
        s.load_bits = s.load.view(np.int64)

    def _diagram(self, s: RuledWorkspace, places: tuple[int, ...]) -> Diagram:
        nodes = {}
        for u, (f, threshold, *leaves, _), children in zip(
            places, s.chosen.tolist(), s.child.tolist()
        ):
            is_constant = f == s.features
            split = (
                Split.constant(threshold == 0) if is_constant else self._ranks.split(f, threshold)
            )
            targets = (Leaf(k) if v < 0 else places[v] for v, k in zip(children, leaves))
            nodes[u] = Node(split, *targets)
        return self._problem.diagram(nodes)


def _descend(s: RuledWorkspace, listen: Callable[[], bool]) -> bool:
    """Run the kernel until `listen` returns false or raises. True if it got to the end."""
    errors: list[BaseException] = []

    @ctypes.CFUNCTYPE(None)
    def listener() -> None:
        try:
            s.halted = not listen()
        except BaseException as error:  # it cannot pass through the kernel
            errors.append(error)

    s.listener, s.halted = ctypes.cast(listener, ctypes.c_void_p).value or 0, 0
    descend(s)
    if errors:
        raise errors.pop()
    return not s.halted


def _idle(problem: Problem) -> int:
    """Which splits that send all rows one way the rules and the objective could need."""
    matrices = list(problem.rule_rows.matrices.items())
    if problem.pieces:
        if problem.pieces.denominators.matrices.keys() - {"predicts"}:
            return workspace.ANY_IDLE
        matrices += problem.pieces.numerators.matrices.items()
    idle = workspace.NO_IDLE if problem.skeleton.is_tree else workspace.PASS_THROUGH
    for term, matrix in matrices:
        if term in ("tests", "uses") and matrix.min() < 0:
            return workspace.ANY_IDLE
        is_cap = term == "used" and matrix.min() >= 0 and not np.ptp(matrix.toarray(), axis=1).any()
        if term not in ("predicts", "uses") and not is_cap:
            idle = workspace.ANY_CONSTANT
    return idle


def _faced(demands: Demands, slack: np.ndarray, least: np.ndarray, *parts: LabelChoices) -> Faced:
    """A fingerprint of each row that a shape's choices could break."""
    random = np.random.default_rng(0)
    most, mark = np.zeros(len(demands)), slack.copy()
    mark[: demands.pieces] = least[: demands.pieces]
    for part in parts:
        most[part.rows] += part.excess.sum(axis=0)
        mark[part.rows] += random.random(len(part.excess)) @ part.excess
    most[demands.priced] = np.inf
    marks = zip(mark.tolist(), np.where(most == np.inf, np.arange(len(mark)), -1).tolist())
    return frozenset(mark for mark, breakable in zip(marks, most > slack) if breakable)
