"""From the URL to the controls, and from the controls to a construction."""

from __future__ import annotations

import base64
from typing import Any

from dash import ClientsideFunction, Dash, Input, Output, State, set_props
from dash.exceptions import PreventUpdate

from formulations.errors import OddError
from oddmodels.explorer import panels
from oddmodels.explorer.settings import DEFAULTS, SETUP, Setup, from_query, to_query
from oddmodels.explorer.workspace import Workspace


def register(app: Dash, workspace: Workspace) -> None:
    """Add the callbacks."""
    sources = workspace.sources
    restored = [key for key in DEFAULTS if key != "target"]  # which waits for the data's columns

    @app.callback(
        [Output(key, "value") for key in restored],
        [Output(key, "options") for key in ("data", "formulation", "solver")],
        Input("url", "search"),
    )
    def restore(query: str | None) -> list[Any]:
        from oddmodels.registry import formulation_names
        from oddmodels.solvers import solver_names

        values = from_query(query)
        choices = {
            "data": sources.choices(values["data"]),
            "formulation": {name: name for name in formulation_names()},
            "solver": {name: name for name in solver_names()},
        }
        # A dropdown would drop a value that it lacks, and with it the message that explains it.
        return [values[key] for key in restored] + [
            _options(known | {values[key]: known.get(values[key], values[key])})
            for key, known in choices.items()
        ]

    @app.callback(
        Output("target", "options"),
        Output("target", "value"),
        Input("data", "value"),
        State("url", "search"),
    )
    def offer_targets(data: str | None, query: str | None) -> tuple[list[Any], str]:
        try:
            columns = sources.columns(data or "")
        except OddError:
            return [], ""  # the construction meets the same error, and shows it
        linked = from_query(query)
        target = (linked["data"] == data and linked["target"]) or columns[-1]
        return _options({name: name for name in [*columns, target]}), target

    @app.callback(
        Output("data", "options", allow_duplicate=True),
        Output("data", "value", allow_duplicate=True),
        Input("upload", "contents"),
        State("upload", "filename"),
        prevent_initial_call=True,
    )
    def upload(contents: str | None, name: str) -> tuple[list[Any], str]:
        if contents is None:
            raise PreventUpdate
        set_props("upload", {"contents": None})  # or the same file could not be chosen again
        key = sources.add_upload(name, base64.b64decode(contents.partition(",")[2]))
        return _options(sources.choices(key)), key

    @app.callback(
        Output("timeline", "data"),
        Output("message", "children"),
        {key: Input(key, "value") for key in SETUP},
        State("tab", "data"),
        running=[(Output("busy", "className"), "on", "")],
    )
    def construct(values: dict[str, Any], tab_key: str) -> tuple[Any, str]:
        tab = workspace.tab(tab_key)
        tab.abandon()
        try:
            run = workspace.construct(tab, Setup.parse(values))
        except OddError as error:
            tab.log(str(error))
            return None, str(error)
        if run is None:
            raise PreventUpdate
        return {"run": tab.keep(run), "steps": len(run.moments)}, ""

    @app.callback(
        Output("steps", "children"),
        Output("facts", "children"),
        Input("timeline", "data"),
        State("tab", "data"),
    )
    def list_steps(timeline: dict[str, Any] | None, tab_key: str) -> tuple[list[Any], str]:
        if timeline is None:
            return [], ""
        run = workspace.tab(tab_key).run(timeline["run"])
        return panels.chips(run), panels.facts(run)

    @app.callback(
        output=[
            Output("query", "data"),
            Output("skeleton-field", "hidden"),
            Output("depth-field", "hidden"),
        ],
        inputs={"values": {key: Input(key, "value") for key in DEFAULTS}},
    )
    def write_query(values: dict[str, Any]) -> tuple[str, bool, bool]:
        return to_query(values), values["shape"] == "tree", values["shape"] != "tree"

    app.clientside_callback(
        ClientsideFunction("explorer", "remember"), Input("query", "data"), State("tab", "data")
    )


def _options(labels: dict[str, str]) -> list[dict[str, str]]:
    return [{"value": value, "label": label} for value, label in labels.items()]
