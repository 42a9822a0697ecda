"""A model of a single split that uses no stock block, for classes, decisions and regression."""

import dataclasses

import numpy as np
import pyomo.environ as pyo

import oddmodels as om


class Stump:
    """
    Chooses a feature, a threshold and one of a few outcomes for each side.

    `factors` weigh the samples in a way that the problem does not know of, unless all are 1.
    """

    def __init__(self, factors, big_m, sense):
        self.factors, self.big_m, self.sense = np.array(factors), big_m, sense

    def build(self, b, model, problem):
        X, cost = problem.X, self.factors[:, None] * costs(problem)
        outcomes, sides = range(cost.shape[1]), (0, 1)
        b.feature = pyo.Var(problem.features, within=pyo.Binary)
        b.threshold = pyo.Var(bounds=(-1, 4))
        b.outcome = pyo.Var(sides, outcomes, within=pyo.Binary)
        b.positive = pyo.Var(problem.rows, within=pyo.Binary)
        b.gets = pyo.Var(problem.rows, outcomes, bounds=(0, 1))
        b.rows = pyo.ConstraintList()
        b.rows.add(sum(b.feature.values()) == 1)
        for side in sides:
            b.rows.add(sum(b.outcome[side, k] for k in outcomes) == 1)
        for i in problem.rows:
            beyond = sum(X[i, j] * b.feature[j] for j in problem.features) - b.threshold
            b.rows.add(beyond >= 0.25 - self.big_m * (1 - b.positive[i]))
            b.rows.add(beyond <= -0.25 + self.big_m * b.positive[i])
            b.rows.add(sum(b.gets[i, k] for k in outcomes) == 1)
            for k in outcomes:
                b.rows.add(b.gets[i, k] >= b.outcome[1, k] + b.positive[i] - 1)
                b.rows.add(b.gets[i, k] >= b.outcome[0, k] - b.positive[i])
        total = sum(cost[key] * b.gets[key] for key in b.gets) + problem.node_cost[0]
        b.total = pyo.Objective(expr=self.sense * total, sense=self.sense)

    def value(self, diagram, problem):
        """The model's objective for a diagram, without the model."""
        outcomes = problem.target if problem.loss else problem.classes
        chosen = [list(outcomes).index(label) for label in diagram.predict(problem.X)]
        total = self.factors @ costs(problem)[problem.rows, chosen] + problem.node_cost[0]
        return self.sense * total

    def optimum(self, problem):
        """By trying every split."""
        cost = self.factors[:, None] * costs(problem)
        masks = [column >= value for column in problem.X.T for value in column]
        least = min(cost[mask].sum(0).min() + cost[~mask].sum(0).min() for mask in masks)
        return least + problem.node_cost[0]


class AssignedStump(Stump):
    """Sets the variables of the split, and leaves the others to be found."""

    def assign(self, b, model, problem, routing):
        root = routing.diagram.nodes.get(0)
        if root is not None and root.split.features:
            b.feature.set_values({j: int(j == root.split.features[0]) for j in problem.features})
            b.threshold.set_value(root.split.threshold, skip_validation=True)


def costs(problem):
    """The cost of each outcome for each sample. In regression the outcomes are the targets."""
    if not problem.loss:
        return problem.cost
    errors = np.abs(np.subtract.outer(problem.target, problem.target)) / problem.scale
    return problem.weights[:, None] * errors


def decode(model, problem):
    b = model.stump
    j = max(b.feature, key=lambda j: b.feature[j].value)
    chosen = [k for (_, k), variable in b.outcome.items() if variable.value > 0.5]
    split = om.Split.axis(j, b.threshold.value)
    if not problem.loss:
        return problem.diagram({0: om.Node(split, *map(om.Leaf, chosen))})
    stump = problem.diagram({0: om.Node(split, om.Leaf(0), om.Leaf(1))})
    return dataclasses.replace(stump, classes=tuple(problem.target[chosen].tolist()))
