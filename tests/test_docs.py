"""The Python in these pages runs as it stands, each page from top to bottom."""

import re
from pathlib import Path

import pytest

from oddmodels import registry
from oddmodels.solvers.registry import SOLVERS

ROOT = Path(__file__).parents[1]
PAGES = ["concepts", "guide-rule", "guide-block", "guide-solver", "studying", "soct", "flowoct"]


@pytest.mark.parametrize("page", ["README.md", *(f"docs/{name}.md" for name in PAGES)])
def test_page(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for catalogue in (registry.FORMULATIONS, registry.RULES, SOLVERS):
        monkeypatch.setattr(catalogue, "registered", {})
    blocks = re.findall(r"^```python\n(.*?)^```", (ROOT / page).read_text("utf-8"), re.S | re.M)
    assert blocks
    exec(compile("\n".join(blocks), page, "exec"), {"__name__": "__page__"})
