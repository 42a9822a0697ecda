"""The `@objective` decorator, and compiling an objective to pieces."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from numbers import Real
from typing import Any

from scipy import sparse

from formulations.rules.expression import Linear, Quotient, as_linear
from formulations.rules.statement import Statement
from formulations.rules.symbols import Symbols
from oddmodels.core import Problem
from oddmodels.core.forms import Forms
from oddmodels.core.pieces import Pieces
from oddmodels.errors import FormulationError


class Goal(Statement):
    """An objective's function with its parameters filled in. Calling an `@objective` makes one."""

    kind, yields = "Objective", "expression"
    allowed = (
        "An expression may be linear in the terms, or a quotient of two linear ones whose "
        "denominator is positive on every diagram. For the largest of several, yield each."
    )

    def expressions(self, t: Any, problem: Problem) -> Iterator[Any]:
        """What the function yields. One objective can build on another with this."""
        return self._produced(t, problem)

    def compile(self, problem: Problem) -> Pieces:
        """The objective's pieces on this problem."""
        with self._blamed():
            pieces = list(map(self._piece, self.expressions(Symbols(problem), problem)))
            if not pieces:
                raise FormulationError("it yields no expression, so there is nothing to minimise.")
            above = Forms.of((piece.numerator.coefficients() for piece in pieces), problem)
            below = Forms.of((piece.denominator.coefficients() for piece in pieces), problem)
            if (least := below.least(problem).min()) <= 1e-12:
                fix = "Add a small constant to it. " * bool(least > -1e-12)
                raise FormulationError(
                    f"a denominator can be {'zero' if fix else 'negative'}. {fix}{self.allowed}"
                )
        if not below.matrices:
            above = above.combined(sparse.diags_array(1 / below.constant))
            below = Forms({}, below.constant**0)
        return Pieces(above, below, self.name)

    def _piece(self, expression: Any) -> Quotient:
        if isinstance(expression, Quotient):
            return expression
        if isinstance(expression, Linear | Real) and not isinstance(expression, bool):
            return Quotient(as_linear(expression), as_linear(1))
        raise FormulationError(
            f"it yields a {type(expression).__name__}, not an expression; a comparison belongs in "
            f"a rule. {self.allowed}"
        )


def objective(function: Callable[..., Any]) -> Callable[..., Goal]:
    """
    Make an objective from a generator of expressions over the terms, as `rule` makes a rule.

    The largest expression replaces the mismatch cost, and the node cost is added. Each is linear,
    or a quotient of two linear ones with a positive denominator. ``t.mismatch`` is the default
    cost. Call the decorated function, and pass the outcome as ``Problem(objective=...)``.
    """
    return Goal.factory_of(function)
