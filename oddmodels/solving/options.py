"""The options of a solve, checked."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from oddmodels.core import Problem
from oddmodels.errors import InputError, unknown
from oddmodels.options import Declared, options_for, with_fields
from oddmodels.options.config import Config
from oddmodels.options.registry import make
from oddmodels.options.table import time_limit_of

_KEYWORDS = options_for("keyword", "solve")


@with_fields(_KEYWORDS.values(), frozen=True)
class Options(Declared):
    """The keyword arguments of `solve`, which describes them."""

    def __post_init__(self) -> None:
        values = {name: option.check(getattr(self, name)) for name, option in _KEYWORDS.items()}
        if isinstance(self.formulation, Mapping) or "(" in _text(self.formulation):
            values["formulation"] = make("formulation", self.formulation)
        if _text(self.solver).lower() == "none":
            values["solver"] = None
        if isinstance(self.start, bool):
            values["start"] = "search" if self.start else None
        vars(self).update(values)
        if self.solver is None and self.start is None:
            raise InputError("With no solver and no warm start nothing would run. Allow either.")

    @classmethod
    def given(cls, config: Config, arguments: Mapping[str, Any]) -> Options:
        """The options of a call, whose arguments override its config."""
        if config.tune:
            raise InputError("tune is for `oddmodels fit`. In Python, use ODDClassifierCV.")
        for name in arguments.keys() - _KEYWORDS.keys():
            raise InputError(unknown("option of solve", name, [*_KEYWORDS, "config"]))
        settings = config.solve_settings() | dict(arguments)
        return cls(**settings | {"time_limit": time_limit_of(settings)})


def default_work_limit(problem: Problem) -> float:
    """A few seconds' worth, and more for large data, where sorting alone takes long."""
    return 2 + problem.X.size / 500_000


def _text(value: Any) -> str:
    return value if isinstance(value, str) else ""
