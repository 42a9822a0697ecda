"""What the steps of a solve have to report, apart from diagrams and bounds."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from typing import Protocol


class CutCounts(Protocol):
    """By slot, the cuts that it gave and the seconds that it took; and the rounds of asking."""

    counts: Counter[str]
    times: dict[str, float]
    rounds: int


@dataclass
class Figures:
    """
    The fields that share a name with one of `Result` go there, and are described there.

    Attributes
    ----------
    solver_stop
        Why the solver ended, or "too_large" if it could not begin; None if it was only cut short.
    unconfirmed
        The result was not confirmed against the user's model, so it is never called optimal.
    out_of_memory
        Some step ended because it ran out of memory.
    """

    formulation: str | None = None
    solver: str | None = None
    bound_covers: str = "all diagrams of the problem"
    start: str = "none"
    start_objective: float | None = None
    model_size: dict[str, int] = field(default_factory=dict)
    solver_status: str | None = None
    solver_nodes: int | None = None
    cuts: dict[str, int] = field(default_factory=dict)
    cut_rounds: int = 0
    separation_seconds: float = 0.0
    separation_times: dict[str, float] = field(default_factory=dict)
    root_bound: float | None = None
    search_iterations: int = 0
    out_of_memory: bool = False
    presolve: dict[str, str] = field(default_factory=dict)
    prices: dict[str, float] = field(default_factory=dict)
    blocks: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    versions: dict[str, str] = field(default_factory=dict)
    solver_stop: str | None = None
    unconfirmed: bool = False
    diagram_objective: float | None = None

    def add_cuts(self, cuts: CutCounts) -> None:
        """Add the cuts of one step to those of the steps before it."""
        for slot, count in cuts.counts.items():
            self.cuts[slot] = self.cuts.get(slot, 0) + count
        for slot, seconds in cuts.times.items():
            self.separation_times[slot] = self.separation_times.get(slot, 0.0) + seconds
        self.cut_rounds += cuts.rounds
        self.separation_seconds += sum(cuts.times.values())
