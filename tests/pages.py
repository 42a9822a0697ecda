"""Running the Python of a page of the manual from top to bottom."""

import re

import numpy as np
import pandas as pd

import oddmodels as om
from oddmodels.options import registry
from tests.needs import need_module, need_solver

#: Made on a page that asserts nothing, which shows calls and would otherwise take minutes.
HURRY = {
    r"\b(time_limit|seconds)=[\d.]+": r"\1=0.2",
    r"ODDClassifier\((?![^\n]*time_limit)": "ODDClassifier(time_limit=0.2, ",
    r'"seed": range\(\d+\)': '"time_limit": 0.2',
    r"\bjobs=\d+": "jobs=1",
    r"\bexplore\(\)": "explore(port=0)",
}


def code_of(page):
    return "\n".join(re.findall(r"^```python\n(.*?)^```", page.read_text("utf-8"), re.S | re.M))


def readers_own():
    """What a page may take the reader to have at hand."""
    X = pd.DataFrame({"age": np.arange(20.0, 60), "sex": ["f", "m"] * 20})
    y = np.where(X.age >= 40, "ill", "well")
    result = om.solve(om.Problem(X, y, "1"))
    return {"X": X, "y": y, "new_rows": X[:3], "result": result}


def run_page(code, folder, monkeypatch):
    """Run the code in a folder, and leave nothing registered or running."""
    monkeypatch.chdir(folder)
    for kind in registry.snapshot():
        monkeypatch.setattr(registry.registry_of(kind), "registered", {})
    if '"scip"' in code:
        need_solver("scip")
    if "explore(" in code:
        need_module("dash")
    if not re.search(r"^\s*assert ", code, re.MULTILINE):
        for slow, quick in HURRY.items():
            code = re.sub(slow, quick, code)
    scope = {"__name__": "__page__"} | readers_own()
    try:
        exec(compile(code, "the page", "exec"), scope)
    finally:
        if "explorer" in scope:
            scope["explorer"].close()
