"""The optimum of a tiny regression problem by trying everything, with no code of the library."""

from itertools import product

import numpy as np


def least_loss(y, w, power):
    """The loss of the best single value."""
    if not w.any():
        return 0.0
    values = [np.average(y, weights=w)] if power == 2 else y
    return min(float(w @ np.abs(y - v) ** power) for v in values)


def partitions(X, widths, tree):
    """For each way to divide the rows among exits, the fewest nodes that do it."""
    everyone = frozenset(range(len(X)))
    tests = {frozenset(np.flatnonzero(column >= t)) for column in X.T for t in column}
    fewest = {frozenset([everyone]): 0}
    states = {(frozenset([everyone]), frozenset()): 0}
    for below in [*widths[1:], 0]:
        after = {}
        for (waiting, ended), nodes in states.items():
            choices = [
                {frozenset([rows & t, rows - t]) - {frozenset()} for t in tests} for rows in waiting
            ]
            for chosen in product(*choices):
                arcs = [rows for sides in chosen for rows in sides]
                targets = [(None, e) for e in range(len(arcs))] if tree and below else None
                for to in product(*(targets or [(None, *range(below))] * len(arcs))):
                    pairs = list(zip(arcs, to))
                    inner = frozenset(
                        frozenset().union(*(rows for rows, u in pairs if u == v))
                        for v in set(to) - {None}
                    )
                    key = inner, ended | {rows for rows, u in pairs if u is None}
                    after[key] = min(after.get(key, np.inf), nodes + len(waiting))
        states = after
    for (_, ended), nodes in states.items():
        fewest[ended] = min(fewest.get(ended, np.inf), nodes)
    return fewest


def groupings(parts, most):
    """All ways to join the parts into at most so many sets."""
    if len(parts) <= most:
        yield parts
        return
    for labels in product(range(most), repeat=len(parts) - 1):
        pairs = list(zip(parts, (0, *labels)))
        yield [frozenset().union(*(p for p, k in pairs if k == label)) for label in {0, *labels}]


def optimum(X, y, w, widths, tree, power, node_costs, cap=None, budget=np.inf):
    """The least relative loss plus ``node_costs[nodes]``."""
    known = {}

    def loss(rows):
        if rows not in known:
            known[rows] = least_loss(y[list(rows)], w[list(rows)], power)
        return known[rows]

    constant = least_loss(y, w, power)
    return min(
        sum(map(loss, groups)) / constant + node_costs[nodes]
        for parts, nodes in partitions(X, widths, tree).items()
        if nodes <= budget
        for groups in groupings(list(parts), cap or len(parts))
    )


def best_tree(X, y, w, depth, price):
    """The least squared loss plus a price for each node, by plain recursion."""
    best = least_loss(y, w, 2)
    for column in X.T if depth else ():
        for threshold in np.unique(column)[1:]:
            sides = column < threshold, column >= threshold
            best = min(
                best, price + sum(best_tree(X[s], y[s], w[s], depth - 1, price) for s in sides)
            )
    return best
