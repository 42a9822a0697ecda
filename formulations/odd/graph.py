"""The graph of all arcs that a diagram may use."""

from __future__ import annotations

from oddmodels.core import SIDES, Leaf, Problem, Target


class Graph:
    """
    A skeleton with its leaves. As in the thesis, the leaf of class k is vertex I + k.

    Attributes
    ----------
    nodes, leaves
        The internal nodes and the leaves.
    targets
        For each (node, side), the vertices at which it may point.
    sources
        For each vertex, the (node, side) pairs that may point at it.
    arcs
        All (node, side, vertex) triples.
    """

    def __init__(self, problem: Problem) -> None:
        skeleton = problem.skeleton
        self.nodes = skeleton.nodes
        self.leaves = range(len(self.nodes), len(self.nodes) + len(problem.classes))
        self.targets = {
            (u, s): [*skeleton.children(u, s), *self.leaves] for u in self.nodes for s in SIDES
        }
        self.sources = {v: skeleton.parents(v) for v in self.nodes}
        self.sources.update({leaf: list(self.targets) for leaf in self.leaves})
        self.arcs = [(u, s, v) for (u, s), targets in self.targets.items() for v in targets]

    def vertex(self, target: Target) -> int:
        """The vertex at which an arc of a diagram ends."""
        return self.leaves[target.index] if isinstance(target, Leaf) else target

    def target(self, vertex: int) -> Target:
        """The inverse of `vertex`."""
        return Leaf(vertex - self.leaves.start) if vertex in self.leaves else vertex


def count_arcs(problem: Problem, leaves: int | None = None) -> int:
    """The number of possible arcs, with all leaves or that many, without listing them."""
    skeleton = problem.skeleton
    inner = sum(len(skeleton.children(u, s)) for u in skeleton.nodes for s in SIDES)
    return inner + 2 * len(skeleton.nodes) * (leaves or len(problem.classes))
