"""From the first move of a solution to its diagram, by asking the search for each next move."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from oddmodels.core import Diagram, Leaf, Node, Problem, Split, Target
from oddmodels.core.node import between
from oddmodels.exact.table import Table
from oddmodels.exact.worker import Worker
from oddmodels.native import exact as native


@dataclass(eq=False)
class _Place:
    """The items at a node or leaf. A node has a feature, and the items and place of each side."""

    items: np.ndarray
    feature: int = 0
    sides: tuple[tuple[np.ndarray, _Place], ...] = ()


class Tracer:
    """Rebuilds solutions. Their parts are mostly in the cache; the others are solved again."""

    def __init__(self, problem: Problem, table: Table, worker: Worker) -> None:
        self._problem, self._table, self._worker = problem, table, worker

    def diagram(
        self, items: np.ndarray, layer: int, nodes: int, move: native.Move, cost: int
    ) -> Diagram:
        """The diagram of these items whose root, in `layer`, makes this move, within this cost."""
        root = _Place(items)
        self._make(move, [root], [], layer, native.spare(nodes), cost)
        return self._assembled(root)

    def looking_ahead(self, items: np.ndarray, layer: int, width: int) -> Diagram:
        """A good subtree from this layer down, in which each node has tried so many splits."""
        root, depth = _Place(items), self._problem.skeleton.depth

        def grow(place: _Place, layer: int) -> None:
            if layer + 2 >= depth:
                self._complete([place], [], layer, 2, native.INFINITE - 1)
            elif split := self._worker.look_ahead(place.items, layer, width).move.split:
                for child in self._divide(place, split):
                    grow(child, layer + 1)

        grow(root, layer)
        return self._assembled(root)

    def from_splits(self, items: np.ndarray, splits: Iterator[int]) -> Diagram:
        """The tree with these splits, each before its low and its high subtree. 0 is a leaf."""
        waiting = [root := _Place(items)]
        for split in splits:
            place = waiting.pop()
            waiting += self._divide(place, split)[::-1] if split else []
        return self._assembled(root)

    def _divide(self, place: _Place, split: int) -> list[_Place]:
        """Give a place a split, and each side a new place."""
        is_low = self._low_side(place, split)
        children = [_Place(is_low), _Place(place.items & ~is_low)]
        place.sides = tuple((child.items, child) for child in children if child.items.any())
        return children

    def _low_side(self, place: _Place, split: int) -> np.ndarray:
        table = self._table
        place.feature = f = int(table.numbering.searchsorted(split, "right")) - 1
        return place.items & (table.rank[f, : len(place.items)] <= split - table.numbering[f])

    def _assembled(self, root: _Place) -> Diagram:
        found: dict[int, Node] = {}
        top = self._target(root, found, {})
        return self._problem.diagram(found, top)

    def below(
        self,
        split: Split,
        sides: Sequence[np.ndarray],
        opened: Sequence[int],
        layer: int,
        spare: int,
        cost: int,
    ) -> Diagram:
        """The diagram with this split in `layer`, whose `opened` sides go on within this cost."""
        places, known = [_Place(items) for items in sides], dict[_Place, Target]()
        self._complete([places[side] for side in opened], [], layer + 1, spare, cost)
        found: dict[int, Node] = {}
        targets = [self._target(place, found, known) for place in places]
        found[root := len(found)] = Node(split, *targets)
        return self._problem.diagram(found, root)

    def _make(
        self,
        move: native.Move,
        now: list[_Place],
        later: list[_Place],
        layer: int,
        spare: int,
        cost: int,
    ) -> None:
        """Give the first open node its move, and complete the diagram."""
        place, opened = now[0], len(later)
        split, targets = move.split, (move.low, move.high)
        if split or max(targets) != native.LEAF:
            is_low = self._low_side(place, split) if split else place.items
            while len(later) <= max(targets):
                later.append(_Place(np.zeros_like(is_low)))
            for items, target in zip((is_low, place.items & ~is_low), targets):
                child = _Place(items) if target == native.LEAF else later[target]
                child.items = child.items | items
                place.sides += ((items, child),) * bool(items.any())
        self._complete(now[1:], later, layer, spare - len(later) + opened, cost)

    def _complete(
        self, now: list[_Place], later: list[_Place], layer: int, spare: int, cost: int
    ) -> None:
        """Go the way of the native `solve_frontier`, so that its answers are found again."""
        if not now:
            if not later:
                return
            now, later, layer = later, [], self._worker.layers.below(layer)
            first = int(np.argmax([np.count_nonzero(place.items) for place in now]))
            now[0], now[first] = now[first], now[0]
        sets = [place.items for place in now], [place.items for place in later]
        answer = self._worker.solve(*sets, layer, spare, cost + 1)
        if answer.cost > cost:
            raise RuntimeError("The exact search lost a solution. Please report this as a bug.")
        if answer.share:
            for j, place in enumerate(now):
                nodes = 2 + spare - answer.share if j else answer.share
                self._complete([place], [], layer, native.spare(nodes), answer.cost)
        else:
            self._make(answer.move, now, later, layer, spare, answer.cost)

    def _target(self, place: _Place, nodes: dict[int, Node], known: dict[_Place, Target]) -> Target:
        """Add the node of a place, unless all its items end at one leaf or it can move up."""
        if place in known:
            return known[place]
        table, problem = self._table, self._problem
        targets = [self._target(child, nodes, known) for _, child in place.sides]
        target: Target = len(nodes)
        if not targets:
            target = table.leaf(place.items, sum(not other.sides for other in known))
        elif targets[0] != targets[-1]:
            step = -1 if table.descending[place.feature] else 1
            small, large = (table.samples[items] for items, _ in place.sides[::step])
            nodes[len(nodes)] = Node(self._split(place.feature, small, large), *targets[::step])
        elif isinstance(targets[0], Leaf) or problem.skeleton.is_tree:
            target = targets[0]
        else:
            nodes[len(nodes)] = Node.passing_to(targets[0])
        known[place] = target
        return target

    def _split(self, feature: int, small: np.ndarray, large: np.ndarray) -> Split:
        """The split of one of a feature's columns that lies midway between two sets of samples."""
        X, columns = self._problem.X, self._table.columns[feature]
        gaps = ((j, X[small, j].max(), X[large, j].min()) for j in columns)
        return next(Split.axis(j, between(low, high)) for j, low, high in gaps if low < high)
