"""Bytes to cells for CSV and its relatives: the encoding and the separator."""

from __future__ import annotations

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

import chardet

from formulations.errors import InputError
from oddmodels.data.files.grid import CellGrid
from oddmodels.data.files.numbers import number

#: In order of preference. The comma is late because it also occurs inside numbers.
_SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", " ": "spaces"}
#: A separator that splits nothing, for a file of one column.
NO_SEPARATOR = "\x1f"
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le"]
_ENCODINGS += ["utf-32-be", "ascii", "cp1252", "cp1250", "cp1251", "cp932", "gb18030"]


def decode(content: bytes, encoding: str | None, notes: list[str]) -> str:
    """The text of a file, with plain line ends."""
    chosen = encoding or _encoding(content)
    try:
        text = content.decode(chosen)
    except UnicodeError as error:
        raise InputError(
            f"The file is not valid {chosen} text (byte {getattr(error, 'start', 0)}). "
            "Give its encoding with --encoding."
        ) from error
    if len(re.findall("[\x00-\x08]", text[:10_000])) > min(len(text), 10_000) / 200:
        raise InputError("This is not a table. Give CSV, TSV, ARFF, LIBSVM, xlsx or Parquet.")
    if encoding is None and not chosen.startswith(("utf-8", "ascii")):
        notes.append(f"Read as {chosen} text; --encoding overrides that.")
    text = text.replace("\ufeff", "").replace("\x00", "").rstrip("\x1a")
    return text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")


def _encoding(content: bytes) -> str:
    guesses = chardet.detect_all(
        content.removesuffix(b"\x1a"),
        ignore_threshold=True,
        max_bytes=len(content) + 1,
        include_encodings=_ENCODINGS,
        compat_names=False,
    )
    # A few accents among numbers are too little for statistics, and nearly always Western.
    best = max(guesses, key=lambda g: g["confidence"] * (3 if g["encoding"] == "cp1252" else 1))
    return best["encoding"] or "utf-8"


def _records(text: str, sep: str, strict: bool) -> Iterator[tuple[int, list[str]]]:
    """The rows that hold anything, each with its first line."""
    if sep == " ":
        text = re.sub(r"(?m)^ +| +$", "", text.replace("\t", " "))
    elif '" ' in text:  # padding after a closing quote is no error
        text = re.sub(rf'(?m)(?<=[^"])" +(?={re.escape(sep)}|$)', '"', text)
    reader = csv.reader(io.StringIO(text), delimiter=sep, skipinitialspace=True, strict=strict)
    line = 1
    try:
        for row in reader:
            cells = [cell.strip() for cell in row]
            if any(cells):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        if strict:
            raise InputError(
                f"Line {line} cannot be split into cells ({error}). Look for a quotation mark "
                "that is not closed, or give the separator with --sep."
            ) from error


def _separator(text: str) -> str:
    """The separator that gives the most even rows and the most numbers."""
    sample = re.sub(r"(?m)^#.*\n", "", text[:1_000_000]) or text
    best, best_score = NO_SEPARATOR, 0.0
    for rank, sep in enumerate(_SEPARATORS):
        rows = [row for _, row in islice(_records(sample, sep, strict=False), 200)]
        widths = Counter(len(row) for row in rows if len(row) > 1)
        if widths.total() < len(rows) / 3 or not widths:
            continue
        width, count = widths.most_common(1)[0]
        cells = [cell for row in rows if len(row) == width for cell in row[:30]][-600:]
        numeric = sum(number(cell) is not None and cell[-1] != "," for cell in cells) / len(cells)
        score = count / len(rows) + numeric / 2 - rank / 1000 - (sep == " ") / 8
        if score > best_score:
            best, best_score = sep, score
    return best


def split(text: str, sep: str | None, notes: list[str]) -> CellGrid:
    """The cells of delimited text."""
    if hint := re.match(r'"?sep=(.)"?[,;\t]*(?=\n)', text):  # Excel's way to name the separator
        sep, text = sep or hint[1], text[hint.end() :]
    if re.match(r"\s*(<[?!a-zA-Z][^,;\t\n]*>\s*[\n<]|\[?\s*\{\s*\")", text):
        raise InputError("This is JSON, XML or HTML. Give CSV, TSV, ARFF, LIBSVM, xlsx or Parquet.")
    if sep is None:
        sep = _separator(text)
        if sep not in (",", NO_SEPARATOR):
            notes.append(f"Cells are separated by {_SEPARATORS[sep]}; --sep overrides that.")
    records = list(_records(text, sep, strict=True))
    return CellGrid([row for _, row in records], [line for line, _ in records], notes, sep=sep)
