"""Turning any table into the binary features that FlowOCT needs."""

from __future__ import annotations

from numbers import Integral
from typing import TYPE_CHECKING, Any

import numpy as np

from oddmodels.core import NEGATIVE, Schema, Split
from oddmodels.core.node import between
from oddmodels.core.tables.containers import index_of
from oddmodels.errors import InputError

if TYPE_CHECKING:
    import pandas as pd


def binarise(X: Any, quantiles: int = 3, *, like: Any = None) -> pd.DataFrame:
    """
    Replace each feature by 0/1 indicators ``x <= q`` at evenly spaced quantiles.

    The default of 3 gives the quartiles. A feature with two values gives one indicator, and those
    that repeat or divide nothing are dropped. Columns are named after their test, whose threshold
    lies midway between two values. To encode new samples as a training table was, pass that as
    `like`.
    """
    import pandas as pd

    if isinstance(quantiles, bool) or not isinstance(quantiles, Integral) or quantiles < 1:
        raise InputError(f"quantiles must be a whole number of at least 1, not {quantiles!r}.")
    schema = Schema.fit(X if like is None else like)
    matrix = schema.transform(X)
    columns = {}
    for j, column in enumerate((matrix if like is None else schema.transform(like)).T):
        values = np.unique(column)
        levels = np.quantile(column, np.arange(1, quantiles + 1) / (quantiles + 1))
        ranks = [1] if len(values) == 2 else np.unique(np.searchsorted(values, levels, "right"))
        for r in ranks:
            if r < len(values):
                split = Split.axis(j, between(values[r - 1], values[r]))
                name = schema.describe(split, NEGATIVE)
                name += f" ({j}, {r})" * (name in columns)
                columns[name] = (~split.is_positive(matrix)).astype(int)
    return pd.DataFrame(columns, index=index_of(X))
