"""The true optimum of a tiny problem, by an enumeration that uses no model or search."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator

import numpy as np
from scipy.optimize import linprog

from formulations.core import Diagram, Leaf, Node, Problem, Split, Target
from formulations.core.rule_rows import TOLERANCE


def all_splits(problem: Problem) -> list[Split]:
    """A split for every way in which the problem's kind of split can divide its rows."""
    X = problem.X
    splits = [Split.constant(0), Split.constant(1)]
    if problem.splits == "axis":
        for j in problem.features:
            values = np.unique(X[:, j])
            splits += [Split.axis(j, t) for t in (*values, np.nextafter(values[-1], np.inf))]
        return splits
    points = np.unique(X, axis=0)
    lifted = np.column_stack([points, -np.ones(len(points))])
    # A labelling is separable only if every prefix of it is, which prunes most of the 2**n.
    planes: dict[tuple[int, ...], np.ndarray] = {(1,): np.append(np.zeros(X.shape[1]), -1.0)}
    for count in range(2, len(points) + 1):
        shorter, planes = planes, {}
        for (prefix, plane), sign in itertools.product(shorter.items(), (-1, 1)):
            signs = (*prefix, sign)
            if sign * lifted[count - 1] @ plane >= 0.5:
                planes[signs] = plane
                continue
            rows = -np.array(signs)[:, None] * lifted[:count]
            lp = linprog(np.zeros(len(plane)), rows, -np.ones(count), bounds=(None, None))
            if lp.status == 0:
                planes[signs] = lp.x
    for signs, plane in planes.items():
        if -1 in signs:
            splits += [Split.oblique(sign * plane[:-1], sign * plane[-1]) for sign in (1, -1)]
    return splits


def brute_force(problem: Problem) -> tuple[float, Diagram | None]:
    """
    The least objective of any legal diagram that meets the rules, with such a diagram.

    Gives (inf, None) if there is none. Meant for about 8 rows and up to 4 or 5 nodes.
    """
    best, winner = math.inf, None
    for diagram in map(problem.constant, range(len(problem.classes))):
        if problem.objective(diagram) < best and problem.meets_rules(diagram):
            best, winner = problem.objective(diagram), diagram

    skeleton, n, classes = problem.skeleton, len(problem.X), len(problem.classes)
    size, width = len(skeleton.nodes), problem.X.shape[1]
    rules = problem.rule_rows
    dense = {term: matrix.toarray() for term, matrix in rules.matrices.items()}
    by_feature = bool(dense.keys() & {"tests", "uses"})
    splits = [
        (split, sum(1 << i for i in np.flatnonzero(split.is_positive(problem.X)).tolist()))
        for split in all_splits(problem)
    ]
    members = [[i for i in range(n) if mask >> i & 1] for mask in range(1 << n)]
    loss = [problem.cost[rows].sum(axis=0).tolist() for rows in members]
    leaves = [Leaf(k) for k in range(classes)]
    seen: set[object] = set()

    def choices(u: int, mask: int) -> Iterator[tuple[Node, tuple[int, int]]]:
        distinct = {(mask & p, s.features * by_feature): s for s, p in reversed(splits)}
        sides: list[list[Target]] = [[*leaves, *skeleton.children(u, side)] for side in (0, 1)]
        for (positive, _), split in distinct.items():
            for left, right in itertools.product(*sides):
                if left != right:
                    yield Node(split, left, right), (mask & ~positive, positive)

    def allowed(nodes: dict[int, Node], reach: dict[Target, int]) -> bool:
        tested = [(v, j) for v, node in nodes.items() for j in node.split.features]
        ones = {
            "predicts": [i * classes + f.index for f in leaves for i in members[reach.get(f, 0)]],
            "used": list(nodes),
            "visits": [i * size + v for v in nodes for i in members[reach[v]]],
            "tests": [v * width + j for v, j in tested],
            "uses": list({j for _, j in tested}),
        }
        total = sum(matrix[:, ones[term]].sum(axis=1) for term, matrix in dense.items())
        return bool(np.all(total <= rules.upper + TOLERANCE))

    def extend(u: int, nodes: dict[int, Node], reach: dict[Target, int], spent: float) -> None:
        nonlocal best, winner
        # All that the cost, the rules and the later nodes can see of the nodes chosen so far.
        state = (
            u,
            tuple((v, node.split.features * by_feature) for v, node in nodes.items()),
            frozenset(item for item in reach.items() if "visits" in dense or item[0] not in nodes),
        )
        if state in seen:
            return
        seen.add(state)
        if u == size:
            if allowed(nodes, reach):
                best, winner = spent, problem.diagram(nodes)
        elif len(nodes) + sum(isinstance(v, int) and v >= u for v in reach) > most:
            return
        elif u not in reach:
            extend(u + 1, nodes, reach, spent)
        else:
            for node, masks in choices(u, reach[u]):
                total = spent + node_cost[u]
                for target, mask in zip(node.targets, masks):
                    total += loss[mask][target.index] if isinstance(target, Leaf) else 0
                owed = {v for v in (*reach, *node.targets) if isinstance(v, int) and v > u}
                if total + sum(node_cost[v] for v in owed) < best - 1e-12:
                    below = {t: reach.get(t, 0) | mask for t, mask in zip(node.targets, masks)}
                    extend(u + 1, nodes | {u: node}, reach | below, total)

    # Small diagrams first: their objectives prune the enumeration of the large ones.
    node_cost = problem.node_cost.tolist()
    for most in range(1, size + 1) if classes > 1 else ():  # noqa: B007  (read by `extend`)
        seen.clear()
        extend(0, {}, {0: (1 << n) - 1}, 0.0)
    return best, winner
