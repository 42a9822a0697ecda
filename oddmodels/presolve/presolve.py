"""Presolve's steps, and what they report."""

from __future__ import annotations

import math
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from formulations.core.ranks import identical_rows, summed
from formulations.rules.invariance import asymmetric_rule
from oddmodels.presolve.counting import least_mismatch, node_budget
from oddmodels.presolve.reduction import Reduction, reduced_problem, shrunk
from oddmodels.presolve.single_split import one_plane_bound
from oddmodels.presolve.thresholds import DistinctThresholds

if TYPE_CHECKING:
    from formulations.formulation import Formulation
    from oddmodels.solving.run import Run

#: Above this many cells no model is worth building, so thresholds are not compared.
_CELLS_FOR_THRESHOLDS = 200_000


class Presolve:
    """
    Keeps, for each number of nodes k, a lower bound on the mismatch cost.

    The bounds ignore the rules, which can only raise the cost, so they hold with any. A size is
    open while its bound plus the cost of its nodes is below the incumbent.
    """

    def __init__(self, run: Run) -> None:
        self._run, self._problem = run, run.problem
        self._node_costs = np.append(0.0, np.cumsum(run.problem.node_cost))
        self._steps: dict[str, str] = {}

    def prepare(self, announce: Callable[[str], None]) -> None:
        """Load the kernels of the exact search."""
        if self._problem.splits == "axis":
            from oddmodels.exact import prepare

            prepare(self._problem, announce)

    def count(self) -> None:
        """Merge identical rows, and claim what counting shows. Call once the constants are in."""
        problem = self._problem
        self._constant = self._run.objective
        self._first, self._group = identical_rows(problem.X)
        self._cost = summed(problem.cost, self._group)
        self._lower = least_mismatch(self._cost, len(problem.skeleton.nodes))
        self._forced = float(self._cost.min(axis=1).sum())
        self._most = node_budget(problem)
        counts = summed(np.eye(len(problem.classes))[problem.y], self._group)
        errors = round(len(problem.rows) - counts.max(axis=1).sum())
        self._steps["rows"] = (
            f"{len(problem.rows):,} rows merge into {len(self._first):,}; "
            f"identical rows force {errors} errors"
        )
        self._claim("counting")

    def _claim(self, source: str) -> None:
        totals = (self._lower + self._node_costs)[1 : max(self._most, 0) + 1]
        value = min(self._constant, totals.min(initial=math.inf))
        if all(value > claim.value + 1e-12 for claim in self._run.claims.values()):
            self._run.claim(value, source)

    def _open_sizes(self) -> list[int]:
        totals = self._lower + self._node_costs
        return [k for k in range(1, self._most + 1) if totals[k] < self._run.objective - 1e-9]

    def proof_is_near(self) -> bool:
        """Whether the exact search might settle every open size."""
        if self._problem.skeleton.is_tree and self._problem.skeleton.depth <= 4:
            return True
        return max(self._open_sizes(), default=0) <= 6

    def bound_by_size(self, seconds: float) -> None:
        """Raise the bounds of the small sizes, for at most this long."""
        run = self._run
        if self._problem.splits == "axis":
            self._exact_search(seconds)
        elif 1 in self._open_sizes():
            until = time.monotonic() + seconds / 4
            bound = one_plane_bound(
                self._problem.X[self._first],
                self._cost,
                run.objective - self._node_costs[1] - 1e-9,
                lambda: run.poll() or time.monotonic() > until,
            )
            self._lower[1] = max(self._lower[1], bound)
            self._steps["plane"] = f"inseparable subsets cost a single split at least {bound:.6g}"
            self._claim("inseparable subsets")

    def _exact_search(self, seconds: float) -> None:
        from oddmodels.exact import search_by_size

        run = self._run

        def absorb(found: Any) -> None:
            for diagram in found.diagrams:
                run.offer(diagram)
            self._lower = np.maximum(self._lower, found.lower)
            self._claim("exact search")

        before = run.objective
        found = search_by_size(
            self._problem,
            before,
            seconds=seconds,
            cancelled=lambda: run.poll() or run.within_gap,
            max_nodes=self._most,
            on_progress=absorb,
        )
        absorb(found)
        settled = min(self._open_sizes(), default=self._most + 1) - 1
        text = "every size" if settled == self._most else f"the sizes up to {settled}"
        gain = f", and improves the incumbent from {before:.6g}" * (run.objective < before)
        self._steps["exact"] = f"exact search settles {text}{gain}"

    def reduce(self, formulation: Formulation) -> Reduction:
        """The model that is left to solve."""
        from oddmodels.presolve.learnt import Learnt

        run, problem = self._run, self._problem
        sizes = self._open_sizes() or [1]
        cap, own = max(sizes), len(run.diagram.nodes) if run.diagram else None
        # A start is worth more than the rows that would exclude it, unless it enlarges the model.
        takes_start = own is not None and own <= cap and run.options.start is not None
        if own is not None and takes_start:
            sizes = sorted({*sizes, own, max(own, 1)})
        is_cutoff = own is not None and not takes_start

        uneven = asymmetric_rule(problem)
        skeleton = shrunk(problem.skeleton, cap, narrow=uneven is None)
        if uneven and skeleton != shrunk(problem.skeleton, cap, narrow=True):
            run.note(f"Layers are not narrowed: rule {uneven} tells nodes apart.")
        if skeleton != problem.skeleton:
            self._steps["skeleton"] = f"the skeleton shrinks to {skeleton}"

        X, thresholds = problem.X[self._first], None
        if problem.splits == "axis" and (naming := problem.rule_rows.using("tests", "uses")):
            run.note(f"Equivalent thresholds are not merged: rule {naming[0]} names features.")
        elif problem.splits == "axis" and X.size <= _CELLS_FOR_THRESHOLDS:
            thresholds = DistinctThresholds(X, mirrored=not skeleton.is_tree)
            X = thresholds.X
            self._steps["thresholds"] = (
                f"{thresholds.before:,} thresholds merge into {thresholds.after:,}"
            )

        cutoff = run.objective - run.lattice.safe_gap if is_cutoff else None
        learnt = Learnt({k: float(self._lower[k]) for k in sizes}, self._forced, cutoff)
        slot = "presolve" + "_" * ("presolve" in formulation.blocks)
        return Reduction(
            reduced_problem(problem, X, self._group, skeleton),
            formulation.add(**{slot: learnt}),
            run.objective,
            is_cutoff,
            thresholds,
        )

    def report(self) -> tuple[str, ...]:
        """Each step in words."""
        steps = dict(self._steps)
        if self._run.diagram is not None:
            room = self._run.objective - self._forced - 1e-9
            cap = min(int(np.searchsorted(self._node_costs, room)) - 1, self._most)
            text = (
                f"a better diagram has at most {cap} nodes"
                if cap > 0
                else "no better diagram can pay for its nodes"
            )
            steps = {"rows": steps["rows"], "cap": text} | steps
        return tuple(steps.values())
