"""The options of a solve, checked."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

from formulations.errors import InputError
from oddmodels.result import Progress


@dataclass(frozen=True, kw_only=True)
class Options:
    """See `solve`, whose keyword arguments and defaults these are."""

    formulation: Any = "auto"
    solver: Any = "highs"
    time_limit: float = 30.0
    start: Any = "search"
    presolve: bool = True
    search_share: float | None = None
    iterations: int | None = None
    gap: float = 0.0
    threads: int = 1
    seed: int = 0
    log: bool | str | os.PathLike[str] = False
    solver_options: Mapping[str, Any] | None = None
    progress: bool | Callable[[Progress], None] | None = None
    stop: threading.Event | None = None

    def __post_init__(self) -> None:
        self._expect("time_limit", Real, lambda v: v > 0, "a positive number of seconds")
        self._expect("gap", Real, lambda v: 0 <= v < 1, "at least 0 and below 1")
        self._expect("threads", Integral, lambda v: 1 <= v <= 1024, "a whole number from 1 to 1024")
        self._expect("seed", Integral, lambda v: 0 <= v < 2**32, "a whole number from 0 to 2**32-1")
        if self.search_share is not None:
            self._expect("search_share", Real, lambda v: 0 < v <= 1, "above 0 and at most 1")
        if self.iterations is not None:
            self._expect("iterations", Integral, lambda v: v >= 1, "a positive whole number")
        if not isinstance(self.solver_options, Mapping | None):
            raise InputError("solver_options must map the solver's own option names to values.")
        if isinstance(self.solver, str) and self.solver.lower() == "none":
            object.__setattr__(self, "solver", None)
        if self.start is True or self.start is False:
            object.__setattr__(self, "start", "search" if self.start else None)
        if self.solver is None and self.start is None:
            raise InputError("With no solver and no warm start nothing would run. Allow one.")

    def _expect(self, name: str, kind: type, holds: Callable[[Any], bool], wording: str) -> None:
        value: Any = getattr(self, name)
        if isinstance(value, bool) or not isinstance(value, kind) or not holds(value):
            raise InputError(f"{name} must be {wording}, not {value!r}.")
        convert: Any = int if kind is Integral else float
        object.__setattr__(self, name, convert(value))
