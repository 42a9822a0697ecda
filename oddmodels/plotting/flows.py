"""The arcs worth showing, and the training samples that pass along them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

from oddmodels.core import Diagram, Leaf, Target
from oddmodels.errors import InputError

Counts = tuple[float, ...]
SIDE_NAMES = ("no", "yes")


def as_diagram(source: Any) -> Diagram:
    """A diagram, or the one inside a result or a fitted estimator."""
    if hasattr(source, "require_diagram"):
        return source.require_diagram()
    diagram = getattr(source, "diagram_", source)
    if not isinstance(diagram, Diagram):
        raise InputError(
            f"Cannot use a {type(source).__name__}. Give a Diagram, Result or fitted estimator."
        )
    return diagram


def arcs(diagram: Diagram) -> Iterator[tuple[int, int, Target]]:
    """Each (node, side, target), less the spare leaf of a pass-through node."""
    for u, node in diagram.nodes.items():
        for side, target in enumerate(node.targets):
            unused = node.split.is_constant and side != node.split.constant_side
            if not (unused and isinstance(target, Leaf)):
                yield u, side, target


def leaving(diagram: Diagram, sides: Iterable[tuple[int, int]]) -> Counts | None:
    """The samples of each class that leave by these (node, side) pairs; None without counts."""
    if diagram.counts is None:
        return None
    nothing = (0,) * (len(diagram.classes) if diagram.task == "classes" else 1)
    return tuple(map(sum, zip(nothing, *(diagram.counts.get(arc, nothing) for arc in sides))))


def arriving(diagram: Diagram, target: Target) -> Counts | None:
    """The samples of each class that reach a node or a leaf; None without counts."""
    if not isinstance(target, Leaf):
        return leaving(diagram, [(target, 0), (target, 1)])
    if target == diagram.root:
        return leaving(diagram, [(-1, 0)])
    return leaving(diagram, [(u, side) for u, side, v in arcs(diagram) if v == target])


def class_mix(diagram: Diagram, target: Target) -> Counts | None:
    """`arriving`, if the samples have classes."""
    return arriving(diagram, target) if diagram.task == "classes" else None


def total_rows(diagram: Diagram) -> float:
    """The number of samples counted; 0 without counts."""
    return sum(arriving(diagram, diagram.root) or ())


def is_tree(diagram: Diagram) -> bool:
    """Whether no node is shared by two parents."""
    links = {(u, v) for u, _, v in arcs(diagram) if not isinstance(v, Leaf)}
    return len(links) == len({v for _, v in links})
