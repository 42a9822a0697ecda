"""Rules on the shape of a diagram."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import permutations
from typing import Any

from formulations.rules.rule import rule
from oddmodels.core import Problem
from oddmodels.core.costs import non_negative
from oddmodels.errors import InputError

#: `ordered_features` has a constraint for each feature and each two nodes of a layer.
_MOST_CONSTRAINTS = 1_000_000


@rule
def ordered_features(t: Any, problem: Problem) -> Iterator[Any]:
    """
    The nodes of a layer that test a feature all test the same one.

    On binary features that is an ordered decision diagram (Hu, Huguet and Siala, 2022). A node
    that only passes its samples on tests nothing, and is free.
    """
    problem.skeleton.require_depth("It")
    pairs = sum(width * (width - 1) for width in problem.skeleton.widths)
    if pairs * len(problem.features) > _MOST_CONSTRAINTS:
        raise InputError(f"It needs over {_MOST_CONSTRAINTS:,} constraints. Use narrower layers.")
    for layer in problem.skeleton.layers:
        for u, v in permutations(layer, 2):
            tested = sum(t.tests[v, j] for j in problem.features)
            for j in problem.features:
                yield t.tests[u, j] + tested - t.tests[v, j] <= 1


@rule
def max_merges(t: Any, problem: Problem, merges: int) -> Iterator[Any]:
    """
    At most so many merges. Each arc into an internal node, beyond the node's first, is one.

    A diagram with none is a tree.
    """
    skeleton = problem.skeleton
    arcs = sum(t.arc[u, s, v] for v in skeleton.nodes for u, s in skeleton.parents(v))
    below_root = sum(t.used[v] for v in skeleton.nodes) - t.used[0]
    yield arcs - below_root <= non_negative("merges", merges)
