"""Measures of how a solve progressed."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any


def primal_integral(trace: Iterable[Sequence[Any]], reference: float, until: float) -> float:
    """
    The primal gap summed over time (Berthold, 2013), in seconds. Less is better.

    The gap is 1 while there is no diagram, and otherwise the distance of the objective from
    `reference` over the larger of the two magnitudes, at most 1. The rows of `trace` are
    (seconds, phase, objective, bound).
    """
    total, since, gap = 0.0, 0.0, 1.0
    for seconds, _, objective, _ in trace:
        if objective is not None and seconds <= until:
            total, since = total + gap * (seconds - since), seconds
            distance = abs(objective - reference)
            gap = min(distance / max(abs(objective), abs(reference)), 1) if distance > 1e-9 else 0
    return total + gap * (until - since)
