"""A small file that would unpack to a huge one is refused, and other formats are named."""

import bz2
import gzip
import io
import lzma

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from oddmodels.data import read_table
from oddmodels.errors import InputError
from oddmodels.options.config import Config
from tests.data.forms import saved, workbook, zipped

LIMIT = 100_000
TEXT = b"a,y\n" + (b"x" * 996 + b",up\n") * 200


def far_cell():
    book = openpyxl.Workbook()
    for i in range(200):
        book.active.append([i % 2, i % 3])
    book.active["AAA1"] = "far"
    book.save(buffer := io.BytesIO())
    return buffer.getvalue()


def parquet(values):
    pq.write_table(pa.table({"a": values}), buffer := io.BytesIO(), store_schema=False)
    return buffer.getvalue()


ATTRIBUTES = "".join(f"@attribute a{j} real\n" for j in range(100))
SMALL = {
    "gzip": lambda: gzip.compress(TEXT),
    "gzip in parts": lambda: gzip.compress(TEXT[:60_004]) + gzip.compress(TEXT[60_004:]),
    "bzip2": lambda: bz2.compress(TEXT),
    "xz": lambda: lzma.compress(TEXT),
    "zip": lambda: zipped(data=TEXT),
    "zip in gzip": lambda: gzip.compress(zipped(data=TEXT)),
    "xlsx": lambda: workbook(a=[["a", "y"], *([f"{i}" + "x" * 999, 1] for i in range(200))]),
    "xlsx of one long text": lambda: workbook(a=[["a", "y"], *[["x" * 999, 1]] * 200]),
    "xlsx with a far cell": far_cell,
    "Parquet of zeros": lambda: parquet(np.zeros(20_000)),
    "Parquet of one long text": lambda: parquet(["x" * 999] * 200),
    "Parquet of lists": lambda: parquet([["x" * 999] * 200]),
    "Parquet of a compressed page": lambda: parquet(["x" * 200_000]),
    "Stata": lambda: saved("to_stata", pd.DataFrame({"a": pd.Categorical(["x" * 999] * 200)})),
    "LIBSVM": lambda: b"1 1:1 100:1\n" * 200,
    "sparse ARFF": lambda: f"@relation r\n{ATTRIBUTES}@data\n".encode() + b"{0 1}\n" * 200,
}


@pytest.mark.parametrize("name", SMALL)
def test_each_format_obeys_the_limit(name):
    content = SMALL[name]()
    assert len(content) < LIMIT / 5
    with pytest.raises(InputError, match="unpacks to more than the limit of 0.1 MB"):
        read_table(content, max_unpacked=LIMIT)
    assert len(read_table(content, max_unpacked=10 * LIMIT))


def test_an_upload_may_not_unpack_past_the_upload_limit():
    from oddmodels.explorer.sources import MAX_UPLOAD, Sources, Upload

    sources = Sources(None)
    key = sources.add(Upload("d.csv.gz", gzip.compress(b"1,a\n" * (MAX_UPLOAD // 4 + 1)), ""), ())
    for read in (sources.load, sources.columns):
        with pytest.raises(InputError, match="limit of 20 MB"):
            read(key, Config())


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (zipped(a=TEXT, b=TEXT), "holds 2 files"),
        (zipped(mimetype="application/vnd.oasis.opendocument.spreadsheet"), "OpenDocument"),
        (lzma.compress(TEXT)[:40], "Cannot read"),
        (bz2.compress(TEXT)[:40], "Cannot read"),
        (saved("to_stata")[:300], "Stata file is damaged"),
        (saved("to_feather"), "Feather"),
        (b"$FL2@(#) IBM SPSS STATISTICS", "SPSS"),
        (gzip.compress(b"X\n\x00\x00\x00\x03\x00\x04"), "R data"),
    ],
    ids=range(8),
)
def test_a_file_that_cannot_be_read_is_named(content, message):
    with pytest.raises(InputError, match=message):
        read_table(content)
