"""Kernels that improve one node at a time, with the rest of the diagram held fixed."""

from __future__ import annotations

import math

import numpy as np

from warmstart.kernels import inner, kernel
from warmstart.native.stream import uniform
from warmstart.oblique.arrays import Data, NodeTask, Planes
from warmstart.oblique.direction import choose_features, newton
from warmstart.oblique.evaluation import (
    carry,
    charge_feature,
    evaluate,
    gather,
    leaf_of,
    price_of_path,
    set_sides,
    tests,
)
from warmstart.oblique.numerics import argsort, dot
from warmstart.scoring.evaluator import PREDICTS, VISITS, largest_piece, pull_piece

#: What `refit` does. IMPROVE acts if the node's task has changed, and keeps what is no worse.
#: FORCE keeps whatever suits the tilted weights. RESTRICT refits only the features that
#: `task.plane` has, and keeps what is no worse. SHIFT is RESTRICT with the threshold alone.
IMPROVE, FORCE, RESTRICT, SHIFT = range(4)

#: Scores closer than this may differ only because features are stored in single precision.
GAP = 1e-6
TIE = 1e-7


@inner
def line_search(data: Data, state: Planes, task: NodeTask, u: int, m: int, exact: bool) -> float:
    """
    The step t for which the scores ``score + t * slope`` cost least, by one sorted sweep.

    If `exact`, the cost is the objective plus the fines; otherwise it is `task.weight`.
    """
    ruled = exact and data.by_row != 0
    for a in range(m):
        task.key[a] = -task.score[a] / task.slope[a]
    ranked = argsort(task.key, m, task.order, state)
    if ruled:
        for a in range(m):
            i, first = task.rows[a], np.int64(task.slope[a] < 0)
            if state.sides[u, i] != first:
                carry(state, i, state.arcs[u, 1 - first], -1.0)
                carry(state, i, state.arcs[u, first], 1.0)
    pieced = ruled and state.pieces > 0
    cost, least, ties, level = 0.0, 0.0, 1, largest_piece(state)
    low = task.key[task.order[ranked, 0]]
    best = low - 1 - abs(low)
    for rank in range(m):
        a = task.order[ranked, rank]
        i, side = task.rows[a], np.int64(task.slope[a] > 0)
        if ruled:
            cost += carry(state, i, state.arcs[u, 1 - side], -1.0)
            cost += carry(state, i, state.arcs[u, side], 1.0)
        if pieced:
            before, level = level, largest_piece(state)
            cost += (level - before) / data.unit
        else:
            cost += (1 - 2 * side) * (task.gain[a] if exact else task.weight[a])
        if cost < least + TIE:
            low = task.key[a]
            b = task.order[ranked, rank + 1] if rank + 1 < m else a
            high = task.key[b] if rank + 1 < m else low + 2 + 2 * abs(low)
            blur = 1 / abs(task.slope[a]) + 1 / abs(task.slope[b]) + abs(low) + abs(high)
            if high - low > GAP * blur:
                ties = 1 if cost < least - TIE else ties + 1
                least = cost
                if uniform(state.random) * ties < 1:
                    best = low + (high - low) * (0.3 + 0.4 * uniform(state.random))
    if ruled:
        for a in range(m):
            i, last = task.rows[a], np.int64(task.slope[a] > 0)
            if state.sides[u, i] != last:
                carry(state, i, state.arcs[u, last], -1.0)
                carry(state, i, state.arcs[u, 1 - last], 1.0)
    return best


@inner
def collect(data: Data, state: Planes, task: NodeTask, u: int) -> int:
    """Find the rows whose fate node `u` decides, and their gains. Returns their number."""
    m = 0
    for a in range(gather(state, u, task.rows)):
        i = task.rows[a]
        negative = leaf_of(state.arcs, state.sides, i, state.arcs[u, 0])
        positive = leaf_of(state.arcs, state.sides, i, state.arcs[u, 1])
        gain = data.cost[i, negative] - data.cost[i, positive]
        ruled = state.offset[VISITS] >= 0 or (state.offset[PREDICTS] >= 0 and negative != positive)
        if gain != 0 or ruled:
            task.rows[m], task.gain[m], task.weight[m] = i, gain, gain
            m += 1
    return m


