"""Showing, pinning and downloading the step under the cursor. None of it reruns anything."""

from __future__ import annotations

from typing import Any

from dash import ClientsideFunction, Dash, Input, Output, State, ctx, dcc
from dash.exceptions import PreventUpdate

from oddmodels.explorer import panels
from oddmodels.explorer.downloads import file_for
from oddmodels.explorer.page import DOWNLOADS
from oddmodels.explorer.timeline import Run
from oddmodels.explorer.workspace import Workspace
from oddmodels.plotting import to_svg
from oddmodels.plotting.flows import arcs
from oddmodels.plotting.painting.scene import key_of

#: The run, the step and the selected box. The browser moves it (assets/explorer.js).
Cursor = dict[str, Any] | None


def register(app: Dash, workspace: Workspace) -> None:
    """Add the callbacks."""
    here = State("cursor", "data"), State("tab", "data")

    def locate(cursor: Cursor, tab_key: str) -> tuple[Run, int]:
        if cursor is None:
            raise PreventUpdate
        return workspace.tab(tab_key).run(cursor["run"]), cursor["step"]

    @app.callback(
        Output("frame", "data"),
        [Output(key, "children") for key in ("caption", "scores", "step", "node")],
        Input("cursor", "data"),
        State("tab", "data"),
    )
    def show(cursor: Cursor, tab_key: str) -> list[Any]:
        if cursor is None:
            return [None] * 5
        run, step = locate(cursor, tab_key)
        diagram = run.moments[step].diagram
        boxes = {key_of(v): v for v in [diagram.root, *(v for _, _, v in arcs(diagram))]}
        selected = boxes.get(cursor["selected"])
        frame = cursor | {"svg": panels.picture(run, step, selected)}
        details = panels.step_panel(run, step), panels.node_panel(diagram, selected)
        return [frame, *panels.report(run, step), *details]

    @app.callback(
        Output("pinned", "data"),
        Output("pinned-caption", "children"),
        Output("pinned-pane", "hidden"),
        Input("pin", "n_clicks"),
        Input("unpin", "n_clicks"),
        *here,
        prevent_initial_call=True,
    )
    def pin(_pins: int, _unpins: int, cursor: Cursor, tab_key: str) -> tuple[Any, Any, bool]:
        if ctx.triggered_id == "unpin":
            return None, None, True
        run, step = locate(cursor, tab_key)
        picture = to_svg(run.moments[step].diagram, leaves="shared")
        return picture, panels.report(run, step)[0], False

    @app.callback(
        Output("download", "data"),
        [[Input(f"save-{kind}", "n_clicks") for kind in DOWNLOADS], *here],
        prevent_initial_call=True,
    )
    def download(_clicks: list[int], cursor: Cursor, tab_key: str) -> dict[str, Any]:
        kind = str(ctx.triggered_id).removeprefix("save-")
        if kind not in DOWNLOADS:
            raise PreventUpdate
        name, content = file_for(kind, *locate(cursor, tab_key))
        return dcc.send_bytes(content, name)

    app.clientside_callback(
        ClientsideFunction("explorer", "open"), Output("cursor", "data"), Input("timeline", "data")
    )
    app.clientside_callback(ClientsideFunction("explorer", "paint"), Input("frame", "data"))
    app.clientside_callback(ClientsideFunction("explorer", "paintPinned"), Input("pinned", "data"))
