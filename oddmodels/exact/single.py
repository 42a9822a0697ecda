"""The best diagram below one node, by branch and bound over its split."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import accumulate, pairwise

from oddmodels.exact.kernels import HIGH, HIGH_LEAF, LOW, LOW_LEAF, NO_LEAF
from oddmodels.exact.plan import ANY_STUMP, Plan
from oddmodels.exact.rooms import Room, Rooms
from oddmodels.exact.shallow import Shallow
from oddmodels.exact.thresholds import Answer, Walks

#: The work charged for one step taken in Python.
STEP = 2000
_CACHE_BYTES = 200 << 20
#: How far past the cutoff a pass-through node is solved.
_BEYOND = 1.5


class TreeSearch:
    """
    The search on a tree skeleton, where the two sides of a node share only their node budget.

    Every method that takes a cutoff gives the least cost with its plan if that is under the
    cutoff, and otherwise a lower bound of at least the cutoff.
    """

    def __init__(self, shallow: Shallow) -> None:
        self.shallow, self.meter, self.rooms = shallow, shallow.meter, Rooms()
        self._classes = shallow.table.cost.shape[1]
        self._capacity = _CACHE_BYTES // (200 + len(shallow.table.rows) // 7)
        self._stored = 0
        self._heaviest = int(shallow.table.cost.max())

    def solve(self, rows: int, room: Room, cutoff: int) -> Answer:
        """The least cost of `rows` within `room`."""
        known = room.solved.get(rows)
        if known is not None:
            return known
        bound = room.bounds.get(rows, 0)
        if bound >= cutoff:
            return bound, None
        if room.nodes > 1 and self._resembles_a_failure(rows, room, cutoff):
            return cutoff, None
        self.remember()
        if room.nodes <= 1:
            leaf, stump = self.shallow.leaf_and_stump(rows)
            useful = room.nodes == 1 and stump < leaf
            known = room.solved[rows] = (stump, Plan(ANY_STUMP)) if useful else (leaf, None)
            return known
        for known in self.improvements(rows, room, cutoff):
            if known[0] <= bound:
                break
        room.recent.appendleft((rows, cutoff if known is None else known[0]))
        if known is None:
            room.bounds[rows] = cutoff
            return cutoff, None
        room.solved[rows] = known
        return known

    def _resembles_a_failure(self, rows: int, room: Room, cutoff: int) -> bool:
        """Whether a recent set's bound reaches the cutoff even without the rows that these lack."""
        self.meter.spend(len(room.recent) * (50 + rows.bit_length() // 16))
        absent, heaviest = self.shallow.everything ^ rows, self._heaviest
        for other, bound in room.recent:
            if bound >= cutoff and bound - heaviest * (other & absent).bit_count() >= cutoff:
                return True
        return False

    def remember(self, sets: int = 1) -> None:
        """Make room in the caches for an entry that holds this many sets of rows."""
        self.meter.spend(STEP)
        self._stored += sets
        if self._stored > self._capacity:
            self.forget()

    def forget(self) -> None:
        """Empty the caches."""
        self._stored = 0
        for room in self.rooms.values():
            room.solved.clear()
            room.bounds.clear()
            room.recent.clear()

    def improvements(
        self, rows: int, room: Room, cutoff: int, report: Callable[[float], None] | None = None
    ) -> Iterator[Answer]:
        """Ever better solutions under the cutoff, ending with the best. Reports its progress."""
        shallow, nodes, widths = self.shallow, room.nodes, room.widths
        leaf, stump = shallow.leaf_and_stump(rows)
        if nodes == 0 or stump == leaf:
            if leaf < cutoff:
                yield (cutoff := leaf), None
        elif stump < cutoff:
            yield (cutoff := stump), Plan(ANY_STUMP)
        if nodes <= 1 or cutoff <= 0:
            return
        if self._classes > nodes + 1 and shallow.class_bound(rows, nodes + 1) >= cutoff:
            return

        forks = nodes >= 3 and widths[1] >= 2
        if len(widths) == 2 or (nodes == 3 and forks):
            forms = NO_LEAF if forks else LOW_LEAF | HIGH_LEAF
            cost, feature, level, form = shallow.two_layers(rows, forms, cutoff)
            if form:
                low, high = (None if form == f else Plan(ANY_STUMP) for f in (LOW_LEAF, HIGH_LEAF))
                yield (cutoff := cost), Plan(feature, level, low, high)
            if len(widths) == 2 or cutoff <= 0:
                return
            forks = False

        splits = shallow.splits(rows)
        walks = Walks(shallow, rows, splits, cutoff)
        child = self.rooms[widths[1:], nodes - 1]
        worthy = {}
        if self._needs_leaf(room, child):
            # The pass-through node. Solved past the cutoff, it rules out all small leaves too.
            beyond = leaf + 1 if child.nodes <= 2 else int(_BEYOND * cutoff)
            whole, plan = self.solve(rows, child, min(leaf + 1, beyond))
            if whole < walks.best:
                walks.best = whole
                yield whole, self._passing(plan)
            worthy = {side: walks.beside_leaf(side, whole) for side in (LOW, HIGH)}

        def below(some: int, limit: int) -> Answer:
            return self.solve(some, child, limit)

        fork = partial(self.fork, room)
        features = range(len(splits.first) - 1)
        shares = _shares(splits.first) if report else []
        for f in features:
            if report:
                report(shares[f])
            for side, by_feature in worthy.items():
                if pairs := next(by_feature):
                    for level, plan in walks.one_sided(f, side, pairs, below):
                        sides = (None, plan) if side == LOW else (plan, None)
                        yield walks.best, Plan(f, level, *sides)
            if forks:
                for level, plans in walks.two_sided(f, fork):
                    yield walks.best, Plan(f, level, *plans)

    def _needs_leaf(self, room: Room, child: Room) -> bool:
        """Whether a leaf beside one child must be tried: not if a node is then left over."""
        return child.nodes == room.nodes - 1

    def _passing(self, plan: Plan | None) -> Plan | None:
        """The plan for a node that hands all its rows to `plan`. In a tree that can move up."""
        return plan

    def fork(self, room: Room, low: int, high: int, cutoff: int, splits: int) -> Answer:
        """The `below` of `Walks.two_sided` for a root whose children are both nodes."""
        rooms, widths, nodes = self.rooms, room.widths[1:], room.nodes - 1
        most = rooms[widths, nodes - 1].nodes
        plans = None
        for share in range(max(1, nodes - most), most + 1):
            parts = rooms[widths, share], rooms[widths, nodes - share]
            cost, found = self.apart((low, high), parts, cutoff)
            if cost < cutoff:
                cutoff, plans = cost, found
        return cutoff, plans

    def apart(self, sets: Sequence[int], rooms: Sequence[Room], cutoff: int) -> Answer:
        """The least total cost, and the plans, if each set of rows has a room to itself."""
        self.meter.spend(STEP)
        total, pending, plans = 0, [], []
        for j, (rows, room) in enumerate(zip(sets, rooms)):
            cost, plan = room.solved.get(rows) or (room.bounds.get(rows, 0), None)
            if rows not in room.solved:
                pending.append((room.nodes, rows.bit_count(), j, cost))
            total += cost
            plans.append(plan)
        # Cheap parts first: what they cost comes off the cutoff of the dear ones.
        for _, _, j, bound in sorted(pending):
            if total >= cutoff:
                break
            cost, plans[j] = self.solve(sets[j], rooms[j], cutoff - total + bound)
            total += cost - bound
        return total, plans


def _shares(first: list[int]) -> list[float]:
    """The share of a node's work that is done after each feature, by a rough guess."""
    efforts = list(accumulate(math.log2(1 + b - a) + 1e-9 for a, b in pairwise(first)))
    return [effort / efforts[-1] for effort in efforts]
