"""The notebooks run from any folder, and are committed with their outputs."""

import json
import re
import runpy
from pathlib import Path

import pytest

from tests.needs import need_module

EXAMPLES = Path(__file__).parents[1] / "examples"
each_notebook = pytest.mark.parametrize(
    "path", sorted(EXAMPLES.glob("*.ipynb")), ids=lambda p: p.stem
)


def check_outputs(notebook):
    cells = [cell for cell in notebook["cells"] if cell["cell_type"] == "code"]
    assert [cell["execution_count"] for cell in cells] == list(range(1, len(cells) + 1))
    outputs = [output for cell in cells for output in cell["outputs"]]
    assert "error" not in [output["output_type"] for output in outputs]
    assert any(kind.startswith("image/") for output in outputs for kind in output.get("data", {}))
    texts = [
        output.get("text") or output.get("data", {}).get("text/plain", "") for output in outputs
    ]
    assert not re.search(r"(?<![\w/])/\w+/\w+/|\w:\\\w|Warning", "".join(map("".join, texts)))


@each_notebook
def test_the_stored_outputs_are_complete_and_name_no_path(path):
    check_outputs(json.loads(path.read_text(encoding="utf-8")))
    assert path.name in (EXAMPLES / "README.md").read_text(encoding="utf-8")


@pytest.mark.slow
@each_notebook
def test_the_notebook_runs_from_another_folder(path, monkeypatch):
    for module in ("nbclient", "ipykernel", "pyscipopt", "gurobipy"):
        need_module(module)
    monkeypatch.delenv("MPLBACKEND", raising=False)  # the kernel then shows figures inline
    check_outputs(runpy.run_path(str(EXAMPLES / "refresh.py"))["execute"](path))
