"""The structure of a diagram, and sending samples through it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from types import MappingProxyType
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np

from oddmodels.core.node import Leaf, Node, Target
from oddmodels.core.schema import Schema
from oddmodels.errors import InputError
from oddmodels.leaf_kinds import known_task


@dataclass(frozen=True)
class Graph:
    """What a `Diagram` consists of, checked. That class describes the fields, and adds the uses."""

    nodes: Mapping[int, Node]
    classes: tuple[Any, ...]
    schema: Schema
    root: Target = 0
    counts: Mapping[tuple[int, int], tuple[float, ...]] | None = field(default=None, compare=False)
    task: str = "classes"

    def __post_init__(self) -> None:
        known_task(self.task)
        object.__setattr__(self, "classes", tuple(self.classes))
        ordered = {u: self.nodes[u] for u in self.layer_of}
        object.__setattr__(self, "nodes", MappingProxyType(ordered))
        width = len(self.schema.names)
        for u, node in ordered.items():
            if not all(0 <= j < width for j in node.split.features):
                raise InputError(f"Node {u} tests a feature outside the {width} that exist.")

    def _layers(self) -> dict[int, int]:
        """Check the graph, and give each reachable node its longest distance from the root."""
        below: dict[int, list[int]] = {}
        arcs_into: dict[int, int] = {}
        waiting = self._nodes_among([self.root])
        while waiting:
            v = waiting.pop()
            arcs_into[v] = arcs_into.get(v, 0) + 1
            if v not in below:
                below[v] = self._nodes_among(self.nodes[v].targets)
                waiting += below[v]

        layers: dict[int, int] = {}
        arriving, depth = self._nodes_among([self.root]), 0
        while arriving:
            for v in arriving:
                arcs_into[v] -= 1
            ready = sorted({v for v in arriving if arcs_into[v] == 0})
            layers.update(dict.fromkeys(ready, depth))
            arriving, depth = [v for u in ready for v in below[u]], depth + 1
        if len(layers) != len(arcs_into):
            raise InputError("The diagram has a cycle. Every path must end at a leaf.")
        return layers

    def _nodes_among(self, targets: Sequence[Target]) -> list[int]:
        """Check some targets, and leave out the leaves."""
        inner = []
        for target in targets:
            if not isinstance(target, Leaf):
                if target not in self.nodes:
                    raise InputError(f"An arc leads to node {target!r}, which the diagram lacks.")
                inner.append(target)
            elif not 0 <= target.index < len(self.classes):
                raise InputError(f"{target} is not one of the {len(self.classes)} classes.")
        return inner

    @cached_property
    def layer_of(self) -> Mapping[int, int]:
        """Each node's layer: the length of the longest path to it."""
        return self._layers()

    @property
    def depth(self) -> int:
        """The number of layers; 0 for a bare leaf."""
        return 1 + max(self.layer_of.values(), default=-1)

    @property
    def tested_columns(self) -> list[str]:
        """The names of the columns that some node tests, from the root down."""
        tested = (j for node in self.nodes.values() for j in node.split.features)
        return list(dict.fromkeys(self.schema.parts[j][0].name for j in tested))

    def with_nodes(self, nodes: Mapping[int, Node], root: Target = 0) -> Self:
        """Another diagram over the same features and classes."""
        return replace(self, nodes=nodes, root=root, counts=None)


#: A graph, or whatever subclass of it a function was given.
G = TypeVar("G", bound=Graph)


class Passage(NamedTuple):
    """The samples that leave by each (node, side), and the number of each sample's leaf."""

    rows: dict[tuple[int, int], np.ndarray]
    predicted: np.ndarray


def send_through(diagram: Graph, X: np.ndarray, start: Target | None = None) -> Passage:
    """Send the encoded matrix `X` down from the root, or from `start`."""
    predicted = np.empty(len(X), dtype=np.intp)
    waiting: dict[int, list[np.ndarray]] = {}
    taken: dict[tuple[int, int], np.ndarray] = {}

    def send(rows: np.ndarray, target: Target) -> None:
        if isinstance(target, Leaf):
            predicted[rows] = target.index
        else:
            waiting.setdefault(target, []).append(rows)

    send(np.arange(len(X)), diagram.root if start is None else start)
    for u, node in diagram.nodes.items():
        if u in waiting:
            rows = parts[0] if len(parts := waiting.pop(u)) == 1 else np.concatenate(parts)
            positive = node.split.is_positive(X, rows)
            taken[u, 0], taken[u, 1] = rows[~positive], rows[positive]
            send(taken[u, 0], node.negative)
            send(taken[u, 1], node.positive)
    return Passage(taken, predicted)
