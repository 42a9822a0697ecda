"""The Dash application: the page, its callbacks, and whom it answers."""

from __future__ import annotations

import logging
from collections.abc import Collection
from pathlib import Path
from urllib.parse import urlsplit

import flask
from dash import Dash, set_props

from formulations.errors import OddError
from oddmodels.explorer import setup_callbacks, solve_callbacks, view_callbacks
from oddmodels.explorer.page import page
from oddmodels.explorer.sources import MAX_UPLOAD
from oddmodels.explorer.workspace import Workspace


def create_app(workspace: Workspace, host_names: Collection[str] | None) -> Dash:
    """The application. If `host_names` is given, it answers only requests addressed to them."""
    app = Dash(
        __name__,
        assets_folder=str(Path(__file__).with_name("assets")),
        title="oddmodels explorer",
        update_title="",
        serve_locally=True,
        on_error=_show,
    )
    app.layout = page
    app.server.config["MAX_CONTENT_LENGTH"] = 2 * MAX_UPLOAD  # uploads travel as base64
    for module in (setup_callbacks, view_callbacks, solve_callbacks):
        module.register(app, workspace)

    @app.server.before_request
    def refuse_other_names() -> None:
        # Otherwise a web page could point its own name at 127.0.0.1 and read the data.
        if host_names and urlsplit(f"//{flask.request.host}").hostname not in host_names:
            flask.abort(403, "This explorer answers only at localhost.")

    @app.server.post("/leave/<key>")
    def leave(key: str) -> str:
        workspace.tab(key).abandon()
        return ""

    return app


def _show(error: Exception) -> None:
    """Put the failure of any callback on the page."""
    text = str(error)
    if not isinstance(error, OddError):
        logging.getLogger(__name__).error("A request failed", exc_info=error)
        text = f"Unexpected {type(error).__name__}: {error}"
    set_props("message", {"children": text})
