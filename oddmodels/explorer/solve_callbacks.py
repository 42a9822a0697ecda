"""Starting, watching and cancelling a search or a solve."""

from __future__ import annotations

from typing import Any

from dash import ClientsideFunction, Dash, Input, Output, State, ctx, no_update, set_props
from dash.exceptions import PreventUpdate

from oddmodels.explorer import panels
from oddmodels.explorer.settings import SOLVING
from oddmodels.explorer.workspace import Workspace


def register(app: Dash, workspace: Workspace) -> None:
    """Add the callbacks."""

    @app.callback(
        output=Output("tick", "data"),
        inputs={"presses": [Input(key, "n_clicks") for key in ("search", "solve", "cancel")]},
        state={
            "values": {key: State(key, "value") for key in SOLVING},
            "timeline": State("timeline", "data"),
            "tab_key": State("tab", "data"),
        },
        prevent_initial_call=True,
    )
    def press(presses: list[int], values: dict[str, Any], timeline: Any, tab_key: str) -> Any:
        tab, button = workspace.tab(tab_key), str(ctx.triggered_id)
        if button == "cancel":
            if tab.job:
                tab.job.cancel()
        elif timeline is None:
            raise PreventUpdate
        else:
            run = tab.run(timeline["run"])
            make = run.setup.search_config if button == "search" else run.setup.solve_config
            workspace.start(tab, run, button, make(values))
            set_props("message", {"children": ""})
        return presses

    @app.callback(
        output={
            "job": Output("job", "data"),
            "log": Output("log", "children"),
            "status": Output("status", "children"),
            "chart": Output("chart", "children"),
            "no_job": Output("progress", "hidden"),
            "disabled": [Output(key, "disabled") for key in ("search", "solve", "cancel")],
        },
        inputs={"timeline": Input("timeline", "data"), "tick": Input("tick", "data")},
        state={"tab_key": State("tab", "data")},
    )
    def watch(timeline: Any, tick: Any, tab_key: str) -> dict[str, Any]:
        tab = workspace.tab(tab_key)
        job = tab.job
        running = job is not None and job.running
        news: dict[str, Any] = {"running": running, "tick": tick}
        if job and not running and timeline and tab.run(timeline["run"]) is job.run:
            if job.outcome:
                news["timeline"] = {"run": tab.keep(job.outcome), "steps": len(job.outcome.moments)}
            elif job.error:
                set_props("message", {"children": job.error})
        blocked = running or timeline is None
        return {
            "job": news,
            "log": "\n".join(list(tab.lines)),
            "status": panels.status(job) if job else no_update,
            "chart": panels.chart(job) if job else None,
            "no_job": job is None,
            "disabled": [blocked, blocked, not running],
        }

    app.clientside_callback(ClientsideFunction("explorer", "follow"), Input("job", "data"))
