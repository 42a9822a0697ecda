"""Keeping a part of a diagram, and finding the best rest."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

from formulations.rules.knowledge import exact_split
from formulations.rules.rule import rule
from oddmodels.core import Diagram, Node, Problem
from oddmodels.errors import InputError
from oddmodels.ledger.result import Result
from oddmodels.solving.solve import solve
from warmstart.search.heuristic import SearchFrom


def reoptimise(problem: Problem, diagram: Diagram, keep: Iterable[int], **options: Any) -> Result:
    """
    Find the best diagram that has these nodes of a given one, in their places.

    A kept node has its very split, and its arcs to other kept nodes. All else is free, its leaves
    too. If the given diagram meets the problem's rules, the result is no worse.

    Parameters
    ----------
    problem
        A problem with axis-parallel splits. It may have other rules or other data than the diagram
        had. A missing value then counts as the median of that data, in the given diagram too.
    keep
        The numbers of the nodes, as the diagram's picture shows them.
    **options
        Those of `solve`.
    """
    if not isinstance(problem, Problem) or not isinstance(diagram, Diagram):
        raise InputError("reoptimise needs a Problem, a Diagram such as result.diagram, and nodes.")
    kept = sorted(set(keep)) if isinstance(keep, Iterable) else [keep]
    if absent := [u for u in kept if u not in diagram.nodes]:
        raise InputError(f"The diagram has no node {absent[0]!r}. It has {list(diagram.nodes)}.")
    placed = problem.place(diagram)
    numbers = _places(diagram, placed)
    nodes = {v: placed.nodes[v] for u in kept for v in numbers[u]}
    pinned = problem.replace(rules=[*problem.rules, kept_nodes(_Nodes(nodes))])
    options.setdefault("start", SearchFrom(first=placed))
    return solve(pinned, **options)


class _Nodes(dict[int, Node]):
    """Nodes by place, which a rule's name shows by their numbers alone."""

    def __repr__(self) -> str:
        return str(list(self))


@rule
def kept_nodes(t: Any, problem: Problem, nodes: _Nodes) -> Iterator[Any]:
    """These nodes have these splits, and the arcs between them stay."""
    for u, node in nodes.items():
        for j in node.split.features:
            yield from exact_split(t, u, j, node.split.threshold)
        if node.split.is_constant:
            yield t.used[u] - sum(t.tests[u, j] for j in problem.features) >= 1
        for side, target in enumerate(node.targets):
            if target in nodes:
                yield t.arc[u, side, target] >= 1


def _places(diagram: Diagram, placed: Diagram) -> dict[int, set[int]]:
    """Where each node has gone. A tree has a copy of a merged node for each way to it."""
    places: dict[int, set[int]] = {u: set() for u in diagram.nodes}
    waiting = [(diagram.root, placed.root)]
    while waiting:
        u, v = waiting.pop()
        if not isinstance(u, int) or not isinstance(v, int) or v in places[u]:
            continue
        old, new = diagram.nodes[u], placed.nodes[v]
        if new.split.is_constant and not old.split.is_constant:  # it carries an arc over a layer
            waiting.append((u, new.targets[new.split.constant_side]))
            continue
        places[u].add(v)
        is_turned = old.split.weights[:1] < (0,) and not old.split.is_constant
        waiting += zip(old.targets[::-1] if is_turned else old.targets, new.targets)
    return places
