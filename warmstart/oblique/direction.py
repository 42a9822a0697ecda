"""Kernels that propose a plane: which features it may use, and Newton steps on a smooth loss."""

from __future__ import annotations

import math

import numpy as np

from warmstart.kernels import inner
from warmstart.native.stream import uniform
from warmstart.oblique.arrays import BLOCK, Data, NodeTask, Planes
from warmstart.oblique.evaluation import charge_feature
from warmstart.oblique.numerics import argsort, dot, solve, vectorised


@inner
def choose_features(data: Data, state: Planes, task: NodeTask, u: int, m: int) -> int:
    """
    List in `task.free` the features whose weights may move, and return their number.

    That is all of them, unless there are too many or a rule counts them. Then features are
    admitted by their correlation with the residual, for as long as no rule suffers.
    """
    p, plane = data.Z.shape[1], task.plane
    ruled = data.by_feature != 0
    if p <= BLOCK and not ruled:
        for j in range(p):
            task.free[j] = j
        return p

    total = 0.0
    for a in range(m):
        wrong = dot(data.Z, task.rows[a], plane) * task.weight[a] <= 0
        task.slope[a] = task.weight[a] * (1.0 if wrong else 0.1)
        total += task.slope[a]
    for j in range(p):
        task.priority[0, j], task.priority[1, j] = 0.0, 1e-9
    for a in range(m):
        if state.halt:
            break
        for j in range(p):
            z = data.Z[task.rows[a], j]
            z /= 1 + 0.2 * abs(z)
            task.priority[0, j] += (task.slope[a] - total / m) * z
            task.priority[1, j] += z * z
    blur = 3 * uniform(state.random)
    drop = int(uniform(state.random) * 2 * p) if ruled else p
    for j in range(p):
        merit = abs(task.priority[0, j]) / math.sqrt(task.priority[1, j]) + 1e-3
        task.key[j] = -merit * uniform(state.random) ** blur
        if ruled and plane[j] != 0 and j != drop:
            task.key[j] -= 1e9
    ranked = argsort(task.key, p, task.order, state)

    count = 0
    for rank in range(p):
        j = task.order[ranked, rank]
        if ruled and (count < BLOCK or plane[j] != 0):
            change = charge_feature(data, state, u, j, 1.0)
            if change > 0:
                charge_feature(data, state, u, j, -1.0)
                plane[j] = 0.0
                continue
        if count < BLOCK:
            task.free[count] = j
            count += 1
    return count


@vectorised
def newton(
    data: Data, state: Planes, task: NodeTask, m: int, q: int, steps: int, noise: float
) -> None:
    """
    Improve `task.plane` on the loss ``-log(sigmoid(margin) + noise)``, keeping the best step.

    With no noise this is logistic regression. With more, rows far on the wrong side stop pulling,
    and the loss comes to resemble the error count.
    """
    design, hessian, plane, width = task.design, task.hessian, task.plane, q + 2
    point, step, best = task.vectors[0], task.vectors[1], task.vectors[2]
    p = data.Z.shape[1]
    for k in range(q):
        point[k], plane[task.free[k]] = plane[task.free[k]], 0.0
    point[q], plane[p], point[q + 1] = plane[p], 0.0, 1.0
    rest = False
    for j in range(p):
        rest |= plane[j] != 0

    spread, mass = 1e-12, 1e-300
    for a in range(m):
        if state.halt:
            return
        i, norm, score = task.rows[a], 0.0, 0.0
        for k in range(q):
            design[a, k] = data.Z[i, task.free[k]]
            norm += design[a, k] * design[a, k]
        design[a, q], design[a, q + 1] = 1.0, dot(data.Z, i, plane) if rest else 0.0
        # A positive factor leaves a row on its side, and stops an outlier from owning the fit.
        norm = (norm + design[a, q + 1] * design[a, q + 1]) / (16 * width)
        factor = (1 / math.sqrt(norm) if norm > 1 else 1.0) * (1 if task.weight[a] > 0 else -1)
        for k in range(width):
            design[a, k] *= factor
            score += design[a, k] * point[k]
        spread += abs(score)
        mass += abs(task.weight[a])
    # The length of the start sets how many rows count as near the plane.
    length = math.exp((3.5 if noise else 1.0) * uniform(state.random))
    sharpness = length * m / spread if spread > 1e-9 else 1.0
    for k in range(width):
        best[k] = point[k] = point[k] * sharpness

    least = np.inf
    for done in range(steps + 1):
        lost, curvature = 0.0, 1e-300
        for k in range(width):
            step[k] = 0.0
        for a in range(m):
            margin, weight = 0.0, abs(task.weight[a])
            for k in range(width):
                margin += design[a, k] * point[k]
            lost += weight if margin <= 0 else 0.0
            task.slope[a] = 0.0
            if margin < 12 and (margin > -12 or noise == 0):
                right = 1 / (1 + math.exp(-margin))
                pull = weight * (1 - right) * (right / (right + noise) if noise else 1.0)
                floor = 0.5 / (1 + abs(margin))
                task.slope[a] = pull * (right if right > floor else floor)
                curvature += task.slope[a]
                for k in range(width):
                    step[k] += pull * design[a, k]
        if done > 0 and lost <= least:
            least = lost
            for k in range(width):
                best[k] = point[k]
        if done == steps or least == 0 or state.halt:
            break

        for k in range(width):
            for c in range(k + 1):
                hessian[k, c] = 0.0
            hessian[k, k] = 1e-7 * curvature + 1e-10 * mass
        # The Hessian needs only a sample of the rows, drawn in proportion to their part in it.
        share = curvature / (16 * width + 60)
        owed = share * uniform(state.random)
        for a in range(m):
            part = task.slope[a]
            if part < share:
                owed += part
                if owed < share:
                    continue
                owed, part = owed - share, share
            for k in range(width):
                scaled = part * design[a, k]
                for c in range(k + 1):
                    hessian[k, c] += scaled * design[a, c]
        for k in range(width):
            hessian[k, k] *= 1.000001
        solve(hessian, step, width)
        for k in range(width):
            point[k] += step[k]

    for j in range(p):
        plane[j] *= best[q + 1]
    for k in range(q):
        plane[task.free[k]] = best[k]
    plane[p] = best[q]
