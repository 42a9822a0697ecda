"""Serving the explorer from a thread, so that a notebook stays free."""

from __future__ import annotations

import atexit
import importlib.util
import ipaddress
import os
import secrets
import socket
import threading
from html import escape
from typing import Any

from oddmodels.errors import InputError, OddError

DEFAULT_PORT = 8050


class Explorer:
    """
    A running explorer, made by `explore`. As the value of a notebook cell, it shows the page.

    Attributes
    ----------
    url
        The link to open. It carries the token.
    token
        The secret, new at each start, without which every request is refused.
    is_local
        Whether only this computer can reach it.
    """

    def __init__(
        self, folder: str | os.PathLike[str] | None, host: str, port: int | None, height: int
    ) -> None:
        if importlib.util.find_spec("dash") is None:
            raise OddError(
                "The explorer needs Dash, which comes with the explorer extra. "
                "In the project's folder, run: pip install '.[explorer]'"
            )
        from werkzeug.serving import WSGIRequestHandler, make_server

        from oddmodels.explorer.access import Guard, prefix_for
        from oddmodels.explorer.app import create_app
        from oddmodels.explorer.workspace import Workspace

        class Quiet(WSGIRequestHandler):
            def log_request(self, *args: Any, **kwargs: Any) -> None:
                pass

        self._workspace, self._height = Workspace(folder), height
        self.token = secrets.token_hex(24)
        with _listen(host, port) as listener:
            address, port = listener.getsockname()[:2]
            ip = ipaddress.ip_address(address)
            self.is_local = ip.is_loopback
            names = {"localhost", address, host.lower()} if self.is_local else None
            app = create_app(self._workspace, prefix_for(self.token))
            guarded = Guard(app.server, self.token, port, names)
            # Not `app.run`, which lets environment variables switch the debugger on.
            self._server = make_server(
                address, port, guarded, True, request_handler=Quiet, fd=listener.fileno()
            )
        shown = "localhost" if ip.is_unspecified else f"[{ip}]" if ip.version == 6 else str(ip)
        self.url = f"http://{shown}:{port}/?token={self.token}"
        self._thread = threading.Thread(
            target=self._server.serve_forever, args=(0.1,), name="explorer", daemon=True
        )
        self._thread.start()
        atexit.register(self.close)

    def wait(self) -> None:
        """Block until the explorer is closed or Ctrl-C is pressed, and then close it."""
        try:
            while self._thread.is_alive():
                self._thread.join(0.5)
        except KeyboardInterrupt:
            pass
        finally:
            self.close()

    def close(self) -> None:
        """Stop serving, cancel every search and solve, and wait for them to end."""
        atexit.unregister(self.close)
        self._workspace.close()
        self._server.shutdown()
        self._thread.join()  # it closes the socket as it ends

    def __enter__(self) -> Explorer:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<Explorer at {self.url}>"

    def _repr_html_(self) -> str:
        url = escape(self.url)
        return (
            f'<iframe src="{url}" title="oddmodels explorer" width="100%" '
            f'height="{int(self._height)}" style="border:0"></iframe>'
            f'<a href="{url}" target="_blank">Open in a tab of its own</a>'
        )


def explore(
    folder: str | os.PathLike[str] | None = None,
    *,
    port: int | None = None,
    host: str = "127.0.0.1",
    height: int = 720,
) -> Explorer:
    """
    Start the explorer in the background, and return at once.

    Call `close` on the result to stop it, or `wait` to keep a script alive.

    Parameters
    ----------
    folder
        Its data files are offered beside the bundled sets. No other file is ever read.
    port
        The default is 8050, or any free port if that is taken. 0 takes any free port.
    host
        The address to listen on. Nothing is encrypted, so change it only on a network you trust.
    height
        The height in pixels of the page inside a notebook.
    """
    return Explorer(folder, host, port, height)


def _listen(host: str, port: int | None) -> socket.socket:
    if port is not None and not (isinstance(port, int) and 0 <= port <= 65535):
        raise InputError(f"The port must be a whole number from 0 to 65535, not {port!r}.")
    if not host:  # the socket library would take it to mean every address
        raise InputError("The host is empty. Give an address, such as 127.0.0.1.")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, DEFAULT_PORT if port is None else port), family=family)
    except OSError as error:
        if port is None:
            return _listen(host, 0)
        raise InputError(
            f"Cannot listen on {host}, port {port}: {error.strerror or error}. "
            "Choose another port, or an address of this computer."
        ) from error
