"""
The arrays that the kernels work on.

A target is a node's place in the skeleton, or ``~k`` for the leaf of class k. A plane holds one
weight per scaled feature and then an offset; a row goes to side 1 if its score is at least 0.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy import sparse

from formulations.core import SIDES, Problem

TERMS = ("predicts", "used", "visits", "tests", "uses")
PREDICTS, USED, VISITS, TESTS, USES = range(len(TERMS))

#: The most weights that one refit moves freely. The rest keep their proportions.
BLOCK = 64


class Data(NamedTuple):
    """
    A problem in the search's units, where the mean row costs 1 to get wrong.

    The rules are one matrix stored by columns (`starts`, `rule`, `value`), in which each term
    begins at its entry in `offset`, or at -1 if no rule uses it.
    """

    Z: np.ndarray
    cost: np.ndarray
    node_cost: np.ndarray
    children: np.ndarray  # the range of nodes at which each (node, side) may point
    offset: np.ndarray
    starts: np.ndarray
    rule: np.ndarray
    value: np.ndarray
    upper: np.ndarray


class State(NamedTuple):
    """One search's diagram, and what `evaluate` derives from it."""

    planes: np.ndarray
    arcs: np.ndarray
    sides: np.ndarray  # for each used node, the side of every row, whether it arrives or not
    settled: np.ndarray  # a hash of the task that each node was last refitted to
    used: np.ndarray
    load: np.ndarray  # each rule row's left side minus its right side
    penalty: np.ndarray  # the price of each unit of positive load
    totals: np.ndarray  # the objective, and the penalties paid
    random: np.ndarray
    halt: np.ndarray  # set from another thread to make every kernel return


class Task(NamedTuple):
    """Working space for refitting one node. Row arrays run over the rows whose fate it decides."""

    rows: np.ndarray
    gain: np.ndarray  # what a row saves on side 1
    weight: np.ndarray  # the same with rule prices and noise; it steers the direction
    price: np.ndarray
    score: np.ndarray
    slope: np.ndarray
    key: np.ndarray
    order: np.ndarray
    plane: np.ndarray
    free: np.ndarray
    priority: np.ndarray
    design: np.ndarray
    hessian: np.ndarray
    vectors: np.ndarray


def make_data(problem: Problem, Z: np.ndarray, unit: float) -> Data:
    """The problem for the kernels, given its scaled features and the cost that counts as 1."""
    skeleton, rules = problem.skeleton, problem.rule_rows
    ranges = [skeleton.children(u, side) for u in skeleton.nodes for side in SIDES]
    offset, width = np.full(len(TERMS), -1, dtype=np.int64), 0
    largest, parts = np.zeros(len(rules)), [sparse.csc_array((len(rules), 0))]
    for index, term in enumerate(TERMS):
        if term in rules.matrices:
            parts.append(rules.matrices[term].tocsc())
            offset[index], width = width, width + parts[-1].shape[1]
    matrix = sparse.hstack(parts, format="csc")
    # Measure each rule row in samples if it counts any, so that one scale of penalty suits all.
    for terms in (("predicts", "visits"), TERMS):
        unset = largest == 0
        for term in rules.matrices.keys() & set(terms):
            entries = abs(rules.matrices[term]).max(axis=1).toarray().ravel()
            largest[unset] = np.maximum(largest, entries)[unset]
    largest[largest == 0] = 1
    return Data(
        Z,
        (problem.cost - problem.cost.min(axis=1, keepdims=True)) / unit,
        problem.node_cost / unit,
        np.array([(r.start, r.stop) for r in ranges], dtype=np.int64).reshape(-1, 2, 2),
        offset,
        matrix.indptr.astype(np.int64),
        matrix.indices.astype(np.int64),
        np.asarray(matrix.data / largest[matrix.indices], dtype=np.float64),
        rules.upper / largest,
    )


def make_state(data: Data, seed: int, halt: np.ndarray) -> State:
    """A root that sends every row to the first leaf."""
    (n, p), size, rules = data.Z.shape, len(data.node_cost), len(data.upper)
    return State(
        np.zeros((size, p + 1)),
        np.full((size, 2), -1, dtype=np.int64),
        np.zeros((size, n), dtype=np.uint8),
        np.zeros(size, dtype=np.int64),
        np.zeros(size, dtype=np.bool_),
        np.zeros(rules),
        np.full(rules, 2.0),
        np.zeros(2),
        np.array([seed], dtype=np.uint64),
        halt,
    )


def make_task(data: Data) -> Task:
    """Working space that is large enough for any node."""
    n, p = data.Z.shape
    width = min(p, BLOCK) + 2
    return Task(
        rows=np.zeros(n, dtype=np.int64),
        gain=np.zeros(n),
        weight=np.zeros(n),
        price=np.zeros((2, len(data.upper))),
        score=np.zeros(n),
        slope=np.zeros(n),
        key=np.zeros(max(n, p)),
        order=np.zeros((2, max(n, p)), dtype=np.int64),
        plane=np.zeros(p + 1),
        free=np.zeros(p, dtype=np.int64),
        priority=np.zeros((2, p + 1)),
        design=np.zeros((n, width)),
        hessian=np.zeros((width, width)),
        vectors=np.zeros((3, width)),
    )
