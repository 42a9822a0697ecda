"""Closing the books: from a ledger to a `Result`."""

from __future__ import annotations

import dataclasses
import functools
import math
import platform
from importlib import metadata

from oddmodels import __version__
from oddmodels.core import Diagram, Problem
from oddmodels.core.prediction import exits
from oddmodels.core.tables.weights import as_count
from oddmodels.ledger.ledger import Ledger
from oddmodels.ledger.result import Result

_FIELDS = {field.name for field in dataclasses.fields(Result)}


def result_of(ledger: Ledger, problem: Problem) -> Result:
    """The outcome. `problem` is the user's, without the constraints that their blocks added."""
    ledger.audit()
    claim, diagram, trace = ledger.best_claim, ledger.diagram, ledger.trace
    trace.enter(trace.phase)
    end = ledger.progress
    figures = {name: value for name, value in vars(ledger.figures).items() if name in _FIELDS}
    for name in ("start_objective", "root_bound"):
        figures[name] = ledger.units.stated(figures[name])
    figures["presolve"] = tuple(ledger.figures.presolve.values())
    figures["notes"] = tuple(ledger.figures.notes)
    figures["versions"] = _versions() | ledger.figures.versions
    if figures["diagram_objective"] is None or diagram is None:
        figures["diagram_objective"] = end.objective if ledger.valued else None
    if claim and claim.margin:
        figures["bound_covers"] += f" whose splits leave a margin of {claim.margin}"
    with_counts = diagram and problem.with_counts(diagram)
    return Result(
        diagram=with_counts,
        status=ledger.status,
        stop_reason=ledger.stop_reason,
        objective=end.objective,
        bound=end.bound,
        bound_source=claim.source if claim else None,
        task=problem.task,
        rows=as_count(problem.count()),
        errors=None if with_counts is None else _errors(with_counts),
        nodes=None if diagram is None else len(diagram.nodes),
        slack={} if diagram is None else problem.slack(diagram),
        times=dict(trace.times),
        _trace=(*trace.points, (end.seconds, end.phase, end.objective, end.bound)),
        seconds=ledger.deadline.elapsed(),
        **figures,
    )


def _errors(diagram: Diagram) -> float | None:
    """The weight of the misclassified samples, from the counts of a diagram of classes."""
    if diagram.task != "classes" or diagram.counts is None:
        return None
    counts = diagram.counts
    wrong = (
        c for arc, label in exits(diagram).items() for k, c in enumerate(counts[arc]) if k != label
    )
    return as_count(math.fsum(wrong))


@functools.cache
def _versions() -> dict[str, str]:
    ours = {"oddmodels": __version__, "python": platform.python_version()}
    return ours | {name: metadata.version(name) for name in ("pyomo", "numpy")}
