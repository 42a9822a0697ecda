"""The `@rule` decorator, and compiling a rule to sparse constraints."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from formulations.rules.expression import Linear, Relation
from formulations.rules.statement import Statement
from formulations.rules.symbols import Symbols
from oddmodels.core import Problem
from oddmodels.core.forms import Forms
from oddmodels.core.rule_rows import RuleRows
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
            relations = self.relations(Symbols(problem), problem)
            sides = (side.coefficients() for relation in relations for side in _sides(relation))
            return RuleRows.at_most_zero(Forms.of(sides, problem), self.name)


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
    ``tests[node, feature]``, ``uses[feature]``, ``arc[node, side, node or Leaf]`` and
    ``mismatch``, the default cost. ``t.predicts.count(samples, label)``, ``t.visits.count(samples,
    node)`` and ``problem.count(samples)`` count samples by their weights.
    """
    return Rule.factory_of(function)
