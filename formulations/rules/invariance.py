"""Whether a problem's rules treat exchangeable nodes alike."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from formulations.core import Problem, Skeleton
from formulations.core.rule_rows import term_shapes

#: The axis of each term that runs over nodes.
NODE_AXIS = {"used": 0, "visits": 1, "tests": 0}


def asymmetric_rule(problem: Problem) -> str | None:
    """
    The name of a rule whose rows change when two nodes are exchanged, or None.

    Rows are compared through a random linear fingerprint, which differing rows share with
    negligible probability.
    """
    rows, shapes = problem.rule_rows, term_shapes(problem)
    moving = [term for term in rows.matrices if term in NODE_AXIS]
    if not moving:
        return None
    random = np.random.default_rng(0)
    probe = {term: random.normal(size=shapes[term]) for term in rows.matrices}
    still = rows.upper * random.normal()
    for term in rows.matrices.keys() - moving:
        still = still + rows.matrices[term] @ probe[term].ravel()

    def fingerprints(order: np.ndarray) -> np.ndarray:
        return still + sum(
            rows.matrices[term] @ probe[term].take(order, NODE_AXIS[term]).ravel()
            for term in moving
        )

    before = np.sort(fingerprints(np.array(problem.skeleton.nodes)))
    for order in _exchanges(problem.skeleton):
        after = fingerprints(order)
        nearest = np.clip(np.searchsorted(before, after - 1e-9), 0, len(before) - 1)
        if (new := np.flatnonzero(np.abs(before[nearest] - after) > 1e-9)).size:
            return rows.names[rows.rule[new[0]]]
    return None


def _exchanges(skeleton: Skeleton) -> Iterator[np.ndarray]:
    """Permutations that generate the skeleton's symmetries: of neighbours, or of twin subtrees."""
    for layer in skeleton.layers[1:]:
        for v in layer[: -1 : 2 if skeleton.is_tree else 1]:
            order, first, width = np.array(skeleton.nodes), v, 1
            while first < len(order):
                span = slice(first, first + 2 * width)
                order[span] = np.roll(order[span], width)
                first, width = (2 * first + 1, 2 * width) if skeleton.is_tree else (len(order), 0)
            yield order
