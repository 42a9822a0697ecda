"""The token: who is answered, and what becomes of a link when the server starts again."""

from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest

from oddmodels import explore
from tests.explorer.browser import PATIENCE, Visitor
from tests.needs import need_module


def fetch(explorer, method, path, body=None, **headers):
    connection = HTTPConnection(urlsplit(explorer.url).netloc, timeout=120)
    connection.request(method, path, body, headers)
    response = connection.getresponse()
    response.text = response.read().decode(errors="replace")
    connection.close()
    return response


def test_every_route_refuses_a_request_without_the_token(explorer):
    from oddmodels.explorer.app import create_app
    from oddmodels.explorer.workspace import Workspace

    routes = list(create_app(Workspace(None), "/").server.url_map.iter_rules())
    assert {"/", "/act", "/upload", "/_dash-layout"} < {route.rule for route in routes}
    wrong, port = "0" * len(explorer.token), urlsplit(explorer.url).port
    for route in routes:
        path = route.build(dict.fromkeys(route.arguments, "model"))[1]
        for method in route.methods:
            for response in (
                fetch(explorer, method, path),
                fetch(explorer, method, f"{path}?token=%C3%A9", Cookie=f"oddmodels-token-{port}="),
                fetch(explorer, method, f"/token/{wrong}{path}?token={wrong}"),
            ):
                assert (response.status, explorer.token in response.text) == (403, False), path


def test_the_printed_link_leaves_a_cookie_that_serves_instead(explorer):
    assert explorer.url.endswith(f"/?token={explorer.token}")
    first = fetch(explorer, "GET", f"/?token={explorer.token}")
    cookie, *flags = first.getheader("Set-Cookie").split("; ")
    assert first.status == 200 and {"HttpOnly", "SameSite=Lax"} <= set(flags)
    for path in ("/", "/_dash-layout", "/assets/explorer.js"):
        assert fetch(explorer, "GET", path, Cookie=cookie).status == 200
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    assert fetch(explorer, "POST", "/", "token=guess", **form).status == 403


@pytest.mark.slow
def test_a_notebook_shows_the_page_in_a_frame_that_gets_no_cookie(browser, explorer, tmp_path):
    (notebook := tmp_path / "notebook.html").write_text(explorer._repr_html_())
    page = browser.new_page()
    page.set_default_timeout(PATIENCE)
    page.goto(notebook.as_uri())
    page.frame_locator("iframe").locator("#picture svg").wait_for()
    assert page.context.cookies() == []
    page.close()


@pytest.mark.slow
def test_a_comparison_is_made_again_after_a_restart(context, size):
    need_module("dash")
    with explore(port=0) as first:
        visitor = Visitor(context, first.url, size, data="wine", restarts=1, iterations=300)
        page = visitor.page
        assert "token" not in page.url
        with visitor.redrawing():
            page.click("#search")
        page.click("#pin")
        with visitor.redrawing():
            page.fill("#skeleton", "1-2")
        page.click("#steps button >> nth=1")
        visitor.wait_for_step(1)
        pictures = [page.inner_html(f"#{key}") for key in ("pinned-picture", "picture")]
        link = page.url

    with explore(port=urlsplit(first.url).port) as second:
        assert page.reload().status == 403
        page.fill("input[name=token]", second.url)
        page.click("text=Open >> nth=-1")
        visitor.wait_for("#pinned-caption", "search: feasible")
        visitor.wait_for_step(1)
        assert [page.inner_html(f"#{key}") for key in ("pinned-picture", "picture")] == pictures
        visitor.wait_for("#notice", "made again")
        page.click("#dismiss")
        assert not (page.is_visible("#news") or page.is_visible("#remarks"))

    # A page that stays open says what it needs, and goes on once the new link has been opened.
    page.click("#previous")
    visitor.wait_for("#silence", "does not answer")
    with explore(port=urlsplit(first.url).port) as third:
        visitor.wait_for("#silence", "new token")
        with visitor.redrawing():
            context.request.get(third.url)
        visitor.wait_for("#pinned-caption", "search: feasible")
        assert visitor.text("#silence") == ""

        # An upload does not outlive the server, so a pin on one is dropped.
        page.goto(link.replace("data%3Dwine", "data%3Dupload:gone"))
        visitor.wait_for("#notice", "Upload the file again")
        visitor.wait_for_run()
        page.click("#dismiss")
        assert not page.is_visible("#news") and "pin=" not in page.url
    page.close()
