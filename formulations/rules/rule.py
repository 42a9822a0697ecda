"""The `@rule` decorator, and compiling a rule to sparse constraints."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from formulations.rules.expression import Linear, Relation
from formulations.rules.statement import Statement
from formulations.rules.symbols import Symbols
from oddmodels.core import Problem
from oddmodels.core.forms import Forms, Key
from oddmodels.core.monotone import Monotone
from oddmodels.core.rule_rows import THRESHOLD_TERM, RuleRows, ThresholdEntry
from oddmodels.errors import FormulationError


class Rule(Statement):
    """A rule's function with its parameters filled in. Calling a `@rule` function makes one."""

    kind, yields = "Rule", "constraint"
    allowed = (
        "Terms may be added, and multiplied or divided by numbers only: multiply a ratio out, and "
        "yield two inequalities for an absolute value."
    )

    def relations(self, t: Any, problem: Problem) -> Iterator[Any]:
        """What the function yields. One rule can `yield from` this to build on another."""
        return self._produced(t, problem)

    def compile(self, problem: Problem) -> RuleRows:
        """The rule's constraints on this problem."""
        with self._blamed():
            sums: list[dict[Key, float]] = []
            monotone = []
            for relation in self.relations(Symbols(problem, in_rule=True), problem):
                if isinstance(relation, Monotone):
                    monotone.append((len(sums), relation))
                    sums.append({})
                else:
                    sums += (side.coefficients() for side in _sides(relation))
            entries = [e for row, own in enumerate(sums) for e in _thresholds(row, own, problem)]
            rows = RuleRows.at_most_zero(Forms.of(sums, problem), self.name)
        return replace(rows, thresholds=tuple(entries), monotone=tuple(monotone))


def _thresholds(row: int, total: dict[Key, float], problem: Problem) -> Iterator[ThresholdEntry]:
    """
    Take the thresholds out of a sum. Their weights must be positive, so a negative one is moved::

        -[tests at most t] = -[tests] + [tests above t]
    """
    for key in [key for key in total if key and key[0] == THRESHOLD_TERM]:
        (v, j, threshold), weight = key[1], total.pop(key)
        if weight < 0:
            tests = "tests", v * len(problem.features) + j
            total[tests] = total.get(tests, 0.0) + weight
        if weight:
            yield ThresholdEntry(row, v, j, threshold, weight < 0, abs(weight))


def _sides(relation: Any) -> tuple[Linear, ...]:
    if isinstance(relation, Relation):
        return relation.at_most_zero
    if isinstance(relation, bool | np.bool_):
        raise FormulationError(
            "it yields a comparison that holds no term, as a sum over an empty group of samples "
            "does. Check the group, or skip it."
        )
    raise FormulationError("it yields something that is not a comparison. Use <=, >= or ==.")


def rule(function: Callable[..., Any]) -> Callable[..., Rule]:
    """
    Make a rule from a generator of linear constraints over the shared terms.

    The function takes the terms `t`, the problem, and any parameters of its own. Call the
    decorated function with those parameters, and pass the outcome in ``Problem(rules=[...])``.
    The terms are ``predicts[sample, label]``, ``used[node]``, ``visits[sample, node]``,
    ``tests[node, feature]``, ``uses[feature]``, ``threshold_at_most[node, feature, value]``,
    ``arc[node, side, node or Leaf]`` and ``mismatch``, the default cost.
    ``t.predicts.count(samples, label)``, ``t.visits.count(samples, node)`` and
    ``problem.count(samples)`` count samples by their weights.
    """
    return Rule.factory_of(function)
