"""The files that the page offers."""

from __future__ import annotations

import re
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np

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
