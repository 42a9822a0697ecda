"""The one table of terms: the 0/1 facts about a diagram in which rules and objectives speak."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from oddmodels.core.diagram import Routing
from oddmodels.core.instance import Instance
from oddmodels.core.node import Leaf, Node, Target


@dataclass(frozen=True)
class Term:
    """
    What a term's indices run over, and where it is 1.

    Attributes
    ----------
    axes
        Each one of "row", "class", "node", "feature", "source", "side" and "vertex". A vertex is a
        node, or I + k for the leaf of class k in a skeleton of I nodes. The sources are the
        features, and after them the columns that have several features.
    ones
        NumPy indices of the entries that are 1 on a routed diagram that sits in the skeleton.
    """

    axes: tuple[str, ...]
    ones: Callable[[Routing, Instance], Iterable[Any]]


def vertex(target: Target, problem: Instance) -> int:
    """The number of the node or leaf at which an arc ends."""
    return len(problem.skeleton.nodes) + target.index if isinstance(target, Leaf) else target


def _nodes(routing: Routing) -> Iterable[tuple[int, Node]]:
    return routing.diagram.nodes.items()


def column_sources(problem: Instance) -> np.ndarray:
    """By feature, the source that stands for its column; -1 if it is that column's only one."""
    sources = np.full(problem.X.shape[1], -1, dtype=np.int64)
    for source, features in enumerate(problem.schema.wide_columns, len(sources)):
        sources[list(features)] = source
    return sources


def barred_features(term: str, barred: np.ndarray, problem: Instance) -> np.ndarray:
    """The features that no node may test, given the entries of ``tests`` or ``uses`` that are 0."""
    count = problem.X.shape[1]
    if term == "tests":
        return np.asarray(barred.reshape(-1, count).all(axis=0))
    return barred[:count] | np.append(barred, False)[column_sources(problem)]


def sources_of(features: Iterable[int], problem: Instance) -> list[int]:
    """The entries of ``uses`` that are 1 if these features are tested."""
    tested = list(set(features))
    return tested + [s for s in set(column_sources(problem)[tested].tolist()) if s >= 0]


def _tested(routing: Routing) -> Iterable[int]:
    return (j for _, node in _nodes(routing) for j in node.split.features)


TERMS = {
    "predicts": Term(("row", "class"), lambda r, p: [(np.arange(len(p.X)), r.predicted)]),
    "used": Term(("node",), lambda r, p: r.diagram.nodes),
    "visits": Term(("row", "node"), lambda r, p: ((r.rows_at(v), v) for v, _ in _nodes(r))),
    "tests": Term(
        ("node", "feature"), lambda r, p: ((v, j) for v, n in _nodes(r) for j in n.split.features)
    ),
    "uses": Term(("source",), lambda r, p: sources_of(_tested(r), p)),
    "arc": Term(
        ("node", "side", "vertex"),
        lambda r, p: ((u, s, vertex(v, p)) for u, n in _nodes(r) for s, v in enumerate(n.targets)),
    ),
}


def term_shapes(problem: Instance) -> dict[str, tuple[int, ...]]:
    """The index ranges of each term. A term's columns are its indices, flattened row-major."""
    (rows, features), nodes, classes = problem.X.shape, problem.skeleton.nodes, problem.classes
    size = {"row": rows, "class": len(classes), "node": len(nodes), "feature": features}
    size |= {"side": 2, "vertex": len(nodes) + len(classes)}
    size["source"] = features + len(problem.schema.wide_columns)
    return {name: tuple(size[axis] for axis in term.axes) for name, term in TERMS.items()}


def term_values(term: str, routing: Routing, problem: Instance) -> np.ndarray:
    """A term's 0/1 values on a diagram that sits in the skeleton."""
    values = np.zeros(term_shapes(problem)[term])
    for index in TERMS[term].ones(routing, problem):
        values[index] = 1
    return values


def is_possible(term: str, index: tuple[int, ...], problem: Instance) -> bool:
    """False for an arc that the skeleton lacks, which is 0 on every diagram."""
    if term != "arc":
        return True
    u, side, v = index
    return v >= len(problem.skeleton.nodes) or v in problem.skeleton.children(u, side)
