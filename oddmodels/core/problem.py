"""What is wanted: data, skeleton, objective and rules."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any, Literal

import numpy as np

from oddmodels.core.class_numbers import ClassNumbers
from oddmodels.core.costs import (
    LargeOffset,
    Units,
    class_costs,
    large_offset,
    node_costs,
)
from oddmodels.core.diagram import Diagram, Routing, route
from oddmodels.core.families import FAMILIES, SOME_SUBSETS, SplitFamily
from oddmodels.core.instance import Instance
from oddmodels.core.pieces import Pieces
from oddmodels.core.placement import place
from oddmodels.core.rule_rows import THRESHOLD_TERM, TOLERANCE, RuleRows
from oddmodels.core.settings import (
    given_attributes,
    given_objective,
    given_rules,
    given_skeleton,
    given_splits,
    question_order,
)
from oddmodels.core.skeleton import Skeleton
from oddmodels.core.subsets import listed_subsets, partly_listed, with_subsets
from oddmodels.core.tables.containers import as_frame, is_table, require_aligned
from oddmodels.core.tables.cost_table import cost_table
from oddmodels.core.tables.labels import training_labels
from oddmodels.core.tables.weights import as_count, given_weights
from oddmodels.core.threshold_choice import ThresholdChoice
from oddmodels.errors import InputError, unknown
from oddmodels.leaf_kinds import known_task

#: The tries for the thresholds of a diagram, times its nodes.
_TRIES = 1000


class Problem(Instance):
    """
    A training problem. It owns the objective, so that all formulations minimise the same one::

        sum(cost[i, predicted class of i] for i in samples) + sum(node_cost[v] for v in used nodes)

    Parameters
    ----------
    X
        A table of pandas, Polars or Arrow, or a numeric array with one row per sample.
    y
        One label per sample, of any type.
    skeleton
        A `Skeleton`, or the widths of a layered one.
    splits
        ``"axis"``, ``"subsets"`` or ``"oblique"``. The second adds to the axis-parallel splits
        those on any set of a column's categories.
    alpha
        Each used node but the root costs ``alpha / (I - 1)``, for a skeleton of I nodes. The
        default is 0.1.
    split_cost
        In place of `alpha`: the cost of each used node, root included.
    sample_weight
        One weight per sample. In costs, rules and counts alike, 2 is a repeated sample and 0 an
        absent one.
    class_weight
        ``"balanced"``, or a mapping from true label to a factor on its samples' costs.
    cost_matrix
        The cost of each (true, predicted) pair: a square array in the order of `classes`, a
        DataFrame with labels on both axes, or a mapping from pairs that overrides the 0/1 default.
    rules
        Constraints made with `rule`.
    objective
        One made with `objective`, to stand in the place of the first sum above.
    attributes
        Further columns by name that rules may read but splits may not test, such as a group.

    Attributes
    ----------
    task
        What leaves stand for: "classes", or "decisions" or "values" after `from_costs`.
    X
        The encoded float64 features.
    classes
        The labels, sorted; after `from_costs`, in the order of its columns.
    sample_weight
        The weight of each sample as it was given, or 1. `count` adds it up.
    cost, node_cost
        The arrays of the objective above. Costs may be negative.
    default_cost
        What `cost` is without an objective of one's own: the term ``mismatch``.
    pieces
        An objective of one's own that is no cost per sample and class, or None. The total of `cost`
        is then only a lower bound on it.
    loss
        None, but in a `RegressionProblem`, whose `cost` is only a lower bound too.
    own_objective, large_offset, units
        For `conditioned`: the compiled objective of one's own, `default_cost` with its offset
        apart if that is large, and what turns this problem's objectives into the user's.
    """

    pieces: Pieces | None = None
    own_objective: Pieces | None = None
    units = Units()
    _lacks_subsets = False

    def __init__(
        self,
        X: Any,
        y: Any,
        skeleton: Skeleton | str = "1-2-4-4-4",
        *,
        splits: Literal["axis", "subsets", "oblique"] | str = "axis",
        alpha: float | None = None,
        split_cost: float | None = None,
        sample_weight: Any = None,
        class_weight: Mapping[Any, float] | str | None = None,
        cost_matrix: Any = None,
        rules: Iterable[Any] = (),
        objective: Any = None,
        attributes: Any = None,
    ) -> None:
        require_aligned(X=X, y=y, sample_weight=sample_weight, attributes=attributes)
        labels = training_labels(y)
        self._set_features(X, sample_weight)
        self._set_labels(*labels)
        question_order(cost_matrix, y, self.classes)
        self._settings: dict[str, Any] = {
            "skeleton": skeleton,
            "splits": splits,
            "alpha": alpha,
            "split_cost": split_cost,
            "sample_weight": self.sample_weight,
            "class_weight": copy.copy(class_weight),
            "cost_matrix": copy.copy(cost_matrix),
            "rules": rules,
            "objective": objective,
            "attributes": attributes,
        }
        self._apply_settings()

    @classmethod
    def from_costs(
        cls,
        X: Any,
        costs: Any,
        skeleton: Skeleton | str = "1-2-4-4-4",
        *,
        labels: Any = None,
        task: Literal["decisions", "values"] | str = "decisions",
        splits: Literal["axis", "subsets", "oblique"] | str = "axis",
        alpha: float | None = None,
        split_cost: float | None = None,
        sample_weight: Any = None,
        rules: Iterable[Any] = (),
        objective: Any = None,
        attributes: Any = None,
    ) -> Problem:
        """
        Choose one decision for each sample, so as to minimise the mean cost plus the node costs.

        Samples have no true label, so there are no errors or class counts, and a rule or objective
        that reads a label is refused. The other parameters are those of `Problem`.

        Parameters
        ----------
        costs
            The cost of each decision (a column) for each sample, of either sign. `alpha`,
            `split_cost`, the objective and its bound are in the same units.
        labels
            The names of the decisions. By default a DataFrame's columns, or else 0, 1, and so on.
        task
            "values" says that the labels are estimates of a quantity.
        """
        if known_task(task) == "classes":
            raise InputError("For classes, give the labels themselves: Problem(X, y).")
        problem = cls.__new__(cls)
        problem.task = task
        require_aligned(X=X, costs=costs, sample_weight=sample_weight, attributes=attributes)
        problem._set_features(X, sample_weight)
        problem.classes, costs = cost_table(costs, labels)
        problem._settings = {
            "costs": costs,
            "labels": problem.classes,
            "skeleton": skeleton,
            "splits": splits,
            "alpha": alpha,
            "split_cost": split_cost,
            "sample_weight": problem.sample_weight,
            "rules": rules,
            "objective": objective,
            "attributes": attributes,
        }
        problem._apply_settings()
        return problem

    def _default_cost(self) -> np.ndarray:
        given, weights = self._settings, self.sample_weight
        if self.task == "classes":
            (matrix, per_class), y = self._class_costs(), self._given_labels[1]
            costs, factors = matrix[y], weights * per_class[y] / weights.sum()
        else:
            self._set_y(given["costs"].argmin(axis=1), "costs")
            costs, factors = given["costs"], weights / weights.sum()
        self.large_offset = large_offset(costs, factors)
        return factors[:, None] * costs

    def _class_costs(self) -> tuple[np.ndarray, np.ndarray]:
        given = self._settings["class_weight"], self._settings["cost_matrix"]
        return class_costs(*self._given_labels, self.sample_weight, *given)

    @property
    def class_weights(self) -> np.ndarray:
        """For each sample, the factor that `class_weight` puts on its costs."""
        return self._class_costs()[1][self._given_labels[1]]

    def stated_costs(self) -> np.ndarray:
        """The cost of each prediction before sample weights: by true class, or else by sample."""
        if self.task != "classes":
            return self._settings["costs"]
        (matrix, per_class), (labels, y) = self._class_costs(), self._given_labels
        is_class = np.bincount(y, self.sample_weight, len(labels)) > 0
        return (per_class[:, None] * matrix)[is_class]

    def _apply_settings(self) -> None:
        given = self._settings
        self.skeleton = given_skeleton(given["skeleton"])
        self.splits: str = given_splits(given["splits"], self)
        self.node_cost = node_costs(self.skeleton, given["alpha"], given["split_cost"])
        self.cost = self.default_cost = self._default_cost()
        self.cost.flags.writeable = self.node_cost.flags.writeable = False
        self._list_subsets()
        self._attributes = given_attributes(given["attributes"], self)
        self.rules = given["rules"] = given_rules(given["rules"])
        self.rule_rows = RuleRows.stack([rule.compile(self) for rule in self.rules])
        self._set_objective(given["objective"])

    def _list_subsets(self) -> None:
        """Give each set of categories that a split may test a feature, or take those away."""
        wanted, subsets = self.splits == "subsets", {}
        if wanted:
            subsets = listed_subsets(self.schema, self.X, self.sample_weight, self._responses)
        if subsets or any(column.subsets for column in self.schema.encoding):
            self.schema, self.X = with_subsets(self.schema, self.X, subsets)
        self._lacks_subsets = wanted and partly_listed(self.schema) is not None

    def _responses(self) -> np.ndarray:
        """By sample, the weighted numbers by whose means a column's categories are sorted."""
        return self.default_cost - self.default_cost.mean(axis=1, keepdims=True)

    def _set_objective(self, objective: Any) -> None:
        self.cost, self.pieces, self.own_objective = self.default_cost, None, None
        if objective is None:
            return
        pieces = self.own_objective = given_objective(objective, self)
        self.cost, self.pieces = pieces.under_estimate(self), None if pieces.is_a_cost else pieces
        self.cost.flags.writeable = False

    def extended(
        self,
        rows: Iterable[RuleRows] = (),
        objective: Pieces | None = None,
        node_cost: np.ndarray | None = None,
    ) -> Problem:
        """The problem with more rules, or another objective, that are compiled for it already."""
        changed, added = copy.copy(self), tuple(rows)
        changed.rules = (*self.rules, *added)
        changed.rule_rows = RuleRows.stack([self.rule_rows, *added])
        changed.node_cost = self.node_cost if node_cost is None else node_cost
        if objective is not None:
            changed._set_objective(objective)
        return changed

    @property
    def stated_objective(self) -> Any:
        """The `objective` as it was given, before it was compiled for these samples."""
        return self._settings["objective"]

    @property
    def family(self) -> SplitFamily:
        """The family of splits that `splits` names."""
        return SOME_SUBSETS if self._lacks_subsets else FAMILIES[self.splits]

    @property
    def terms(self) -> set[str]:
        """The terms that the rules and `pieces` use."""
        on_thresholds = ("tests", THRESHOLD_TERM) * self.rule_rows.read_thresholds
        return {
            *self.rule_rows.matrices,
            *on_thresholds,
            *(self.pieces.terms if self.pieces else ()),
        }

    def replace(self, **changes: Any) -> Problem:
        """The same data with other settings, named as in the constructor or in `from_costs`."""
        for name in changes.keys() - self._settings.keys():
            raise InputError(unknown("problem setting", name, self._settings))
        if changes.keys() & {"alpha", "split_cost"}:
            changes = {"alpha": None, "split_cost": None} | changes
        changed = copy.copy(self)
        per_sample = {name: changes.get(name) for name in ("costs", "sample_weight")}
        require_aligned(X=self._table, **per_sample)
        if "sample_weight" in changes:
            changed._set_weights(changes["sample_weight"])
        if changes.keys() & {"costs", "labels"}:
            costs = changes.get("costs", self._settings["costs"])
            costs = as_frame(costs) if is_table(costs) else costs
            labels = changes.get("labels", getattr(costs, "columns", self.classes))
            changed.classes, costs = cost_table(costs, labels)
            changes |= {"costs": costs, "labels": changed.classes}
        changed._settings = self._settings | changes
        changed._apply_settings()
        return changed

    def keep_samples(self, kept: np.ndarray) -> None:
        """On a fresh copy, keep only the samples of this mask. Rules are left to the caller."""
        super().keep_samples(kept)
        self._settings = self._settings | {"attributes": self._attributes}
        if "costs" in self._settings:
            self._settings["costs"] = self._settings["costs"][kept]
        # Under a loss all costs are 0, and a slice keeps them from taking memory.
        self.cost = self.default_cost = self.default_cost[slice(len(self.X)) if self.loss else kept]
        self.cost.flags.writeable = False
        if self.large_offset:
            self.large_offset = LargeOffset(self.large_offset.total, self.large_offset.excess[kept])

    def place(self, diagram: Diagram) -> Diagram:
        """
        The same classifier as a legal diagram of this problem, or an error that says why not.

        Legal means that nodes are numbered by their places in the skeleton, every arc ends in the
        next layer or at a leaf, no node has a double arc, and splits are of the problem's kind.
        A diagram that is legal already comes back unchanged.
        """
        return place(diagram, self, self.family)

    def route(self, diagram: Diagram) -> Routing:
        """Place the diagram and send the training samples through it."""
        return route(self.place(diagram), self.X)

    def adjusted(self, routing: Routing, goes_on: Callable[[], object] | None = None) -> Routing:
        """
        The same routing, with thresholds that meet the rules if there are such.

        The search for them ends when `goes_on` says no, or by default after a short while.
        """
        if not self.rule_rows.read_thresholds:
            return routing
        tries = iter(range(1 + _TRIES // (1 + len(routing.diagram.nodes)), 0, -1))
        choice = ThresholdChoice(self, self.rule_rows, routing, goes_on or partial(next, tries, 0))
        return replace(routing, diagram=choice.best() or routing.diagram)

    def objective(self, diagram: Diagram) -> float:
        """The objective of a diagram, whether or not it meets the rules."""
        return self.value(self.route(diagram))

    def value(self, routing: Routing) -> float:
        """The objective of a diagram that is routed already."""
        if self.pieces:
            mismatch = self.pieces.value(routing, self)
        elif self.large_offset and self.own_objective is None:
            offset, excess = self.large_offset
            mismatch = offset + excess[np.arange(len(self.X)), routing.predicted].sum()
        else:
            mismatch = self.cost[np.arange(len(self.X)), routing.predicted].sum()
        return float(mismatch + self.node_cost[list(routing.diagram.nodes)].sum())

    def errors(self, diagram: Diagram) -> float | None:
        """The `count` of the samples that a diagram gets wrong; None without true classes."""
        if self.task != "classes":
            return None
        return as_count(self.count(self.route(diagram).predicted != self.y))

    def slack(self, diagram: Diagram) -> dict[str, float]:
        """The room left in each rule's tightest constraint; negative if the rule is broken."""
        rows = self.rule_rows
        if not rows.names:
            return {}
        slack = rows.slack(self.route(diagram), self) if len(rows) else np.empty(0)
        slack[np.abs(slack) <= TOLERANCE] = 0
        least = (slack[rows.rule == r].min(initial=np.inf) for r in range(len(rows.names)))
        return dict(zip(rows.labels, map(float, least)))

    def meets_rules(self, diagram: Diagram) -> bool:
        """Whether a diagram meets every rule."""
        return all(slack >= 0 for slack in self.slack(diagram).values())

    def with_counts(self, diagram: Diagram) -> Diagram:
        """The diagram, numbered as it is, with the weighted `counts` of this problem's samples."""

        def counts(some: np.ndarray) -> tuple[float, ...]:
            if self.task != "classes":
                return (as_count(self.count(some)),)
            totals = np.bincount(y[some], self.sample_weight[some], len(self.classes))
            return tuple(map(as_count, totals.tolist()))

        y = np.asarray(self.y)
        rows = route(diagram, self.X).rows or {(-1, 0): np.arange(len(self.X))}
        return replace(diagram, counts={arc: counts(some) for arc, some in rows.items()})

    def __setstate__(self, state: dict[str, Any]) -> None:
        # Problems that earlier releases pickled lack some of these.
        vars(self).update({"default_cost": state["cost"]} | state)
        self._settings = {"objective": None} | self._settings
        if "sample_weight" not in state:
            self.sample_weight = given_weights(self._settings["sample_weight"], len(self.X))
            self._given_labels = self.classes, self.y
        if self.task == "classes" and not isinstance(self.y, ClassNumbers):
            self.y = ClassNumbers.of(self.y)

    def __deepcopy__(self, memo: dict[int, Any]) -> Problem:
        return self  # immutable, so a cloned Pyomo model can share it

    def __repr__(self) -> str:
        rows, features = self.X.shape
        return (
            f"<Problem: {rows} samples, {features} features, {len(self.classes)} {self.task}, "
            f"skeleton {self.skeleton}, {self.splits} splits, {len(self.rules)} rules>"
        )
