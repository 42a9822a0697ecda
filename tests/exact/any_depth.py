"""Random problems over trees of any depth, and their truth by a recursion that prunes nothing."""

import functools
import math

import numpy as np

import oddmodels as om
from oddmodels.testing import brute_force
from tests.truth.trials import Trial

KINDS = ["priced", "budget", "no errors", "some errors", "depth", "diagram", "rule", "regression"]


def draw(seed, samples):
    """Few values or many, with repeats, and sometimes a feature for each sample."""
    rng = np.random.default_rng(seed)
    n, classes = int(rng.integers(*samples)), int(rng.choice([2, 2, 3]))
    tops = rng.choice([2, 3, 6, 40], size=rng.integers(1, 5))
    X = rng.integers(0, tops, (n, len(tops))).astype(float)
    if rng.random() < 0.2:
        X = np.column_stack([X[:, :1] > 1, np.eye(n)[:, : rng.integers(2, 7)]])
    y = rng.integers(classes, size=n)
    if rng.random() < 0.7:  # identical samples agree
        y = y[np.unique(X, axis=0, return_inverse=True)[1].ravel()]
    return rng, X, y


def least_losses(X, leaf_loss, depth=math.inf):
    """For 0, 1, 2, ... nodes, the least loss of any tree."""
    lows = {frozenset(np.flatnonzero(x <= value).tolist()) for x in X.T for value in x}

    @functools.cache
    def losses(rows, depth):
        best = np.full(len(rows), leaf_loss(sorted(rows)), float)
        for low in {rows & low for low in lows} - {rows, frozenset()} if depth else ():
            below, above = losses(low, depth - 1), losses(rows - low, depth - 1)
            for nodes, loss in enumerate(below):
                some = best[nodes + 1 : nodes + 1 + len(above)]
                np.minimum(some, loss + above, out=some)
        return np.minimum.accumulate(best)

    return losses(frozenset(range(len(X))), depth)


def fewest(losses, errors):
    return next((nodes for nodes, loss in enumerate(losses) if loss <= errors), math.inf)


def run_trial(seed, solvers=()):
    kind = KINDS[seed % len(KINDS)]
    rng, X, y = draw(seed, (5, 9) if kind in ("diagram", "rule") else (6, 24))
    result, optimum, worth = _solved(kind, rng, X, y)
    faults = []
    if result.status != ("infeasible" if optimum == math.inf else "optimal"):
        faults.append(f"the status is {result.status}, and the optimum {optimum}")
    elif optimum < math.inf:
        said = {"objective": result.objective, "bound": result.bound, "diagram": worth(result)}
        faults += [
            f"{k} {v}, optimum {optimum}" for k, v in said.items() if abs(v - optimum) > 1e-6
        ]
    return Trial(seed, [kind, result.status], faults, None, result)


def _solved(kind, rng, X, y):
    """The result, the true optimum, and what works out a result's objective from its diagram."""
    n, any_depth = len(y), om.Skeleton.tree()
    price, budget = float(rng.choice([0.1, 0.45, 1, 1.3])) / n, int(rng.integers(0, 7))
    allowed = 0 if kind == "no errors" else int(rng.integers(kind == "some errors", 4))

    def errors_of(rows):
        return len(rows) - np.bincount(y[rows]).max()

    def errors(result):
        return (result.predict(X) != y).sum()

    def size(result):
        return len(result.diagram.nodes) if errors(result) <= allowed else math.inf

    if kind in ("no errors", "some errors"):
        return om.smallest(X, y, allowed), fewest(least_losses(X, errors_of), allowed), size
    if kind == "depth":
        depth = int(rng.integers(1, 5))
        result = om.smallest(X, y, allowed, om.Skeleton.tree(depth))
        return result, fewest(least_losses(X, errors_of, depth), allowed), size
    if kind == "diagram":
        skeleton, rules = rng.choice(["1-1-1-1", "1-2-1", "1-2-2"]), [om.rules.max_errors(allowed)]
        free = np.zeros((len(set(y)),) * 2)
        problem = om.Problem(X, y, str(skeleton), split_cost=1, cost_matrix=free, rules=rules)
        return om.smallest(X, y, allowed, str(skeleton)), brute_force(problem)[0], size
    if kind == "rule":
        rules = [om.rules.node_budget(3), om.rules.min_recall(y[0], 1), om.rules.min_support(3)]
        problem = om.Problem(X, y, any_depth, split_cost=price, rules=rules[: rng.integers(2, 4)])
        limited = problem.replace(skeleton=om.Skeleton.tree(3))
        return om.solve(problem), brute_force(limited)[0], lambda r: limited.objective(r.diagram)
    if kind == "regression":
        target = y + rng.integers(3, size=n) / 2
        total = ((target - target.mean()) ** 2).sum() or 1.0
        losses = least_losses(X, lambda rows: target[rows].var() * len(rows)) / total
        result = om.solve(om.RegressionProblem(X, target, any_depth, split_cost=price))
        optimum = (losses + price * np.arange(n)).min()
        return (
            result,
            optimum,
            lambda r: ((r.predict(X) - target) ** 2).sum() / total + price * r.nodes,
        )
    rules = [om.rules.node_budget(budget)] if kind == "budget" else []
    price *= kind == "priced" or rng.random() < 0.5
    totals = least_losses(X, errors_of) / n + price * np.arange(n)
    result = om.solve(om.Problem(X, y, any_depth, split_cost=price, rules=rules))
    optimum = totals[: budget + 1 if rules else None].min()
    return result, optimum, lambda result: errors(result) / n + price * result.nodes
