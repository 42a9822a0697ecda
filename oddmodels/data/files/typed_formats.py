"""Parquet and Stata, whose columns have types already."""

from __future__ import annotations

import io
import warnings
from contextlib import suppress

import pandas as pd

from oddmodels.data.files.unpacking import BYTES_PER_VALUE, check_size
from oddmodels.errors import InputError


def read_parquet(content: bytes, limit: int, notes: list[str]) -> pd.DataFrame:
    """The table, without a saved index."""
    try:
        _check_parquet_size(content, limit)
        frame = pd.read_parquet(io.BytesIO(content))
    except InputError:
        raise
    except (OSError, ValueError, NotImplementedError) as error:
        raise InputError(f"The Parquet file is damaged ({error}). Save it again.") from error
    saved = [name for name in frame.columns if str(name).startswith("__index_level_")]
    if saved or not isinstance(frame.index, pd.RangeIndex):
        notes.append("Left out the saved row index.")
    frame.attrs = {}  # those of whoever saved it
    return frame.drop(columns=saved).rename(columns=str)


def _check_parquet_size(content: bytes, limit: int) -> None:
    """Parquet compresses its pages, and within them stores a repeated value once."""
    import pyarrow.compute as pc
    import pyarrow.parquet as pq

    about = pq.read_metadata(io.BytesIO(content))
    columns = [about.schema.column(j) for j in range(about.num_columns)]
    chunks = [
        (about.row_group(g).column(j), max(BYTES_PER_VALUE, column.length))
        for g in range(about.num_row_groups)
        for j, column in enumerate(columns)
    ]
    check_size(sum(chunk.total_uncompressed_size for chunk, _ in chunks), limit)
    check_size(size := sum(chunk.num_values * width for chunk, width in chunks), limit)

    texts = [column.path for column in columns if column.physical_type == "BYTE_ARRAY"]
    file = pq.ParquetFile(io.BytesIO(content), read_dictionary=texts)
    for batch in file.iter_batches(columns=texts) if texts else ():
        for values in batch.columns:
            if not hasattr(values, "dictionary"):
                with suppress(AttributeError):
                    values = values.values  # the items of lists
            if hasattr(values, "dictionary"):
                size += (
                    pc.sum(pc.binary_length(values.dictionary).take(values.indices)).as_py() or 0
                )
        check_size(size, limit)


def read_stata(content: bytes, limit: int, notes: list[str]) -> pd.DataFrame:
    """The table. A column whose codes all have value labels holds those labels."""
    try:
        with warnings.catch_warnings(action="ignore"):  # about partly labelled columns
            frame = labelled = pd.read_stata(io.BytesIO(content), convert_categoricals=False)
            with suppress(ValueError):  # pandas refuses a label that two codes share
                labelled = pd.read_stata(io.BytesIO(content), order_categoricals=False)
    except Exception as error:  # pandas passes on whatever a damaged field leads to
        raise InputError(f"The Stata file is damaged ({error}). Save it again.") from error
    for name, values in labelled.items():
        if all(isinstance(value, str) for value in values.dropna().unique()):
            frame[name] = values.astype(object).mask(values == "")
            check_size(int(frame[name].dropna().map(len).sum()), limit)
    first = frame.iloc[:, 0]
    if first.name == "index" and first.dtype.kind == "i" and first.is_unique and frame.shape[1] > 2:
        notes.append("Left out the saved row index.")
        del frame["index"]
    frame.attrs["floats_for_codes"] = True  # Stata's default type, whatever a column holds
    return frame
