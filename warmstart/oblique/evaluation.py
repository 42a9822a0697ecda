"""Kernels that route rows and price a diagram, rules included."""

from __future__ import annotations

import numpy as np

from warmstart.kernels import inner, kernel
from warmstart.oblique.arrays import Data, Planes
from warmstart.oblique.numerics import dot
from warmstart.scoring.evaluator import (
    PREDICTS,
    TESTS,
    USED,
    USES,
    VISITS,
    charge,
    charge_arc,
    clear,
    fines,
    largest_piece,
    pulled,
    reweigh,
)


@inner
def leaf_of(arcs: np.ndarray, sides: np.ndarray, i: int, target: int) -> int:
    """The class that row `i` gets if it is sent to `target`."""
    while target >= 0:
        target = arcs[target, sides[target, i]]
    return ~target


@inner
def carry(state: Planes, i: int, target: int, sign: float) -> float:
    """`charge` the path of row `i` from `target` to its leaf. Returns the change in fines."""
    change, word, bit = 0.0, i >> 6, 1 << (i & 63)
    while target >= 0:
        change += charge(state, VISITS, target * state.words + word, bit, sign)
        target = state.arcs[target, state.sides[target, i]]
    return change + charge(state, PREDICTS, ~target * state.words + word, bit, sign)


@inner
def price_of_path(state: Planes, i: int, target: int) -> float:
    """The price in proposals of that path."""
    price, word, bit = 0.0, i >> 6, 1 << (i & 63)
    while target >= 0:
        price += pulled(state, VISITS, target * state.words + word, bit)
        target = state.arcs[target, state.sides[target, i]]
    return price + pulled(state, PREDICTS, ~target * state.words + word, bit)


@inner
def tests(state: Planes, u: int, j: int) -> bool:
    """Whether node `u` tests feature `j`. A node with equal arcs stands for a pass-through."""
    real = state.used[u] != 0 and state.arcs[u, 0] != state.arcs[u, 1]
    return real and state.planes[u, j] != 0


@inner
def charge_feature(data: Data, state: Planes, u: int, j: int, sign: float) -> float:
    """`charge` the columns that change when node `u` starts or stops testing feature `j`."""
    change = charge(state, TESTS, u * data.Z.shape[1] + j, 1, sign)
    for v in range(len(state.used)):
        if v != u and tests(state, v, j):
            return change
    return change + charge(state, USES, j, 1, sign)


@kernel
def evaluate(data: Data, state: Planes) -> float:
    """Set `used`, the forms, `objective` and `paid`, and return the sum of the last two."""
    (n, p), size = data.Z.shape, len(state.used)
    clear(state)
    for u in range(size):
        state.used[u] = u == 0
    objective = 0.0
    for u in range(size):
        if state.used[u]:
            objective += data.node_cost[u]
            charge(state, USED, u, 1, 1.0)
            for side in range(2):
                target = state.arcs[u, side]
                if target >= 0:
                    state.used[target] = 1
                if side and target == state.arcs[u, 0]:  # the spare leaf of `Node.passing_to`
                    target = ~1 if target == ~0 else ~0
                charge_arc(state, 2 * u + side, target)
    for i in range(0 if state.pieces else n):
        objective += data.cost[i, leaf_of(state.arcs, state.sides, i, 0)]
    for i in range(n if data.by_row else 0):
        carry(state, i, 0, 1.0)
    for j in range(p if data.by_feature else 0):
        tested = 0
        for u in range(size):
            if tests(state, u, j):
                tested = 1
                charge(state, TESTS, u * p + j, 1, 1.0)
        charge(state, USES, j, tested, 1.0)
    if state.pieces:
        objective += (largest_piece(state) - data.floor) / data.unit
    state.objective, state.paid = objective, fines(state)
    return objective + state.paid


@kernel
def adapt(data: Data, state: Planes) -> None:
    """Make the rule rows that a descent broke dearer, and the others slowly cheaper."""
    reweigh(state, 1.3, 0.93, 0.2, 1e4 * len(data.Z))


@kernel
def gather(state: Planes, u: int, rows: np.ndarray) -> int:
    """Write the rows that visit node `u` into `rows`, and return their number."""
    count = 0
    for i in range(len(rows)):
        v = 0
        while 0 <= v < u:
            v = state.arcs[v, state.sides[v, i]]
        rows[count] = i
        count += v == u
    return count


@kernel
def set_sides(Z: np.ndarray, state: Planes, u: int) -> None:
    """Write each row's side of the plane of node `u`."""
    for i in range(len(Z)):
        state.sides[u, i] = dot(Z, i, state.planes[u]) >= 0
