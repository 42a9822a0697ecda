"""What the steps of a solve have to report, apart from diagrams and bounds."""

from __future__ import annotations

from dataclasses import dataclass, field


@dataclass
class Figures:
    """
    The fields that share a name with one of `Result` go there, and are described there.

    Attributes
    ----------
    solver_stop
        Why the solver ended, or "too_large" if it could not begin; None if it was only cut short.
    unchecked
        The model could not be built, so a block was taken at its word that it rules nothing out.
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
    presolve: dict[str, str] = field(default_factory=dict)
    prices: dict[str, float] = field(default_factory=dict)
    blocks: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    versions: dict[str, str] = field(default_factory=dict)
    solver_stop: str | None = None
    unchecked: bool = False
