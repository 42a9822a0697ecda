"""The required cuts of one model, which are kept whichever step asked for them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable

import numpy as np
import pyomo.environ as pyo

from formulations.block import origin
from formulations.building.compiled import Compiled
from formulations.milp import Rows


class RequiredCuts:
    """
    A block need not give a cut twice, so every one is kept, even if no point has broken it yet.

    Attributes
    ----------
    rows, slots
        The cuts so far, or None, and the slot that gave each.
    passed
        The hashes of the points at which every block has been asked, and had no new cut.
    on_growth
        Called after cuts were added.
    """

    def __init__(self, model: pyo.ConcreteModel, compiled: Compiled) -> None:
        self.rows: Rows | None = None
        self.slots: list[str] = []
        self.passed: set[int] = set()
        self.on_growth: Callable[[], object] = bool
        self._known: set[bytes] = set()
        for slot, relations in origin(model).cuts.items():
            if relations and (b := model.component(slot)) is not None and b.active:
                self.add(slot, compiled.rows(relations, [f"A cut of {slot!r}"] * len(relations)))

    def __len__(self) -> int:
        return len(self.slots)

    @property
    def counts(self) -> Counter[str]:
        """How many cuts each slot has given."""
        return Counter(self.slots)

    def add(self, slot: str, rows: Rows) -> np.ndarray:
        """Keep these cuts. Gives the mask of those that are new."""
        is_new = first_seen(rows, self._known)
        if is_new.any():
            self.rows = Rows.stack([self.rows, rows[is_new]]) if self.rows else rows[is_new]
            self.slots += [slot] * int(is_new.sum())
            self.on_growth()
        return is_new

    def broken_by(self, x: np.ndarray, tolerance: float) -> str | None:
        """The slot of a cut that `x` misses by more than the tolerance, or None."""
        if not self.rows:
            return None
        broken = np.flatnonzero(self.rows.violation(x) > tolerance)
        return self.slots[broken[0]] if len(broken) else None


def first_seen(rows: Rows, known: set[bytes]) -> np.ndarray:
    """The mask of the constraints that are not among the `known` ones, to which they are added."""
    is_new = np.zeros(len(rows), bool)
    for r in range(len(rows)):
        columns, weights = rows.row(r)
        key = np.array([*columns, *weights, rows.lower[r], rows.upper[r]]).tobytes()
        is_new[r] = key not in known
        known.add(key)
    return is_new
