"""The problem of estimating a quantity, in which the values of the leaves are to be found too."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace
from numbers import Integral
from typing import Any, Literal

import numpy as np

from oddmodels.core.diagram import Diagram, Routing
from oddmodels.core.losses import LOSSES, LossFunction, target_values
from oddmodels.core.node import Leaf, Node, Target
from oddmodels.core.prediction import exits
from oddmodels.core.problem import Problem
from oddmodels.core.skeleton import Skeleton
from oddmodels.core.tables.containers import require_aligned
from oddmodels.errors import InputError, unknown


class RegressionProblem(Problem):
    """
    Find a diagram and the values of its leaves, so as to minimise the loss plus the node cost::

        loss of the diagram / loss of the best constant + sum(node_cost[v] for v in used nodes)

    So neither the objective nor `alpha` depends on the units of y. Under squared loss the first
    part is one minus the training R2. The parameters not listed are those of `Problem`.

    Parameters
    ----------
    y
        One number per sample.
    loss
        "squared" or "absolute".
    max_values
        The most distinct values that the leaves may have; by default any number.
    rules
        They may read the shape, the tests and the visits, but not ``predicts`` or ``mismatch``.

    Attributes
    ----------
    target, weights
        y, and the weights divided by their sum.
    centre, scale
        The best constant, and the size of its typical error; 1 if it makes none.
    classes
        The numbers of the leaves. A placed diagram has a value for each instead, and those rise.
    """

    task = "values"
    loss: LossFunction

    def __init__(
        self,
        X: Any,
        y: Any,
        skeleton: Skeleton | str = "1-2-4-4-4",
        *,
        loss: Literal["squared", "absolute"] | str = "squared",
        max_values: int | None = None,
        splits: Literal["axis", "subsets", "oblique"] | str = "axis",
        alpha: float | None = None,
        split_cost: float | None = None,
        sample_weight: Any = None,
        rules: Iterable[Any] = (),
        attributes: Any = None,
    ) -> None:
        require_aligned(X=X, y=y, sample_weight=sample_weight, attributes=attributes)
        self.target = target_values(y)
        self._set_features(X, sample_weight)
        self._set_y(np.zeros(len(self.target), dtype=np.intp), "y")
        if not len(self.target):
            raise InputError("The data has no samples. Give at least one.")
        self._settings = {
            "skeleton": skeleton,
            "loss": loss,
            "max_values": max_values,
            "splits": splits,
            "alpha": alpha,
            "split_cost": split_cost,
            "sample_weight": self.sample_weight,
            "rules": rules,
            "objective": None,
            "attributes": attributes,
        }
        self._apply_settings()

    def _apply_settings(self) -> None:
        if self._settings["objective"] is not None:
            raise InputError(
                "Regression takes no objective but its loss. Leave it out, or fix the values of "
                "the leaves with Problem.from_costs(task='values')."
            )
        super()._apply_settings()
        if any(demand.label is not None for _, demand in self.rule_rows.monotone):
            raise InputError("In regression, leaves have no labels. Leave out monotone's `label`.")
        for name in self.rule_rows.using("predicts"):
            raise InputError(
                f"Rule {name} reads the predictions, and in regression leaves have no fixed "
                "labels. Leave it out, or fix them with Problem.from_costs(task='values')."
            )

    def _default_cost(self) -> np.ndarray:
        """No cost is known before the values are, so it is the lower bound 0."""
        loss, cap = self._settings["loss"], self._settings["max_values"]
        if not isinstance(loss, str) or loss not in LOSSES:
            raise InputError(unknown("loss", loss, LOSSES))
        if cap is not None and (isinstance(cap, bool) or not isinstance(cap, Integral) or cap < 1):
            raise InputError(f"max_values must be a whole number of at least 1, not {cap!r}.")
        weights = self.sample_weight
        self.loss, self.weights = LOSSES[loss], weights / weights.sum()
        self.centre = self.loss.centre(self.target, self.weights)
        typical = self.loss.typical(self.target - self.centre, self.weights)
        self.scale = typical or 1.0
        most = min(len(self.skeleton.nodes) + 1, int(np.count_nonzero(weights))) if typical else 1
        self.classes = tuple(range(min(most, cap or most)))
        return np.broadcast_to(0.0, (len(self.X), len(self.classes)))

    def _responses(self) -> np.ndarray:
        return (self.weights * np.where(self.weights > 0, self.scaled(self.target), 0))[:, None]

    def keep_samples(self, kept: np.ndarray) -> None:
        """As `Problem.keep_samples`."""
        super().keep_samples(kept)
        self.target, self.weights = self.target[kept], self.weights[kept]

    def scaled(self, values: Any) -> np.ndarray:
        """Values in the units in which the best constant is 0, and has a mean loss of 1."""
        return (np.asarray(values) - self.centre) / self.scale

    def relative_loss(self, estimates: np.ndarray) -> float:
        """The loss of an estimate for each sample, as a share of the best constant's."""
        errors = np.where(self.weights > 0, self.target - estimates, 0)  # which may be huge
        return float(self.weights @ self.loss(errors / self.scale))

    def value(self, routing: Routing) -> float:
        """The objective of a diagram that is routed already, with the values that it has."""
        diagram = routing.diagram
        estimates = np.array(diagram.classes)[routing.predicted]
        return self.relative_loss(estimates) + float(self.node_cost[list(diagram.nodes)].sum())

    def diagram(self, nodes: Mapping[int, Node], root: Target = 0) -> Diagram:
        """A diagram over this problem's features, with the best constant at every leaf."""
        return Diagram(nodes, (self.centre,) * len(self.classes), self.schema, root, task=self.task)

    def place(self, diagram: Diagram) -> Diagram:
        """As `Problem.place`. The values are kept, and put in rising order."""
        if diagram.task != "values":
            raise InputError(f"The diagram's leaves are {diagram.task}, and values are needed.")
        count, values = len(self.classes), diagram.classes
        if len(values) != count or list(values) != sorted(values):
            diagram = with_distinct_values(diagram)
            values = diagram.classes + diagram.classes[-1:] * (count - len(diagram.classes))
        if len(values) > count:
            raise InputError(
                f"The diagram has {len(values)} distinct values, and the problem allows {count}. "
                "Raise max_values, or use a larger skeleton."
            )
        numbered = self.numbered(count)
        return replace(numbered.place(replace(diagram, classes=numbered.classes)), classes=values)

    def with_values(self, values: Any) -> Problem:
        """The problem of costs in which leaf k, whose label is k, has the value ``values[k]``."""
        fixed = self.numbered(len(values))
        losses = self.loss(np.subtract.outer(self.target, values) / self.scale)
        own = ("loss", "max_values")
        fixed._settings = {name: v for name, v in self._settings.items() if name not in own}
        fixed._settings |= {"costs": losses, "labels": fixed.classes}
        fixed.cost = fixed.default_cost = fixed._default_cost()
        fixed.cost.flags.writeable = False
        return fixed

    def numbered(self, leaves: int) -> Problem:
        """The same samples and rules, for diagrams whose leaves are 0, 1, and so on."""
        plain = Problem.__new__(Problem)
        vars(plain).update(vars(self), task=self.task, loss=None, classes=tuple(range(leaves)))
        return plain

    def with_counts(self, diagram: Diagram) -> Diagram:
        """The diagram as a model to keep: with its counts, and each of its values listed once."""
        return super().with_counts(with_distinct_values(diagram))


def with_distinct_values(diagram: Diagram) -> Diagram:
    """The same estimates, with one leaf for each value that is in use, in rising order."""
    return with_exit_values(diagram, {arc: diagram.classes[k] for arc, k in exits(diagram).items()})


def with_exit_values(diagram: Diagram, values: Mapping[tuple[int, int], float]) -> Diagram:
    """The same splits, with a value for each (node, side) that ends at a leaf."""
    classes = tuple(sorted(set(map(float, values.values()))))
    leaves = {value: Leaf(k) for k, value in enumerate(classes)}

    def target(arc: tuple[int, int], old: Target) -> Target:
        return leaves[float(values[arc])] if isinstance(old, Leaf) else old

    nodes = {
        u: Node(node.split, *(target((u, side), v) for side, v in enumerate(node.targets)))
        for u, node in diagram.nodes.items()
    }
    return replace(diagram, nodes=nodes, root=target((-1, 0), diagram.root), classes=classes)
