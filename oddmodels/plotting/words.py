"""A diagram in words: the whole of it, the path of one sample, and the paths to one node."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np

from oddmodels.core import Diagram, Leaf, Schema, Target
from oddmodels.core.diagram import route
from oddmodels.core.tables.containers import is_table
from oddmodels.errors import InputError
from oddmodels.leaf_kinds import TASKS
from oddmodels.plotting.flows import SIDE_NAMES, Counts, arcs, arriving, as_diagram, leaving
from oddmodels.plotting.lettering import printable


def condition(diagram: Diagram, u: int, side: int = 1) -> str:
    """What holds for the samples that take this side of node `u`."""
    return printable(_readable(diagram.schema).describe(diagram.nodes[u].split, side))


@lru_cache(maxsize=8)
def _readable(schema: Schema) -> Schema:
    """Say "column" before a name that is a number, or a test would read ``21 >= 2.5``."""
    numbers = {name for name in schema.columns if name.isdecimal()}
    if not numbers or any(name.startswith("column ") for name in schema.columns):
        return schema
    return Schema.of(
        replace(column, name=f"column {column.name}") if column.name in numbers else column
        for column in schema.encoding
    )


def label_text(diagram: Diagram, index: int) -> str:
    """A leaf's label. A value has four digits, or as many as tell it from the others."""
    if diagram.task != "values" or not all(isinstance(v, float) for v in diagram.classes):
        return printable(diagram.classes[index])
    for digits in range(4, 18):
        texts = [_rounded(value, digits) for value in diagram.classes]
        if len(set(texts)) == len(texts):
            break
    return texts[index]


def _rounded(value: float, digits: int) -> str:
    return f"{value:.0f}" if 10**digits <= abs(value) < 1e12 else f"{value:.{digits}g}"


def name_of(diagram: Diagram, target: Target) -> str:
    """``node 3``, ``class setosa``, ``decision treat`` or ``value 2.5``."""
    if isinstance(target, Leaf):
        return f"{TASKS[diagram.task]} {label_text(diagram, target.index)}"
    return f"node {target}"


def figure(count: float) -> str:
    """A count of samples, which weights may make a fraction."""
    return f"{count:.0f}" if count >= 1000 else f"{count:.4g}"


def tally(diagram: Diagram, counts: Counts) -> str:
    """The total, then each class's count, as in ``150 [50, 50, 50]``; or just ``150 rows``."""
    if diagram.task != "classes":
        return f"{figure(sum(counts))} sample{'s' * (sum(counts) != 1)}"
    return f"{figure(sum(counts))} [{', '.join(map(figure, counts))}]"


def to_text(diagram: Any) -> str:
    """
    The diagram as plain text. Each node appears once, with its test and where its sides lead.

    Parameters
    ----------
    diagram
        A `Diagram`, a `Result` or a fitted estimator.
    """
    diagram = as_diagram(diagram)

    def rows(counts: Counts | None) -> str:
        return "" if counts is None else f"  {tally(diagram, counts)}"

    lines = []
    if isinstance(diagram.root, Leaf):
        lines.append(f"always {name_of(diagram, diagram.root)}{rows(leaving(diagram, [(-1, 0)]))}")
    for u, node in diagram.nodes.items():
        constant = node.split.is_constant
        test = "pass through" if constant else condition(diagram, u)
        lines.append(f"node {u}: {test}{rows(arriving(diagram, u))}")
        for side in [node.split.constant_side] if constant else [0, 1]:
            answer = "all" if constant else SIDE_NAMES[side]
            target = name_of(diagram, node.targets[side])
            lines.append(f"  {answer:<3} -> {target}{rows(leaving(diagram, [(u, side)]))}")
    if diagram.counts is not None and diagram.task == "classes":
        lines.append(f"counts: samples [{', '.join(map(printable, diagram.classes))}]")
    return "\n".join(lines)


