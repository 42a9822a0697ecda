"""From the first move of a solution to its diagram, by asking the search for each next move."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from formulations.core import Diagram, Leaf, Node, Problem, Split, Target
from formulations.core.node import between
from oddmodels.exact.compiled.machine import LEAF
from oddmodels.exact.runner import Runner
from oddmodels.exact.table import Table


@dataclass(eq=False)
class _Place:
    """The atoms at a node or leaf. A node has a feature, and the atoms and place of each side."""

    atoms: np.ndarray
    feature: int = 0
    sides: tuple[tuple[np.ndarray, _Place], ...] = ()


class Tracer:
    """Rebuilds solutions. Their parts are mostly in the cache; the others are solved again."""

    def __init__(self, problem: Problem, table: Table, runner: Runner) -> None:
        self._problem, self._table, self._runner = problem, table, runner

    def diagram(self, atoms: np.ndarray, layer: int, nodes: int, move: int, cost: int) -> Diagram:
        """The diagram of these atoms whose root, in `layer`, makes this move, within this cost."""
        root = _Place(atoms)
        self._make(move, [root], [], layer, nodes - 1, cost)
        found: dict[int, Node] = {}
        top = self._target(root, found, {})
        return self._problem.diagram(found, top)

    def _make(
        self, move: int, now: list[_Place], later: list[_Place], layer: int, spare: int, cost: int
    ) -> None:
        """Give the first open node its move, and complete the diagram."""
        table, place, opened = self._table, now[0], len(later)
        split, targets = move >> 16, ((move >> 8 & 255) - 1, (move & 255) - 1)
        if move:
            is_low = place.atoms
            if split:
                place.feature = f = int(table.numbering.searchsorted(split, "right")) - 1
                is_low = is_low & (table.rank[f, : len(is_low)] <= split - table.numbering[f])
            while len(later) <= max(targets):
                later.append(_Place(np.zeros_like(is_low)))
            for atoms, target in zip((is_low, place.atoms & ~is_low), targets):
                child = _Place(atoms) if target == LEAF else later[target]
                child.atoms = child.atoms | atoms
                place.sides += ((atoms, child),) * bool(atoms.any())
        self._complete(now[1:], later, layer, spare - len(later) + opened, cost)

    def _complete(
        self, now: list[_Place], later: list[_Place], layer: int, spare: int, cost: int
    ) -> None:
        """Go the way of `compiled.fronts.joint`, so that its answers are found again."""
        if not now:
            if not later:
                return
            now, later, layer = later, [], layer + 1
            first = int(np.argmax([np.count_nonzero(place.atoms) for place in now]))
            now[0], now[first] = now[first], now[0]
        runner, s = self._runner, self._runner.machine
        runner.load([p.atoms for p in now], [p.atoms for p in later], layer, spare)
        least, move = runner.run(s.joint, cost + 1, 1), s.move
        if least is None or least > cost:
            raise RuntimeError("The exact search lost a solution. Please report this as a bug.")
        if len(now) > 1 and not later and (s.is_tree or spare == 0 or layer + 1 == s.depth):
            for j, place in enumerate(now):
                self._complete([place], [], layer, 1 + spare - move if j else move - 1, least)
        else:
            self._make(move, now, later, layer, spare, least)

    def _target(self, place: _Place, nodes: dict[int, Node], known: dict[_Place, Target]) -> Target:
        """Add the node of a place, unless all its atoms end at one leaf or it can move up."""
        if place in known:
            return known[place]
        table, problem = self._table, self._problem
        targets = [self._target(child, nodes, known) for _, child in place.sides]
        target: Target = len(nodes)
        if not targets:
            gains = np.bincount(table.label, table.gain * place.atoms, len(problem.classes))
            target = Leaf(int(gains.argmax()))
        elif targets[0] != targets[-1]:
            step, column = (
                -1 if table.descending[place.feature] else 1,
                table.columns[place.feature],
            )
            small, large = (
                problem.X[table.rows[atoms], column] for atoms, _ in place.sides[::step]
            )
            split = Split.axis(column, between(small.max(), large.min()))
            nodes[len(nodes)] = Node(split, *targets[::step])
        elif isinstance(targets[0], Leaf) or problem.skeleton.is_tree:
            target = targets[0]
        else:
            nodes[len(nodes)] = Node.passing_to(targets[0])
        known[place] = target
        return target
