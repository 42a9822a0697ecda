"""The classifier: one immutable type for trees and diagrams, axis-parallel or oblique."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from oddmodels.core.examples import example_values, reversing_regions
from oddmodels.core.export.python import python_function
from oddmodels.core.export.sql import sql_expression
from oddmodels.core.graph import Graph, send_through
from oddmodels.core.monotone import Monotone, reversals
from oddmodels.core.node import Leaf, Target
from oddmodels.core.plural import counted
from oddmodels.core.prediction import exit_taken, exits
from oddmodels.core.simplify import simplify
from oddmodels.core.storage import model_file
from oddmodels.core.subsets import with_subsets, without_untested
from oddmodels.core.tables.labels import label_array
from oddmodels.runtime import display

if TYPE_CHECKING:
    import networkx as nx
    import pandas as pd


class Diagram(Graph):
    """
    A rooted acyclic graph of splits whose leaves are classes, in the user's units and labels.

    To write one by hand for a problem, use `Problem.diagram`.

    Attributes
    ----------
    nodes
        The nodes by number, parents before children. Nodes that the root cannot reach are dropped.
        In a solved diagram the numbers are places in the skeleton.
    classes
        The labels; ``Leaf(k)`` predicts ``classes[k]``.
    schema
        How the user's columns become the features that splits refer to.
    root
        The first node, or a leaf for a constant classifier.
    counts
        For each (node, side), the total weight of the training samples of each class that leave
        by it, if known. A bare leaf keeps its counts under (-1, 0). Where samples have no class,
        each holds one number.
    task
        What the labels are: "classes", "decisions" or "values".
    """

    def route(self, X: Any) -> Routing:
        """The way that each row of `X` takes."""
        return route(self, self.schema.transform(X))

    def predict(self, X: Any) -> np.ndarray:
        """
        The label of each sample. The columns of a DataFrame are matched by name.

        A category that training did not show gets a warning, and fails every test of the form
        ``colour is red``. A missing number counts as the training median, unless a split tests
        for it.
        """
        labels = label_array(self.classes)[list(exits(self).values())]
        return labels.take(exit_taken(*self.encoded(X)))

    def encoded(self, X: Any) -> tuple[Diagram, np.ndarray]:
        """The features of `X`, and this diagram over them. Untested subsets get no feature."""
        is_features = isinstance(X, np.ndarray) and X.shape[1:] == (len(self.schema.names),)
        diagram = self if is_features else self._lean
        return diagram, diagram.schema.transform(X)

    @cached_property
    def _lean(self) -> Diagram:
        return without_untested(self)

    def is_monotone(
        self, feature: str | int, direction: str = "increasing", label: Any = None
    ) -> bool:
        """
        Whether raising a column never lowers the prediction, for any input at all.

        The parameters are those of `rules.monotone`. Splits must be axis-parallel.
        """
        demand = Monotone.of(self.schema, self.classes, feature, direction, label)
        return next(reversals(self, demand), None) is None

    def counterexample(
        self, feature: str | int, direction: str = "increasing", label: Any = None
    ) -> pd.DataFrame | None:
        """Two inputs that differ only in this column and break `is_monotone`, or else None."""
        import pandas as pd

        demand = Monotone.of(self.schema, self.classes, feature, direction, label)
        for pair in reversals(self, demand):
            inputs = reversing_regions(self.schema, demand, pair)
            return pd.DataFrame([example_values(self.schema, regions) for regions in inputs])
        return None

    def simplify(self, X: Any = None) -> Diagram:
        """
        Remove the splits that change nothing, and share identical nodes.

        Without `X`, every possible input keeps its prediction. With `X`, those samples keep theirs,
        and more can go. Pass-through nodes are removed too, so arcs may then skip layers.
        """
        return simplify(self, None if X is None else self.schema.transform(X))

    def to_networkx(self) -> nx.MultiDiGraph:
        """
        A NetworkX graph. Nodes carry `split`, `test` and `layer`; leaves are `Leaf` objects and
        carry `label`; arcs are keyed by `side`.
        """
        import networkx as nx

        graph: nx.MultiDiGraph = nx.MultiDiGraph(root=self.root)
        graph.add_node(self.root)
        for u, node in self.nodes.items():
            test = self.schema.describe(node.split)
            graph.add_node(u, split=node.split, test=test, layer=self.layer_of[u])
            for side, target in enumerate(node.targets):
                graph.add_edge(u, target, key=side, side=side)
        for leaf in [v for v in graph if isinstance(v, Leaf)]:
            graph.add_node(leaf, label=self.classes[leaf.index], layer=self.depth)
        return graph

    def to_sql(self, table: str | None = None) -> str:
        """
        One SQL expression that predicts, for SQLite, DuckDB and others that follow the standard.

        `table` is a name to put before each column's.
        """
        return sql_expression(self._lean, table)

    def to_python(self, name: str = "predict") -> str:
        """The code of one function, with no imports, that predicts for a mapping by column."""
        return python_function(self._lean, name)

    def to_json(self) -> str:
        """The diagram in the versioned model format."""
        return model_file.dumps(self)

    @staticmethod
    def from_json(text: str) -> Diagram:
        """Read what `to_json` wrote."""
        return model_file.loads(text, Diagram)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a model file. A failed write leaves an existing file as it was."""
        model_file.save(self, path)

    @staticmethod
    def load(path: str | os.PathLike[str]) -> Diagram:
        """Read a model file. Loading runs no code."""
        return model_file.load(path, Diagram)

    def __hash__(self) -> int:
        return hash((tuple(self.nodes.items()), self.root))

    def __reduce__(self) -> tuple[Any, ...]:
        parts = (self.classes, self.schema, self.root, self.counts, self.task)
        return Diagram, (dict(self.nodes), *parts)

    def __repr__(self) -> str:
        leaves = f"{len(self.classes)} {self.task}"
        return f"<Diagram: {counted(len(self.nodes), 'node')}, depth {self.depth}, {leaves}>"

    def _repr_svg_(self) -> str | None:
        return display.svg_renderer(self) if display.svg_renderer else None


@dataclass(frozen=True, eq=False)
class Routing:
    """
    A diagram together with the way that each sample takes through it.

    Attributes
    ----------
    diagram
        The diagram.
    rows
        For each (node, side) of the diagram, the indices of the samples that leave by it.
    predicted
        Each sample's predicted class, as an index into the diagram's classes.
    """

    diagram: Diagram
    rows: Mapping[tuple[int, int], np.ndarray]
    predicted: np.ndarray

    def rows_at(self, v: int) -> np.ndarray:
        """The samples that visit node `v`: none if the diagram does not use it."""
        if v not in self.diagram.nodes:
            return np.empty(0, dtype=np.intp)
        return np.concatenate([self.rows[v, 0], self.rows[v, 1]])


def route(diagram: Diagram, X: np.ndarray, start: Target | None = None) -> Routing:
    """Route the encoded matrix `X` from the root, or from `start`."""
    return Routing(diagram, *send_through(diagram, X, start))


def route_plain(diagram: Diagram, X: np.ndarray) -> Routing:
    """Route a matrix that is encoded without any subsets of categories."""
    lean = diagram._lean
    subsets = {column.name: column.subsets for column in lean.schema.encoding}
    plain = lean.schema.with_columns(replace(c, subsets=()) for c in lean.schema.encoding)
    return route(lean, with_subsets(plain, X, subsets)[1])
