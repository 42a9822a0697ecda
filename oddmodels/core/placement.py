"""Fitting any diagram into a problem's skeleton."""

from __future__ import annotations

import itertools
from collections.abc import Iterator

from oddmodels.core.diagram import Diagram
from oddmodels.core.families import SplitFamily
from oddmodels.core.instance import Instance
from oddmodels.core.node import NEGATIVE, Leaf, Node, Split, Target
from oddmodels.core.skeleton import Skeleton
from oddmodels.core.tables.column import Column
from oddmodels.errors import InputError


def place(diagram: Diagram, problem: Instance, family: SplitFamily) -> Diagram:
    """See `Problem.place`."""
    diagram = _in_terms_of(problem, diagram)
    if isinstance(diagram.root, Leaf):
        return diagram
    if len(problem.classes) == 1:
        return problem.constant(0)

    nodes = {u: family.conform(u, node) for u, node in diagram.nodes.items()}
    skeleton = problem.skeleton
    for u, node in nodes.items():
        if node.negative == node.positive:
            side = (node.negative + 1) % 2 if isinstance(node.negative, int) else NEGATIVE
            nodes[u] = Node.passing_to(node.negative, side if skeleton.is_tree else NEGATIVE)
    if nodes != diagram.nodes:
        diagram = diagram.with_nodes(nodes, diagram.root)

    if _sits_in(diagram, skeleton):
        return diagram
    if diagram.depth > skeleton.depth and skeleton.is_unlimited:
        return _in_order(diagram, len(skeleton.nodes))
    if diagram.depth > skeleton.depth:
        raise InputError(
            f"The diagram has {diagram.depth} layers, but the skeleton ({skeleton}) has "
            f"{skeleton.depth}. Use a deeper skeleton or a shallower diagram."
        )
    return _unrolled(diagram) if skeleton.is_tree else _layered(diagram, skeleton)


def renumberings(diagram: Diagram, skeleton: Skeleton, most: int) -> Iterator[Diagram]:
    """A placed diagram, and then the same in other places of its layers, up to `most` in all."""
    yield diagram
    if skeleton.is_tree or not diagram.nodes:
        return
    old = [[u for u in layer if u in diagram.nodes] for layer in skeleton.layers]
    choices = (
        itertools.islice(itertools.permutations(layer, len(some)), most)
        for layer, some in zip(skeleton.layers, old)
    )
    numbers = (
        dict(zip(itertools.chain(*old), itertools.chain(*new)))
        for new in itertools.product(*choices)
    )
    for new in itertools.islice((n for n in numbers if any(u != n[u] for u in n)), most - 1):
        nodes = {
            new[u]: Node(node.split, *(v if isinstance(v, Leaf) else new[v] for v in node.targets))
            for u, node in diagram.nodes.items()
        }
        yield diagram.with_nodes(nodes)


def _in_terms_of(problem: Instance, diagram: Diagram) -> Diagram:
    """Renumber the diagram's features and leaves as the problem numbers them."""
    alike = diagram.task == problem.task and diagram.classes == problem.classes
    if alike and diagram.schema == problem.schema:
        return diagram
    theirs, ours = diagram.schema.names, problem.schema.names
    unnamed = tuple(f"x{j}" for j in range(len(ours)))
    by_position = len(theirs) == len(ours) and unnamed in (theirs, ours)

    def feature(j: int) -> int:
        if by_position:
            return j
        if theirs[j] not in ours:
            raise InputError(f"The diagram tests {theirs[j]!r}, which the problem's data lacks.")
        return ours.index(theirs[j])

    def target(v: Target) -> Target:
        return Leaf(problem.class_index(diagram.classes[v.index])) if isinstance(v, Leaf) else v

    nodes = {}
    for u, node in diagram.nodes.items():
        old = node.split
        split = Split(tuple(map(feature, old.features)), old.weights, old.threshold)
        for j, new in zip(old.features, split.features):
            split = _in_levels_of(problem.schema.parts[new], diagram.schema.parts[j][0], split)
        nodes[u] = Node(split, target(node.negative), target(node.positive))
    return problem.diagram(nodes, target(diagram.root))


def _in_levels_of(feature: tuple[Column, int], old: Column, split: Split) -> Split:
    """An ordered category counts by its place, which other data may give to another level."""
    column, part = feature
    if (
        part
        or column.kind != "ordered"
        or old.kind != "ordered"
        or old.categories == column.categories
    ):
        return split
    is_high = {c: k >= split.threshold for k, c in enumerate(old.categories)}
    sides = [is_high.get(category) for category in column.categories]
    known = [side for side in sides if side is not None]
    if not split.is_axis or not known or known != sorted(known):
        raise InputError(
            f"The diagram orders {old.name!r} as {list(old.categories)}, and the problem's data "
            f"as {list(column.categories)}. Give both the same categories."
        )
    return Split.axis(split.features[0], [*sides, True].index(True) - 0.5)


def _sits_in(diagram: Diagram, skeleton: Skeleton) -> bool:
    return diagram.root == 0 and all(
        isinstance(v, Leaf) or v in skeleton.children(u, side)
        for u, node in diagram.nodes.items()
        for side, v in enumerate(node.targets)
    )


def _unrolled(diagram: Diagram) -> Diagram:
    """Copy shared nodes, so that each has one parent."""
    nodes: dict[int, Node] = {}

    def copy(old: Target, u: int) -> Target:
        if isinstance(old, Leaf):
            return old
        node = diagram.nodes[old]
        nodes[u] = Node(node.split, copy(node.negative, 2 * u + 1), copy(node.positive, 2 * u + 2))
        return u

    copy(diagram.root, 0)
    return diagram.with_nodes(nodes)


def _in_order(diagram: Diagram, most: int) -> Diagram:
    """Copy shared nodes, and number all from 0 on, layer by layer."""
    nodes: dict[int, Node] = {}
    waiting = [diagram.root]
    for u, old in enumerate(waiting):
        if len(waiting) > most:
            raise InputError(f"As a tree, the diagram has over {most:,} nodes, which is the limit.")
        assert not isinstance(old, Leaf)
        targets = []
        for target in diagram.nodes[old].targets:
            targets.append(target if isinstance(target, Leaf) else len(waiting))
            waiting += [] if isinstance(target, Leaf) else [target]
        nodes[u] = Node(diagram.nodes[old].split, *targets)
    return diagram if nodes == diagram.nodes else diagram.with_nodes(nodes)


def _layered(diagram: Diagram, skeleton: Skeleton) -> Diagram:
    """Put each node in its layer, and carry arcs that skip a layer over pass-through nodes."""
    nodes: dict[int, Node] = {}
    current = [v for v in [diagram.root] if not isinstance(v, Leaf)]
    for depth, layer in enumerate(skeleton.layers):
        if len(current) > len(layer):
            raise InputError(
                f"The diagram needs {len(current)} nodes in layer {depth}, but the skeleton "
                f"({skeleton}) has {len(layer)}. Use a wider skeleton or a smaller diagram."
            )
        below: dict[int, int] = {}
        for u, old in zip(layer, current):
            node = diagram.nodes[old] if diagram.layer_of[old] == depth else Node.passing_to(old)
            negative, positive = (
                v if isinstance(v, Leaf) else below.setdefault(v, layer.stop + len(below))
                for v in node.targets
            )
            nodes[u] = Node(node.split, negative, positive)
        current = list(below)
    return diagram.with_nodes(nodes)
