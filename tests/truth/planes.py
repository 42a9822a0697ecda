"""Tiny oblique problems with nearly degenerate points, and their optima in exact arithmetic."""

from __future__ import annotations

import functools
import itertools
import math
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
from scipy.optimize import linprog

SHAPES = ("parallel", "timestamps", "flat", "twins", "outlier", "grid", "shaken grid")


@dataclass(frozen=True, eq=False)
class PlaneCase:
    """A tree problem whose objective is the error rate plus `split_cost` for each node."""

    X: np.ndarray
    y: np.ndarray
    depth: int
    split_cost: float
    shape: str
    gap: float


def random_planes(seed: int) -> PlaneCase:
    """The seeds go round the shapes and the gaps, which are 1e-3 to 1e-13 of the values' size."""
    random = np.random.default_rng([seed, 2])
    shape, gap = SHAPES[seed % len(SHAPES)], 10.0 ** -(3 + seed % 11)
    p, depth = int(random.integers(2, 4)), int(random.integers(1, 3))
    n = int(random.integers(p + 3, 9))
    X, y = random.uniform(-1, 1, (n, p)), random.permutation(n) % random.integers(2, 2 + depth)
    # Mostly the thin direction tells the classes apart, so that the optimum depends on it.
    thin = np.where(y == 1, 1, -1) * random.uniform(0.5, 1, n) * random.choice([1] * 7 + [-1], n)
    if shape == "parallel":  # one column is nearly a combination of the others
        X[:, -1] = X[:, :-1] @ random.uniform(-1, 1, p - 1) + gap * thin
    elif shape == "timestamps":  # whole numbers, each column a little after the first
        X[:, 0] = np.round(random.uniform(50, 100, n) / gap)
        X[:, 1:] = X[:, :1] + random.integers(0, 200, (n, p - 1))
        X[:, -1] = X[:, 0] + np.round(100 + 90 * thin)
    elif shape == "flat":  # only some points lie near one plane
        X[: p + 2, -1] = X[: p + 2, :-1] @ random.uniform(-1, 1, p - 1) + gap * thin[: p + 2]
    elif shape == "twins":  # pairs of points nearly coincide
        X[n // 2 :] = X[: n - n // 2] + gap * random.uniform(-1, 1, (n - n // 2, p))
    elif shape == "outlier":  # one far point squeezes the others together
        X[0] = random.choice([-1, 1], p) * random.uniform(0.5, 1, p) / gap
    else:  # many points are exactly collinear, or were before they were shaken
        X = random.integers(0, 3, (n, p)).astype(float)
        X += (shape == "shaken grid") * gap * random.integers(-1, 2, (n, p))
    if shape != "timestamps" and random.random() < 0.6:
        # Both round the values, and the offset can leave a plane that no floats represent.
        X = (X + random.choice([0, 1, -30, 1000], p)) * 10.0 ** random.integers(-9, 10, p)
    return PlaneCase(X, y, depth, float(random.choice([0, 0.01, 0.07])), shape, gap)


def is_separable(X: np.ndarray, positive: np.ndarray) -> bool:
    """Whether some plane has just these points on its positive side, by Fourier and Motzkin."""
    exact = [[*map(Fraction, point), Fraction(1)] for point in X.tolist()]
    common = math.lcm(*(value.denominator for point in exact for value in point))
    # Each tuple a stands for the strict inequality a @ plane > 0.
    system = {
        tuple(int(value * common) * (1 if side else -1) for value in point)
        for point, side in zip(exact, positive)
    }
    for _ in range(X.shape[1]):
        above, below = ([a for a in system if sign * a[-1] > 0] for sign in (1, -1))
        system = {a[:-1] for a in system if a[-1] == 0} | {
            tuple(s * -b[-1] + t * a[-1] for s, t in zip(a[:-1], b[:-1]))
            for a, b in itertools.product(above, below)
        }
    return all(a[0] > 0 for a in system) or all(a[0] < 0 for a in system)


def optimum(case: PlaneCase, margin: float = 0.0) -> float:
    """The least objective of any tree; with a `margin`, of those whose splits surely leave it."""
    everyone = frozenset(range(len(case.y)))
    sides = [
        frozenset(np.flatnonzero(positive).tolist())
        for positive in itertools.product([0], *[[0, 1]] * (len(case.y) - 1))
        if is_separable(case.X, np.array(positive))
    ]

    @functools.cache
    def best(samples: frozenset[int], depth: int) -> float:
        least = (len(samples) - np.bincount(case.y[list(samples)]).max()) / len(case.y)
        parts = {samples & side for side in sides} - {samples, frozenset()} if depth else set()
        for part in parts if least > case.split_cost else ():
            cost = case.split_cost + best(part, depth - 1) + best(samples - part, depth - 1)
            if cost < least and (not margin or _gap(case.X, part, samples - part) > margin + 1e-6):
                least = cost
        return float(least)

    return best(everyone, case.depth)


def _gap(X: np.ndarray, one: frozenset[int], other: frozenset[int]) -> float:
    """The distance of two hulls in the maximum norm, on features scaled to a unit range."""
    unit = (X - X.min(axis=0)) / np.where(np.ptp(X, axis=0) > 0, np.ptp(X, axis=0), 1)
    pairs = np.array([unit[i] - unit[k] for i in one for k in other]).T.round(8)
    distance = -np.ones((len(pairs), 1))
    lp = linprog(
        np.append(np.zeros(pairs.shape[1]), 1),
        np.block([[pairs, distance], [-pairs, distance]]),
        np.zeros(2 * len(pairs)),
        [np.append(np.ones(pairs.shape[1]), 0)],
        [1],
    )
    return float(lp.fun)


def objective_of(case: PlaneCase, diagram) -> float:
    """A returned diagram's objective, routing each sample in Python's own floats."""
    errors = 0
    for point, label in zip(case.X.tolist(), case.y):
        at = diagram.root
        while isinstance(at, int):
            split, total = diagram.nodes[at].split, 0.0
            for j, weight in zip(split.features, split.weights):
                total += weight * point[j]
            at = diagram.nodes[at].targets[total >= split.threshold]
        errors += diagram.classes[at.index] != label
    return errors / len(case.y) + case.split_cost * len(diagram.nodes)