@dataclass(frozen=True, repr=False)
class Explanation:
    """
    Why a sample gets its label. It prints as one line per test.

    Attributes
    ----------
    label
        The prediction.
    path
        The (node, side) pairs that the sample takes, from the root, pass-through nodes included.
    conditions
        For each node on the path that tests something, what holds for the sample.
    task
        What the label is one of: "classes", "decisions" or "values".
    missing
        The columns whose condition says "or missing", where that is what holds.
    """

    label: Any
    path: tuple[tuple[int, int], ...]
    conditions: Mapping[int, str]
    task: str = "classes"
    missing: tuple[str, ...] = ()

    def __repr__(self) -> str:
        lines = [f"node {u}: {text}" for u, text in self.conditions.items()]
        lines += [f"({printable(name)} is missing here)" for name in self.missing]
        return "\n".join([*lines, f"-> {TASKS[self.task]} {printable(self.label)}"])


def explain(diagram: Any, row: Any) -> Explanation:
    """
    The path that one sample takes.

    Parameters
    ----------
    diagram
        A `Diagram`, a `Result` or a fitted estimator.
    row
        A Series, a mapping from column to value, a table of one row, or the values in order.
    """
    diagram = as_diagram(diagram)
    features = diagram.schema.transform(_one_row(row))
    routing = route(diagram, features)
    path = tuple((u, s) for u in diagram.nodes for s in (0, 1) if len(routing.rows.get((u, s), ())))
    tests = {u: condition(diagram, u, s) for u, s in path if not diagram.nodes[u].split.is_constant}
    tested = (diagram.schema.parts[j][0] for u in tests for j in diagram.nodes[u].split.features)
    flags = {
        c.name: diagram.schema.features_of(c.name)[-1]
        for c in tested
        if c.marks_missing and c.kind != "category"
    }
    missing = tuple(name for name, flag in flags.items() if features[0, flag])
    return Explanation(diagram.classes[routing.predicted[0]], path, tests, diagram.task, missing)


def _one_row(row: Any) -> Any:
    import pandas as pd

    if isinstance(row, pd.Series | Mapping):
        return pd.DataFrame([dict(row)])
    if not is_table(row):
        row = np.atleast_2d(row if isinstance(row, np.ndarray) else np.array(row, dtype=object))
    if len(row) != 1:
        raise InputError(f"One sample can be explained at a time, not {len(row)}. Pass X.iloc[i].")
    return row


def _ways_in(diagram: Diagram) -> dict[Target, list[tuple[int, int]]]:
    """For each target that some input may reach, the (node, side) pairs by which it may."""
    ways: dict[Target, list[tuple[int, int]]] = {diagram.root: []}
    for u, side, v in arcs(diagram):
        split = diagram.nodes[u].split
        if u in ways and not (split.is_constant and side != split.constant_side):
            ways.setdefault(v, []).append((u, side))
    return ways


def paths_to(diagram: Diagram, target: Target) -> Iterator[tuple[tuple[int, int], ...]]:
    """The paths from the root, one at a time: there can be exponentially many."""
    ways = _ways_in(diagram)
    stack: list[tuple[Target, tuple[tuple[int, int], ...]]] = [(target, ())]
    while stack:
        v, rest = stack.pop()
        if v == diagram.root:
            yield rest
        stack += [(u, ((u, side), *rest)) for u, side in reversed(ways.get(v, []))]


def count_paths(diagram: Diagram, target: Target) -> int:
    """How many paths `paths_to` gives."""
    ways, number = _ways_in(diagram), {diagram.root: 1}
    for v in [*diagram.nodes, target]:
        if v != diagram.root:
            number[v] = sum(number[u] for u, _ in ways.get(v, []))
    return number[target]


def arcs_to(diagram: Diagram, target: Target) -> set[tuple[int, int]]:
    """The (node, side) pairs that lie on some path to the target."""
    ways = _ways_in(diagram)
    found, above = set(ways.get(target, [])), {u for u, _ in ways.get(target, [])}
    for v in reversed(list(diagram.nodes)):
        if v in above:
            found.update(ways[v])
            above.update(u for u, _ in ways[v])
    return found
