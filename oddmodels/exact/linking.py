"""Which kernels a problem needs, and where they are once loaded."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache

import numpy as np

from formulations.core import Problem
from formulations.runtime.effort import unmetered
from oddmodels.exact.compiled import branching, fronts, pairs, rows, sweep
from oddmodels.exact.compiled import cache as caching
from oddmodels.exact.compiled.machine import Machine
from oddmodels.exact.compiled.pointers import Pointer, address
from oddmodels.exact.table import Method, method_for
from warmstart import kernels

#: Above this many values, loading a kernel in vain is cheaper than finding out.
_WORTH_A_LOOK = 2_000_000


def _kernels(method: Method) -> list[kernels.Call]:
    """The kernels that a `Machine` calls by address, each in the field of its name."""
    s, at, n = Machine(), Pointer(np.int64), 0
    lanes = Pointer(np.int64 if method == "wide" else np.int16)
    layers = (s, at, at, n, n, at)
    own: list[kernels.Call] = [(pairs.two_layers, layers), (pairs.stump, (s, at, at))]
    if method != "pairs":
        own = [
            (sweep.sweep, (s, n, n, at, n, lanes, lanes)),
            (sweep.two_layers, layers),
            (rows.stump, (s, at, at)),
        ]
    return [
        (branching.expand, (s, at, n, n)),
        (branching.wire, (s, at, at, at)),
        (branching.walk, (s, at, at, n, at, n, n)),
        (branching.send, (s, at, at, at, n, n, n)),
        (fronts.single, (s, at, at, n, n, n)),
        (fronts.apart, (s, at, n, n, n)),
        (fronts.joint, (s, at, n, n)),
        (caching.recall, (s, at, n)),
        (caching.remember, (s, at, n, n)),
        (caching.resemble, (s, at, n, n, n)),
        (rows.tally, (s, at, at)),
        (rows.focus, (s, at, n)),
        (rows.list_splits, (s, at, n, n, at, at)),
        *own,
    ]


@cache
def addresses(method: Method) -> dict[str, int]:
    """The address of each kernel, by its field. Kernels that are not loaded yet are loaded now."""
    return {kernel.__name__: address(kernel, examples) for kernel, examples in _kernels(method)}


def kernel_calls(problem: Problem) -> list[kernels.Call]:
    """The kernels that the exact search needs for a problem, with example arguments."""
    methods: list[Method] = ["pairs", "narrow", "wide"]
    if problem.X.size <= _WORTH_A_LOOK or len(problem.X) >= 2**15:
        methods = [method_for(problem.X, problem.cost, unmetered)]
    if len(problem.rule_rows) or problem.pieces:
        methods.append("wide")  # priced rules give costs with no common unit
    return [(fronts.enter, (Machine(), 0, 0, 0)), *(c for m in methods for c in _kernels(m))]


def prepare(problem: Problem, announce: Callable[[str], None]) -> None:
    """Load a problem's kernels, calling `announce` first if they have to be compiled."""
    kernels.prepare(kernel_calls(problem), announce)
