"""Data that a grid is given as X and y."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from oddmodels.core.tables.containers import as_column, as_frame, is_table, require_aligned
from oddmodels.data.dataset import Dataset
from oddmodels.data.files.labelled import from_frame
from oddmodels.data.files.options import ReaderOptions
from oddmodels.data.files.roles import Roles


def as_dataset(X: Any, y: Any, name: str, options: Mapping[str, Any]) -> Dataset:
    """A data set. Of the reader's options, those for the task apply: they name columns of `X`."""
    keys = ("task", "treatment", "propensity", "costs", "weights")
    roles = Roles(**{key: options.get(key) for key in keys})
    require_aligned(X=X, y=y)
    X, y = as_frame(X) if is_table(X) else X, as_column(y)
    if roles.task == "classes" and roles.weights is None:
        return Dataset(X, y, name)
    table = pd.DataFrame(X)
    table = table.rename(columns=str if is_table(X) else "x{}".format)
    if not roles.costs:
        target = "y"
        while target in table:
            target += "_"
        table[target] = np.asarray(y)
    return from_frame(table.reset_index(drop=True), name, roles, ReaderOptions())
