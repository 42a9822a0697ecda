"""
The arrays that the kernels work on.

A target is a node's place in the skeleton, or ``~k`` for the leaf of class k. A plane holds one
weight per scaled feature and then an offset; a row goes to side 1 if its score is at least 0.
"""

from __future__ import annotations

import functools

import numpy as np

from formulations.core import SIDES, Problem
from warmstart.native.stream import stream
from warmstart.native.struct import (
    Bytes,
    Bytes2,
    Floats,
    Floats2,
    Ints,
    Ints2,
    SmallFloats2,
    Struct,
)
from warmstart.scoring.evaluator import Evaluator

#: The most weights that one refit moves freely. The rest keep their proportions.
BLOCK = 64


class Data(Struct):
    """A problem in the search's units, where the mean row costs 1 to get wrong."""

    Z: SmallFloats2
    cost: Floats2  # over each row's least; if there are pieces, it only steers
    node_cost: Floats
    children: Ints2  # the range of nodes at which each arc 2u + side may point
    unit: float  # the objective is ``floor + unit * score``
    floor: float
    by_row: int  # whether any form counts samples
    by_feature: int


class Planes(Evaluator):
    """One search's diagram, and what `evaluate` derives from it."""

    planes: Floats2
    arcs: Ints2
    sides: Bytes2  # for each used node, the side of every row, whether it arrives or not
    settled: Ints  # a hash of the task that each node was last refitted to
    used: Bytes
    objective: float
    paid: float  # in fines
    random: Ints
    halt: int  # set from another thread to make every kernel return


class NodeTask(Struct):
    """Working space for refitting one node. Row arrays run over the rows whose fate it decides."""

    rows: Ints
    gain: Floats  # what a row saves on side 1
    weight: Floats  # the same with the forms' prices and noise; it steers the direction
    score: Floats
    slope: Floats
    key: Floats
    order: Ints2
    plane: Floats
    free: Ints
    priority: Floats2
    design: Floats2
    hessian: Floats2
    vectors: Floats2


def make_data(problem: Problem, Z: np.ndarray, regret: np.ndarray, floor: float) -> Data:
    """The problem for the kernels, given its scaled features and its costs."""
    data, skeleton = Data(), problem.skeleton
    ranges = [skeleton.children(u, side) for u in skeleton.nodes for side in SIDES]
    data.unit = float(functools.reduce(np.maximum, regret.T).mean()) or 1 / len(Z)
    data.Z, data.floor = Z, floor
    data.cost, data.node_cost = regret / data.unit, problem.node_cost / data.unit
    data.children = np.array([(below.start, below.stop) for below in ranges])
    data.by_row = bool(problem.terms & {"predicts", "visits"})
    data.by_feature = bool(problem.terms & {"tests", "uses"})
    return data


def make_planes(data: Data, seed: int) -> Planes:
    """A root that sends every row to the first leaf. The evaluator is yet to be equipped."""
    (n, p), size, state = data.Z.shape, len(data.node_cost), Planes()
    state.planes, state.arcs = np.zeros((size, p + 1)), np.full((size, 2), -1)
    state.sides, state.used = np.zeros((size, n), dtype=np.uint8), np.zeros(size)
    state.settled, state.random = np.zeros(size), stream(seed, 0)
    return state


def make_task(data: Data) -> NodeTask:
    """Working space that is large enough for any node."""
    n, p = data.Z.shape
    width = min(p, BLOCK) + 2
    task = NodeTask()
    task.gain, task.weight, task.score, task.slope = np.zeros((4, n))
    task.key, task.order = np.zeros(max(n, p)), np.zeros((2, max(n, p)), dtype=np.int64)
    task.rows, task.free = np.zeros(n, dtype=np.int64), np.zeros(p, dtype=np.int64)
    task.plane, task.priority = np.zeros(p + 1), np.zeros((2, p + 1))
    task.design, task.hessian = np.zeros((n, width)), np.zeros((width, width))
    task.vectors = np.zeros((3, width))
    return task
