"""`certify`: from a result to a certificate file."""

from __future__ import annotations

import gzip
import json
import math
import os
import threading
from collections.abc import Callable, Mapping
from fractions import Fraction
from typing import Any

from oddmodels.certificates import checker
from oddmodels.certificates.checker import Report
from oddmodels.certificates.listing import Listing
from oddmodels.certificates.multipliers import best_multipliers
from oddmodels.certificates.prover import Claim, Prover
from oddmodels.certificates.statement import OTHER_WAY, require_certifiable, statement
from oddmodels.core import Diagram, Problem
from oddmodels.errors import InputError, OddError
from oddmodels.ledger.result import Progress, Result
from oddmodels.options import OPTIONS
from oddmodels.runtime.deadline import Deadline
from oddmodels.runtime.files import replacing
from oddmodels.runtime.interruption import ctrl_c_sets
from oddmodels.solving.progress import Display

#: The shares of the time left for the multipliers, for the whole proof, and for lower targets.
#: What remains is for writing the file.
_MULTIPLIERS, _WHOLE_PROOF, _TARGETS = 0.3, 0.75, 0.7
#: An unfinished proof is replaced by this many rising targets.
_STEPS = 24


class _OutOfTime(Exception):
    """Unwinds the prover. The claims that it has finished stay valid."""


def certify(
    problem: Problem,
    result: Result,
    path: str | os.PathLike[str],
    *,
    time_limit: float = 60,
    progress: bool | Callable[[Progress], None] | None = None,
    reader: Mapping[str, Any] | None = None,
) -> Report:
    """
    Write a certificate of a result, which anyone can check with `verify`.

    It proves again, step by step, that no diagram beats the result's bound. If the time runs out
    or you press Ctrl-C, the certificate holds a lower bound. The returned report says which.

    Parameters
    ----------
    problem, result
        A problem with axis-parallel splits, and what `solve` returned for it.
    path
        The file to write.
    time_limit
        Wall seconds for the whole call; may be ``math.inf``.
    progress
        As in `solve`.
    reader
        The options of `load_dataset` that read the data, for `oddmodels verify` to use again.
    """
    pressed = threading.Event()
    deadline = Deadline(OPTIONS["time_limit"].check(time_limit), pressed.is_set)
    diagram, display = _diagram_to_certify(problem, result), Display(progress)
    with replacing(path) as scratch, ctrl_c_sets(pressed):
        certificate = {
            "format": checker.FORMAT,
            "version": checker.VERSION,
            "reader": dict(reader or {}),
            "problem": statement(problem),
            "diagram": json.loads(diagram.to_json()),
            "multipliers": best_multipliers(problem, diagram, _part(deadline, _MULTIPLIERS)),
        }
        try:
            replay = _Replay(certificate, problem, deadline, display)
            replay.run(math.inf if result.status == "optimal" else result.bound)
        finally:
            display.clear()
        if replay.has_optimum and not len(problem.rule_rows):
            _require_agreement(replay.report(), result)
        text = json.dumps(certificate | replay.listed(), separators=(",", ":"), default=str)
        with open(scratch, "wb") as file, gzip.GzipFile(checker.FORMAT, "wb", 6, file, 0) as packed:
            packed.write(text.encode())
    return replay.report()


def _diagram_to_certify(problem: Problem, result: Result) -> Diagram:
    if not isinstance(problem, Problem) or not isinstance(result, Result):
        raise InputError("certify needs a Problem, the Result that solve gave for it, and a path.")
    require_certifiable(problem)
    if result.blocks:
        raise InputError(
            f"The result is about a model with your own code in {', '.join(result.blocks)}, and a "
            f"certificate speaks only of a problem. If your code only restricts diagrams, try to "
            f"state it as a rule. {OTHER_WAY}"
        )
    if result.diagram is None or result.objective is None:
        raise InputError(f"The result is {result.status}, so it has no diagram to certify.")
    diagram = problem.place(result.diagram)
    is_same = math.isclose(problem.objective(diagram), result.objective, abs_tol=1e-9)
    if not is_same or not problem.meets_rules(diagram):
        raise InputError("The result is not one of this problem. Give the problem that you solved.")
    return diagram


def _require_agreement(report: Report, result: Result) -> None:
    if result.bound is not None and report.bound < result.bound - 1e-6 * max(1, abs(report.bound)):
        raise OddError(
            f"The result's bound of {result.bound:.6g} is false for this problem: some diagram has "
            f"the objective {report.bound:.6g}. If this is the problem that you solved, please "
            "report it as a bug."
        )


def _part(deadline: Deadline, share: float) -> Deadline:
    return deadline.within(share * deadline.remaining())


class _Replay:
    """
    The proofs of the root's cases, as far as time allows.

    Attributes
    ----------
    has_optimum
        Whether the prover met a diagram below its target, and went on to the best one.
    """

    def __init__(
        self, certificate: dict[str, Any], problem: Problem, deadline: Deadline, display: Display
    ) -> None:
        y = problem.labels if problem.task == "classes" else None
        self._problem = stated = checker.Problem(certificate["problem"], problem.X, y)
        self._objective = stated.objective(certificate["diagram"])
        self._counts = checker.Counts(stated, certificate["multipliers"], self._objective)
        self._prover = Prover(self._counts, self._poll)
        self._roots = list(checker.roots(stated, self._counts))
        self._proofs = [self._prover.known(state, checker.WHOLE) for _, state in self._roots]
        self._deadline = self._until = deadline
        self._display, self._next_display = display, 0.0
        self.has_optimum = False

    def run(self, goal: float | None) -> None:
        """Prove the objective or a lower goal; failing that, ever higher targets below it."""
        target = self._objective - checker.allowance(self._problem, self._objective) / 2
        if goal is not None and goal < target:
            target = Fraction(goal)
        if not self._reach(target, _part(self._deadline, _WHOLE_PROOF)):
            until, floor = _part(self._deadline, _TARGETS), self._bound()
            for step in range(1, _STEPS + 1):
                if not self._reach(floor + (target - floor) * step / _STEPS, until):
                    break
        self._show()

    def _reach(self, target: Fraction, until: Deadline) -> bool:
        self._until, counts, asked = until, self._counts, target
        target = min(target, counts.forced + counts.unit * counts.leaf(counts.everyone))
        try:
            for at, (paid, state) in enumerate(self._roots):
                need = math.ceil((target - counts.forced - paid) / counts.unit)
                if need > self._proofs[at][0]:
                    self._proofs[at] = self._prover.prove(state, need)
                    target = min(target, counts.forced + paid + counts.unit * self._proofs[at][0])
        except (_OutOfTime, MemoryError):
            return False
        self.has_optimum = target < asked
        return True

    def _bound(self) -> Fraction:
        bounds = [bound for bound, _ in self._proofs]
        return checker.lower_bound(self._problem, self._counts, bounds)

    def _poll(self) -> None:
        if self._until.expired():
            raise _OutOfTime
        if self._deadline.elapsed() >= self._next_display:
            self._show()

    def _show(self) -> None:
        seconds = self._deadline.elapsed()
        self._next_display = seconds + 0.2
        self._display.show(
            Progress(seconds, "certify", float(self._objective), float(self._bound()))
        )

    def report(self) -> Report:
        return checker.report(self._problem, self._objective, self._bound())

    def listed(self) -> dict[str, Any]:
        listing, citations = Listing(self._prover), [citation for _, citation in self._proofs]
        for citation in citations:
            if isinstance(citation, Claim):
                listing.add(citation)
        roots = listing.numbered(citations)
        return {"sets": listing.sets, "claims": listing.claims, "roots": roots}
