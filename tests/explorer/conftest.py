import lzma
import os

import numpy as np
import pandas as pd
import pytest

from tests.explorer.browser import SIZES, Visitor, chromium, chromium_on_path
from tests.needs import need, need_module


@pytest.fixture(scope="package")
def folder(tmp_path_factory):
    """A folder to serve, with a file beside it that must stay out of reach."""
    outer = tmp_path_factory.mktemp("explorer")
    (served := outer / "served").mkdir()
    (outer / "private.csv").write_text("confidential,y\n1,a\n2,b\n3,a\n4,b\n")
    (served / "link.csv").symlink_to(outer / "private.csv")
    (served / "up").symlink_to(outer)
    (served / "broken.csv").write_bytes(b"PK\x03\x04 not a workbook")
    rng = np.random.default_rng(0)
    noise = pd.DataFrame(rng.normal(size=(240, 6)), columns=list("abcdef"))
    noise.assign(y=rng.integers(3, size=240)).to_csv(served / "noise.csv", index=False)
    (served / "packed.CSV.xz").write_bytes(lzma.compress(b"x,y\n1,a\n2,b\n"))
    (served / "weighted.arff").write_text(weighted_arff(rng))
    return served


def weighted_arff(rng):
    """Columns of every kind, with gaps and awkward text."""
    kinds = {"id": "real", "size": "real", "'the ward'": "{1,2,3}", "note": "string"}
    kinds |= {"day": "date yyyy-MM-dd", "y": "{a,b}"}
    lines = ["@relation r", *(f"@attribute {name} {kind}" for name, kind in kinds.items()), "@data"]
    for i in range(120):
        size = rng.normal() if i % 9 else "?"
        note = rng.choice([r"'it\'s, 5%'", "'{b}'", "?"])
        cells = [i, size, rng.integers(1, 4), note, f"2020-03-1{i % 7}", rng.choice(["a", "b"])]
        lines.append(",".join(map(str, cells)) + f",{{{rng.uniform(0, 5)}}}")
    return "\n".join(lines)


@pytest.fixture(scope="package")
def explorer(folder):
    need_module("dash")
    from oddmodels import explore

    with explore(folder, port=0) as running:
        yield running


@pytest.fixture(scope="package")
def browser():
    api = need_module("playwright.sync_api")
    if not chromium_on_path():
        with api.sync_playwright() as playwright:
            need(os.path.exists(playwright.chromium.executable_path), "Chromium")
    with chromium() as launched:
        yield launched


@pytest.fixture(scope="package")
def context(browser):
    """Shared, so that Dash's scripts are fetched and compiled once."""
    shared = browser.new_context(viewport={"width": 1280, "height": 800})
    shared.new_page()  # keeps the window open, which costs more than a page
    return shared


@pytest.fixture
def visit(context, explorer):
    """Opens tabs. None may log an error, or ask any other server for anything."""
    visitors = []

    def open_tab(**settings):
        visitors.append(Visitor(context, explorer.url, **settings))
        return visitors[-1]

    yield open_tab
    for visitor in visitors:
        visitor.page.close()
    for visitor in visitors:
        assert visitor.errors == []
        origin = explorer.url.partition("?")[0]
        assert [r for r in visitor.requests if not r.startswith((origin, "blob:"))] == []


@pytest.fixture(params=SIZES, ids="{0[0]}x{0[1]}".format)
def size(request):
    return request.param
