"""
The one way from any table or column to pandas and NumPy.

Polars and Arrow convert themselves. pandas is imported only for what is not NumPy already.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from oddmodels.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

#: The name of an index that only numbers the samples of a table which came without one.
POSITIONS = "position in the table"


def is_table(values: Any) -> bool:
    """Whether this is a table with named columns."""
    return hasattr(type(values), "columns")


def as_frame(table: Any) -> pd.DataFrame:
    """A table of pandas, Polars or Arrow, or a 2-D array, as a DataFrame of ordinary columns."""
    import pandas as pd

    if isinstance(table, pd.DataFrame):
        frame = table
    elif hasattr(table, "to_pandas") or not is_table(table):
        frame = table.to_pandas() if is_table(table) else pd.DataFrame(table)
        frame.index = pd.RangeIndex(len(frame), name=POSITIONS)
    else:
        raise InputError(
            f"A {type(table).__name__} holds no data yet. Collect it, and give a table of pandas, "
            "Polars or Arrow."
        )
    unusual = [j for j, dtype in enumerate(frame.dtypes) if _is_unusual(dtype)]
    if unusual:
        frame = frame.copy(deep=False)
    for j in unusual:
        frame.isetitem(j, _ordinary(frame.iloc[:, j]))
    return frame


def as_column(values: Any) -> Any:
    """A library's column, or its table of one column, as a Series. All else stays as it is."""
    if is_table(values):
        frame = as_frame(values)
        return frame.iloc[:, 0] if frame.shape[1] == 1 else frame
    if isinstance(values, np.ma.MaskedArray):
        return np.array(values.tolist(), dtype=object) if values.mask.any() else values.data
    if hasattr(values, "to_pandas"):
        values = values.to_pandas().rename_axis(POSITIONS)
    return _ordinary(values) if hasattr(values, "iloc") and _is_unusual(values.dtype) else values


def as_floats(values: Any, column: bool = False) -> np.ndarray:
    """
    A table, or a `column`, as a new array in which whatever is missing is NaN.

    Raises TypeError, ValueError or OverflowError unless it holds real numbers.
    """
    values = as_frame(values) if is_table(values) and not column else as_column(values)
    cells = np.asarray(values)
    if cells.dtype.kind in "cmM":
        raise TypeError
    if cells.dtype == object:
        import pandas as pd

        cells = np.where(pd.isna(cells), np.nan, cells)
    return np.array(cells, dtype=np.float64, order="C")


def named_columns(columns: Any) -> dict[str, Any]:
    """The columns of a table or of a mapping, by name."""
    if not is_table(columns) and not isinstance(columns, Mapping):
        raise InputError(
            f"Give a table, or a mapping from names to columns, not a {type(columns).__name__}."
        )
    pairs = (as_frame(columns) if is_table(columns) else columns).items()
    return {str(name): column for name, column in pairs}


def _is_unusual(dtype: Any) -> bool:
    """Whether a column hides its order, or holds NaN that pandas does not count as missing."""
    if isinstance(dtype, np.dtype):
        return False
    return dtype.kind == "f" or (hasattr(dtype, "pyarrow_dtype") and dtype.kind not in "iuUb")


def _ordinary(column: pd.Series) -> pd.Series:
    import pandas as pd

    if column.dtype.kind == "f":
        values = column.to_numpy(dtype=np.float64, na_value=np.nan)
    else:
        import pyarrow as pa

        values = pa.array(column.array).to_pandas().array
    return pd.Series(values, column.index, name=column.name)


def index_of(values: Any) -> Any:
    """The index that the user gave a pandas Series or DataFrame, or None."""
    index = values.index if hasattr(values, "iloc") else None
    return None if index is None or index.name == POSITIONS else index


def require_same_order(indexes: Mapping[str, Any]) -> None:
    """
    Refuse arguments whose indexes list the same samples in different orders.

    Samples are paired by position, and pandas users expect them to be paired by index.
    `indexes` holds each argument's `index_of`, by the argument's name.
    """
    known = [(name, index) for name, index in indexes.items() if index is not None]
    for place, (name, index) in enumerate(known):
        for other, theirs in known[:place]:
            if len(index) != len(theirs) or index.equals(theirs):
                continue
            if index.isin(theirs).all() and theirs.isin(index).all():
                raise InputError(
                    f"The index of {name} lists the samples of {other} in another order, and "
                    f"samples are paired by position. Reorder it with .loc[{other}.index], or give "
                    ".to_numpy() if the positions are right."
                )


def require_aligned(**arguments: Any) -> None:
    """`require_same_order` for the arguments themselves, and the columns of any mapping."""
    indexes: dict[str, Any] = {}
    for name, values in arguments.items():
        if isinstance(values, Mapping):
            indexes |= {f"{name}[{key!r}]": index_of(column) for key, column in values.items()}
        else:
            indexes[name] = index_of(values)
    require_same_order(indexes)
