"""The `t` that a rule or an objective receives."""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from formulations.rules.expression import Linear, as_linear
from oddmodels.core import Leaf, Problem
from oddmodels.core.forms import MISMATCH, Entries
from oddmodels.core.terms import TERMS, column_sources, is_possible, term_shapes, vertex
from oddmodels.errors import FormulationError, unknown


class TermIndex:
    """Checks a term's index, turns a label, leaf or column into its number, and looks it up."""

    def __init__(self, term: str, problem: Problem, entry: Callable[..., Any]) -> None:
        self._term, self._problem, self._entry = term, problem, entry
        self._shape, self._last = term_shapes(problem)[term], TERMS[term].axes[-1]
        if self._last == "source":  # a number always means a feature
            self._shape = (len(problem.features),)

    def __getitem__(self, key: Any) -> Any:
        index = list(key) if isinstance(key, tuple) else [key]
        if len(index) == len(self._shape):
            if self._last == "class":
                index[-1] = self._problem.class_index(index[-1])
            elif self._last in ("feature", "source") and isinstance(index[-1], str):
                return self._of_column(index[:-1], index[-1])
            elif self._last == "vertex" and isinstance(index[-1], Leaf):
                index[-1] = vertex(index[-1], self._problem)
            if all(
                isinstance(at, int | np.integer) and 0 <= at < size
                for at, size in zip(index, self._shape)
            ):
                return self._entry(*map(operator.index, index))
        raise FormulationError(
            f"{self._term}[{key!r}] does not exist. Use whole numbers within {self._shape}."
        )

    def _of_column(self, node: list[Any], name: str) -> Any:
        """1 if the node, or else any node, tests some feature of a column."""
        problem = self._problem
        features = problem.schema.features_of(name)
        if len(features) > 1 and not problem.family.tests_one_feature:
            raise FormulationError(
                f"column {name!r} has several features, and an oblique split may test many of "
                f"them. Use each of problem.schema.features_of({name!r})."
            )
        if len(features) > 1 and not node:
            return self._entry(int(column_sources(problem)[features[0]]))
        entries = [self[*node, j] for j in features]
        return functools.reduce(operator.add, entries) if entries else 0

    def count(self, samples: Any, at: Any) -> Any:
        """
        The total weight of those of these samples whose entry is 1.

        ``t.predicts.count(samples, label)`` counts the samples that get a label, and
        ``t.visits.count(samples, v)`` those that visit a node. `samples` are positions or a mask.
        """
        if TERMS[self._term].axes[0] != "row":
            raise FormulationError(f"{self._term} has no samples to count. Use sum().")
        problem = self._problem
        self[0, at]  # which refuses a label or a node that does not exist
        place = problem.class_index(at) if self._last == "class" else operator.index(at)
        positions = problem.positions(samples)
        positions = positions[problem.sample_weight[positions] > 0]
        return self._sum(positions, place, problem.sample_weight[positions])

    def _sum(self, positions: np.ndarray, place: int, weights: np.ndarray) -> Any:
        return sum(w * self._entry(i, place) for i, w in zip(positions.tolist(), weights.tolist()))


class _SymbolIndex(TermIndex):
    """A count over many samples is one symbol, so the garbage collector has nothing to scan."""

    def _sum(self, positions: np.ndarray, place: int, weights: np.ndarray) -> Linear:
        return Linear((self._term, Entries(positions * self._shape[1] + place, weights)))


class Symbols:
    """Each term by name, and ``mismatch``, the default cost."""

    def __init__(self, problem: Problem) -> None:
        for term, shape in term_shapes(problem).items():
            entry = functools.partial(_symbol, term, shape, problem)
            setattr(self, term, _SymbolIndex(term, problem, entry))
        self.mismatch = Linear(MISMATCH)

    def __getattr__(self, name: str) -> Any:
        raise FormulationError(unknown("term", name, vars(self)))


def _symbol(term: str, shape: tuple[int, ...], problem: Problem, *index: int) -> Linear:
    if not is_possible(term, index, problem):
        return as_linear(0)
    flat = 0
    for at, size in zip(index, shape):
        flat = flat * size + at
    return Linear((term, flat))
