"""The `@rule` decorator, and compiling a rule to sparse rows."""

from __future__ import annotations

import functools
import inspect
import operator
import reprlib
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from formulations.core import Problem
from formulations.core.rule_rows import RuleRows, term_shapes
from formulations.errors import FormulationError, InputError, unknown
from formulations.rules.expression import Linear, Relation


class TermIndex:
    """Checks a term's index, turns a label into a class number, and looks the entry up."""

    def __init__(self, term: str, problem: Problem, entry: Callable[..., Any]) -> None:
        self._term, self._problem, self._entry = term, problem, entry
        self._shape = term_shapes(problem)[term]

    def __getitem__(self, key: Any) -> Any:
        index = list(key) if isinstance(key, tuple) else [key]
        if len(index) == len(self._shape):
            if self._term == "predicts":
                index[1] = self._problem.class_index(index[1])
            if all(
                isinstance(at, int | np.integer) and 0 <= at < size
                for at, size in zip(index, self._shape)
            ):
                return self._entry(*map(operator.index, index))
        raise FormulationError(
            f"{self._term}[{key!r}] does not exist. Use whole numbers within {self._shape}."
        )


class _Symbols:
    """The `t` that a rule receives."""

    def __init__(self, problem: Problem) -> None:
        for term, shape in term_shapes(problem).items():
            setattr(self, term, TermIndex(term, problem, functools.partial(_symbol, term, shape)))

    def __getattr__(self, name: str) -> Any:
        raise FormulationError(unknown("term", name, vars(self)))


def _symbol(term: str, shape: tuple[int, ...], first: int, second: int | None = None) -> Linear:
    return Linear((term, first if second is None else first * shape[1] + second))


@dataclass(frozen=True, eq=False, repr=False)
class Rule:
    """A rule's function with its parameters filled in. Calling a `@rule` function makes one."""

    factory: Callable[..., Rule]
    parameters: Mapping[str, Any]

    @property
    def name(self) -> str:
        """The rule as it was called."""
        shown = ", ".join(f"{key}={reprlib.repr(v)}" for key, v in self.parameters.items())
        return f"{self.factory.__name__}({shown})"

    def relations(self, t: Any, problem: Problem) -> Iterator[Any]:
        """What the function yields. One rule can `yield from` this to build on another."""
        produced = inspect.unwrap(self.factory)(t, problem, **self.parameters)
        if produced is None:
            raise FormulationError("it gives no constraint. Write `yield` before each inequality.")
        yield from [produced] if isinstance(produced, Relation | bool) else produced

    def compile(self, problem: Problem) -> RuleRows:
        """The rule's rows on this problem."""
        entries: dict[str, list[tuple[float, int, int]]] = defaultdict(list)
        upper: list[float] = []
        try:
            for relation in self.relations(_Symbols(problem), problem):
                for expression in _sides(relation):
                    coefficients = expression.coefficients()
                    for key, coefficient in coefficients.items():
                        if key is not None and coefficient != 0:
                            entries[key[0]].append((coefficient, len(upper), key[1]))
                    upper.append(0.0 - coefficients.get(None, 0.0))
        except InputError as error:
            raise FormulationError(f"Rule {self.name}: {error}") from error
        except ZeroDivisionError as error:
            raise FormulationError(
                f"Rule {self.name}: it divides by zero. Is one of its groups of rows empty?"
            ) from error
        except Exception as error:
            raise FormulationError(f"Rule {self.name} raised {error!r}.") from error

        shapes = term_shapes(problem)
        matrices = {}
        for term, triples in entries.items():
            values, rows, columns = zip(*triples)
            shape = (len(upper), int(np.prod(shapes[term])))
            matrices[term] = sparse.csr_array((values, (rows, columns)), shape=shape)
        return RuleRows(matrices, np.array(upper), np.zeros(len(upper), dtype=int), (self.name,))

    def __repr__(self) -> str:
        return self.name


def _sides(relation: Any) -> tuple[Linear, ...]:
    if isinstance(relation, Relation):
        return relation.at_most_zero
    if isinstance(relation, bool | np.bool_):
        raise FormulationError(
            "it yields a comparison that holds no term, as a sum over an empty group of rows "
            "does. Check the group, or skip it."
        )
    raise FormulationError("it yields something that is not a comparison. Use <=, >= or ==.")


def rule(function: Callable[..., Any]) -> Callable[..., Rule]:
    """
    Make a rule from a generator of linear constraints over the shared terms.

    The function takes the terms `t`, the problem, and any parameters of its own. Call the
    decorated function with those parameters, and pass the outcome in ``Problem(rules=[...])``.
    The terms are ``predicts[row, label]``, ``used[node]``, ``visits[row, node]``,
    ``tests[node, feature]`` and ``uses[feature]``.
    """
    own = list(inspect.signature(function).parameters.values())
    if len(own) < 2:
        raise FormulationError(f"Rule {function.__name__} must take (t, problem, ...).")
    signature = inspect.Signature(own[2:])
    rest = next((p.name for p in own if p.kind is p.VAR_KEYWORD), None)

    @functools.wraps(function)
    def factory(*args: Any, **kwargs: Any) -> Rule:
        if rest is None:
            for name in kwargs.keys() - signature.parameters.keys():
                message = unknown("parameter", name, signature.parameters)
                raise InputError(f"Rule {function.__name__}: {message}")
        try:
            arguments = dict(signature.bind(*args, **kwargs).arguments)
        except TypeError as error:
            raise InputError(f"Rule {function.__name__}: {error}.") from None
        extra = arguments.pop(rest, {}) if rest else {}
        return Rule(factory, arguments | extra)

    factory.__signature__ = signature  # type: ignore[attr-defined]
    return factory
