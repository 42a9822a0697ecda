"""What a solve over trees of any depth demands of a problem, and its first deep tree."""

from __future__ import annotations

import numpy as np

from formulations.rules.invariance import rule_naming_places
from oddmodels.core import Leaf, Node, Problem, Target
from oddmodels.core.ranks import Ranks
from oddmodels.errors import InputError
from oddmodels.ledger import Ledger
from oddmodels.runtime.memory import require_libraries


def require_searchable(problem: Problem) -> None:
    """Nodes need a price or a budget. And as they have no places, no rule may tell them apart."""
    most = len(problem.skeleton.nodes)
    if not problem.node_cost.any() and problem.rule_rows.most_nodes(most) == most:
        raise InputError(
            "In a tree of any depth, nodes need a price or a budget. Give a split_cost above 0, "
            f"the rule node_budget with fewer than {most:,} nodes, or Skeleton.tree(depth)."
        )
    if name := rule_naming_places(problem):
        problem.skeleton.require_depth(f"{name} speaks of particular nodes or arcs, so it")


def offer_deep_tree(ledger: Ledger, cost: np.ndarray) -> None:
    """CART with as many nodes as may be worth having. The local search has too few layers."""
    problem, stakes = ledger.problem, np.ptp(cost, axis=1)
    if ledger.most_nodes <= problem.skeleton.depth or not stakes.any() or ledger.deadline.expired():
        return
    require_libraries("scipy.linalg", "sklearn.tree")
    from sklearn.tree import DecisionTreeClassifier

    ranks = Ranks(problem.X)  # as scikit-learn would round the features to float32
    model = DecisionTreeClassifier(max_leaf_nodes=ledger.most_nodes + 1, random_state=0)
    tree = model.fit(ranks.rank, cost.argmin(axis=1), stakes).tree_
    children = np.column_stack([tree.children_left, tree.children_right]).tolist()

    def target(v: int) -> Target:
        return v if children[v][0] > 0 else Leaf(int(model.classes_[tree.value[v].argmax()]))

    nodes = {
        v: Node(ranks.split(int(tree.feature[v]), int(tree.threshold[v]) + 1), *map(target, both))
        for v, both in enumerate(children)
        if both[0] > 0
    }
    ledger.offer(problem.diagram(nodes, target(0)))
