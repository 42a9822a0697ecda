"""What is wanted: data, skeleton, objective and rules."""

from __future__ import annotations

import copy
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any, Literal

import numpy as np

from formulations.core.class_numbers import ClassNumber, ClassNumbers
from formulations.core.costs import (
    LargeOffset,
    Units,
    large_offset,
    mismatch_costs,
    node_costs,
    row_weights,
)
from formulations.core.diagram import Diagram
from formulations.core.losses import LossFunction
from formulations.core.node import Leaf, Node, Target
from formulations.core.pieces import Pieces
from formulations.core.placement import place
from formulations.core.routing import Routing, route
from formulations.core.rule_rows import TOLERANCE, RuleRows
from formulations.core.schema import Schema
from formulations.core.settings import (
    given_attributes,
    given_objective,
    given_rules,
    given_skeleton,
    given_splits,
)
from formulations.core.skeleton import Skeleton
from formulations.core.storage.reading import origin_of
from formulations.core.tables.cost_table import cost_table
from formulations.core.tables.labels import label_array, training_labels
from formulations.core.tables.training import training_table
from formulations.errors import InputError, unknown
from formulations.tasks import known_task


class Problem:
    """
    A training problem. It owns the objective, so that all formulations minimise the same one::

        sum(cost[i, predicted class of i] for i in rows) + sum(node_cost[v] for v in used nodes)

    Parameters
    ----------
    X
        A DataFrame, or a numeric array with one row per sample.
    y
        One label per row, of any type.
    skeleton
        A `Skeleton`, or the widths of a layered one.
    splits
        ``"axis"`` or ``"oblique"``.
    alpha
        Each used node but the root costs ``alpha / (I - 1)``, for a skeleton of I nodes. The
        default is 0.1.
    split_cost
        In place of `alpha`: the cost of each used node, root included.
    sample_weight
        One weight per row. Costs are divided by their sum, so a weight of 2 equals a repeated row.
    class_weight
        ``"balanced"``, or a mapping from true label to a factor on its rows' costs.
    cost_matrix
        The cost of each (true, predicted) pair: a square array in the order of `classes`, or a
        mapping from label pairs that overrides the 0/1 default.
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
    cost, node_cost
        The arrays of the objective above. Costs may be negative.
    default_cost
        What `cost` is without an objective of one's own: the term ``mismatch``.
    pieces
        An objective of one's own that is no cost per row and class, or None. The total of `cost`
        is then only a lower bound on it.
    loss
        None, but in a `RegressionProblem`, whose `cost` is only a lower bound too.
    own_objective, large_offset, units
        For `conditioned`: the compiled objective of one's own, `default_cost` with its offset
        apart if that is large, and what turns this problem's objectives into the user's.
    """

    X: np.ndarray
    task: str = "classes"
    pieces: Pieces | None = None
    loss: LossFunction | None = None
    own_objective: Pieces | None = None
    large_offset: LargeOffset | None = None
    units = Units()

    def __init__(
        self,
        X: Any,
        y: Any,
        skeleton: Skeleton | str = "1-2-4-4-4",
        *,
        splits: Literal["axis", "oblique"] | str = "axis",
        alpha: float | None = None,
        split_cost: float | None = None,
        sample_weight: Any = None,
        class_weight: Mapping[Any, float] | str | None = None,
        cost_matrix: Any = None,
        rules: Iterable[Any] = (),
        objective: Any = None,
        attributes: Mapping[str, Any] | None = None,
    ) -> None:
        self.classes, self.y = training_labels(y)
        self._set_features(X)
        self._set_y(self.y, "y")
        self._settings: dict[str, Any] = {
            "skeleton": skeleton,
            "splits": splits,
            "alpha": alpha,
            "split_cost": split_cost,
            "sample_weight": copy.copy(sample_weight),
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
        splits: Literal["axis", "oblique"] | str = "axis",
        alpha: float | None = None,
        split_cost: float | None = None,
        sample_weight: Any = None,
        rules: Iterable[Any] = (),
        objective: Any = None,
        attributes: Mapping[str, Any] | None = None,
    ) -> Problem:
        """
        Choose one decision for each row, so as to minimise the mean cost plus the node costs.

        Rows have no true label, so there are no errors or class counts, and a rule or objective
        that reads a label is refused. The other parameters are those of `Problem`.

        Parameters
        ----------
        costs
            The cost of each decision (a column) for each row, of either sign. `alpha`,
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
        problem._set_features(X)
        problem.classes, costs = cost_table(costs, labels)
        problem._settings = {
            "costs": costs,
            "labels": problem.classes,
            "skeleton": skeleton,
            "splits": splits,
            "alpha": alpha,
            "split_cost": split_cost,
            "sample_weight": copy.copy(sample_weight),
            "rules": rules,
            "objective": objective,
            "attributes": attributes,
        }
        problem._apply_settings()
        return problem

    def _set_features(self, X: Any) -> None:
        columns, self.X, self._table = training_table(X)
        self.schema = Schema.of(columns, named=self._table is not None, **origin_of(X))
        if self.X.shape[1] == 0:
            raise InputError("The data has no feature columns. Give at least one.")
        self.X.flags.writeable = False

    def _set_y(self, y: np.ndarray, source: str) -> None:
        if len(self.X) != len(y):
            raise InputError(
                f"X has {len(self.X)} rows but {source} has {len(y)}. They must match."
            )
        y.flags.writeable = False
        self.y = ClassNumbers.of(y) if self.task == "classes" else y

    def _default_cost(self) -> np.ndarray:
        given = self._settings
        if self.task == "classes":
            costs, factors = mismatch_costs(
                self, given["sample_weight"], given["class_weight"], given["cost_matrix"]
            )
        else:
            self._set_y(given["costs"].argmin(axis=1), "costs")
            weights = row_weights(given["sample_weight"], len(self.X))
            costs, factors = given["costs"], weights / weights.sum()
        self.large_offset = large_offset(costs, factors)
        return factors[:, None] * costs

    def _apply_settings(self) -> None:
        given = self._settings
        self.skeleton = given_skeleton(given["skeleton"])
        self.splits: str = given_splits(given["splits"], self)
        self.node_cost = node_costs(self.skeleton, given["alpha"], given["split_cost"])
        self.cost = self.default_cost = self._default_cost()
        self.cost.flags.writeable = self.node_cost.flags.writeable = False
        self._attributes = given_attributes(given["attributes"], len(self.X))
        self.rules = given["rules"] = given_rules(given["rules"])
        self.rule_rows = RuleRows.stack([rule.compile(self) for rule in self.rules])
        self._set_objective(given["objective"])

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
    def terms(self) -> set[str]:
        """The terms that the rules and `pieces` use."""
        return {*self.rule_rows.matrices, *(self.pieces.terms if self.pieces else ())}

    def replace(self, **changes: Any) -> Problem:
        """The same data with other settings, named as in the constructor or in `from_costs`."""
        for name in changes.keys() - self._settings.keys():
            raise InputError(unknown("problem setting", name, self._settings))
        if changes.keys() & {"alpha", "split_cost"}:
            changes = {"alpha": None, "split_cost": None} | changes
        changed = copy.copy(self)
        if changes.keys() & {"costs", "labels"}:
            costs = changes.get("costs", self._settings["costs"])
            labels = changes.get("labels", getattr(costs, "columns", self.classes))
            changed.classes, costs = cost_table(costs, labels)
            changes |= {"costs": costs, "labels": changed.classes}
        changed._settings = self._settings | changes
        changed._apply_settings()
        return changed

    @cached_property
    def y(self) -> np.ndarray:
        """
        Each row's index into `classes`.

        After `from_costs` it is the row's cheapest decision, which guides the searches. That is
        no true label, so rules and objectives may not read it.
        """
        raise self._no_labels()  # reached only on the copy that `as_stated` makes

    @property
    def labels(self) -> np.ndarray:
        """Each sample's true label, as in ``t.predicts[i, problem.labels[i]]``."""
        if self.task != "classes":
            raise self._no_labels()
        # A rule reads this once for each sample, and copies of a problem may get another y.
        if vars(self).get("_labels", (None,))[0] is not self.y:
            self._labels = self.y, label_array(self.classes)[self.y]
        return self._labels[1]

    def as_stated(self) -> Problem:
        """The problem as rules and objectives see it: with no `y` unless that is a true label."""
        if self.task == "classes":
            return self
        stated = copy.copy(self)
        vars(stated).pop("y", None)
        return stated

    def _no_labels(self) -> InputError:
        return InputError(
            f"it needs each row's true class, and a problem of {self.task} has none. "
            "Use one that reads only the predictions, such as the rule max_share."
        )

    @property
    def rows(self) -> range:
        """The row indices."""
        return range(len(self.X))

    @property
    def features(self) -> range:
        """The indices of the encoded features."""
        return range(self.X.shape[1])

    def class_index(self, label: Any) -> int:
        """
        The position of a label in `classes`. A number and its text name the same label.

        An item of `y` is a position already.
        """
        if isinstance(label, ClassNumber):
            return int(label)
        if label in self.classes:
            return self.classes.index(label)
        if str(label) in (texts := [str(known) for known in self.classes]):
            return texts.index(str(label))
        raise InputError(unknown("label", label, self.classes))

    def rows_of(self, label: Any) -> list[int]:
        """The rows whose true class is `label`."""
        if self.task != "classes":
            raise self._no_labels()
        return np.flatnonzero(self.y == self.class_index(label)).tolist()

    def column(self, name: str | int) -> np.ndarray:
        """The values, as given, of an attribute or of a column of X by name or position."""
        if name in self._attributes:
            return self._attributes[str(name)]
        table, names = self._table, self.schema.columns
        if name not in names and not (isinstance(name, int) and 0 <= name < len(names)):
            raise InputError(unknown("column", name, [*self._attributes, *names]))
        name = name if isinstance(name, str) else names[name]
        if table is None or name not in (kept := list(map(str, table.columns))):
            return self.X[:, self.schema.features_of(name)[0]]
        return np.asarray(table.iloc[:, kept.index(name)])

    def diagram(self, nodes: Mapping[int, Node], root: Target = 0) -> Diagram:
        """A diagram over this problem's features and classes."""
        return Diagram(nodes, self.classes, self.schema, root, task=self.task)

    def constant(self, index: int) -> Diagram:
        """The bare leaf that predicts ``classes[index]``."""
        return self.diagram({}, Leaf(index))

    def place(self, diagram: Diagram) -> Diagram:
        """
        The same classifier as a legal diagram of this problem, or an error that says why not.

        Legal means that nodes are numbered by their places in the skeleton, every arc ends in the
        next layer or at a leaf, no node has a double arc, and splits are of the problem's kind.
        A diagram that is legal already comes back unchanged.
        """
        return place(diagram, self)

    def route(self, diagram: Diagram) -> Routing:
        """Place the diagram and send the training rows through it."""
        return route(self.place(diagram), self.X)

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

    def errors(self, diagram: Diagram) -> int | None:
        """The training rows that a diagram gets wrong, unweighted; None without true classes."""
        if self.task != "classes":
            return None
        return int((self.route(diagram).predicted != self.y).sum())

    def slack(self, diagram: Diagram) -> dict[str, float]:
        """For each rule, the room left in its tightest row; negative if the rule is broken."""
        rows = self.rule_rows
        slack = rows.slack(self.route(diagram), self) if len(rows) else np.empty(0)
        slack[np.abs(slack) <= TOLERANCE] = 0
        least: dict[str, float] = {}
        for r, name in enumerate(rows.names):
            key = f"{name} #{r + 1}" if name in least else name
            least[key] = float(slack[rows.rule == r].min(initial=np.inf))
        return least

    def meets_rules(self, diagram: Diagram) -> bool:
        """Whether a diagram meets every rule."""
        return all(slack >= 0 for slack in self.slack(diagram).values())

    def with_counts(self, diagram: Diagram) -> Diagram:
        """The diagram, numbered as it is, with the `counts` of this problem's rows."""
        rows = route(diagram, self.X).rows or {(-1, 0): np.arange(len(self.X))}
        counts = {
            arc: tuple(np.bincount(self.y[some], minlength=len(self.classes)).tolist())
            if self.task == "classes"
            else (len(some),)
            for arc, some in rows.items()
        }
        return replace(diagram, counts=counts)

    def __setstate__(self, state: dict[str, Any]) -> None:
        # Problems pickled before there were objectives lack these two.
        vars(self).update({"default_cost": state["cost"]} | state)
        self._settings = {"objective": None} | self._settings
        if self.task == "classes" and not isinstance(self.y, ClassNumbers):
            self.y = ClassNumbers.of(self.y)

    def __deepcopy__(self, memo: dict[int, Any]) -> Problem:
        return self  # immutable, so a cloned Pyomo model can share it

    def __repr__(self) -> str:
        rows, features = self.X.shape
        return (
            f"<Problem: {rows} rows, {features} features, {len(self.classes)} {self.task}, "
            f"skeleton {self.skeleton}, {self.splits} splits, {len(self.rules)} rules>"
        )
