"""Presolve: bounds by counting and by exact search, and the smaller model that they leave."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from formulations.rules.invariance import asymmetric_rule, one_sided_rule
from oddmodels.core import Skeleton
from oddmodels.core.plural import counted
from oddmodels.core.ranks import identical_rows, summed
from oddmodels.core.rule_rows import THRESHOLD_TERM
from oddmodels.core.tables.weights import as_count
from oddmodels.ledger import Ledger
from oddmodels.presolve.counting import least_mismatch
from oddmodels.presolve.reduction import Reduction, reduced_problem, shrunk
from oddmodels.presolve.thresholds import DistinctThresholds
from oddmodels.runtime.effort import Spend

if TYPE_CHECKING:
    from formulations.formulation import Formulation

#: Above this many cells no model is worth building, so thresholds are not compared.
_CELLS_FOR_THRESHOLDS = 200_000


class Presolve:
    """
    Raises the ledger's bound for each number of nodes.

    A size is open while its bound plus the cost of its nodes is below the incumbent.
    """

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._first = self._group = np.arange(len(ledger.problem.X))
        self._cost, self._forced = ledger.problem.cost, ledger.granularity.floor

    def count(self, spend: Spend) -> None:
        """Merge identical samples, and claim what counting shows. Call after the bare leaves."""
        ledger, problem = self._ledger, self._ledger.problem
        self._first, self._group = identical_rows(problem.X, spend)
        rows, groups = len(problem.X), len(self._first)
        self._cost = summed(problem.cost, self._group) if groups < rows else problem.cost
        lower = least_mismatch(self._cost, len(problem.skeleton.nodes))
        self._forced = float(lower.min()) if len(lower) >= len(problem.classes) else self._forced
        lower[0] = ledger.leaf_bound
        errors: float = 0
        if groups < rows and problem.task == "classes":
            counts = np.zeros((groups, len(problem.classes)))
            np.add.at(counts, (self._group, problem.y), problem.sample_weight)
            errors = as_count((counts.sum(axis=1) - counts.max(axis=1)).sum())
        if groups < rows:
            forced = f", which forces {counted(errors, 'error')}" * bool(errors)
            ledger.report("rows", f"only {groups:,} of the {rows:,} samples are distinct{forced}")
        ledger.claim_sizes(lower, "counting")

    def _skeleton(self, narrow: bool) -> Skeleton:
        cap = max(self._ledger.open_sizes(), default=1)
        return shrunk(self._ledger.problem.skeleton, cap, narrow)

    @property
    def cells(self) -> int:
        """The samples times the nodes that a model would have, at the least."""
        return len(self._first) * len(self._skeleton(narrow=True).nodes)

    def reduce(self, formulation: Formulation, has_start: bool) -> Reduction:
        """The model that is left to solve."""
        from oddmodels.presolve.learnt import Learnt

        ledger, problem = self._ledger, self._ledger.problem
        sizes = ledger.open_sizes() or [1]
        own = len(ledger.diagram.nodes) if ledger.diagram else None
        # A start is worth more than the constraints that would exclude it, unless it enlarges the
        # model.
        takes_start = own is not None and own <= max(sizes) and has_start
        if own is not None and takes_start:
            sizes = sorted({*sizes, own, max(own, 1)})
        is_cutoff = own is not None and not takes_start

        uneven = asymmetric_rule(problem)
        skeleton = self._skeleton(narrow=uneven is None)
        if uneven and skeleton != self._skeleton(narrow=True):
            ledger.note(f"Presolve keeps all nodes of a layer, as {uneven} tells them apart.")
        if skeleton != problem.skeleton:
            ledger.report("skeleton", f"a better diagram would fit in the skeleton {skeleton}")

        X, thresholds = problem.X[self._first], None
        if problem.family.has_complete_chains and problem.terms & {"tests", "uses"}:
            naming = [f"rule {n}" for n in problem.rule_rows.using("tests", "uses", THRESHOLD_TERM)]
            who = (naming or ["the objective"])[0]
            ledger.note(f"Presolve keeps equivalent thresholds, as {who} names features.")
        elif problem.family.has_complete_chains and X.size <= _CELLS_FOR_THRESHOLDS:
            thresholds = DistinctThresholds(X, not skeleton.is_tree and not one_sided_rule(problem))
            X = thresholds.X
            merged = f"{thresholds.after:,} of {thresholds.before:,} thresholds are needed"
            ledger.report("thresholds", merged)

        cutoff = ledger.objective - ledger.granularity.safe_gap if is_cutoff else None
        # Only open sizes need their bounds. That of a start's size may exceed what the start costs.
        ceiling = ledger.objective - ledger.granularity.node_costs
        lower = np.maximum(np.minimum(ledger.sizes, ceiling), self._forced)
        learnt = Learnt({k: float(lower[k]) for k in sizes}, self._forced, cutoff)
        slot = "presolve" + "_" * ("presolve" in formulation.blocks)
        return Reduction(
            reduced_problem(problem, X, self._group, skeleton),
            formulation.add(**{slot: learnt}),
            ledger.objective,
            is_cutoff,
            thresholds,
        )

    def report(self) -> None:
        """Say how many nodes a better diagram could pay for."""
        ledger = self._ledger
        if ledger.diagram is not None and not ledger.proven:
            room = ledger.objective - self._forced - 1e-9
            cap = min(
                int(np.searchsorted(ledger.granularity.node_costs, room)) - 1, ledger.most_nodes
            )
            if cap > 0:
                ledger.report(
                    "cap", f"no diagram of more than {counted(cap, 'node')} can be better"
                )
