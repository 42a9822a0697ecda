"""All that the page shows of a run. Looking reruns nothing."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from dash import html

from oddmodels.explorer import panels
from oddmodels.explorer.captions import caption, listing
from oddmodels.explorer.remarks import log_of, warnings_of
from oddmodels.explorer.settings import SOLVING, Draft, to_query
from oddmodels.explorer.timeline import Timeline
from oddmodels.explorer.workspace import Entry, Workspace
from oddmodels.plotting.flows import arcs
from oddmodels.plotting.painting.scene import key_of
from oddmodels.runtime.deadline import Deadline


def look(workspace: Workspace, request: Mapping[str, Any]) -> dict[str, Any] | None:
    """
    The pictures, panels and address of a step; None if the run is no longer kept.

    The request names the run, the step (None for the last), the selected box and the pin.
    """
    if not (entry := workspace.find(request["run"])):
        return None
    listed = workspace.listed(entry.run.session)
    pin_key, _, pin_step = (request["pin"] or "").partition(".")
    pin = workspace.find(pin_key)
    watched = [other for other in (*listed, pin) if other and other.attempt]
    # Asked before the steps are read, so that the last answer to a poll has them all.
    running, polling = entry.running, any(other.running for other in watched)
    for other in watched:
        assert other.attempt
        other.attempt.watched = Deadline()
    run, attempt = entry.run, entry.attempt
    step = step_of(run, request["step"])
    diagram = run.moments[step].diagram
    targets = [diagram.root, *(v for _, _, v in arcs(diagram))] if diagram else []
    selected = {key_of(v): v for v in targets}.get(request["selected"])

    pictures = {
        "picture": panels.picture(run, step, selected, alone=pin is not None),
        "pinned-picture": "",
        "chart": panels.chart(attempt) if attempt else "",
    }
    children: dict[str, Any] = {"caption": caption(entry, step)}
    if pin:
        pin.pinned, at = True, step_of(pin.run, pin_step)
        pictures["pinned-picture"] = panels.picture(pin.run, at, None, alone=True)
        children["pinned-caption"] = caption(pin, at, beside=(entry, step))
        children["caption"] = caption(entry, step, beside=(pin, at))
    children |= {
        "facts": panels.facts(run),
        "warnings": [html.P(text) for text in warnings_of(entry, step, listed)],
        "runs": listing(listed, entry),
        "steps": panels.chips(run, step),
        "scores": panels.scores(run, step),
        "step": panels.step_panel(run, step),
        "node": panels.node_panel(diagram, selected),
        "status": attempt and panels.status(attempt),
        "log": "\n".join(log_of(entry)),
    }
    props = {key: {"children": value} for key, value in children.items()}
    props |= {"progress": {"hidden": not attempt}, "pinned-pane": {"hidden": not pin}}
    return {
        "step": step,
        "steps": len(run.moments),
        "running": running,
        "polling": polling,
        "query": _query(entry, request["draft"]),
        "pinned": pin and _query(pin, pin.run.draft),
        "pictures": pictures,
        "props": props,
    }


def step_of(run: Timeline, asked: object) -> int:
    """The step that an address asks for, or the last if the run has no such step."""
    return next((i for i in range(len(run.moments)) if str(i) == str(asked)), run.last)


def _query(entry: Entry, fields: Draft) -> str:
    """All that it takes to make a run again. A construction keeps what is typed for a solve."""
    if entry.attempt:
        return f"phase={entry.attempt.phase}&{to_query(entry.run.draft)}"
    return to_query({**entry.run.draft, **{key: fields[key] for key in SOLVING}})