@inner
def price_rules(data: Data, state: Planes, task: NodeTask, u: int, m: int) -> None:
    """Add to each row's weight what it does to the tight rules and the pieces, at random prices."""
    for row in range(state.rules):
        tight = state.load[row] > -4 * state.margin[row]
        factor = math.exp(2 - 4 * uniform(state.random)) if tight else 0.0
        state.pull[row] = factor * state.weight[row] * state.scale[row]
    for piece in range(state.rules, state.rules + state.pieces):
        pull_piece(state, piece, (0.7 + 0.6 * uniform(state.random)) / data.unit)
    for a in range(m):
        weight = 0.0 if state.pieces else task.weight[a]
        for side in range(2):
            weight += (1 - 2 * side) * price_of_path(state, task.rows[a], state.arcs[u, side])
        task.weight[a] = weight


@inner
def polish(
    data: Data, state: Planes, task: NodeTask, u: int, m: int, turns: int, exact: bool
) -> None:
    """Set the best threshold, then turn the plane as far as pays about rows that lie near it."""
    p, plane, along = data.Z.shape[1], task.plane, task.priority[0]
    for turn in range(turns + 1):
        largest = 0.0
        for j in range(p):
            largest = abs(plane[j]) if abs(plane[j]) > largest else largest
        if state.halt or (turn > 0 and largest == 0):
            return
        for j in range(p + 1):
            plane[j] = plane[j] / largest if largest > 0 else 0.0
            along[j] = uniform(state.random) - 0.5 if turn > 0 and plane[j] != 0 else 0.0
        pivot, nearest = 0, np.inf
        for a in range(m):
            task.score[a] = dot(data.Z, task.rows[a], plane)
            distance = abs(task.score[a]) * uniform(state.random)
            if distance < nearest:
                pivot, nearest = a, distance
        along[p] = 0.0
        along[p] = -dot(data.Z, task.rows[pivot], along) + 1e-3 if turn > 0 else 1.0
        for a in range(m):
            task.slope[a] = dot(data.Z, task.rows[a], along) if turn > 0 else 1.0
        step = line_search(data, state, task, u, m, exact)
        for j in range(p + 1):
            plane[j] += step * along[j]


