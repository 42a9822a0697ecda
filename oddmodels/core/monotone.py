"""Whether raising one column can ever move a diagram's prediction the wrong way."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from oddmodels.core.graph import Graph
from oddmodels.core.node import SIDES, Leaf, Node, Target
from oddmodels.core.regions import Region, axis_nodes, side_region, whole
from oddmodels.core.schema import Schema
from oddmodels.core.tables.labels import position
from oddmodels.errors import InputError, unknown

_SIGNS = {"increasing": 1, "decreasing": -1}
#: The (node, side) pairs by which an input goes from the root to a leaf.
Path = tuple[tuple[int, int], ...]


@dataclass(frozen=True)
class Monotone:
    """
    The demand that raising a feature, with all else unchanged, never lowers the prediction's rank.

    Attributes
    ----------
    sign
        -1 turns the ranks round.
    label
        The position of the one class that ranks above all others, which then rank alike.
    """

    feature: int
    sign: int = 1
    label: int | None = None

    @classmethod
    def of(
        cls, schema: Schema, classes: tuple[Any, ...], column: str | int, direction: str, label: Any
    ) -> Monotone:
        """The demand, from the user's words."""
        if not isinstance(direction, str) or direction not in _SIGNS:
            raise InputError(unknown("direction", direction, _SIGNS))
        owner, part = schema.part_of(column)
        if owner.kind == "category" or part > 0:
            raise InputError(
                f"{column!r} has no order to be monotone in. If its categories have one, make the "
                "column an ordered pandas.Categorical."
            )
        place = None if label is None else position(label, classes)
        if label is not None and place is None:
            raise InputError(unknown("label", label, classes))
        return cls(schema.features_of(column)[0], _SIGNS[direction], place)

    def ranks(self, classes: tuple[Any, ...], task: str) -> list[int]:
        """The rank of each leaf. Values rank by size, and other labels in their order."""
        if self.label is not None:
            return [self.sign * (k == self.label) for k in range(len(classes))]
        rising = sorted(set(classes)) if task == "values" else None
        return [self.sign * (rising.index(c) if rising else k) for k, c in enumerate(classes)]


class Reversal(NamedTuple):
    """
    Two paths that break a monotone demand, and the inputs that take them.

    Attributes
    ----------
    paths, values
        For the input with the lower value and then the other: its path, and the values of the
        demand's column with which it takes that.
    shared
        By name, the values that the other columns on the paths may have in both inputs.
    """

    paths: tuple[Path, Path]
    values: tuple[Region, Region]
    shared: Mapping[str, Region]


def reversals(
    diagram: Graph, demand: Monotone, unsure: Mapping[int, tuple[float, float]] | None = None
) -> Iterator[Reversal]:
    """
    Pairs of paths that break the demand, if any do. Missing values of its own column play no part.

    Two inputs go down together. They agree in all other columns, and the first stays below the
    second. For the nodes in `unsure`, only the least and the greatest possible threshold are known.
    Pairs are then listed only if they break the demand with any such thresholds.
    """
    nodes, schema = axis_nodes(diagram), diagram.schema
    own = schema.parts[demand.feature][0]
    if not any(demand.feature in node.split.features for node in nodes.values()):
        return
    least, most = _rank_ranges(nodes, demand.ranks(diagram.classes, diagram.task))
    turn: dict[Target, int] = {u: at for at, u in enumerate(nodes)}
    below, seen = _columns_below(nodes, schema), set()
    numbers = whole(own)._replace(others=0)
    waiting = [((diagram.root, diagram.root), Reversal(((), ()), (numbers, numbers), {}))]
    while waiting:
        (first, second), pair = waiting.pop()
        if most[first] <= least[second] or pair.values[0].low >= pair.values[1].high:
            continue
        if below:
            # Where paths merge, all that matters of the way is in the columns still to be tested.
            ahead = below[first] | below[second]
            state = (
                first,
                second,
                pair.values,
                frozenset(x for x in pair.shared.items() if x[0] in ahead),
            )
            if state in seen:
                continue
            seen.add(state)
        # The input that is further up moves, so that both pass a shared node one after the other.
        mover = int(turn.get(second, math.inf) < turn.get(first, math.inf))
        if isinstance(u := (first, second)[mover], Leaf):
            yield pair
            continue
        split = nodes[u].split
        for side in [split.constant_side] if split.is_constant else SIDES:
            paths, values, shared = list(pair.paths), list(pair.values), dict(pair.shared)
            paths[mover] += ((u, side),)
            if not split.is_constant:
                column, part = schema.parts[split.features[0]]
                threshold = unsure[u][side] if unsure and u in unsure else split.threshold
                region = side_region(column, part, threshold, side)
                if column is own:
                    region = values[mover] = values[mover] & region
                else:
                    region = shared[column.name] = shared.get(column.name, region) & region
                if not region:
                    continue
            target = nodes[u].targets[side]
            moved = Reversal((paths[0], paths[1]), (values[0], values[1]), shared)
            waiting.append(((first, target) if mover else (target, second), moved))


def _columns_below(nodes: Mapping[int, Node], schema: Schema) -> dict[Target, set[str]]:
    """For each node and leaf, the columns that are tested from there on; nothing for a tree."""
    arcs = [v for node in nodes.values() for v in node.targets]
    if sum(not isinstance(v, Leaf) for v in arcs) < len(nodes):
        return {}
    below: dict[Target, set[str]] = {v: set() for v in arcs}
    for u, node in reversed(list(nodes.items())):
        own = {schema.parts[j][0].name for j in node.split.features}
        below[u] = own | below[node.negative] | below[node.positive]
    return below


def _rank_ranges(
    nodes: Mapping[int, Node], ranks: list[int]
) -> tuple[dict[Target, int], dict[Target, int]]:
    """For each node and leaf, the least and the greatest rank of the leaves below it."""
    least: dict[Target, int] = {Leaf(k): rank for k, rank in enumerate(ranks)}
    most = dict(least)
    for u, node in reversed(list(nodes.items())):
        least[u] = min(least[v] for v in node.targets)
        most[u] = max(most[v] for v in node.targets)
    return least, most
