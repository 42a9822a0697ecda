"""A result in words, line by line."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any

from oddmodels.core.plural import counted

_PROVEN = {
    "optimal": "no diagram is better",
    "optimal_within_margin": "no diagram whose splits leave the margin is better",
    "infeasible": "no diagram meets the rules",
}
_UNPROVEN = {"feasible": "a better diagram may exist", "unknown": "no diagram was found"}
_STOPS = {
    "finished": "no step could do more",
    "time_limit": "the time ran out",
    "work_limit": "the work limit was reached",
    "gap_limit": "the gap is as small as you asked",
    "solver_limit": "the solver reached a limit of its own",
    "interrupt": "you stopped the solve",
    "too_large": "the problem is too large for the time or memory",
    "solver_error": "the solver failed",
}
#: The values of `bound_source` that do not speak for themselves.
_SOURCES = {
    "counting": "counting samples and leaves",
    "exact search": "the exact search",
    "the limits in the rules": "the rules alone",
    "priced rules, row by row": "Lagrangian relaxation of the rules",
    "exact search with priced rules": "the exact search with Lagrangian relaxation",
    "enumeration under the rules": "the exact search under the rules",
    "inseparable subsets": "samples that no plane separates",
}
_STARTS = {
    "accepted": "accepted as the warm start",
    "unconfirmed": "given to the solver, which did not say whether it used it",
    "cutoff": "the solver looked only for better diagrams",
    "rejected": "rejected as the warm start",
}


def summary_lines(result: Any) -> Iterator[tuple[str, str]]:
    """The title and the text of each line of a `Result`'s summary."""
    status, stop = result.status, result.stop_reason
    meaning = _PROVEN.get(status) or f"{_UNPROVEN[status]}; {_STOPS[stop]}"
    yield "status", f"{status} ({meaning})"
    if result.conflict:
        yield "conflict", conflict_in_words(result.conflict)
    if result.clashes:
        sets = "; ".join(
            ", ".join(map(str, rows[:6])) + ", ..." * (len(rows) > 6) for rows in result.clashes[:5]
        )
        more = f"; and {len(result.clashes) - 5:,} more sets" * (len(result.clashes) > 5)
        yield "clashes", f"these rows are identical but for their class: {sets}{more}"
    if result.objective is not None:
        errors = "" if result.errors is None else f"{counted(result.errors, 'error')} in "
        counts = f"{errors}{counted(result.rows, 'sample')}, {counted(result.nodes, 'node')}"
        yield "objective", f"{result.objective:.6g} ({counts})"
    if result.bound is not None:
        gap = "" if result.gap is None else f", gap {result.gap:.1%}"
        source = _SOURCES.get(result.bound_source, result.bound_source)
        yield "bound", f"{result.bound:.6g}{gap} (from {source}, for {result.bound_covers})"
    yield from _rule_lines(result)
    yield from (("block", f"{slot!r}, {how}") for slot, how in result.blocks.items())
    yield from _solver_lines(result)
    if result.solver_status is not None or status not in _PROVEN:
        yield from (("presolve", step) for step in result.presolve)
    phases = ", ".join(f"{phase} {spent:.2f}" for phase, spent in result.times.items())
    yield "time", f"{result.seconds:.2f} s ({phases})"
    yield from (("note", note) for note in result.notes)


def conflict_in_words(names: tuple[str, ...]) -> str:
    """A sentence, without its full stop."""
    if len(names) == 1:
        return f"No diagram meets {names[0]}"
    return f"No diagram meets {', '.join(names[:-1])} and {names[-1]} together"


def _rule_lines(result: Any) -> Iterator[tuple[str, str]]:
    for name, slack in result.slack.items():
        yield "rule", f"{name} holds" + f", with {slack:.4g} to spare" * (0 < slack < math.inf)
    for name, price in result.prices.items():
        saving = f"would lower the objective by about {price:.4g}"
        yield "price", f"one more unit of room in {name} {saving}"


def _solver_lines(result: Any) -> Iterator[tuple[str, str]]:
    if result.solver_status is not None:
        size = ", ".join(f"{count:,} {name}" for name, count in result.model_size.items())
        yield "model", f"{result.formulation} on {result.solver}: {size}"
    if result.start_objective is not None and result.start in _STARTS:
        yield "start", f"{result.start_objective:.6g} ({_STARTS[result.start]})"
    if result.cuts:
        took = f"{counted(result.cut_rounds, 'round')}, {result.separation_seconds:.2f} s"
        yield "cuts", f"{sum(result.cuts.values())} in {took}"
