"""Which kernels will be needed, before there is a problem to ask."""

from __future__ import annotations

import numpy as np

from formulations.core import Problem
from oddmodels.presolve.presolve import exact_engine
from oddmodels.rules import feature_budget
from warmstart.compiling import Compilation, typed
from warmstart.kernels import Call
from warmstart.search import LocalSearch


def _stand_ins() -> list[Problem]:
    """Data with few values, with many, and with costs that have no common unit."""
    values = np.arange(200.0)[:, None]
    y = values[:, 0] > 50
    weights = np.sqrt(1 + values[:, 0])
    return [Problem(values % 2, y), Problem(values, y), Problem(values, y, sample_weight=weights)]


def _calls(problem: Problem) -> list[Call]:
    engine = exact_engine(problem)
    return [*(engine.kernel_calls(problem) if engine else ()), *LocalSearch().kernel_calls(problem)]


def every_kernel() -> list[Call]:
    """All that any problem may need."""
    problems = _stand_ins()
    problems += [
        problems[0].replace(rules=[feature_budget(1)]),
        problems[0].replace(splits="oblique"),
    ]
    return [call for problem in problems for call in _calls(problem)]


def head_start(splits: str) -> Compilation:
    """Compile, for the length of a `with` block, what a solve needs first whatever its data."""
    first, *others = _stand_ins()
    if splits == "oblique":
        calls = _calls(first.replace(splits=splits))
    else:
        engine = exact_engine(first)
        needs = [set(map(typed, engine.kernel_calls(problem))) for problem in others]
        calls = [c for c in engine.kernel_calls(first) if all(typed(c) in some for some in needs)]
    return Compilation(calls, lambda message: None)
