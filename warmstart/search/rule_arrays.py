"""From a problem's sparse rule rows to the bit masks that the kernels read."""

from __future__ import annotations

import numpy as np

from formulations.core import Problem
from formulations.core.rule_rows import TOLERANCE
from warmstart.search.rules import Rules
from warmstart.search.state import State


def usable_features(problem: Problem) -> np.ndarray:
    """The features that no row bans outright, through `uses` or through `tests` at every place."""
    rules, features = problem.rule_rows, len(problem.features)
    room = rules.upper + TOLERANCE
    for matrix in rules.matrices.values():
        room = room - matrix.minimum(0).sum(axis=1)
    banned = np.zeros(features, dtype=bool)
    for term in rules.matrices.keys() & {"uses", "tests"}:
        matrix = rules.matrices[term].tocoo()
        barred = np.zeros(matrix.shape[1], dtype=bool)
        barred[matrix.col[matrix.data > room[matrix.row]]] = True
        banned |= barred.reshape(-1, features).all(axis=0)
    return np.flatnonzero(~banned)


def make_rules(problem: Problem, states: list[State]) -> list[Rules]:
    """The rules' memory for each search."""
    rules, (rows, features) = problem.rule_rows, problem.X.shape
    classes, places = len(problem.classes), len(problem.skeleton.nodes)
    first_feature = classes + 2 * places
    parts = [np.empty((4, 0))]
    # A row's typical coefficient on samples stands for one error; a node or feature for many.
    on_samples, on_shape = np.zeros((2, len(rules)))
    for term, matrix in rules.matrices.items():
        coo = matrix.tocoo()
        sample, column = np.zeros(coo.nnz), coo.col.astype(np.int64)
        if term == "predicts":
            sample, key = np.divmod(column, classes)
        elif term == "visits":
            sample, key = column // places, classes + 2 * (column % places)
        elif term == "used":
            key = classes + 2 * column + 1
        else:
            key = first_feature + column + (features if term == "tests" else 0)
        parts.append(np.stack([key, coo.row, coo.data, sample]))
        sums = np.bincount(coo.row, np.abs(coo.data), len(rules))
        typical = on_samples if term in ("predicts", "visits") else on_shape
        np.maximum(typical, sums / np.bincount(coo.row, None, len(rules)).clip(1), out=typical)
    margin = np.where(on_samples > 0, on_samples, np.where(on_shape > 0, on_shape, 1.0))
    scale = states[0].error_cost * np.where(on_samples > 0, 1.0, max(1.0, rows / 50)) / margin

    table = np.concatenate(parts, axis=1)
    bit, table[3] = table[3].astype(np.int64) & 63, table[3] // 64
    order = np.lexsort(table[::-1])
    table = table[:, order]
    heads = np.flatnonzero(np.diff(table, axis=1, prepend=-1).any(axis=0))
    masks = np.bitwise_or.reduceat(1 << bit[order], heads)
    key, row, value, word = table[:, heads]
    keys = first_feature + features * (1 + places * ("tests" in rules.matrices))
    start = np.searchsorted(key, np.arange(keys + 1))
    entries = np.column_stack([row.astype(np.int64), word.astype(np.int64), masks])

    made = [Rules() for _ in states]
    for r, s in zip(made, states):
        r.start, r.entries, r.value = start, entries, value
        r.upper, r.scale, r.margin = rules.upper, scale, margin / 2
        r.layer_start = np.array([layer.start for layer in problem.skeleton.layers])
        r.placed = bool(rules.matrices.keys() & {"used", "visits", "tests"})
        r.weight, r.excess, r.pull = np.ones((3, len(rules)))
        r.tested, r.place_of = np.zeros(features + 1), np.zeros(len(s.nodes))
        r.holder, r.best_holder = np.zeros((2, places), dtype=np.int64)
        r.passing = np.zeros((1, s.words))
    return made
