"""CART as the first diagram, so that no result is worse."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace

import numpy as np

from oddmodels.core import Leaf, Node, Target
from oddmodels.core.ranks import Ranks
from oddmodels.core.regression import RegressionProblem
from oddmodels.ledger import Ledger
from oddmodels.regression.values import revalued
from oddmodels.runtime.effort import until
from oddmodels.runtime.memory import require_libraries

#: The samples times features beyond which CART, which cannot be stopped, sees a sample of the
#: samples. They are for a time limit of 4 s or more.
_CELLS = {"squared": 1_000_000, "absolute": 200_000}
_MOST_TRIES = 32


def offer_cart(problem: RegressionProblem, ledger: Ledger) -> None:
    """Grow scikit-learn's tree best split first, where the skeleton has room, and offer stages."""
    require_libraries("scipy.linalg", "sklearn.tree")
    from sklearn.tree import DecisionTreeRegressor

    spend = until(ledger.deadline.with_grace())  # only now, as that import takes a second
    skeleton, ranks = problem.skeleton, Ranks(problem.X, spend)
    rows = np.flatnonzero(problem.weights)
    cells = _CELLS[problem.loss.name] * min((ledger.deadline.at - ledger.deadline.began) / 4, 1)
    if len(rows) > (size := max(int(cells) // len(problem.features), 200)):
        rows = np.random.default_rng(0).choice(rows, size, replace=False)
    signs = {demand.feature: demand.sign for _, demand in problem.rule_rows.monotone}
    model = DecisionTreeRegressor(
        criterion=f"{problem.loss.name}_error",
        max_depth=skeleton.depth,
        max_leaf_nodes=2**skeleton.depth if skeleton.depth < 8 else 2 * len(skeleton.nodes),
        monotonic_cst=[signs.get(j, 0) for j in problem.features] if signs else None,
        random_state=0,
    )
    # Ranks, as scikit-learn would round the features to float32.
    weights = problem.weights[rows] / problem.weights.max()
    tree = model.fit(ranks.rank[rows], problem.scaled(problem.target[rows]), weights).tree_
    children = np.column_stack([tree.children_left, tree.children_right])
    losses = tree.impurity * tree.weighted_n_node_samples / weights.sum()

    grown: list[int] = []
    layer_of, filled = {0: 0}, Counter[int]()
    for v in np.argsort(children[:, 0]).tolist():  # children are numbered as they are made
        if children[v, 0] > 0 and v in layer_of:
            layer = layer_of[v]
            if filled[layer] < skeleton.widths[layer] and len(grown) < ledger.most_nodes:
                filled[layer] += 1
                grown.append(v)
                layer_of |= dict.fromkeys(children[v].tolist(), layer + 1)
    splits = {v: ranks.split(int(tree.feature[v]), int(tree.threshold[v]) + 1) for v in grown}
    changes = losses[children[grown]].sum(axis=1) - losses[grown] + problem.node_cost[: len(grown)]
    objectives = losses[0] + changes.cumsum()

    for count in objectives.argsort(kind="stable")[:_MOST_TRIES] + 1:
        if objectives[count - 1] >= ledger.objective - 1e-12:
            return
        inner = set(grown[:count])
        ends = [v for u in inner for v in children[u].tolist() if v not in inner]
        targets: dict[int, Target] = {v: Leaf(k) for k, v in enumerate(ends)}
        nodes = {
            u: Node(splits[u], *(targets.get(v, v) for v in children[u].tolist())) for u in inner
        }
        diagram = problem.numbered(len(ends)).diagram(nodes)
        if signs and len(ends) <= len(problem.classes):  # its own values are monotone, unlike means
            values = problem.centre + problem.scale * tree.value[ends].ravel()
            ledger.offer(replace(diagram, classes=tuple(values.tolist())))
        ledger.offer(revalued(problem, diagram))
        spend(100.0 * len(problem.X) * skeleton.depth)
