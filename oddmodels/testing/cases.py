"""Random problems small enough to enumerate, and random diagrams for them."""

from __future__ import annotations

import itertools
import math
from typing import Any

import numpy as np

from oddmodels.core import SIDES, Diagram, Leaf, Node, Problem, Skeleton, Split, Target
from oddmodels.core.families import AXIS
from oddmodels.ledger.result import Result


def tiny_problem(
    seed: int,
    skeleton: Skeleton | str = "1-2",
    *,
    splits: str = "axis",
    rows: int = 7,
    binary: bool = False,
    **settings: Any,
) -> Problem:
    """
    A problem on a small grid, whose points clear any margin and often coincide.

    The labels are "a", "b" and sometimes "c". The attributes "group" and "stratum" have two values
    each. The seed also varies the node cost, and whether there are weights or a cost matrix.
    """
    random = np.random.default_rng(seed)
    X = random.integers(0, 2 if binary else 3, (rows, 3 if binary else 2))
    classes = 3 if seed % 3 == 2 else 2
    y = np.array([*"abab", *random.choice(list("abc"[:classes]), rows - 4)])
    y[-1] = "abc"[classes - 1]
    varied: dict[str, Any] = {
        "attributes": {
            "group": [0, 0, 1, 1, *random.integers(0, 2, rows - 4)],
            "stratum": random.integers(0, 2, rows),
        }
    }
    if not settings.keys() & {"alpha", "split_cost"}:
        varied |= [{"alpha": 0.0}, {"alpha": 0.1}, {"split_cost": 0.04}, {"alpha": 0.3}][seed % 4]
    if seed % 5 == 3:
        varied["sample_weight"] = random.uniform(0.5, 2, rows)
    if seed % 5 == 1:
        varied["cost_matrix"] = random.integers(1, 4, (classes, classes)) * (1 - np.eye(classes))
    return Problem(X, y, skeleton, splits=splits, **varied | settings)


def random_diagram(problem: Problem, seed: int) -> Diagram:
    """A legal diagram. It may be a bare leaf, or have pass-through nodes and empty nodes."""
    random, X = np.random.default_rng(seed), problem.X
    if random.random() < 0.05:
        return problem.constant(int(random.integers(len(problem.classes))))

    def split() -> Split:
        if random.random() < 0.15:
            return Split.constant(int(random.integers(2)))
        if problem.family is AXIS:
            j = int(random.integers(X.shape[1]))
            return Split.axis(j, random.choice(X[:, j]) + random.choice([-0.5, 0, 0.5]))
        weights = random.integers(-2, 3, X.shape[1:])
        return Split.oblique(weights, random.choice(X @ weights) + random.choice([-0.5, 0.5]))

    def target(u: int, side: int) -> Target:
        children = problem.skeleton.children(u, side)
        if children and random.random() < 0.75:
            return int(random.choice(children))
        return Leaf(int(random.integers(len(problem.classes))))

    nodes = {}
    for u in problem.skeleton.nodes:
        while len(set(targets := [target(u, side) for side in SIDES])) == 1:
            pass
        nodes[u] = Node(split(), *targets)
    return problem.diagram(nodes)


def varied_diagrams(problem: Problem, seed: int, count: int = 15) -> list[Diagram]:
    """Random diagrams that differ as far as they can in size, merges and pass-through nodes."""
    by_traits: dict[tuple[int, int, bool], list[Diagram]] = {}
    for draw in range(6 * count):
        diagram = random_diagram(problem, 1000 * seed + draw)
        nodes = diagram.nodes.values()
        inner = [v for node in nodes for v in node.targets if not isinstance(v, Leaf)]
        passes = any(node.split.is_constant and set(node.targets) & set(inner) for node in nodes)
        by_traits.setdefault((len(inner) - len(set(inner)), len(nodes), passes), []).append(diagram)
    # From both ends, so that a short list keeps the most merged diagrams and the smallest.
    kinds = sorted(by_traits)
    kinds = list(dict.fromkeys(itertools.chain(*zip(reversed(kinds), kinds))))
    in_turn = itertools.chain(*itertools.zip_longest(*(by_traits[kind] for kind in kinds)))
    return [diagram for diagram in in_turn if diagram is not None][:count]


def expect(condition: Any, message: str) -> None:
    """Like `assert`, but it also holds under ``python -O``."""
    if not condition:
        raise AssertionError(message)


def expect_optimum(result: Result, optimum: float, case: str) -> None:
    """The result must prove exactly this optimum; infinity stands for an infeasible problem."""
    told = f"{case}: brute force gives {optimum:.6g}, but the result is\n{result}"
    if math.isinf(optimum):
        expect(result.status == "infeasible", told)
    else:
        expect(result.status in ("optimal", "optimal_within_margin"), told)
        expect(result.objective is not None and abs(result.objective - optimum) < 1e-6, told)
