"""Which kernels a problem needs, and where they are once loaded."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache

import numpy as np

from formulations.core import Problem
from formulations.runtime.effort import unmetered
from oddmodels.exact.compiled import adding, branching, counting, fronts, pairs, rows, sweep
from oddmodels.exact.compiled import cache as caching
from oddmodels.exact.compiled.machine import Machine
from oddmodels.exact.compiled.pointers import Pointer, address
from oddmodels.exact.method import Method, has_few_splits, whole_units
from warmstart import kernels

#: Above this many values, loading a kernel in vain is cheaper than finding out.
_WORTH_A_LOOK = 2_000_000
_MACHINE, _WORDS, _QUARTERS = Machine(), Pointer(np.int64), Pointer(np.int16)


@cache
def _kernels(method: Method) -> list[kernels.Call]:
    """The entry, and then the kernels that a `Machine` holds in the fields of their names."""
    s, at, n = _MACHINE, _WORDS, 0
    lanes = _QUARTERS if method.is_narrow else _WORDS
    layers = (s, at, at, n, n, at)
    own: list[kernels.Call] = [
        ((counting if method.is_narrow else adding).count, (s, at, at, n, n, n, lanes)),
        (pairs.two_layers, (*layers, lanes)),
        (pairs.stump, (s, at, at)),
    ]
    if not method.by_pairs:
        own = [
            (sweep.sweep, (s, n, n, at, n, lanes, lanes)),
            (sweep.two_layers, (*layers, at)),
            (rows.stump, (s, at, at)),
        ]
    return [
        (fronts.enter, (s, n, n, n)),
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
    return {kernel.__name__: address(kernel, examples) for kernel, examples in _kernels(method)[1:]}


def kernel_calls(problem: Problem) -> list[kernels.Call]:
    """The kernels that the exact search needs for a problem, with example arguments."""
    X, units = problem.X, [whole_units(problem.cost)[1]]
    if len(problem.rule_rows) or problem.pieces:
        units.append(np.inf)  # priced rules give costs with no common unit
    if X.size <= _WORTH_A_LOOK:
        by_pairs = [has_few_splits(X, unmetered)]
    else:
        by_pairs = [False, has_few_splits(X[:: 1 + 10 * X.size // _WORTH_A_LOOK], unmetered)]
    methods = {Method.of(choice, len(X), total) for choice in by_pairs for total in units}
    return list(dict.fromkeys(call for method in sorted(methods) for call in _kernels(method)))


def prepare(problem: Problem, announce: Callable[[str], None]) -> None:
    """Load a problem's kernels, calling `announce` first if they have to be compiled."""
    kernels.prepare(kernel_calls(problem), announce)
