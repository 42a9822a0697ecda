"""From a problem's sparse forms to the bit masks that an `Evaluator` reads."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from formulations.core import SIDES, Problem
from formulations.core.forms import Forms
from formulations.core.rule_rows import TOLERANCE
from formulations.core.terms import term_shapes
from warmstart.scoring.evaluator import TERMS, Evaluator

_ON_SAMPLES = ("predicts", "visits")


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


def equip(evaluators: Sequence[Evaluator], problem: Problem, error_cost: float) -> None:
    """Give the evaluators one table of the problem's forms. Fines are in units of `error_cost`."""
    pieces, skeleton, classes = problem.pieces, problem.skeleton, len(problem.classes)
    rules, count = len(problem.rule_rows), len(pieces) if pieces else 0
    parts = [pieces.numerators, pieces.denominators] if pieces else []
    forms = Forms.stack([problem.rule_rows.forms, *parts])
    children = [skeleton.children(u, side) for u in skeleton.nodes for side in SIDES]
    first_child, widths = np.array([(below.start, len(below)) for below in children]).T
    offset, start, entries, value = _by_slot(problem, forms, first_child, widths)
    scale, margin = _scales(problem.rule_rows.forms, len(problem.X))
    for f in evaluators:
        f.rules, f.pieces, f.words = rules, count, -(-len(problem.X) // 64)
        f.ends, f.first_child = classes + widths.max(), first_child - classes
        f.offset, f.start, f.entries, f.value = offset, start, entries, value
        f.constant, f.scale, f.margin = forms.constant, scale * error_cost, margin
        f.load, f.pull = np.ones((2, len(forms)))
        f.weight = np.append(np.ones(rules), np.ones(count) / max(count, 1))


def _by_slot(
    problem: Problem, forms: Forms, first_child: np.ndarray, widths: np.ndarray
) -> tuple[np.ndarray, ...]:
    """The evaluator's `offset`, `start`, `entries` and `value`."""
    shapes, words = term_shapes(problem), -(-len(problem.X) // 64)
    nodes, classes = len(problem.skeleton.nodes), len(problem.classes)
    offset, slots, parts = np.full(len(TERMS), -1), 0, [np.empty((5, 0))]
    for term, matrix in forms.matrices.items():
        coo, size = matrix.tocoo(), math.prod(shapes[term])
        index, sample = coo.col.astype(np.int64), np.zeros(coo.nnz, dtype=np.int64)
        possible = np.ones(coo.nnz, dtype=bool)
        if term in _ON_SAMPLES:
            sample, index = np.divmod(index, shapes[term][1])
            index, size = index * words + sample // 64, shapes[term][1] * words
        elif term == "arc":
            (arc, end), ends = np.divmod(index, nodes + classes), classes + widths.max()
            child = end - first_child[arc]
            possible = (end >= nodes) | ((child >= 0) & (child < widths[arc]))
            index = arc * ends + np.where(end >= nodes, end - nodes, classes + child)
            size = 2 * nodes * ends
        part = np.stack([slots + index, coo.row, coo.data, *np.divmod(sample, 64)])
        parts.append(part[:, possible])
        offset[TERMS.index(term)], slots = slots, slots + size
    table = np.concatenate(parts, axis=1)
    table = table[:, np.lexsort(table[2::-1])]
    heads = np.flatnonzero(np.diff(table[:3], axis=1, prepend=-1).any(axis=0))
    masks = np.bitwise_or.reduceat(1 << table[4].astype(np.int64), heads)
    slot, form, value, word, _ = table[:, heads]
    entries = np.column_stack([form.astype(np.int64), word.astype(np.int64), masks])
    return offset, np.searchsorted(slot, np.arange(slots + 1)), entries, value


def _scales(rows: Forms, samples: int) -> tuple[np.ndarray, np.ndarray]:
    """A row's typical coefficient on samples stands for one error; a node or feature for many."""
    on_samples, on_shape = np.zeros((2, len(rows)))
    for term, matrix in rows.matrices.items():
        typical = on_samples if term in _ON_SAMPLES else on_shape
        np.maximum(typical, abs(matrix).sum(axis=1) / np.diff(matrix.indptr).clip(1), out=typical)
    step = np.where(on_samples > 0, on_samples, np.where(on_shape > 0, on_shape, 1.0))
    return np.where(on_samples > 0, 1.0, max(1.0, samples / 50)) / step, step / 2
