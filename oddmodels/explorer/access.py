"""Who may use the explorer: only those who have the token that it made when it started."""

from __future__ import annotations

import re
import secrets
from collections.abc import Collection, Iterable
from typing import Any
from urllib.parse import urlsplit

from werkzeug.wrappers import Request, Response

_PREFIX = re.compile(r"/token/(\w+)(/.*)")
_REFUSAL = "The explorer has a new token at each start. Open the link that it printed."
_LOGIN = f"""<!DOCTYPE html>
<html lang="en"><title>oddmodels explorer</title><link rel="icon" href="data:,">
<body style="max-width: 36em; margin: 15vh auto; font: 15px/1.5 system-ui, sans-serif">
<h1>oddmodels explorer</h1>
<p>{_REFUSAL} Or paste that link here, to go on to the page that you asked for.</p>
<form method="post">
<label>Link or token <input name="token" type="password" size="32" autofocus></label>
<button>Open</button>
</form></html>"""


def prefix_for(token: str) -> str:
    """The path under which the page makes its requests, as a notebook's frame gets no cookie."""
    return f"/token/{token}/"


class Guard:
    """
    Wraps a WSGI application, and refuses every request that lacks the token.

    The token may be in the query, in a cookie, or in the path's prefix. If `host_names` is given,
    the request must also be addressed to one of them.
    """

    def __init__(self, app: Any, token: str, port: int, host_names: Collection[str] | None) -> None:
        self._app, self._token, self._host_names = app, token, host_names
        self._cookie = f"oddmodels-token-{port}"  # a browser shares cookies among a host's ports

    def __call__(self, environ: dict[str, Any], start_response: Any) -> Iterable[bytes]:
        return self._handler(Request(environ))(environ, start_response)

    def _handler(self, request: Request) -> Any:
        # Otherwise a web page could point its own name at 127.0.0.1.
        if self._host_names and urlsplit(f"//{request.host}").hostname not in self._host_names:
            return Response("This explorer answers only at localhost.", 403)
        given = [request.args.get("token", ""), request.cookies.get(self._cookie, "")]
        if prefixed := _PREFIX.fullmatch(request.path):
            given.append(prefixed[1])
            request.environ["PATH_INFO"] = prefixed[2]
        is_page = request.path == "/"
        if is_page and request.method == "POST":
            return self._log_in(request)
        if not any(map(self._is_token, given)):
            return _login_form() if is_page else Response(_REFUSAL, 403)
        if is_page:
            return self._with_cookie(Response.from_app(self._app, request.environ))
        return self._app

    def _log_in(self, request: Request) -> Response:
        small = 0 < (request.content_length or 0) < 10_000
        pasted = request.form.get("token", "") if small else ""
        if not self._is_token(pasted.rpartition("token=")[2].strip()):
            return _login_form()
        again = {"Location": "/?" + request.query_string.decode("latin-1")}
        return self._with_cookie(Response(status=303, headers=again))

    def _is_token(self, text: str) -> bool:
        return secrets.compare_digest(text.encode(), self._token.encode())

    def _with_cookie(self, response: Response) -> Response:
        response.set_cookie(self._cookie, self._token, httponly=True, samesite="Lax")
        response.cache_control.no_store = True  # the page holds the token
        return response


def _login_form() -> Response:
    return Response(_LOGIN, 403, mimetype="text/html")
