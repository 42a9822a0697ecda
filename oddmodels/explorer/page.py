"""The fixed parts of the page."""

from __future__ import annotations

from typing import Any

from dash import dcc, html

from oddmodels.explorer.calls import CALLS
from oddmodels.explorer.panels import attributes
from oddmodels.explorer.settings import COLUMN_LISTS, DEFAULTS, READING, SWITCHES
from oddmodels.explorer.sources import MAX_UPLOAD, TOO_LARGE
from oddmodels.options import OPTIONS
from oddmodels.plotting.painting import colours

#: What the downloads are called on their buttons, and what they hold.
DOWNLOADS = {
    "model": ("Model", "The diagram of this step, for oddmodels predict"),
    "svg": ("SVG", "The picture of this step"),
    "png": ("PNG", "The picture of this step"),
    "pdf": ("PDF", "The picture of this step"),
    "config": ("Config", "Settings with which oddmodels fit repeats this phase"),
    "rows": ("Training data", "The half of the data that the config is to be run on"),
}


def page() -> html.Div:
    """The page, with empty fields. The browser fills them from its address."""
    style = {"--changed": colours.ACCENT, "--ink": colours.INK, "--muted": colours.MUTED}
    form = {"defaults": DEFAULTS, "limit": MAX_UPLOAD, "refusal": TOO_LARGE}
    fields = html.Div([_setup(), _construction(), _solving()], id="fields")
    return html.Div(
        [
            dcc.Store(id="form", data=form | {"several": {k: c.several for k, c in CALLS.items()}}),
            _header(),
            html.Aside([fields, _buttons()], id="left"),
            _stage(),
            _information(),
        ],
        id="app",
        style=style,
    )


def _header() -> html.Header:
    buttons = [
        html.Button(name, id=f"save-{kind}", value=kind, title=tip)
        for kind, (name, tip) in DOWNLOADS.items()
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


def _text(key: str, hint: str = "") -> dcc.Input:
    # Text, not number: whatever a user or a URL puts here must reach the check that explains it.
    return dcc.Input(id=key, type="text", value="", placeholder=hint, autoComplete="off")


def _choice(key: str, searchable: bool = False) -> dcc.Dropdown:
    return dcc.Dropdown(id=key, clearable=key == "target", searchable=searchable, maxHeight=360)


def _row(*children: Any) -> html.Div:
    return html.Div(list(children), className="row")


def _setup() -> html.Section:
    upload = dcc.Upload(html.Button(f"Upload (up to {MAX_UPLOAD // 10**6} MB)"), id="upload")
    shape = dcc.RadioItems({"diagram": "Diagram", "tree": "Tree"}, id="shape", className="toggle")
    kinds = {"axis": "Axis", "subsets": "Subsets", "oblique": "Oblique"}
    splits = dcc.RadioItems(kinds, id="splits", className="toggle")
    return html.Section(
        [
            html.Div([html.H2("Problem"), upload], className="heading"),
            _field("Data set", _choice("data", searchable=True)),
            _field("Target", _choice("target", searchable=True)),
            _reading(),
            _row(
                _field("Shape", shape),
                _field("Skeleton", _text("skeleton"), "The layers' widths", id="skeleton-field"),
                _field("Depth", _text("depth"), id="depth-field"),
            ),
            _row(
                _field("Splits", splits, "Subsets: a split may test any set of categories"),
                _field("Alpha", _text("alpha"), "The cost of using every node"),
                _field("Seed", _text("seed"), "Decides the 50/25/25 split and random choices"),
            ),
            *map(_calls, CALLS),
        ]
    )


def _calls(key: str) -> html.Div:
    """A menu of rules, objectives or class weights. The browser draws the cards of those chosen."""
    prompt = "Add…" if CALLS[key].several else "Choose…"
    menu = dcc.Dropdown(
        id=f"{key}-menu", placeholder=prompt, clearable=False, searchable=False, maxHeight=360
    )
    return html.Div(
        [_field(CALLS[key].label, menu), html.Div(id=f"{key}-calls")], className="calls"
    )


def _reading() -> html.Details:
    def columns(key: str) -> html.Div:
        return _field(READING[key], dcc.Dropdown(id=key, multi=True, placeholder="No column"))

    def text(key: str, hint: str = "inferred") -> html.Div:
        return _field(READING[key], _text(key, hint), OPTIONS[key].help)

    fields = [
        *map(columns, COLUMN_LISTS),
        _row(text("missing", "-999; n.a."), text("header", "yes, no or line")),
        _row(text("sep"), text("decimal")),
        _row(text("dates", "dmy"), text("encoding"), text("sheet")),
    ]
    return html.Details([html.Summary("Columns and file format"), html.Div(fields)], id="reading")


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
        ]
    )


def _buttons() -> html.Div:
    starts = [
        html.Button(name, id=name.lower(), className="primary") for name in ("Search", "Solve")
    ]
    return html.Div([*starts, html.Button("Cancel", id="cancel")], id="buttons", className="row")


def _stage() -> html.Main:
    def control(key: str, tip: str) -> html.Button:
        return html.Button(id=key, title=tip, **attributes(aria_label=tip))

    pinned = [
        html.Div(
            [html.Button("Unpin", id="unpin"), html.Div(id="pinned-caption")], className="bar"
        ),
        html.Div(id="pinned-picture", className="picture"),
    ]
    current = [
        html.Div([html.Button("Zoom", id="zoom"), html.Div(id="caption")], className="bar"),
        html.Div(id="picture", className="picture"),
    ]
    controls = [
        control("previous", "Previous step (left arrow)"),
        control("play", "Play or pause (space)"),
        control("next", "Next step (right arrow)"),
    ]
    revert = html.Button("Undo", id="revert", title="Return the fields to the run on show")
    dismiss = html.Button("Dismiss", id="dismiss")
    return html.Main(
        [
            html.Div([html.Div(id="message", role="alert"), revert], id="refusal"),
            html.Div([html.P(id="notice"), dismiss], id="news", role="status"),
            html.Div([html.P(id="silence"), html.Div(id="warnings")], id="remarks", role="status"),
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
            html.Section(id="node"),
            html.Section(progress, id="progress", hidden=True),
            html.Section([html.H2("Runs"), html.Div(id="runs")], id="runs-panel"),
            html.Section(id="step"),
            html.Section([html.H2("Log"), html.Div(html.Pre(id="log"))], id="log-panel"),
        ],
        id="right",
    )
