"""What a solve returns."""

from __future__ import annotations

import html
import math
from collections.abc import Mapping
from dataclasses import MISSING, dataclass, field, fields
from typing import TYPE_CHECKING, Any

from oddmodels.core import Diagram
from oddmodels.errors import InfeasibleError
from oddmodels.ledger.primal_integral import primal_integral
from oddmodels.ledger.summary import conflict_in_words, summary_lines

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd

#: The version of `Result.to_dict` and of a pickled result.
FORMAT_VERSION = 1


def relative_gap(objective: float | None, bound: float | None) -> float | None:
    """(objective - bound) / |objective|, or None if either is unknown."""
    if objective is None or bound is None:
        return None
    excess = max(0.0, objective - bound)
    return excess / (abs(objective) or excess) if excess > 1e-15 else 0.0


@dataclass(frozen=True)
class Progress:
    """The state of a running solve, as passed to a `progress` callable."""

    seconds: float
    phase: str
    objective: float | None
    bound: float | None
    diagram: Diagram | None = None

    @property
    def gap(self) -> float | None:
        """The relative gap."""
        return relative_gap(self.objective, self.bound)


@dataclass(frozen=True, repr=False)
class Result:
    """
    A verified outcome. Every figure about the diagram comes from routing the raw data through it.

    Attributes
    ----------
    diagram
        The best diagram that meets the rules, or None.
    status
        "optimal", "optimal_within_margin", "feasible", "infeasible" or "unknown".
    stop_reason
        "finished", "time_limit", "work_limit", "interrupt", "too_large", "gap_limit",
        "solver_limit" (a limit in the solver's own options) or "solver_error".
    objective, bound
        The diagram's objective, and a lower bound on all that `bound_covers`. None if unknown.
    diagram_objective
        The objective worked out from the diagram alone: by the formulation's `value`, or else as
        the problem defines it. It can differ from `objective` only under a model of your own.
    bound_covers, bound_source
        The diagrams for which the bound holds, in words, and the step that proved it.
    rows, errors, nodes
        The training samples and those misclassified, both counted by `sample_weight`; and the
        used internal nodes, with the root.
    task
        The problem's. Unless it is "classes", `errors` is None and is left out of summaries.
    seconds, times
        Wall time of the call, and of each phase.
    formulation, solver
        The names of those chosen. `solver_status` is None if the solver was never called.
    start, start_objective
        What became of the start: "accepted" by the solver, or by your own blocks if no solver
        ran; "unconfirmed" (handed over, but the solver showed no sign of it); "unused"; "rejected"
        by the model or rules; "cutoff" (the solver sought only better diagrams); or "none".
    model_size
        The counts of variables, integers, constraints and nonzeros; empty if none was built.
    solver_status, solver_nodes
        The solver's own word on how it ended, and its branch-and-bound nodes.
    cuts, cut_rounds, separation_seconds
        The cuts that each slot added, the calls to separation, and the time they took.
    separation_times
        The seconds that each slot spent on its cuts and proposals.
    root_bound
        The value of the solver's model as an LP, after the blocks' rounds of cuts; None if that
        was not solved or is infeasible.
    search_iterations
        The steps that the heuristic took.
    presolve
        What each presolve step found, in words.
    slack
        The room left in each rule's tightest constraint, in the units of that constraint.
    prices
        For each binding rule, its multiplier: about what one more unit of room would save.
    blocks
        For each block of your own and each edited slot, its treatment and the reason. The text
        starts with "lifted", "checked", "solver" or "plain".
    conflict
        If the status is "infeasible", a smallest set of rules and blocks that cannot hold together,
        named as in `slack` and `blocks` and in the problem's order. Otherwise it is empty.
    clashes
        If `smallest` is infeasible because identical samples differ in their class: the positions
        of each set of such samples.
    notes
        Whatever was switched off, skipped or distrusted, and why.
    versions
        Of this library, its main dependencies and the solver.
    """

    diagram: Diagram | None
    status: str
    stop_reason: str
    objective: float | None
    bound: float | None
    bound_covers: str
    bound_source: str | None
    rows: float
    errors: float | None
    nodes: int | None
    seconds: float
    times: Mapping[str, float]
    formulation: str | None
    solver: str | None
    start: str = "none"
    start_objective: float | None = None
    model_size: Mapping[str, int] = field(default_factory=dict)
    solver_status: str | None = None
    solver_nodes: int | None = None
    cuts: Mapping[str, int] = field(default_factory=dict)
    cut_rounds: int = 0
    separation_seconds: float = 0.0
    search_iterations: int = 0
    presolve: tuple[str, ...] = ()
    slack: Mapping[str, float] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    versions: Mapping[str, str] = field(default_factory=dict)
    _trace: tuple[tuple[float, str, float | None, float | None], ...] = ()
    format_version: int = FORMAT_VERSION
    prices: Mapping[str, float] = field(default_factory=dict)
    blocks: Mapping[str, str] = field(default_factory=dict)
    task: str = "classes"
    separation_times: Mapping[str, float] = field(default_factory=dict)
    root_bound: float | None = None
    diagram_objective: float | None = None
    conflict: tuple[str, ...] = ()
    clashes: tuple[tuple[int, ...], ...] = ()

    def __setstate__(self, state: dict[str, Any]) -> None:
        """A result that was pickled before a field existed gets the field's default."""
        for one in fields(self):
            factory = one.default_factory
            vars(self)[one.name] = one.default if factory is MISSING else factory()
        vars(self).update(state)

    @property
    def time_to_best(self) -> float | None:
        """The seconds until a diagram as good as the final one was known."""
        if self.objective is None:
            return None
        close = self.objective + 1e-9 * max(1.0, abs(self.objective))
        times = (at for at, _, value, _ in self._trace if value is not None and value <= close)
        return next(times, self.seconds)

    @property
    def primal_integral(self) -> float:
        """The incumbent's relative distance from the final objective, integrated over seconds."""
        return primal_integral(self._trace, self.objective or 0.0, self.seconds)

    @property
    def gap(self) -> float | None:
        """(objective - bound) / objective, or None if either is unknown."""
        return relative_gap(self.objective, self.bound)

    @property
    def trace(self) -> pd.DataFrame:
        """The incumbent and the bound over time: seconds, phase, objective, bound."""
        import pandas as pd

        frame = pd.DataFrame(list(self._trace), columns=["seconds", "phase", "objective", "bound"])
        return frame.astype({"seconds": float, "objective": float, "bound": float})

    def require_diagram(self) -> Diagram:
        """The diagram, or an `InfeasibleError` that says why there is none."""
        if self.diagram is not None:
            return self.diagram
        if self.clashes:
            raise InfeasibleError(
                "No diagram makes so few errors, as identical samples differ in their class. "
                "result.clashes lists them. Allow more errors, or correct those samples."
            )
        if self.status == "infeasible":
            cause = f" {conflict_in_words(self.conflict)}." if self.conflict else ""
            raise InfeasibleError(
                f"The problem is infeasible: among {self.bound_covers}, none meets the rules."
                f"{cause} Loosen a rule or use a larger skeleton."
            )
        raise InfeasibleError(
            f"No diagram that meets the rules was found (stopped by: {self.stop_reason}). "
            "Allow more time, or loosen a rule."
        )

    def predict(self, X: Any) -> np.ndarray:
        """The diagram's label for each sample."""
        return self.require_diagram().predict(X)

    def to_dict(self) -> dict[str, Any]:
        """Everything but the diagram and the trace, ready for JSON."""
        plain = {
            name: dict(value) if isinstance(value, Mapping) else value
            for name, value in vars(self).items()
            if name not in ("diagram", "_trace") and (name != "errors" or self.task == "classes")
        }
        plain["slack"] = {k: v if math.isfinite(v) else None for k, v in self.slack.items()}
        plain |= {"time_to_best": self.time_to_best, "primal_integral": self.primal_integral}
        lists = {name: [*plain[name]] for name in ("presolve", "notes", "conflict")}
        return plain | {"gap": self.gap, "clashes": list(map(list, self.clashes))} | lists

    def summary(self) -> str:
        """The result in a few lines of text."""
        return "\n".join(f"{name:<10} {text}" for name, text in summary_lines(self))

    def __str__(self) -> str:
        return self.summary()

    def __repr__(self) -> str:
        return f"<Result: {self.status}, objective {self.objective}, bound {self.bound}>"

    def _repr_html_(self) -> str:
        cell = 'style="text-align:left"'
        rows = "".join(
            f"<tr><th {cell}>{name}</th><td {cell}>{html.escape(text)}</td></tr>"
            for name, text in summary_lines(self)
        )
        # These classes stop MathJax from reading a user's dollar signs as mathematics.
        return f'<table class="tex2jax_ignore mathjax_ignore">{rows}</table>'
