"""Holding strengthening and dominance cuts to their promises."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from formulations.milp import Rows
from oddmodels.milp.cuts.separation import VIOLATION, stacked
from oddmodels.solvers import Job
from oddmodels.testing.probe import Probe

_DIVES, _STEPS = 3, 12
#: How many of a slot's cuts each get a solve that seeks a point beyond them.
_ATTACKS = 12


def gathered(probe: Probe, method: str, points: Iterable[np.ndarray]) -> dict[str, Rows]:
    """Each slot's cuts at these points, and along random dives that stand for a solver's tree."""
    sources = [source for source in probe.optional.sources if source.method == method]
    found: dict[str, list[Rows]] = defaultdict(list)
    random = np.random.default_rng(0)

    def ask(x: np.ndarray) -> Rows | None:
        cuts = probe.optional.ask(x, sources)
        for source, rows in cuts.items():
            found[source.slot].append(rows)
        return stacked(cuts.values())

    for _ in range(_DIVES if sources else 0):
        lp = probe.milp.relaxed()
        for step in range(_STEPS):
            if (x := probe.session.run(Job(lp)).x) is None:
                break
            rows = stacked([ask(x), probe.cuts.separate(x, probe.root_slots)])
            lp = lp.with_rows(rows) if rows else lp
            open_columns = np.flatnonzero(probe.milp.integer & (np.abs(x - np.round(x)) > 1e-6))
            if len(open_columns) and (step % 2 or not rows):
                j, lower, upper = random.choice(open_columns), lp.lower.copy(), lp.upper.copy()
                lower[j] = upper[j] = np.floor(x[j]) + random.integers(2)
                lp = replace(lp, lower=lower, upper=upper)
            elif not rows:
                break
    for x in points if sources else ():
        ask(x)
    return {slot: Rows.stack(parts) for slot, parts in found.items()}


def removed_point(probe: Probe, cuts: Rows) -> np.ndarray | None:
    """A feasible integer point that one of a sample of the cuts removes, or None."""
    for r in np.random.default_rng(0).permutation(len(cuts))[:_ATTACKS]:
        weights = cuts.matrix[[r]].toarray()[0]
        for sign, end in ((-1, cuts.upper[r]), (1, cuts.lower[r])):
            x = probe.pushed(sign * weights) if np.isfinite(end) else None
            if x is not None and cuts.violation(x).max() > 10 * VIOLATION:
                return x
    return None


def loss_from(probe: Probe, cuts: Rows) -> float:
    """By how much the cuts, all at once, raise the model's optimum."""
    free, cut = probe.solve(probe.milp), probe.solve(probe.milp.with_rows(cuts))
    if free is None:
        return 0.0
    return np.inf if cut is None else probe.milp.objective(cut) - probe.milp.objective(free)
