"""The engine, as presolve calls it."""

from __future__ import annotations

import contextlib
from types import SimpleNamespace
from typing import Any

import numpy as np

from formulations.runtime.deadline import Deadline
from formulations.runtime.effort import Stopped, until
from oddmodels.exact.engine import prove
from oddmodels.ledger import Ledger


def search_by_size(
    problem: Any, incumbent: float, *, seconds: float, cancelled: Any, max_nodes: int, **_: Any
) -> Any:
    """The bounds by size, and the best diagram that beats the incumbent."""
    ledger = Ledger(problem)
    ledger.objective, ledger.most_nodes = incumbent, max_nodes
    with contextlib.suppress(Stopped):
        prove(problem, ledger, until(Deadline(seconds, cancelled)))
    lower = np.minimum.accumulate(ledger.sizes)
    return SimpleNamespace(lower=lower, diagrams=[ledger.diagram] if ledger.diagram else [])
