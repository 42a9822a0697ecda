"""The files that the page offers."""

from __future__ import annotations

import re
import tempfile
import tomllib
from dataclasses import replace
from pathlib import Path

import numpy as np

from oddmodels.config import Config
from oddmodels.explorer.timeline import Run
from oddmodels.plotting import save_picture


def file_for(kind: str, run: Run, step: int) -> tuple[str, bytes]:
    """The name and the content of a download."""
    moment = run.moments[step]
    name = re.sub(r"[^\w-]+", "-", Path(run.title).stem, flags=re.ASCII).strip("-")[:60] or "data"
    rows_file = f"{name}-seed{run.setup.seed}-training.parquet"
    target = str(run.dataset.y.name)
    if kind == "model":
        return f"{name}-model.json", moment.diagram.to_json().encode()
    if kind == "rows":
        # Parquet keeps every type and every bit, and no spreadsheet runs its text as a formula.
        rows = run.parts["training"]
        table = run.dataset.X.iloc[rows].reset_index(drop=True)
        table[target] = np.asarray(run.dataset.y)[rows]
        return rows_file, table.to_parquet(index=False)
    if kind == "config":
        config = replace(moment.config, target=target)
        if moment.phase == "construction" and config.heuristic is None:
            return f"{name}-construction.py", _script(run, config, rows_file).encode()
        config_file = f"{name}-{moment.phase}.toml"
        usage = (
            f"# Repeats the explorer's {moment.phase}. Download the training rows too, then run:\n"
            f"#   oddmodels fit {rows_file} --config {config_file}\n"
        )
        return config_file, (usage + config.to_toml()).encode()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"{name}.{kind}")
        save_picture(moment.diagram, path)
        return path.name, path.read_bytes()


def _script(run: Run, config: Config, rows_file: str) -> str:
    """A config names its heuristic, so switches that match no name are repeated in Python."""
    settings = tomllib.loads(config.to_toml())
    del settings["time-limit"]
    return f"""\
# Repeats the explorer's construction. Download the training rows too, then run this file.
import math

from oddmodels import Problem, solve
from oddmodels.config import Config
from oddmodels.data import load_dataset
from oddmodels.heuristics import Construction

config = Config.from_mapping({settings!r})
start = {run.setup.construction!r}
data = load_dataset({rows_file!r}, config.target)
problem = Problem(data.X, data.y, **config.problem_settings())
result = solve(problem, config=config, start=start, time_limit=math.inf)
result.diagram.save("model.json")
print(result)
"""
