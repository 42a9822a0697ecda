"""The story of one construction, replayed from the native builder's log."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from oddmodels.core import Diagram, Leaf, Node, Problem, Split, Target
from warmstart.steering import steering_costs


@dataclass(frozen=True)
class Step:
    """
    One decision of a construction.

    Attributes
    ----------
    kind
        "split", "pure_flow", "merge", "prune", "repair", or "leaf" when no node is built.
    text
        The decision in a sentence.
    diagram
        The diagram after it, numbered by skeleton place, with open arcs at their cheapest leaf.
    nodes
        The places that it changed.
    figures
        The `objective` after it, and where they apply `rows` (the number of samples),
        `entropy_gain` or `entropy_increase`. Entropies are in bits, summed over the samples
        (thesis 3-2).
    """

    kind: str
    text: str
    diagram: Diagram
    nodes: tuple[int, ...]
    figures: Mapping[str, float]


@dataclass(frozen=True)
class Recording:
    """A construction's diagram and the steps that led to it; None and no steps if it found none."""

    diagram: Diagram | None
    steps: tuple[Step, ...]


class Replay:
    """Rebuilds a diagram decision by decision. Arc 2u + side leaves node u."""

    def __init__(self, problem: Problem) -> None:
        self.problem, self.cost = problem, steering_costs(problem)
        self.steps: list[Step] = []
        self._nodes: dict[int, Node] = {}
        self._rows: dict[int, np.ndarray] = {}
        self._merged: dict[int, list[int]] = {}
        self._arcs_into: dict[int, list[int]] = {}

    def split(self, v: int, split: Split, gain: float) -> None:
        """Node `v` gets its test."""
        arcs = self._arcs_into.get(v, [])
        rows = self._rows_on(arcs) if v else np.arange(len(self.problem.X))
        positive = split.is_positive(self.problem.X, rows)
        self._rows[2 * v], self._rows[2 * v + 1] = rows[~positive], rows[positive]
        self._nodes[v] = Node(split, self._leaf([2 * v]), self._leaf([2 * v + 1]))
        self._point(arcs, v)
        text = f"Node {v} splits its {len(rows)} samples on {self.problem.schema.describe(split)}."
        self._add("split", text, [v], rows=len(rows), entropy_gain=gain)

    def pure_flow(self, arc: int) -> None:
        """An arc is pure enough to end at its leaf."""
        label = self.problem.classes[self._leaf([arc]).index]
        text = f"The {_name(arc)} is pure enough to end at leaf {label}."
        self._add("pure_flow", text, [arc // 2], rows=len(self._rows[arc]))

    def merge(self, kept: int, gone: int, increase: float) -> None:
        """Two flows join."""
        arcs = self._merged[kept] = self._merged.get(kept, [kept]) + self._merged.get(gone, [gone])
        self._point(arcs, self._leaf(arcs))
        text = f"The {_name(gone)} joins the {_name(kept)}, to fit the next layer."
        rows = len(self._rows_on(arcs))
        self._add("merge", text, [a // 2 for a in arcs], rows=rows, entropy_increase=increase)

    def link(self, arc: int, v: int) -> None:
        """An arc is promised to node `v`. It stays at a leaf until `v` splits."""
        self._arcs_into.setdefault(v, []).append(arc)

    def close(self) -> None:
        """Merged arcs whose samples could not be split go back to their own leaves."""
        for v, arcs in self._arcs_into.items():
            if v not in self._nodes and len(arcs) > 1:
                for arc in arcs:
                    self._point([arc], self._leaf([arc]))
                text = f"No split was found for node {v}, so its arcs end at leaves."
                self._add("prune", text, [arc // 2 for arc in arcs])

    def prune(self, v: int) -> None:
        """Node `v` goes."""
        for arc in self._arcs_into[v]:
            self._point([arc], self._leaf([arc]))
        text = f"Node {v} is pruned: it saves no more than it costs."
        self._add("prune", text, [v, *(arc // 2 for arc in self._arcs_into[v])])

    def repair(self) -> None:
        """Double arcs become pass-through nodes."""
        for u, node in self.steps[-1].diagram.nodes.items():
            if node.negative == node.positive:
                self._nodes[u] = Node.passing_to(node.negative)
                text = f"Both arcs of node {u} have one target, so it now passes samples through."
                self._add("repair", text, [u])

    def _rows_on(self, arcs: Iterable[int]) -> np.ndarray:
        return np.sort(np.concatenate([self._rows[arc] for arc in arcs]))

    def _leaf(self, arcs: Iterable[int]) -> Leaf:
        costs = self.cost[self._rows_on(arcs)].sum(axis=0)
        return Leaf(int(np.argmax(costs <= costs.min() + 1e-14)))

    def _point(self, arcs: Iterable[int], target: Target) -> None:
        for arc in arcs:
            node = self._nodes[arc // 2]
            changed = replace(node, positive=target) if arc % 2 else replace(node, negative=target)
            self._nodes[arc // 2] = changed

    def _add(self, kind: str, text: str, nodes: Iterable[int], **figures: float) -> None:
        diagram = self.problem.diagram(self._nodes)
        figures["objective"] = self.problem.objective(diagram)
        self.steps.append(Step(kind, text, diagram, tuple(dict.fromkeys(nodes)), figures))


def _name(arc: int) -> str:
    return f'"{"yes" if arc % 2 else "no"}" arc of node {arc // 2}'
