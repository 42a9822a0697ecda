"""All that the page shows of a run. Looking reruns nothing."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from dash import html

from formulations.runtime.deadline import Deadline
from oddmodels.explorer import panels
from oddmodels.explorer.settings import SOLVING, to_query
from oddmodels.explorer.timeline import Timeline
from oddmodels.explorer.wording import described, differences, for_the_page
from oddmodels.explorer.workspace import Entry, Workspace
from oddmodels.plotting.flows import arcs
from oddmodels.plotting.painting.scene import key_of

_ALWAYS = ("data", "skeleton", "alpha", "seed")


def look(workspace: Workspace, request: Mapping[str, Any]) -> dict[str, Any] | None:
    """
    The pictures, panels and address of a step; None if the run is no longer kept.

    The request names the run, the step (None for the best), the selected box and the pin.
    """
    if not (entry := workspace.find(request["run"])):
        return None
    listed = workspace.listed(entry.run.session)
    # Asked before the steps are read, so that the last answer to a poll has them all.
    running, polling = entry.running, any(other.running for other in listed)
    for other in listed:
        if other.attempt:
            other.attempt.watched = Deadline()
    run, attempt = entry.run, entry.attempt
    step = step_of(run, request["step"])
    diagram = run.moments[step].diagram
    boxes = {key_of(v): v for v in [diagram.root, *(v for _, _, v in arcs(diagram))]}
    selected = boxes.get(request["selected"])

    pin_key, _, pin_step = (request["pin"] or "").partition(".")
    pin = workspace.find(pin_key)
    pictures = {
        "picture": panels.picture(run, step, selected, alone=pin is not None),
        "pinned-picture": "",
        "chart": panels.chart(attempt) if attempt else "",
    }
    children: dict[str, Any] = {"caption": _caption(entry, step)}
    if pin:
        pin.pinned, at = True, step_of(pin.run, pin_step)
        pictures["pinned-picture"] = panels.picture(pin.run, at, None, alone=True)
        children["pinned-caption"] = _caption(pin, at, described(run, step))
        children["caption"] = _caption(entry, step, described(pin.run, at))
    warnings, notes = _remarks(entry, step)
    if pin_key and not pin:
        warnings.append("The server no longer holds the pinned run.")
    children |= {
        "facts": panels.facts(run),
        "warnings": [html.P(text) for text in warnings],
        "runs": [_listing(other, entry) for other in listed],
        "steps": panels.chips(run, step),
        "scores": panels.scores(run, step),
        "step": panels.step_panel(run, step),
        "node": panels.node_panel(diagram, selected),
        "status": attempt and panels.status(attempt),
        "log": "\n".join(notes),
    }
    props = {key: {"children": value} for key, value in children.items()}
    props |= {"progress": {"hidden": not attempt}, "pinned-pane": {"hidden": not pin}}
    return {
        "step": step,
        "steps": len(run.moments),
        "running": running,
        "polling": polling,
        "query": to_query({**run.draft, **{key: request["draft"][key] for key in SOLVING}}),
        "pictures": pictures,
        "props": props,
    }


def step_of(run: Timeline, asked: object) -> int:
    """The step that an address asks for, or the best if the run has no such step."""
    return next((i for i in range(len(run.moments)) if str(i) == str(asked)), run.best)


def _caption(entry: Entry, step: int, other: dict[str, str] | None = None) -> list[Any]:
    """The main settings, and marked among them whatever differs from the other picture."""
    run, words = entry.run, described(entry.run, step)
    marked = differences(words, other or words)
    parts: list[Any] = [html.B(f"Run {entry.number}")]
    for key in dict.fromkeys([*_ALWAYS, *marked]):
        parts += [" · ", html.Mark(words[key]) if key in marked else words[key]]
    if other:
        score = panels.figures(run, step)
        summary = "objective {objective} · {used} nodes · test {test}".format(**score)
        parts.append(html.Div(f"step {step + 1} · {summary}"))
    return parts


def _listing(entry: Entry, shown: Entry) -> html.Button:
    """A run in the list, told by how it differs from the one on show."""
    run, attempt = entry.run, entry.attempt
    words, other = described(run, 0), described(shown.run, 0)
    keys = ["data"] if words["data"] != other["data"] else differences(words, other)
    state = [f"{attempt.phase}: {panels.state_of(attempt)}"] if attempt else []
    text = " · ".join([*state, *(words[key] for key in keys)]) or "construction"
    current = panels.attributes(data_run=run.key, aria_current=str(entry is shown).lower())
    cells = [html.B(entry.number), html.Span(text), html.Span(f"{run.objective:.5f}")]
    return html.Button(cells, title=text, **current)


def _remarks(entry: Entry, step: int) -> tuple[list[str], list[str]]:
    """The warnings, which stand above the picture, and the lines of the log."""
    run, attempt = entry.run, entry.attempt
    said = [for_the_page(note) for note in (*run.dataset.notes, *run.doubts)]
    warnings = [note for note in said if note.startswith("Warning") or "“Target”" in note]
    notes = [note for note in said if note not in warnings]
    notes.append(f"Constructed in {run.ends[0] + 1} steps")
    if run.problem.rules and run.moments[step].phase == "construction":
        slack = run.problem.slack(run.moments[step].diagram)
        warnings += [f"This step breaks {rule}." for rule, room in slack.items() if room < 0]
        warnings.append("Rules do not steer the construction. Press Search or Solve.")
    if attempt:
        notes += map(for_the_page, attempt.lines)
        warnings += map(for_the_page, attempt.result.notes if attempt.result else ())
        warnings += [for_the_page(attempt.error)] if attempt.error else []
    if step == run.best < len(run.moments) - 1:
        warnings.append("The later steps found nothing as good, so this one is on show.")
    return warnings, notes
