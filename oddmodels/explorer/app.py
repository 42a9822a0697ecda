"""
The Dash application: the page, and the requests that it makes.

The page fetches its answers itself, as callbacks give no say over order and none over a retry.
"""

from __future__ import annotations

import io
import logging
from pathlib import Path
from typing import Any

import flask
from dash import ClientsideFunction, Dash, Input, State
from plotly.io.json import to_json_plotly
from werkzeug.exceptions import HTTPException, RequestEntityTooLarge

from oddmodels.errors import OddError
from oddmodels.explorer.actions import act
from oddmodels.explorer.calls import CALLS
from oddmodels.explorer.downloads import file_for
from oddmodels.explorer.page import DOWNLOADS, page
from oddmodels.explorer.settings import DEFAULTS
from oddmodels.explorer.sources import MAX_UPLOAD, TOO_LARGE, Upload
from oddmodels.explorer.view import look, step_of
from oddmodels.explorer.workspace import Workspace


def create_app(workspace: Workspace, prefix: str) -> Dash:
    """The application. The page puts `prefix` before the path of each of its requests."""
    app = Dash(
        __name__,
        assets_folder=str(Path(__file__).with_name("assets")),
        title="oddmodels explorer",
        update_title="",
        serve_locally=True,
        routes_pathname_prefix="/",
        requests_pathname_prefix=prefix,
    )
    app.layout = page()
    fields = [Input(key, "value") for key in DEFAULTS if key not in CALLS]
    app.clientside_callback(
        ClientsideFunction("explorer", "edited"), *fields, State("form", "data")
    )
    menus = [Input(f"{key}-menu", "value") for key in CALLS]
    app.clientside_callback(ClientsideFunction("explorer", "chosen"), *menus)
    server, request = app.server, flask.request
    server.config["MAX_CONTENT_LENGTH"] = MAX_UPLOAD
    newest: dict[str, int] = {}  # the number of the last request of each page that is waiting

    @server.post("/act")
    def answer_action() -> flask.Response:
        asked = request.get_json()
        tab, serial, edit = asked["tab"], asked["serial"], asked["action"] == "edit"
        newest[tab] = max(serial, newest.get(tab, 0))
        try:
            return _json(act(workspace, asked, lambda: edit and newest.get(tab) != serial))
        finally:
            if newest.get(tab) == serial:
                newest.pop(tab, None)

    @server.post("/look")
    def answer_look() -> flask.Response:
        return _json(look(workspace, request.get_json()))

    @server.post("/cancel")
    def cancel() -> flask.Response:
        if (entry := workspace.find(request.get_json()["run"])) and entry.attempt:
            entry.attempt.cancel()
        return _json(None)

    @server.put("/upload")  # not POST, which any other site's form could send
    def upload() -> flask.Response:
        file = Upload(request.args["name"], request.get_data(), request.args["session"])
        key = workspace.upload(file)
        return _json({"value": key, "label": workspace.sources.title(key)})

    @server.get(f"/download/<key>/<step>/<any({','.join(DOWNLOADS)}):kind>")
    def download(key: str, step: str, kind: str) -> flask.Response:
        if not (entry := workspace.find(key)):
            flask.abort(404, "The server no longer holds this run. Reload the page.")
        name, content = file_for(kind, entry.run, step_of(entry.run, step))
        return flask.send_file(io.BytesIO(content), as_attachment=True, download_name=name)

    server.register_error_handler(Exception, _explain)
    return app


def _json(reply: Any) -> flask.Response:
    return flask.Response(to_json_plotly(reply), mimetype="application/json")


def _explain(error: Exception) -> flask.Response:
    """Any failure as a sentence for the page."""
    if isinstance(error, HTTPException):
        text = TOO_LARGE if isinstance(error, RequestEntityTooLarge) else error.description
        return flask.Response(text, error.code, mimetype="text/plain")
    if isinstance(error, OddError):
        return flask.Response(str(error), 400, mimetype="text/plain")
    logging.getLogger(__name__).error("A request failed", exc_info=error)
    return flask.Response(f"Unexpected {type(error).__name__}: {error}", 500, mimetype="text/plain")
