"""The interface between the library and a solver."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol, runtime_checkable

import numpy as np

from formulations.milp import Milp, Rows
from oddmodels.errors import FormulationError
from oddmodels.runtime.child import Child


@dataclass(frozen=True)
class Capabilities:
    """
    What a plugin can do.

    Attributes
    ----------
    start, threads, seed
        It honours the `Job` field of that name.
    lazy_cuts
        It calls `Monitor.separate` on every candidate when `Job.lazy` is set.
    interruptible
        It polls `Monitor.stopped`. Otherwise it always runs in a process that can be killed.
    external
        It runs a program of its own, and kills that when told to stop or when time is up.
    node_cuts
        It follows `Monitor.advise` at the nodes of its tree, down to `Job.node_depth`.
    node_depths
        It knows the depth of those nodes, and does not estimate it.
    priorities
        It honours `Job.priorities`.
    quadratic
        It honours `Milp.quadratic_cost` and `Milp.quadratic_rows`.
    sos
        It honours `Milp.ordered_sets`.
    """

    start: bool = False
    lazy_cuts: bool = False
    threads: bool = False
    seed: bool = False
    interruptible: bool = False
    external: bool = False
    node_cuts: bool = False
    node_depths: bool = False
    priorities: bool = False
    quadratic: bool = False
    sos: bool = False


@dataclass(frozen=True)
class Availability:
    """Whether a solver is installed and licensed, and otherwise how to get it."""

    installed: bool
    version: str = ""
    how_to_get: str = ""
    licensed: bool = True
    licence_note: str = ""


@dataclass(frozen=True, eq=False)
class Job:
    """
    One minimisation.

    Attributes
    ----------
    milp, start
        The model, and a feasible value for every column or None.
    deadline
        When to stop, on the `time.monotonic` clock.
    gap, absolute_gap
        Stop once objective - bound is at most ``gap * objective`` or `absolute_gap`.
    threads, seed
        As the user gave them.
    log
        Whether to pass the solver's output to `Monitor.log`.
    lazy
        Whether `Monitor.separate` or `Advice.lazy` holds further constraints.
    options
        Native options, to be applied last.
    kept
        Where a plugin may keep things, such as a basis, for the next job of the same session.
    node_depth
        The deepest node at which to call `Monitor.advise`. The root has depth 0, so -1 is never.
    priorities
        A whole number from 0 for each column, the highest to be branched on first, or None.
    """

    milp: Milp
    start: np.ndarray | None = None
    deadline: float = math.inf
    gap: float = 0.0
    absolute_gap: float = 1e-7
    threads: int = 1
    seed: int = 0
    log: bool = False
    lazy: bool = False
    options: Mapping[str, Any] = field(default_factory=dict)
    kept: dict[str, Any] = field(default_factory=dict)
    node_depth: float = -1
    priorities: np.ndarray | None = None

    def seconds_left(self) -> float:
        """The wall time that remains, from 0.001 to 1e6. Ask just before the solver starts."""
        return min(max(self.deadline - time.monotonic(), 1e-3), 1e6)


@dataclass(frozen=True, eq=False)
class Outcome:
    """
    What a solver found. The library checks all of it.

    Attributes
    ----------
    stop
        "finished" (within the gap), "infeasible", "time_limit", "solver_limit", "interrupt" or
        "solver_error".
    x, bound
        The best point and the proven lower bound, offset included, or None.
    took_start
        Whether the solver itself confirmed the start; None if it cannot tell.
    status, nodes
        The solver's own word on how it ended, and its branch-and-bound nodes.
    """

    stop: str
    x: np.ndarray | None = None
    bound: float | None = None
    took_start: bool | None = None
    status: str = ""
    nodes: int | None = None


@dataclass(frozen=True, eq=False)
class TreeNode:
    """The LP's point at a node of a solver's tree. `number` changes when the node does."""

    x: np.ndarray
    number: int
    depth: int


@dataclass(frozen=True, eq=False)
class Advice:
    """
    What the library has for a solver at a node. Constraints hold in the whole tree.

    Attributes
    ----------
    cuts
        Constraints that remove no feasible point, or None.
    lazy
        Constraints that may remove some, or None. They come only when `Job.lazy` is set.
    solution
        A feasible point that beats the solver's own, or None.
    """

    cuts: Rows | None = None
    lazy: Rows | None = None
    solution: np.ndarray | None = None


def _no_advice(_: TreeNode) -> Advice:
    return Advice()


def _ignore(_: Any) -> None:
    return None


@dataclass(frozen=True)
class Monitor:
    """
    What a running solver tells and asks the library.

    `incumbent` takes each better point, `bound` each better bound and `log` each line of output.
    `stopped` says whether to stop now. `separate` returns the constraints that a point violates, or
    None. `started` takes the process of a solver that has one, so that it can be paused. `advise`
    is asked at fractional nodes.
    """

    incumbent: Callable[[np.ndarray], None] = _ignore
    bound: Callable[[float], None] = _ignore
    log: Callable[[str], None] = _ignore
    stopped: Callable[[], bool] = bool
    separate: Callable[[np.ndarray], Rows | None] = _ignore
    started: Callable[[Child], None] = _ignore
    advise: Callable[[TreeNode], Advice] = _no_advice


@runtime_checkable
class Solver(Protocol):
    """A solver plugin. It must pickle, with cloudpickle, to run in a process of its own."""

    name: str
    capabilities: Capabilities

    def availability(self) -> Availability:
        """Look for the solver, without raising or printing."""

    def solve(self, job: Job, monitor: Monitor) -> Outcome:
        """Solve; raise `SolverError` for a refused option or licence."""


def shortfall(plugin: Solver, milp: Milp) -> str | None:
    """What a model has that a plugin cannot take, in words; None if it can take all."""
    if milp.is_quadratic and not plugin.capabilities.quadratic:
        return "a quadratic objective" if milp.quadratic_cost else "a quadratic constraint"
    return "an SOS constraint" if milp.ordered_sets and not plugin.capabilities.sos else None


def require_fit(plugin: Solver, milp: Milp, name: str = "") -> None:
    """Raise `FormulationError` unless a plugin can take all of a model. `name` is of the cause."""
    if what := shortfall(plugin, milp):
        what += f", {name}" * bool(name)
        raise FormulationError(
            f"The model has {what}, which the solver {plugin.name!r} does not take here. "
            "Use solver='scip' (pip install pyscipopt) or solver='gurobi'."
        )


class Guard:
    """Solvers swallow or garble errors raised in callbacks. This keeps the first for afterwards."""

    def __init__(self, stop: Callable[[], Any]) -> None:
        self._stop = stop
        self._error: BaseException | None = None

    def __call__(self, callback: Callable[..., Any], fallback: Any = None) -> Callable[..., Any]:
        def guarded(*args: Any) -> Any:
            if self._error is None:
                try:
                    return callback(*args)
                except BaseException as error:
                    self._error = error
            self._stop()
            return fallback

        return guarded

    def reraise(self) -> None:
        """Raise the error that a callback met, if any."""
        if self._error is not None:
            raise self._error
