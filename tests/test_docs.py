"""The Python of every page runs."""

from pathlib import Path

import pytest

from tests.pages import code_of, run_page

ROOT = Path(__file__).parents[1]
PAGES = [page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))] if code_of(page)]
SLOW = ("estimators", "experiments", "extend", "guide-solver")


@pytest.mark.parametrize(
    "page", [pytest.param(p, id=p.stem, marks=[pytest.mark.slow] * (p.stem in SLOW)) for p in PAGES]
)
def test_page(page, tmp_path, monkeypatch):
    run_page(code_of(page), tmp_path, monkeypatch)
