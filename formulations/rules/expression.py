"""The small linear algebra of rules and objectives. It builds no Pyomo objects."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass
from numbers import Real
from typing import Any, NoReturn

import numpy as np

from oddmodels.core.forms import Key
from oddmodels.errors import FormulationError


class Linear:
    """
    A term, or a weighted sum of other expressions.

    Sums stay nested until `coefficients` flattens them, so `sum()` over n terms takes linear time.
    """

    __slots__ = ("key", "parts")
    __array_priority__ = 100.0

    def __init__(self, key: Key = None, parts: tuple[tuple[float, Linear], ...] = ()) -> None:
        self.key, self.parts = key, parts

    def coefficients(self) -> dict[Key, float]:
        """The coefficient of each term."""
        total: dict[Key, float] = defaultdict(float)
        stack: list[tuple[float, Linear]] = [(1.0, self)]
        while stack:
            factor, expression = stack.pop()
            if expression.parts:
                stack.extend((factor * weight, part) for weight, part in expression.parts)
            else:
                total[expression.key] += factor
        return total

    def _plus(self, sign: float, other: Any) -> Linear:
        part = (sign, other) if isinstance(other, Linear) else (sign * _number(other), _ONE)
        return Linear(parts=((1.0, self), part))

    def __add__(self, other: Any) -> Linear:
        return self._plus(1.0, other)

    def __sub__(self, other: Any) -> Linear:
        return self._plus(-1.0, other)

    def __rsub__(self, other: Any) -> Linear:
        return (-self)._plus(1.0, other)

    def __mul__(self, other: Any) -> Linear:
        return Linear(parts=((_number(other), self),))

    def __truediv__(self, other: Any) -> Linear | Quotient:
        return Quotient(self, other) if isinstance(other, Linear) else self * (1 / _number(other))

    def __rtruediv__(self, other: Any) -> Quotient:
        return Quotient(as_linear(other), self)

    def __neg__(self) -> Linear:
        return self * -1

    def __le__(self, other: Any) -> Relation:
        return Relation((self - other,))

    def __ge__(self, other: Any) -> Relation:
        return Relation((-(self - other),))

    def __eq__(self, other: Any) -> Relation:  # type: ignore[override]
        return Relation((self - other, -(self - other)))

    def _nonlinear(self, *_: Any) -> NoReturn:
        raise NotLinear

    def _strict(self, _: Any) -> NoReturn:
        raise FormulationError(
            "it uses <, > or !=. Use <=, >= or ==. In place of max or min, yield each part."
        )

    __radd__, __rmul__ = __add__, __mul__
    __pow__ = __rpow__ = __abs__ = __float__ = __bool__ = _nonlinear
    __lt__ = __gt__ = __ne__ = _strict  # type: ignore[assignment]


class Quotient:
    """One linear expression over another. It stays one under sums and products with numbers."""

    __array_priority__ = 100.0

    def __init__(self, numerator: Linear, denominator: Linear) -> None:
        self.numerator, self.denominator = numerator, denominator

    def __add__(self, other: Any) -> Quotient:
        if isinstance(other, Quotient) and other.denominator is self.denominator:
            return Quotient(self.numerator + other.numerator, self.denominator)
        return Quotient(self.numerator + self.denominator * other, self.denominator)

    def __sub__(self, other: Any) -> Quotient:
        return self + other * -1

    def __rsub__(self, other: Any) -> Quotient:
        return -self + other

    def __mul__(self, other: Any) -> Quotient:
        return Quotient(self.numerator * other, self.denominator)

    def __truediv__(self, other: Any) -> Quotient:
        return self * (1 / _number(other))

    def __neg__(self) -> Quotient:
        return self * -1

    def _nonlinear(self, *_: Any) -> NoReturn:
        raise NotLinear

    __radd__, __rmul__ = __add__, __mul__
    __pow__ = __rpow__ = __rtruediv__ = __abs__ = __float__ = __bool__ = _nonlinear
    __le__ = __ge__ = __lt__ = __gt__ = __eq__ = _nonlinear  # type: ignore[assignment]


@dataclass(frozen=True, eq=False)
class Relation:
    """Expressions that must each be at most 0."""

    at_most_zero: tuple[Linear, ...]

    def __bool__(self) -> NoReturn:
        raise FormulationError(
            "it uses a comparison of terms as a truth value, as in `if`, max() or a <= b <= c, "
            "which is not linear. Yield each inequality on its own."
        )


class NotLinear(FormulationError):
    """Terms were multiplied, or the like. Rules and objectives each say what they allow."""


_ONE = Linear()


def as_linear(value: Any) -> Linear:
    """An expression as it is, or a number as a constant one."""
    return value if isinstance(value, Linear) else _ONE * value


def _number(value: Any) -> float:
    if isinstance(value, Linear | Quotient):
        raise NotLinear
    if not isinstance(value, Real | np.bool_) or not np.isfinite(float(value)):
        raise FormulationError(f"it combines a term with {value!r}. Use finite numbers.")
    return float(value)
