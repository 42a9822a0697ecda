"""The fixed parts of the page."""

from __future__ import annotations

import secrets
from typing import Any

from dash import dcc, html

from oddmodels.explorer.settings import DEFAULTS, SWITCHES
from oddmodels.explorer.sources import MAX_UPLOAD, too_large
from oddmodels.plotting.painting import colours

#: What the downloads are called on their buttons, and what they hold.
DOWNLOADS = {
    "model": ("Model", "The diagram of this step, for oddmodels predict"),
    "svg": ("SVG", "The picture of this step"),
    "png": ("PNG", "The picture of this step"),
    "pdf": ("PDF", "The picture of this step"),
    "config": ("Config", "Settings with which oddmodels fit repeats this phase"),
    "rows": ("Training rows", "The half of the data that the config is to be run on"),
}
_STORES = ("timeline", "cursor", "frame", "pinned", "job", "tick", "query")


def attributes(**given: Any) -> dict[str, Any]:
    """HTML attributes such as ``data-step``, from keywords such as ``data_step``."""
    return {name.replace("_", "-"): value for name, value in given.items()}


def page() -> html.Div:
    """A fresh page. Its random key ties it to its own state on the server."""
    style = {"--changed": colours.ACCENT, "--ink": colours.INK, "--muted": colours.MUTED}
    return html.Div(
        [
            dcc.Location(id="url", refresh=False),
            dcc.Store(id="tab", data=secrets.token_hex(16)),
            *(dcc.Store(id=name) for name in _STORES),
            dcc.Download(id="download"),
            _header(),
            html.Aside([_setup(), _construction(), _solving()], id="left"),
            _stage(),
            _information(),
        ],
        id="app",
        style=style,
    )


def _header() -> html.Header:
    buttons = [
        html.Button(name, id=f"save-{kind}", title=tip) for kind, (name, tip) in DOWNLOADS.items()
    ]
    return html.Header(
        [
            html.H1([html.B("oddmodels"), " explorer"]),
            html.Span(id="facts"),
            html.Span("Building…", id="busy", role="status"),
            html.Button("Pin to compare", id="pin", title="Keep this step beside the next run"),
            html.Span("Download", className="caption"),
            html.Div(buttons, className="joined"),
        ]
    )


def _field(label: str, control: Any, tip: str | None = None, **more: Any) -> html.Div:
    caption = html.Label(label, htmlFor=control.id)
    return html.Div([caption, control], className="field", title=tip, **more)


def _text(key: str) -> dcc.Input:
    # Text, not number: whatever a user or a URL puts here must reach the check that explains it.
    return dcc.Input(id=key, type="text", value=DEFAULTS[key], debounce=0.35, autoComplete="off")


def _choice(key: str, searchable: bool = False) -> dcc.Dropdown:
    return dcc.Dropdown(id=key, clearable=False, searchable=searchable, maxHeight=360)


def _row(*children: Any) -> html.Div:
    return html.Div(list(children), className="row")


def _setup() -> html.Section:
    upload = html.Div(
        dcc.Upload(html.Button(f"Upload (up to {MAX_UPLOAD // 10**6} MB)"), id="upload"),
        id="upload-area",
        **attributes(data_limit=MAX_UPLOAD, data_refusal=too_large()),
    )
    shape = dcc.RadioItems({"diagram": "Diagram", "tree": "Tree"}, id="shape", className="toggle")
    splits = dcc.RadioItems({"axis": "Axis", "oblique": "Oblique"}, id="splits", className="toggle")
    return html.Section(
        [
            html.Div([html.H2("Problem"), upload], className="heading"),
            _field("Data set", _choice("data", searchable=True)),
            _field("Target", _choice("target", searchable=True)),
            _row(
                _field("Shape", shape),
                _field("Skeleton", _text("skeleton"), "The layers' widths", id="skeleton-field"),
                _field("Depth", _text("depth"), id="depth-field", hidden=True),
            ),
            _row(
                _field("Splits", splits, "Search and Solve find oblique splits"),
                _field("Alpha", _text("alpha"), "The cost of using every node"),
                _field("Seed", _text("seed"), "Decides the 50/25/25 split and random choices"),
            ),
        ]
    )


def _construction() -> html.Section:
    return html.Section(
        [
            html.H2("Construction"),
            dcc.Checklist(SWITCHES, id="switches"),
            _row(
                _field("Purity", _text("purity"), "The share of one class that makes a flow pure"),
                _field("Restarts", _text("restarts"), "The best of so many random constructions"),
            ),
        ]
    )


def _solving() -> html.Section:
    return html.Section(
        [
            html.H2("Search and solve"),
            _row(
                _field("Formulation", _choice("formulation")), _field("Solver", _choice("solver"))
            ),
            _row(
                _field("Search iterations", _text("iterations")),
                _field("Solve limit (s)", _text("time_limit")),
            ),
            dcc.Checklist({"warm_start": "Warm start", "presolve": "Presolve"}, id="aids"),
            _row(
                html.Button("Search", id="search", className="primary"),
                html.Button("Solve", id="solve", className="primary"),
                html.Button("Cancel", id="cancel", disabled=True),
            ),
        ]
    )


def _stage() -> html.Main:
    def control(key: str, tip: str) -> html.Button:
        return html.Button(id=key, title=tip, **attributes(aria_label=tip))

    pinned = [
        html.Div(
            [html.Div(id="pinned-caption"), html.Button("Unpin", id="unpin")], className="bar"
        ),
        html.Div(id="pinned-picture", className="picture"),
    ]
    current = [
        html.Div([html.Div(id="caption"), html.Button("Zoom", id="zoom")], className="bar"),
        html.Div(id="picture", className="picture"),
    ]
    controls = [
        control("previous", "Previous step (left arrow)"),
        control("play", "Play or pause (space)"),
        control("next", "Next step (right arrow)"),
    ]
    return html.Main(
        [
            html.Div(id="message", role="alert"),
            html.Div(
                [html.Div(pinned, id="pinned-pane", hidden=True), html.Div(current, id="pane")],
                id="panes",
            ),
            html.Nav([html.Div(controls, id="controls"), html.Div(id="steps")]),
        ]
    )


def _information() -> html.Aside:
    progress = [html.H2("Incumbent and bound"), html.Div(id="status"), html.Div(id="chart")]
    return html.Aside(
        [
            html.Section(id="scores"),
            html.Section(id="step"),
            html.Section(id="node"),
            html.Section(progress, id="progress", hidden=True),
            html.Section([html.H2("Log"), html.Div(html.Pre(id="log"))], id="log-panel"),
        ],
        id="right",
    )
