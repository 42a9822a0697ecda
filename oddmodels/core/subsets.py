"""
Splits on sets of categories. Each set that a split may test becomes a 0/1 feature of its own.

So all that works for axis-parallel splits works for these, from the exact search to the models.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np

from oddmodels.core.graph import G
from oddmodels.core.node import Node
from oddmodels.core.schema import Schema
from oddmodels.core.tables.column import Column

#: All subsets of a column are listed up to so many values, of which "missing" may be one.
MOST_VALUES = 11
#: The most samples times subsets, over all columns whose subsets are all listed.
MOST_CELLS = 50_000_000

Subsets = tuple[tuple[int, ...], ...]


def listed_subsets(
    schema: Schema, X: np.ndarray, weights: np.ndarray, responses: Callable[[], np.ndarray]
) -> dict[str, Subsets]:
    """
    By column, the sets that splits may test, beyond the single categories.

    A column that is too large gets only some. `responses()` has weighted numbers by sample. The
    categories are sorted by their mean response, as in CART, and prefixes of that order are sets.
    """
    found, room = {}, MOST_CELLS // len(X)
    for column in sorted(filter(_has_subsets, schema.encoding), key=_count):
        count = _count(column)
        if count <= MOST_VALUES and (room := room - _all_subsets(count)) >= 0:
            sizes = range(2, count // 2 + 1)
            sets = [s for size in sizes for s in itertools.combinations(range(count), size)]
        else:
            flags = X[:, schema.features_of(column.name)[:count]]
            means = flags.T @ responses() / np.maximum(flags.T @ weights, 1e-300)[:, None]
            orders = means.T.argsort(axis=1, kind="stable").tolist()
            cuts = np.unique(np.linspace(2, count - 2, min(count, 64)).astype(int))
            sets = [tuple(order[:cut]) for order in orders[:16] for cut in cuts]
        found[column.name] = tuple(dict.fromkeys(smaller_side(some, count) for some in sets))
    return found


def smaller_side(places: tuple[int, ...], count: int) -> tuple[int, ...]:
    """Of a set and the rest, the one that is listed: the smaller, or the one with place 0."""
    sides = sorted(places), sorted(set(range(count)) - set(places))
    return tuple(min(sides, key=lambda side: (len(side), side)))


def partly_listed(schema: Schema) -> Column | None:
    """A column for which some subsets are not listed, if there is one."""
    wide = filter(_has_subsets, schema.encoding)
    return next((c for c in wide if len(c.subsets) < _all_subsets(_count(c))), None)


def with_subsets(
    schema: Schema, X: np.ndarray, subsets: Mapping[str, Subsets]
) -> tuple[Schema, np.ndarray]:
    """The schema and the features with just these subsets."""
    columns = [replace(c, subsets=subsets.get(c.name, ())) for c in schema.encoding]
    if columns == list(schema.encoding):
        return schema, X
    parts, start = list[np.ndarray](), 0
    for old, new in zip(schema.encoding, columns):
        own = X[:, start : start + len(old.features) - len(old.subsets)]
        parts += [own, own @ new.membership] if new.subsets else [own]
        start += len(old.features)
    features = np.ascontiguousarray(np.hstack(parts))
    features.flags.writeable = False
    return schema.with_columns(columns), features


def without_untested(diagram: G) -> G:
    """The same classifier, whose schema has only the subsets that it tests."""
    schema = diagram.schema
    if not any(column.subsets for column in schema.encoding):
        return diagram
    tested = {schema.names[j] for node in diagram.nodes.values() for j in node.split.features}

    def lean(column: Column) -> Column:
        named = zip(reversed(column.subsets), reversed(column.features))
        return replace(column, subsets=tuple(some for some, name in named if name in tested)[::-1])

    smaller = schema.with_columns(map(lean, schema.encoding))
    nodes = {}
    for u, node in diagram.nodes.items():
        features = tuple(smaller.names.index(schema.names[j]) for j in node.split.features)
        nodes[u] = Node(replace(node.split, features=features), *node.targets)
    return replace(diagram, nodes=nodes, schema=smaller)


def _count(column: Column) -> int:
    return len(column.indicated) + column.marks_missing


def _has_subsets(column: Column) -> bool:
    """Of three values or fewer, one is always alone on its side."""
    return column.kind == "category" and _count(column) > 3


def _all_subsets(count: int) -> int:
    """The ways to divide so many values, with at least two on each side."""
    return 2 ** (count - 1) - 1 - count
