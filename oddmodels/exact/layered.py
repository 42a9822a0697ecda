"""The search on a layered skeleton, where arcs may merge and layers may be full."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from itertools import permutations
from typing import NamedTuple

from oddmodels.exact.kernels import HIGH, HIGH_LEAF, LOW, LOW_LEAF, NO_LEAF
from oddmodels.exact.plan import ANY_STUMP, PASS, Plan
from oddmodels.exact.rooms import Room, Widths
from oddmodels.exact.shallow import Shallow
from oddmodels.exact.single import TreeSearch
from oddmodels.exact.thresholds import Answer, Walks

#: Ruling out fewer splits than this at once is not worth going through the wirings.
_WORTHWHILE = 10


class Front(NamedTuple):
    """
    The open nodes of a diagram that is being built layer by layer.

    Attributes
    ----------
    now, later
        The rows at each node of this layer that has no split yet, and at each node opened so far
        in the next. A solution is one plan for each, in that order.
    spare
        How many more nodes may be opened.
    widths
        The skeleton from this layer down.
    """

    now: tuple[int, ...]
    later: tuple[int, ...]
    spare: int
    widths: Widths

    def sending(self, *arcs: tuple[int, int]) -> Front:
        """The front once its first node has sent (target, rows). Targets past the end are new."""
        later = list(self.later)
        for target, rows in sorted(arcs):
            if target < len(later):
                later[target] |= rows
            else:
                later.append(rows)
        spare = self.spare - len(later) + len(self.later)
        return Front(self.now[1:], tuple(later), spare, self.widths)


class LayeredSearch(TreeSearch):
    """Below a node with two children, it goes through all ways of wiring the following layers."""

    def __init__(self, shallow: Shallow) -> None:
        super().__init__(shallow)
        self._fronts: dict[Front, Answer] = {}

    def forget(self) -> None:
        """Empty the caches."""
        super().forget()
        self._fronts.clear()

    def _needs_leaf(self, room: Room, child: Room) -> bool:
        return True

    def _passing(self, plan: Plan | None) -> Plan | None:
        return Plan(PASS, low=plan)

    def fork(self, room: Room, low: int, high: int, cutoff: int, splits: int) -> Answer:
        """The `below` of `Walks.two_sided` for a root whose children are both nodes."""
        # The larger side goes first: its choices cost more, so fewer of them survive.
        step = 1 if low.bit_count() >= high.bit_count() else -1
        front = Front((low, high)[::step], (), room.nodes - 3, room.widths[1:])
        cost, plans = self.complete(front, cutoff, splits)
        return cost, plans and plans[::step]

    def complete(self, front: Front, cutoff: int, splits: int = 1) -> Answer:
        """
        The least cost of the rows at a front, with a plan for each of its nodes.

        If the front stands for an interval of several `splits`, it may give just a lower bound.
        """
        now, later, spare, widths = front
        if not now:
            front = now, later, spare, widths = Front(later, (), spare, widths[1:])
            if not now:
                return 0, []

        # Unrolling: let each open node have a copy of all the nodes that it could reach.
        rooms = [self.rooms[widths, 1 + min(len(later), 2) + spare]] * len(now)
        if later:
            rooms += [self.rooms[widths[1:], 1 + spare]] * len(later)
        bound, plans = self.apart(now + later, rooms, cutoff)
        if bound >= cutoff or (not later and (len(now) == 1 or spare == 0 or len(widths) == 1)):
            return bound, plans

        if 1 < splits < _WORTHWHILE:
            return bound, None
        known = self._fronts.get(front)
        if known is not None and (known[1] is not None or known[0] >= cutoff):
            return known
        self.remember(2 + len(now) + len(later))
        known = cutoff, None
        for known in self._wirings(front, cutoff):
            if known[0] <= bound:
                break
            if splits > 1:
                return bound, None
        self._fronts[front] = known
        return known

    def _wirings(self, front: Front, cutoff: int) -> Iterator[Answer]:
        """Ever better solutions, over the split and the targets of the front's first node."""
        rows, opened, waiting = front.now[0], len(front.later), len(front.now) - 1
        fresh = min(front.spare, front.widths[1] - opened, 2)
        targets = range(opened + min(fresh, 1))

        def solution(
            feature: int, level: int, low: int | None, high: int | None, plans: list
        ) -> list:
            sides = (None if target is None else plans[waiting + target] for target in (low, high))
            return [Plan(feature, level, *sides), *plans[: waiting + opened]]

        stump, plan = self.solve(rows, self.rooms[front.widths, 1], cutoff)
        cost, plans = self.complete(front.sending(), cutoff - stump)
        if stump + cost < cutoff:
            yield (cutoff := stump + cost), [plan, *plans]

        def onward(target: int, some: int, limit: int) -> Answer:
            return self.complete(front.sending((target, some)), limit)

        def both(low: int, high: int, lows: int, highs: int, limit: int, splits: int) -> Answer:
            return self.complete(front.sending((low, lows), (high, highs)), limit, splits)

        wholes = []
        for target in targets:
            whole, plans = onward(target, rows, cutoff)
            wholes.append(whole)
            if whole < cutoff:
                yield (cutoff := whole), solution(PASS, 0, target, None, plans)

        pairs: list[tuple[int | None, int | None]] = [*permutations([None, *targets], 2)]
        if fresh == 2:
            pairs.append((opened, opened + 1))
        walks = None
        for low, high in pairs:
            new = sum(target is not None and target >= opened for target in (low, high))
            if not waiting and (new == front.spare or len(front.widths) == 2):
                if found := self._last_node(front, low, high, cutoff):
                    cutoff, feature, level = found
                    plans = [Plan(ANY_STUMP) for _ in range(opened + new)]
                    yield cutoff, solution(feature, level, low, high, plans)
                continue
            walks = walks or Walks(self.shallow, rows, self.shallow.splits(rows), cutoff)
            walks.best = cutoff
            if low is not None and high is not None:
                for f in range(len(self.shallow.table.columns)):
                    for level, plans in walks.two_sided(f, partial(both, low, high)):
                        yield walks.best, solution(f, level, low, high, plans)
            else:
                side, target = (LOW, high or 0) if low is None else (HIGH, low)
                below = partial(onward, target)
                for f, worthy in enumerate(walks.beside_leaf(side, wholes[target])):
                    for level, plans in walks.one_sided(f, side, worthy, below) if worthy else ():
                        yield walks.best, solution(f, level, low, high, plans)
            cutoff = walks.best

    def _last_node(
        self, front: Front, low: int | None, high: int | None, cutoff: int
    ) -> tuple[int, int, int] | None:
        """The cost, feature and level for a layer's last node when only stumps can follow."""
        later, stump = dict(enumerate(front.later)), self.rooms[front.widths, 1]
        joining = [0 if target is None else later.pop(target, 0) for target in (low, high)]
        others = sum(self.solve(rows, stump, cutoff)[0] for rows in later.values())
        if others >= cutoff:
            return None
        form = LOW_LEAF if low is None else HIGH_LEAF if high is None else NO_LEAF
        cost, feature, level, form = self.shallow.two_layers(
            front.now[0], form, cutoff - others, *joining
        )
        return (others + cost, feature, level) if form else None
