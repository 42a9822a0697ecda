"""The files that the page offers."""

from __future__ import annotations

import re
import tempfile
from pathlib import Path

from oddmodels.errors import InputError
from oddmodels.explorer.timeline import Timeline
from oddmodels.explorer.training_file import suffix_for, training_file
from oddmodels.plotting import save_picture
from oddmodels.tasks.fitting import as_model, completed


def file_for(kind: str, run: Timeline, step: int) -> tuple[str, bytes]:
    """The name and the content of a download."""
    moment, dataset = run.moments[step], run.dataset
    name = (
        re.sub(r"[^\w-]+", "-", Path(dataset.name).stem, flags=re.ASCII).strip("-")[:60] or "data"
    )
    rows_file = f"{name}-seed{moment.config.seed}-training.{suffix_for(dataset)}"
    if kind == "rows":
        return rows_file, training_file(dataset, run.parts["training"])
    if kind == "config":
        config_file = f"{name}-{moment.phase}.toml"
        usage = (
            f"# Repeats the explorer's {moment.phase}. Download the training data too, then run:\n"
            f"#   oddmodels fit {rows_file} --config {config_file}\n"
        )
        return config_file, (usage + completed(moment.config, dataset).to_toml()).encode()
    if moment.diagram is None:
        raise InputError(f"This {moment.phase} found no diagram. Go to a step that has one.")
    if kind == "model":
        return f"{name}-model.json", as_model(moment.diagram, dataset).to_json().encode()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"{name}.{kind}")
        save_picture(moment.diagram, path)
        return path.name, path.read_bytes()
