"""What there is to say about a run: the warnings above its picture, and its log."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from oddmodels.explorer.attempt import Attempt
from oddmodels.explorer.timeline import Timeline
from oddmodels.explorer.wording import for_the_page
from oddmodels.explorer.workspace import Entry
from oddmodels.ledger.result import Result
from oddmodels.ledger.summary import conflict_in_words

_INFEASIBLE = (
    "No diagram of this skeleton meets the rules. Loosen a rule, or use a larger skeleton."
)


def warnings_of(entry: Entry, step: int, listed: Sequence[Entry]) -> list[str]:
    """The warnings for a step. `listed` may hold a solve that has settled the same problem."""
    run, attempt = entry.run, entry.attempt
    warnings = [note for note in _about_the_data(run) if _is_warning(note)]
    moment = run.moments[step]
    if moment.diagram and moment.phase == "construction":
        slack = run.problem.slack(moment.diagram)
        warnings += [f"This step breaks {rule}." for rule, room in slack.items() if room < 0]
    if attempt:
        warnings += _about_the_outcome(attempt, run)
    elif proof := next((e for e in listed if _proves_infeasible(e, run)), None):
        warnings.append(f"{_INFEASIBLE} Run {proof.number} has proved it.")
    elif run.problem.rules:
        warnings.append("Rules do not steer the construction. Press Search or Solve.")
    return warnings


def log_of(entry: Entry) -> list[str]:
    """The lines of the log."""
    lines = [note for note in _about_the_data(entry.run) if not _is_warning(note)]
    lines.append(f"Constructed in {entry.run.constructed + 1} steps")
    return lines + [for_the_page(line) for line in (entry.attempt.lines if entry.attempt else ())]


def _about_the_data(run: Timeline) -> list[str]:
    return [for_the_page(note) for note in (*run.dataset.notes, *run.doubts)]


def _is_warning(note: str) -> bool:
    return note.startswith("Warning") or "“Target”" in note


def _proves_infeasible(entry: Entry, run: Timeline) -> bool:
    result = entry.attempt.result if entry.attempt else None
    same = (entry.run.setup, entry.run.version) == (run.setup, run.version)
    return same and result is not None and _rules_out_all(result)


def _rules_out_all(result: Result) -> bool:
    """A proof within a margin, or under a block of the user's, covers only some diagrams."""
    return (result.status, result.bound_covers) == ("infeasible", "all diagrams of the problem")


def _about_the_outcome(attempt: Attempt, run: Timeline) -> Iterator[str]:
    if attempt.error:
        yield for_the_page(attempt.error)
    if (result := attempt.result) is None:
        return
    yield from map(for_the_page, result.notes)
    if result.conflict:
        yield f"{conflict_in_words(result.conflict)}."
    if _rules_out_all(result):
        yield _INFEASIBLE
    elif result.status == "infeasible":
        yield f"Among {result.bound_covers}, none meets the rules."
    elif result.objective is None:
        yield _why_no_diagram(attempt.phase, result.stop_reason)
    elif result.objective > run.construction_worth + 1e-11:
        yield (
            f"The construction did better than this {attempt.phase}: its objective is "
            f"{run.construction_worth:.5f}, at step {run.constructed + 1}."
        )


def _why_no_diagram(phase: str, stop_reason: str) -> str:
    if stop_reason == "interrupt":
        return f"The {phase} was cancelled before it found a diagram."
    found_none = f"The {phase} found no diagram that meets the rules."
    if phase == "search":
        return f"{found_none} Raise “Search iterations”, or press Solve to learn if there is one."
    if stop_reason == "time_limit":
        return f"{found_none} Raise “Solve limit”, or loosen a rule."
    return f"{found_none} Loosen a rule, or choose another formulation or solver."
