"""Telling a file's format from its content, and opening it."""

from __future__ import annotations

import re

import pandas as pd

from oddmodels.core import Schema
from oddmodels.data.files import arff, delimited, libsvm, typed_formats, workbook
from oddmodels.data.files.grid import CellGrid, reading_of_model
from oddmodels.data.files.options import ReaderOptions
from oddmodels.errors import InputError

_NOT_READ = {
    rb"\xd0\xcf\x11\xe0": "an old or encrypted Excel file",
    rb"\$FL[23]@": "an SPSS file",
    rb"\x00{12}\xc2\xea\x81\x60|HEADER RECORD\*{7}": "a SAS file",
    rb"RD[AX][23]\n|X\n\x00\x00\x00[\x02\x03]": "an R data file",
    rb"ARROW1\x00": "a Feather file",
    rb"\x89HDF": "an HDF5 file",
    rb"SQLite format 3": "an SQLite database",
    rb"\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!\x1a|(?s:.{257})ustar[ \x00]": "an archive of another kind",
}


def open_file(
    content: bytes, options: ReaderOptions, notes: list[str], model: Schema | None
) -> CellGrid | pd.DataFrame:
    """A DataFrame for the formats whose columns have types, and otherwise the cells."""
    limit, trained = options.max_unpacked, reading_of_model(model)
    if content.startswith(b"PAR1") and b"\x00" in content[:1000]:
        return typed_formats.read_parquet(content, limit, notes)
    if re.match(rb"<stata_dta>|[\x66-\x73][\x01\x02]\x01\x00", content):
        return typed_formats.read_stata(content, limit, notes)
    if content.startswith(b"PK\x03\x04"):
        return workbook.read_workbook(content, options.sheet, trained.sheet, limit, notes)
    for signature, what in _NOT_READ.items():
        if re.match(signature, content):
            raise InputError(f"This is {what}. Save the table as CSV, xlsx or Parquet.")
    text, encoding = delimited.decode(content, options.encoding, trained.encoding, notes)
    if arff.is_arff(text):
        grid = arff.read_arff(text, limit, notes)
    elif options.sep is None and libsvm.is_libsvm(text):
        return libsvm.read_libsvm(text, limit, notes)
    else:
        grid = delimited.split(text, options.sep, notes, model)
    grid.encoding = encoding
    return grid
