"""What a run is called: above its picture, and in the list of runs."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from dash import html

from oddmodels.explorer import panels
from oddmodels.explorer.wording import described, differences
from oddmodels.explorer.workspace import Entry

_ALWAYS = ("data", "skeleton", "alpha", "seed", "phase", "solver")


def caption(entry: Entry, step: int, beside: tuple[Entry, int] | None = None) -> list[Any]:
    """The main settings of a step. Beside another, it marks what differs, and gives the figures."""
    words = _at_step(entry, step)
    marked = differences(words, _at_step(*beside)) if beside else []
    parts: list[Any] = [html.B(f"Run {entry.number}")]
    for key in filter(words.__contains__, dict.fromkeys([*_ALWAYS, *marked])):
        parts += [" · ", html.Mark(words[key]) if key in marked else words[key]]
    if beside:
        score = panels.figures(entry.run, step)
        summary = "objective {objective} · {used} nodes · test {test}".format(**score)
        has_diagram = entry.run.moments[step].diagram is not None
        parts.append(html.Div(f"step {step + 1} · {summary if has_diagram else 'no diagram'}"))
        if entry.attempt:
            parts.append(html.Div(f"{entry.attempt.phase}: {_outcome(entry)}"))
    return parts


def listing(entries: Sequence[Entry], shown: Entry) -> list[html.Button]:
    """A button for each run, with the settings that set it apart, and its own outcome."""
    described_runs = [described(e.run, _phase(e)) for e in entries]
    buttons = []
    for entry, words in zip(entries, described_runs):
        name = " · ".join(_telling(words, described_runs))
        cells = [html.B(entry.number), html.Span(name), html.Span(_objective(entry))]
        if outcome := _outcome(entry):
            cells.append(html.Small(outcome))
        is_shown = str(entry is shown).lower()
        marks = panels.attributes(data_run=entry.run.key, aria_current=is_shown)
        buttons.append(html.Button(cells, **marks))
    return buttons


def _at_step(entry: Entry, step: int) -> dict[str, str]:
    return described(entry.run, entry.run.moments[step].phase)


def _phase(entry: Entry) -> str:
    return entry.attempt.phase if entry.attempt else "construction"


def _telling(words: dict[str, str], everyone: Sequence[dict[str, str]]) -> list[str]:
    """The phase and the solver, and each setting that varies among the runs on the same data."""
    peers = [other for other in everyone if other["data"] == words["data"]]
    keys = ["data"] * (len(peers) < len(everyone)) + ["phase", "solver"]
    keys += [key for key in words if any(p.get(key, words[key]) != words[key] for p in peers)]
    phrases = (words[key] for key in dict.fromkeys(keys) if key in words)
    return [phrase for phrase in phrases if not phrase.endswith(": default")]


def _objective(entry: Entry) -> str:
    run, attempt = entry.run, entry.attempt
    if attempt is None:
        value = run.construction_worth if run.construction_worth < float("inf") else None
    else:
        value = attempt.points[-1].objective if attempt.points else None
    return "none" if value is None else f"{value:.5f}"


def _outcome(entry: Entry) -> str:
    if entry.attempt is None:
        return "breaks a rule" if entry.run.construction_worth == float("inf") else ""
    return " · ".join(filter(None, [entry.attempt.state, panels.time_and_gap(entry.attempt)]))
