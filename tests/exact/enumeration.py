"""The least mismatch cost for each size, by plain dynamic programming over whole layers."""

import itertools
from functools import cache

import numpy as np

from oddmodels.core import Problem, Skeleton


def least_by_size(problem, largest):
    """For k = 0..largest. It has no cutoffs and no bounds, and shares no code with the search."""
    size, skeleton = len(problem.X), problem.skeleton
    sides = {0, (1 << size) - 1}
    for column in problem.X.T:
        sides |= {sum(1 << int(i) for i in np.flatnonzero(column >= v)) for v in set(column)}

    @cache
    def leaf(rows):
        return float(problem.cost[[i for i in range(size) if rows >> i & 1]].sum(axis=0).min())

    @cache
    def parts(rows):
        return {(rows & ~side, rows & side) for side in sides}

    @cache
    def tree(rows, depth, nodes):
        if depth == 0 or nodes == 0:
            return leaf(rows)
        return min(
            tree(low, depth - 1, share) + tree(high, depth - 1, nodes - 1 - share)
            for low, high in parts(rows)
            for share in range(nodes)
        )

    @cache
    def layer(depth, now, later, spare):
        """`later` has one entry for each node that the next layer uses."""
        if not now:
            if not later:
                return 0.0
            room = skeleton.widths[depth + 2] if depth + 2 < skeleton.depth else 0
            return min(
                layer(depth + 1, later, (0,) * used, spare - used)
                for used in range(min(room, spare, 2 * len(later)) + 1)
            )
        best = np.inf
        for halves in parts(now[0]):
            for targets in itertools.product([None, *range(len(later))], repeat=2):
                cost, after = 0.0, list(later)
                for rows, target in zip(halves, targets):
                    if target is None:
                        cost += leaf(rows)
                    else:
                        after[target] |= rows
                best = min(best, cost + layer(depth, now[1:], tuple(sorted(after)), spare))
        return best

    everything = (1 << size) - 1
    if skeleton.is_tree:
        return [tree(everything, skeleton.depth, k) for k in range(largest + 1)]
    return [leaf(everything)] + [layer(-1, (), (everything,), k) for k in range(largest)]


def random_problem(seed, skeletons, rows, features=(1, 3), levels=(2, 6), **settings):
    """Ties, repeated rows, two to five classes, and weights or a cost matrix half of the time."""
    rng = np.random.default_rng(seed)
    size = int(rng.integers(*rows, endpoint=True))
    width = int(rng.integers(*features, endpoint=True))
    X = rng.integers(0, rng.integers(*levels, size=width, endpoint=True), (size, width))
    classes = min(size, int(rng.choice([2, 2, 2, 3, 3, 5])))
    y = rng.permutation(np.append(np.arange(classes), rng.integers(0, classes, size - classes)))
    kind = rng.integers(6)
    if kind == 0:
        settings["sample_weight"] = np.append(1, rng.integers(0, 4, size - 1))
    if kind in (1, 2):
        settings["sample_weight"] = rng.exponential(size=size)
    if kind == 2:
        settings["cost_matrix"] = rng.random((classes, classes)) * (1.1 - np.eye(classes))
    if not settings.keys() & {"alpha", "split_cost"}:
        settings[str(rng.choice(["alpha", "split_cost"]))] = float(rng.choice([0, 0.01, 0.1, 0.25]))
    skeleton = skeletons[seed % len(skeletons)]
    skeleton = Skeleton.tree(skeleton) if isinstance(skeleton, int) else skeleton
    return Problem(X, y, skeleton, **settings)