@kernel
def refit(data: Data, state: Planes, task: NodeTask, u: int, mode: int, tilt: float) -> bool:
    """
    Refit the plane of node `u`, and say whether it was replaced. The state must be evaluated.

    Every mode but IMPROVE starts from `task.plane`. FORCE balances the two sides' weights, and
    then multiplies side 1's by `tilt`.
    """
    p, plane, before = data.Z.shape[1], task.plane, state.objective + state.paid
    m = collect(data, state, task, u)
    digest, lost, wanted, unwanted = 1, 0.0, 0.0, 0.0
    for a in range(m):
        gain = task.gain[a]
        digest = digest * 1000003 + 2 * task.rows[a] + (gain > 0)
        lost += abs(gain) if state.sides[u, task.rows[a]] != (gain > 0) else 0.0
        wanted, unwanted = (
            wanted + (gain if gain > 0 else 0.0),
            unwanted - (gain if gain < 0 else 0.0),
        )
    if mode == IMPROVE:
        solved = lost == 0 and state.pieces == 0
        if m == 0 or (state.paid == 0 and (solved or digest == state.settled[u])):
            return False
        state.settled[u] = digest
        for j in range(p + 1):
            plane[j] = state.planes[u, j]

    if m > 0:
        by_row = data.by_row != 0
        if mode == FORCE and wanted > 0 and unwanted > 0:
            for a in range(m):
                task.weight[a] *= tilt * unwanted / wanted if task.gain[a] > 0 else 1.0
        elif mode >= RESTRICT:
            # Ask for the present routing, of the rows that it serves: that much can be separated.
            for a in range(m):
                sign = 2.0 * state.sides[u, task.rows[a]] - 1
                task.weight[a] = sign if by_row or sign * task.gain[a] > 0 else 0.0
        elif by_row:
            price_rules(data, state, task, u, m)
        counted = data.by_feature != 0
        q = 0
        if mode >= RESTRICT:
            for j in range(p):
                if plane[j] != 0 and q < task.design.shape[1] - 2:
                    task.free[q] = j
                    q += 1
        else:
            for j in range(p if counted else 0):
                if tests(state, u, j):
                    charge_feature(data, state, u, j, -1.0)
            q = choose_features(data, state, task, u, m)
        if mode != SHIFT:
            clean = mode == RESTRICT or uniform(state.random) < 0.25
            noise = 0.0 if clean else math.exp(2 - 6 * uniform(state.random))
            steps = 3 if mode == FORCE else 20 if mode == RESTRICT or (clean and lost < q) else 5
            newton(data, state, task, m, q, steps, noise)
        turns = 2 * (mode != FORCE) * (mode != SHIFT)
        polish(data, state, task, u, m, turns, mode != FORCE)
    if state.halt:
        return False

    if mode != FORCE and len(state.load) == 0:
        for a in range(m):
            if (dot(data.Z, task.rows[a], plane) >= 0) != (task.gain[a] > 0):
                lost -= abs(task.gain[a])
        if not lost > -TIE:
            return False
    for attempt in range(2):
        finite = True
        for j in range(p + 1):
            finite &= abs(plane[j]) < np.inf
            plane[j], state.planes[u, j] = state.planes[u, j], plane[j]
        set_sides(data.Z, state, u)
        after = evaluate(data, state)
        if attempt == 0 and finite and (mode == FORCE or after < before + TIE):
            if after < before - TIE:
                state.settled[u] = 0
            return True
    return False


@kernel
def retarget(data: Data, state: Planes, task: NodeTask, u: int, prune: bool) -> None:
    """
    Point each arc of node `u` at the leaf or used node that suits its rows best.

    Arcs into nodes move only if `prune`. The state must be evaluated.
    """
    count, classes = gather(state, u, task.rows), data.cost.shape[1]
    for side in range(2):
        if state.arcs[u, side] >= 0 and not prune:
            continue
        m = 0
        for a in range(count):
            task.order[0, m] = task.rows[a]
            m += state.sides[u, task.rows[a]] == side
        first, last = data.children[2 * u + side, 0], data.children[2 * u + side, 1]
        before, current, saving = state.objective + state.paid, 0.0, state.paid
        for v in range(u + 1, len(state.used) if state.arcs[u, side] >= 0 else 0):
            saving += data.node_cost[v] + 2 * TIE if state.used[v] else 0.0
        for a in range(m):
            i = task.order[0, a]
            current += data.cost[i, leaf_of(state.arcs, state.sides, i, state.arcs[u, side])]
        for option in range(classes + last - first):
            old, new = (
                state.arcs[u, side],
                ~option if option < classes else first + option - classes,
            )
            if new == old or (new >= 0 and not state.used[new]) or state.halt:
                continue
            cost = 0.0
            for a in range(m):
                i = task.order[0, a]
                cost += data.cost[i, leaf_of(state.arcs, state.sides, i, new)]
            if cost < current + saving - TIE or state.pieces:
                state.arcs[u, side] = new
                after = evaluate(data, state)
                if after < before + (TIE if new < 0 <= old else -TIE):
                    before, current = after, cost
                else:
                    state.arcs[u, side] = old
                    evaluate(data, state)
