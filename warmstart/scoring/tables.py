"""From a problem's sparse forms to the bit masks that the native evaluator reads."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from oddmodels.core import SIDES, Problem
from oddmodels.core.forms import Forms
from oddmodels.core.rule_rows import TOLERANCE
from oddmodels.core.terms import barred_features, column_sources, term_shapes

TERMS = ("predicts", "visits", "used", "tests", "uses", "arc")
_ON_SAMPLES = ("predicts", "visits")


@dataclass(frozen=True, eq=False)
class FormTable:
    """
    The constraints and the pieces of the objective, grouped by what a search charges at once.

    `oddmodels/native/src/scoring/form_table.h` describes the fields. `form`, `word`, `mask` and
    `value` are the columns of its entries.
    """

    constraints: int
    pieces: int
    words: int
    offset: np.ndarray
    start: np.ndarray
    form: np.ndarray
    word: np.ndarray
    mask: np.ndarray
    value: np.ndarray
    constant: np.ndarray
    scale: np.ndarray
    margin: np.ndarray
    classes: int
    ends: int
    first_child: np.ndarray
    column_source: np.ndarray
    tolerance: float = TOLERANCE


def usable_features(problem: Problem) -> np.ndarray:
    """The features that no constraint bans, through `uses` or through `tests` at every place."""
    rules, features = problem.rule_rows, len(problem.features)
    room = rules.upper + TOLERANCE
    for matrix in rules.matrices.values():
        room = room - matrix.minimum(0).sum(axis=1)
    banned = np.zeros(features, dtype=bool)
    for term in rules.matrices.keys() & {"uses", "tests"}:
        matrix = rules.matrices[term].tocoo()
        barred = np.zeros(matrix.shape[1], dtype=bool)
        barred[matrix.col[matrix.data > room[matrix.row]]] = True
        banned |= barred_features(term, barred, problem)
    return np.flatnonzero(~banned)


def form_table(problem: Problem, error_cost: float) -> FormTable:
    """The table of the problem's forms. Penalties are in units of `error_cost`."""
    pieces, skeleton, classes = problem.pieces, problem.skeleton, len(problem.classes)
    parts = [pieces.numerators, pieces.denominators] if pieces else []
    forms = Forms.stack([problem.rule_rows.forms, *parts])
    children = [skeleton.children(u, side) for u in skeleton.nodes for side in SIDES]
    first_child = np.array([below.start for below in children], dtype=np.int64)
    widths = np.array([len(below) for below in children])
    scale, margin = _scales(problem.rule_rows.forms, len(problem.X))
    return FormTable(
        constraints=len(problem.rule_rows),
        pieces=len(pieces) if pieces else 0,
        words=-(-len(problem.X) // 64),
        **_by_slot(problem, forms, first_child, widths),
        constant=np.ascontiguousarray(forms.constant, dtype=np.float64),
        scale=scale * error_cost,
        margin=margin,
        classes=classes,
        ends=classes + int(widths.max()),
        first_child=first_child,
        column_source=column_sources(problem),
    )


def _by_slot(
    problem: Problem, forms: Forms, first_child: np.ndarray, widths: np.ndarray
) -> dict[str, Any]:
    """The table's `offset`, `start` and entries. Equal coefficients in a word share an entry."""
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
    return {
        "offset": offset,
        "start": np.searchsorted(slot, np.arange(slots + 1)),
        "form": form.astype(np.int64),
        "word": word.astype(np.int64),
        "mask": masks.view(np.uint64),
        "value": value.copy(),
    }


def _scales(constraints: Forms, samples: int) -> tuple[np.ndarray, np.ndarray]:
    """A typical coefficient on samples stands for one error; a node or a feature for many."""
    on_samples, on_shape = np.zeros((2, len(constraints)))
    for term, matrix in constraints.matrices.items():
        typical = on_samples if term in _ON_SAMPLES else on_shape
        np.maximum(typical, abs(matrix).sum(axis=1) / np.diff(matrix.indptr).clip(1), out=typical)
    step = np.where(on_samples > 0, on_samples, np.where(on_shape > 0, on_shape, 1.0))
    return np.where(on_samples > 0, 1.0, max(1.0, samples / 50)) / step, step / 2
