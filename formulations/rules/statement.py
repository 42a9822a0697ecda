"""What rules and objectives share: a function over the terms, with parameters of its own."""

from __future__ import annotations

import functools
import inspect
import reprlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, ClassVar, Self

from formulations.rules.expression import NotLinear
from oddmodels.core import Problem
from oddmodels.errors import FormulationError, InputError, unknown


@dataclass(frozen=True, eq=False, repr=False)
class Statement:
    """A decorated function with its parameters filled in."""

    factory: Callable[..., Any]
    parameters: Mapping[str, Any]

    #: For errors: what this is, what it yields, and what to do about a product of terms.
    kind: ClassVar[str]
    yields: ClassVar[str]
    allowed: ClassVar[str]

    @classmethod
    def factory_of(cls, function: Callable[..., Any]) -> Callable[..., Self]:
        """The function without its first two parameters, as a maker of statements."""
        title = f"{cls.kind} {function.__name__}"
        own = list(inspect.signature(function).parameters.values())
        if len(own) < 2:
            raise FormulationError(f"{title} must take (t, problem, ...).")
        signature = inspect.Signature(own[2:])
        rest = next((p.name for p in own if p.kind is p.VAR_KEYWORD), None)

        @functools.wraps(function)
        def factory(*args: Any, **kwargs: Any) -> Any:
            if rest is None:
                for name in kwargs.keys() - signature.parameters.keys():
                    raise InputError(f"{title}: {unknown('parameter', name, signature.parameters)}")
            try:
                arguments = dict(signature.bind(*args, **kwargs).arguments)
            except TypeError as error:
                raise InputError(f"{title}: {error}.") from None
            extra = arguments.pop(rest, {}) if rest else {}
            return cls(factory, arguments | extra)

        factory.__signature__ = signature  # type: ignore[attr-defined]
        return factory

    @property
    def name(self) -> str:
        """The function as it was called."""
        shown = ", ".join(f"{key}={reprlib.repr(v)}" for key, v in self.parameters.items())
        return f"{self.factory.__name__}({shown})"

    def _produced(self, t: Any, problem: Problem) -> Iterator[Any]:
        produced = inspect.unwrap(self.factory)(t, problem.as_stated(), **self.parameters)
        if produced is None:
            raise FormulationError(f"it gives no {self.yields}. Write `yield` before each.")
        yield from produced if isinstance(produced, Iterable) else [produced]

    @contextmanager
    def _blamed(self) -> Iterator[None]:
        """Put this statement's name on whatever goes wrong inside."""
        title = f"{self.kind} {self.name}"
        try:
            yield
        except NotLinear as error:
            raise FormulationError(f"{title}: it is not linear. {self.allowed}") from error
        except InputError as error:
            raise FormulationError(f"{title}: {error}") from error
        except ZeroDivisionError as error:
            raise FormulationError(
                f"{title}: it divides by zero. Is one of its groups of samples empty?"
            ) from error
        except Exception as error:
            raise FormulationError(f"{title} raised {error!r}.") from error

    def __repr__(self) -> str:
        return self.name
