"""The two things that make large Pyomo models quick to state."""

from __future__ import annotations

import gc
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from pyomo.core.expr import LinearExpression, MonomialTermExpression


def dot(coefficients: Iterable[float], variables: Iterable[Any]) -> LinearExpression:
    """``sum(c * v for c, v in zip(...))``, several times as fast. Pass Python floats."""
    terms = zip(coefficients, variables)
    return LinearExpression([MonomialTermExpression(term) for term in terms if term[0]])


@contextmanager
def collector_paused() -> Iterator[None]:
    """Stop the cycle collector, which would scan a growing model again and again for nothing."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
