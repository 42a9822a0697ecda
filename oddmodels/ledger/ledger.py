"""The one place that accepts diagrams and bounds, and says what they amount to."""

from __future__ import annotations

import math
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from oddmodels.core import Diagram, Problem
from oddmodels.core.costs import Units
from oddmodels.core.diagram import Routing
from oddmodels.ledger.figures import Figures
from oddmodels.ledger.granularity import NOISE, TOLERANCE, Granularity
from oddmodels.ledger.result import Progress
from oddmodels.ledger.trace import Trace
from oddmodels.runtime.deadline import Deadline


@dataclass(frozen=True)
class Claim:
    """A lower bound, who made it, and the margin that it assumes of splits, if any."""

    value: float
    source: str
    margin: float | None = None


class Ledger:
    """
    Every step offers its diagrams and claims its bounds here, from any thread.

    Bounds come from the problem, and count while no known diagram contradicts them. A diagram
    counts by its objective and rules on the raw data, once `feasibility` has accepted it too.

    Attributes
    ----------
    problem
        What the engines work on. It grows by the constraints that users' blocks turn out to imply.
    diagram, objective
        The incumbent, or None and infinity.
    valued
        Whether the objective is the problem's. Otherwise it is that of a user's model.
    units
        What turns an objective or a bound here into the user's.
    most_nodes
        No diagram that meets the rules has more nodes.
    sizes
        For each k, a lower bound on the objective, less the node cost, with exactly k nodes.
    feasibility
        Whether whatever restricts diagrams, beyond the problem, is known to allow this one.
    after_proof
        Called when the exact search has ended. It may tighten the problem, which restarts that.
    """

    def __init__(
        self,
        problem: Problem,
        deadline: Deadline | None = None,
        *,
        gap: float = 0.0,
        threads: int = 1,
    ) -> None:
        self.deadline, self.gap, self.threads = deadline or Deadline(), gap, threads
        self.feasibility: Callable[[Routing, float], bool] | None = None
        self.after_proof: Callable[[], object] = bool
        self.figures, self.trace = Figures(), Trace(self.deadline)
        self._lock = threading.RLock()
        self.restate(problem)

    def restate(self, problem: Problem, model_units: Units | None = None) -> None:
        """Start afresh on a problem. With `model_units`, a model's points bring their values."""
        self.units = self.trace.units = model_units or problem.units
        self.diagram: Diagram | None = None
        self.objective = math.inf
        self._doubtful_leaf = math.inf
        self.claims: dict[str, Claim] = {}
        self.granularity, self.valued = Granularity(problem), model_units is None
        self.sizes = np.full(len(problem.skeleton.nodes) + 1, -math.inf)
        self.trace.forget()
        self.tighten(problem)

    def tighten(self, problem: Problem) -> None:
        """Go on with the same problem under more rules. The bounds so far still hold."""
        self.problem = problem
        self.most_nodes = problem.rule_rows.most_nodes(len(problem.skeleton.nodes))

    def offer(self, diagram: Diagram, ties: bool = False) -> bool:
        """Take a diagram as the incumbent if it is allowed and better, or with `ties` no worse."""
        with self._lock:
            routing = self.problem.route(diagram)
            objective = self.problem.value(routing)
            if not self._improves(routing.diagram, objective, ties):
                return False
            routing = self.problem.adjusted(routing)
            return self._allows(routing, objective) and self.accept(
                routing.diagram, objective, ties
            )

    def allows(self, diagram: Diagram) -> bool:
        """Whether a diagram meets the rules and passes `feasibility`, however good it is."""
        with self._lock:
            routing = self.problem.route(diagram)
            return self._allows(routing, self.problem.value(routing))

    def _allows(self, routing: Routing, objective: float) -> bool:
        meets_rules = self.problem.rule_rows.hold(routing, self.problem)
        return meets_rules and (self.feasibility is None or self.feasibility(routing, objective))

    def accept(self, diagram: Diagram, objective: float, ties: bool = False) -> bool:
        """Like `offer`, for a placed diagram that a model has already accepted and valued."""
        with self._lock:
            if not self._improves(diagram, objective, ties):
                return False
            self.diagram, self.objective = diagram, objective
            self._record()
            return True

    def withdraw(self, diagram: Diagram | None, objective: float) -> None:
        """Go back to an earlier incumbent, or none, as the present one is not allowed after all."""
        with self._lock:
            self.diagram, self.objective = diagram, objective
            self._record()

    def _improves(self, diagram: Diagram, objective: float, ties: bool) -> bool:
        """Among equals, the diagram with fewer nodes, and then fewer tests, is the better."""
        ties = ties or (self.diagram is not None and size_of(diagram) < size_of(self.diagram))
        noise = 1e-6 * self.granularity.tolerance + NOISE * abs(objective)
        return objective < self.objective + (noise if ties else -noise)

    def claim(self, value: float, source: str, margin: float | None = None) -> None:
        """Note a lower bound on the objective."""
        with self._lock:
            known = self.claims.get(source)
            if known is None or value > known.value:
                rounded = max(self.granularity.round_up(value), value) if self.valued else value
                self.claims[source] = Claim(rounded, source, margin)
                self._record()

    def claim_sizes(self, lower: Sequence[float] | np.ndarray, source: str) -> None:
        """Raise `sizes`, from size 0 on, and claim what follows if that is news."""
        with self._lock:
            self.sizes[: len(lower)] = np.maximum(self.sizes[: len(lower)], lower)
            totals = (self.sizes + self.granularity.node_costs)[: self.most_nodes + 1]
            value = float(totals.min(initial=math.inf))
            known = (claim.value for claim in self.claims.values() if claim.margin is None)
            if value > max(known, default=-math.inf) + 1e-12:
                self.claim(value, source)

    def doubt_leaf(self, objective: float) -> None:
        """Note a bare leaf that was neither accepted nor refused."""
        self._doubtful_leaf = min(self._doubtful_leaf, objective)

    @property
    def leaf_bound(self) -> float:
        """A lower bound on the allowed bare leaves, once all of them have been offered."""
        return min(self.objective, self._doubtful_leaf)

    def open_sizes(self) -> list[int]:
        """The numbers of nodes, from 1, with which a diagram might still beat the incumbent."""
        totals, beaten = self.sizes + self.granularity.node_costs, self.granularity.tolerance / 1000
        return [k for k in range(1, self.most_nodes + 1) if totals[k] < self.objective - beaten]

    def distrust(self, source: str, why: str) -> None:
        """Withdraw what a source claimed."""
        with self._lock:
            self.claims.pop(source, None)
            self.note(f"The bound from {source} is discarded: {why}")
            self.trace.cap_bounds(self.bound)

    def audit(self) -> None:
        """Withdraw every bound that the incumbent contradicts."""
        slack = 10 * self.granularity.tolerance * max(1.0, abs(self.objective))
        for claim in list(self.claims.values()):
            if claim.margin is None and claim.value > self.objective + slack:
                self.distrust(claim.source, f"a diagram beats its {claim.value:.6g}.")

    def enter(self, phase: str) -> None:
        """Count the time from now on towards this phase."""
        with self._lock:
            is_new = phase not in self.trace.times and phase != self.trace.phase
            self.trace.enter(phase)
            if is_new:
                self.trace.news.append(self.progress)

    @property
    def progress(self) -> Progress:
        """The present state."""
        with self._lock:
            return self.trace.now(self.diagram, self.objective, self.bound)

    def price(self, rule: str, multiplier: float) -> None:
        """Note what one more unit of room in a rule is worth."""
        self.figures.prices[rule] = multiplier * self.units.scale

    def note(self, text: str) -> None:
        """Tell the user, once."""
        if text not in self.figures.notes:
            self.figures.notes.append(text)

    def report(self, key: str, text: str) -> None:
        """Say what a step of presolve found, in place of what it said under this key before."""
        self.figures.presolve[key] = text

    @property
    def best_claim(self) -> Claim | None:
        """The highest claim. One without a margin wins if it proves as much."""

        def strength(claim: Claim) -> float:
            bonus = 0 if claim.margin else self.granularity.tolerance
            return min(claim.value, self.objective, 1e300) + bonus

        return max(list(self.claims.values()), key=strength, default=None)

    @property
    def bound(self) -> float | None:
        """The best bound, never above the incumbent."""
        claim = self.best_claim
        if claim is None:
            return None
        rounding = self.granularity.tolerance / 1000  # engines leave such slivers to settle ties
        return self.objective if claim.value > self.objective - rounding else claim.value

    @property
    def tolerance(self) -> float:
        """The granularity's, unless costs are so large that rounding exceeds it."""
        if not self.valued:  # a model's objective may have any size
            return max(self.granularity.tolerance, min(1e-7 * abs(self.objective), 100 * TOLERANCE))
        # The objective caps it, or one prohibitive cost would make every diagram pass for optimal.
        size = min(abs(self.objective), abs(self.objective - self.granularity.floor))
        rounding = min(self.granularity.rounding, TOLERANCE * size) + self.granularity.noise
        return rounding if rounding > TOLERANCE else self.granularity.tolerance

    @property
    def proven(self) -> bool:
        """Whether the bound has met the incumbent, or shown that none exists."""
        bound = self.bound
        return bound is not None and bound >= self.objective - self.tolerance

    @property
    def within_gap(self) -> bool:
        """Whether the incumbent is proven, or as near to that as the user asked."""
        bound = self.bound
        if bound is None or self.diagram is None:
            return self.proven
        units = self.units
        stated = self.objective + units.offset / units.scale
        return self.proven or self.objective - bound <= self.gap * abs(stated)

    @property
    def over(self) -> bool:
        """Whether nothing more needs to be done, or may be."""
        return self.within_gap or self.deadline.expired() is not None

    @property
    def status(self) -> str:
        """See `Result.status`."""
        if self.diagram is None:
            return "infeasible" if self.proven else "unknown"
        if not self.proven or self.figures.unconfirmed:
            return "feasible"
        claim = self.best_claim
        return "optimal_within_margin" if claim and claim.margin else "optimal"

    @property
    def stop_reason(self) -> str:
        """See `Result.stop_reason`."""
        expired, solver = self.deadline.expired(), self.figures.solver_stop
        if expired == "interrupt" or (solver == "interrupt" and not self.within_gap):
            return "interrupt"
        if self.figures.unconfirmed and solver == "too_large":
            return "too_large"
        if self.within_gap:
            return "finished" if self.proven else "gap_limit"
        if self.figures.out_of_memory:
            return "too_large"
        if solver in ("finished", "infeasible"):
            return "gap_limit" if self.gap else "finished"
        return solver or expired or "finished"

    def _record(self) -> None:
        self.trace.add(self.diagram, self.objective, self.bound)


def size_of(diagram: Diagram) -> tuple[int, int]:
    """The nodes, and the features of all splits."""
    return len(diagram.nodes), sum(len(node.split.features) for node in diagram.nodes.values())
