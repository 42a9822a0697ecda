"""Kernels that route rows and price a diagram, rules included."""

from __future__ import annotations

import numpy as np

from warmstart.kernels import inner, kernel
from warmstart.oblique.arrays import PREDICTS, TESTS, USED, USES, VISITS, Data, State
from warmstart.oblique.numerics import dot

#: A rule row's load counts as a violation above this.
SLACK = 1e-9


@inner
def leaf_of(arcs: np.ndarray, sides: np.ndarray, i: int, target: int) -> int:
    """The class that row `i` gets if it is sent to `target`."""
    while target >= 0:
        target = arcs[target, sides[target, i]]
    return ~target


@inner
def charge(data: Data, state: State, column: int, sign: float) -> float:
    """Add a column of the rules to the loads, or take it off. Returns the change in penalty."""
    change = 0.0
    for at in range(data.starts[column], data.starts[column + 1]):
        r = data.rule[at]
        old = state.load[r]
        new = state.load[r] = old + sign * data.value[at]
        change += state.penalty[r] * ((new if new > SLACK else 0.0) - (old if old > SLACK else 0.0))
    return change


@inner
def carry(data: Data, state: State, i: int, target: int, sign: float) -> float:
    """`charge` the columns on the path of row `i` from `target` to its leaf."""
    change = 0.0
    while target >= 0:
        if data.offset[VISITS] >= 0:
            change += charge(data, state, data.offset[VISITS] + i * len(state.used) + target, sign)
        target = state.arcs[target, state.sides[target, i]]
    if data.offset[PREDICTS] >= 0:
        column = data.offset[PREDICTS] + i * data.cost.shape[1] + ~target
        change += charge(data, state, column, sign)
    return change


@inner
def tests(state: State, u: int, j: int) -> bool:
    """Whether node `u` tests feature `j`. A node with equal arcs stands for a pass-through."""
    return state.used[u] and state.planes[u, j] != 0 and state.arcs[u, 0] != state.arcs[u, 1]


@inner
def charge_feature(data: Data, state: State, u: int, j: int, sign: float) -> float:
    """`charge` the columns that change when node `u` starts or stops testing feature `j`."""
    change = 0.0
    if data.offset[TESTS] >= 0:
        change += charge(data, state, data.offset[TESTS] + u * data.Z.shape[1] + j, sign)
    if data.offset[USES] >= 0:
        for v in range(len(state.used)):
            if v != u and tests(state, v, j):
                return change
        change += charge(data, state, data.offset[USES] + j, sign)
    return change


@kernel
def evaluate(data: Data, state: State) -> float:
    """Set `used`, `load` and `totals`, and return the objective plus the penalties."""
    (n, p), size = data.Z.shape, len(state.used)
    for r in range(len(state.load)):
        state.load[r] = -data.upper[r]
    for u in range(size):
        state.used[u] = u == 0
    objective = 0.0
    for u in range(size):
        if state.used[u]:
            objective += data.node_cost[u]
            if data.offset[USED] >= 0:
                charge(data, state, data.offset[USED] + u, 1.0)
            for side in range(2):
                if state.arcs[u, side] >= 0:
                    state.used[state.arcs[u, side]] = True
    for i in range(n):
        objective += data.cost[i, leaf_of(state.arcs, state.sides, i, 0)]
    if data.offset[PREDICTS] >= 0 or data.offset[VISITS] >= 0:
        for i in range(n):
            carry(data, state, i, 0, 1.0)
    if data.offset[TESTS] >= 0 or data.offset[USES] >= 0:
        for j in range(p):
            tested = False
            for u in range(size):
                if tests(state, u, j):
                    tested = True
                    if data.offset[TESTS] >= 0:
                        charge(data, state, data.offset[TESTS] + u * p + j, 1.0)
            if tested and data.offset[USES] >= 0:
                charge(data, state, data.offset[USES] + j, 1.0)
    paid = 0.0
    for r in range(len(state.load)):
        if state.load[r] > SLACK:
            paid += state.penalty[r] * state.load[r]
    state.totals[0], state.totals[1] = objective, paid
    return objective + paid


@kernel
def gather(state: State, u: int, rows: np.ndarray) -> int:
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
def set_sides(Z: np.ndarray, state: State, u: int) -> None:
    """Write each row's side of the plane of node `u`."""
    for i in range(len(Z)):
        state.sides[u, i] = dot(Z, i, state.planes[u]) >= 0
