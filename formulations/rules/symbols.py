"""The `t` that a rule or an objective receives."""

from __future__ import annotations

import functools
import math
import operator
from collections.abc import Callable, Iterable
from numbers import Real
from typing import Any

import numpy as np

from formulations.rules.expression import Linear, as_linear
from oddmodels.core import Leaf, Problem
from oddmodels.core.forms import MISMATCH, Entries
from oddmodels.core.rule_rows import THRESHOLD_TERM
from oddmodels.core.tables.column import Column
from oddmodels.core.terms import TERMS, column_sources, is_possible, term_shapes, vertex
from oddmodels.errors import FormulationError, unknown

#: A tree of any depth has room for 4,095 nodes, and each has a term for each sample's visit.
_MOST_VISITORS = 500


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

    def __getitem__(self, key: Any) -> Any:
        if self._term == "visits" and self._shape[0] > _MOST_VISITORS:
            self._problem.skeleton.require_depth(f"Counting over {_MOST_VISITORS} samples' visits")
        return super().__getitem__(key)

    def _sum(self, positions: np.ndarray, place: int, weights: np.ndarray) -> Linear:
        return Linear((self._term, Entries(positions * self._shape[1] + place, weights)))


class _ThresholdIndex:
    """``[node, column, threshold]``, with the threshold in the column's own units."""

    def __init__(self, problem: Problem) -> None:
        self._problem = problem

    def __getitem__(self, key: Any) -> Linear:
        problem = self._problem
        if not isinstance(key, tuple) or len(key) != 3 or key[0] not in problem.skeleton.nodes:
            raise FormulationError(
                f"{THRESHOLD_TERM}[{key!r}] does not exist. Give a node below "
                f"{len(problem.skeleton.nodes)}, a feature and a threshold."
            )
        v, j, threshold = key
        if isinstance(j, str):
            name, j = j, problem.schema.features_of(j)[0]
            if name not in problem.schema.names:
                raise FormulationError(f"{name!r} holds categories, which have no thresholds.")
        elif j not in problem.features:
            raise FormulationError(f"there is no feature {j!r}. Give a name or a position.")
        return self.encoded(v, j, as_threshold(problem, j, threshold))

    def encoded(self, v: int, j: int, threshold: float) -> Linear:
        """The entry for a threshold in the units of the features."""
        require_one_feature(self._problem)
        return Linear((THRESHOLD_TERM, (int(v), int(j), threshold)))


def as_threshold(problem: Problem, j: int, value: Any) -> float:
    """A threshold of a feature, from a value of its column, such as a date."""
    column, part = problem.schema.parts[j]
    is_plain = part > 0 or column.kind in ("number", "boolean", "category")
    if is_plain and isinstance(value, Real) and math.isfinite(value):
        return float(value)
    from oddmodels.core.tables.frames import number_of

    return number_of(Column(column.name) if part or column.indicated else column, value)


def require_one_feature(problem: Problem) -> None:
    """Refuse a rule on thresholds for splits that have none of a single feature."""
    if not problem.family.tests_one_feature:
        raise FormulationError(f"it needs axis-parallel splits, and these are {problem.splits}.")


class Symbols:
    """Each term by name, and ``mismatch``, the default cost. Only a rule may read thresholds."""

    def __init__(self, problem: Problem, in_rule: bool = False) -> None:
        if in_rule:
            setattr(self, THRESHOLD_TERM, _ThresholdIndex(problem))
        for term, shape in term_shapes(problem).items():
            entry = functools.partial(_symbol, term, shape, problem)
            setattr(self, term, _SymbolIndex(term, problem, entry))
        self.mismatch = Linear(MISMATCH)

    def __getattr__(self, name: str) -> Any:
        raise unknown_term(name, vars(self))


def unknown_term(name: str, known: Iterable[str]) -> FormulationError:
    """The error for a term that does not exist here."""
    if name == THRESHOLD_TERM:
        return FormulationError(f"only a rule can read the term {name}. State that part as a rule.")
    return FormulationError(unknown("term", name, known))


def _symbol(term: str, shape: tuple[int, ...], problem: Problem, *index: int) -> Linear:
    if not is_possible(term, index, problem):
        return as_linear(0)
    flat = 0
    for at, size in zip(index, shape):
        flat = flat * size + at
    return Linear((term, flat))
