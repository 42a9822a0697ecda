"""Bytes to cells for CSV and its relatives: the encoding and the separator."""

from __future__ import annotations

import codecs
import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

import chardet

from oddmodels.core import Schema
from oddmodels.data.files.grid import BLANK, CellGrid, reading_of_model
from oddmodels.data.files.numbers import number
from oddmodels.data.files.units import amount_and_unit
from oddmodels.errors import InputError

#: In order of preference. The comma is late because it also occurs inside numbers.
_SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", " ": "spaces"}
#: A separator that splits nothing, for a file of one column.
NO_SEPARATOR = "\x1f"
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le"]
_ENCODINGS += ["utf-32-be", "ascii", "cp1252", "cp1250", "cp1251", "cp932", "gb18030"]


def decode(
    content: bytes, encoding: str | None, trained_on: str | None, notes: list[str]
) -> tuple[str, str]:
    """The text of a file, with plain line ends, and its encoding."""
    chosen = encoding or _encoding(content)
    if not encoding and trained_on and _is_code_page(chosen) and _is_code_page(trained_on):
        chosen = trained_on  # bytes do not show their code page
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
    return text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n"), chosen


def _is_code_page(encoding: str) -> bool:
    return not codecs.lookup(encoding).name.startswith(("utf", "ascii"))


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
    """The rows, each with its first line. Unless `strict`, only those that hold anything."""
    if sep == " ":
        text = re.sub(r"(?m)^ +| +$", "", text.replace("\t", " "))
    elif '" ' in text:  # padding after a closing quote is no error
        text = re.sub(rf'(?m)(?<=[^"])" +(?={re.escape(sep)}|$)', '"', text)
    reader = csv.reader(io.StringIO(text), delimiter=sep, skipinitialspace=True, strict=strict)
    line = 1
    try:
        for row in reader:
            cells = [cell.strip() for cell in row]
            if any(cells) or (strict and cells):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        if strict:
            raise InputError(
                f"Line {line} cannot be split into cells ({error}). Look for a quotation mark "
                "that is not closed, or give the separator with --sep."
            ) from error


def _is_amount(cell: str) -> bool:
    amount, unit = amount_and_unit(cell)
    has_unit = unit and unit.isalpha() and "\t" not in cell
    return number(amount if has_unit else cell) is not None and cell[-1] != ","


def _separator(text: str) -> str:
    """The separator that gives the most even rows and the most numbers."""
    sample = re.sub(r"(?m)^#.*\n", "", text[:1_000_000]) or text
    best, best_score = NO_SEPARATOR, 0.0
    best_rows: list[list[str]] = []
    for rank, sep in enumerate(_SEPARATORS):
        rows = [row for _, row in islice(_records(sample, sep, strict=False), 200)]
        widths = Counter(len(row) for row in rows if len(row) > 1)
        if widths.total() < len(rows) / 3 or not widths:
            continue
        width = widths.most_common(1)[0][0]
        even = [row for row in rows if len(row) == width]
        if best_rows and _is_explained(sep, even, best, best_rows):
            continue
        cells = [cell for row in even for cell in row[:30]][-600:]
        numeric = sum(map(_is_amount, cells)) / len(cells)
        score = len(even) / len(rows) + numeric / 2 - rank / 1000 - (sep == " ") / 8
        if score > best_score:
            best, best_score, best_rows = sep, score, even
    return best


def _is_explained(sep: str, rows: list[list[str]], other: str, others: list[list[str]]) -> bool:
    """Whether `sep` gives even rows only because of the `other` separator and its cells."""
    if sep == " ":  # which takes tabs for blanks, and also splits the words of a title
        return other == "\t" and len(rows[0]) == len(others[0])
    decimals = sum(any("," in c and number(c) is not None for c in row) for row in others)
    return sep == "," and len(others) >= len(rows) and decimals > len(rows) / 2


def _separator_for(model: Schema, text: str) -> str:
    """The separator that the text shows, unless only that of training gives the model's columns."""
    sample, names = text[:1_000_000], {name.strip() for name in model.columns}
    if len(names) == 1 and '"' not in sample:
        # A lone column shows no separator, so that a comma or space in a cell would pass for one.
        first, (column,) = sample.partition("\n")[0].strip(), model.encoding
        if first in (column.name, *column.categories):
            return NO_SEPARATOR

    def fit(sep: str) -> tuple[bool, bool]:
        rows = [row for _, row in islice(_records(sample, sep, strict=False), 200)]
        width = max(Counter(map(len, rows)).most_common(1), default=(0, 0))[0]
        return any(names <= set(row) for row in rows), len(names) <= width <= len(model.layout)

    own, trained = _separator(text), reading_of_model(model)
    if trained.sep is None or trained.sep == own:
        return own
    # The first wins a tie: a lone 1,5 is one number if training had decimal commas.
    return max([trained.sep, own] if own == trained.decimal else [own, trained.sep], key=fit)


def _is_from_r(text: str) -> bool:
    """Whether NA means no value in every column. R quotes all text, and writes a bare NA."""
    header, _, body = text.partition("\n")
    quoted = re.fullmatch(r'"[^"]*"(.("[^"]*"))+', header)
    return bool(quoted and '"NA"' not in body and re.search(r'"[^\W\d][^"\n]*"', body))


def _with_accounting_zeros(text: str, sep: str) -> str:
    """Excel writes 0 as " -   ". In a file with other padding, that is a dash for no value."""
    end = rf'"?(?:{re.escape(sep)}|$)'
    if sep == " " or " -   " not in text or re.search(rf"(?m)[^-\s]  +{end}", text):
        return text
    return re.sub(rf'(?m)((?:^|{re.escape(sep)})"?) -   (?={end})', r"\g<1>0", text)


def split(text: str, sep: str | None, notes: list[str], model: Schema | None) -> CellGrid:
    """The cells of delimited text."""
    if hint := re.match(r'"?sep=(.)"?[,;\t]*(?=\n)', text):  # Excel's way to name the separator
        sep, text = sep or hint[1], text[hint.end() :]
    if re.match(r"\s*(<[?!a-zA-Z][^,;\t\n]*>\s*[\n<]|\[?\s*\{\s*\")", text):
        raise InputError("This is JSON, XML or HTML. Give CSV, TSV, ARFF, LIBSVM, xlsx or Parquet.")
    if sep is None:
        sep = _separator(text) if model is None else _separator_for(model, text)
        if sep not in (",", NO_SEPARATOR):
            name = _SEPARATORS.get(sep, repr(sep))
            notes.append(f"Cells are separated by {name}; --sep overrides that.")
    grid = CellGrid([], [], notes, sep=sep, blank=BLANK | {"NA"} if _is_from_r(text) else BLANK)
    for line, row in _records(_with_accounting_zeros(text, sep), sep, strict=True):
        if any(row):
            grid.rows.append(row)
            grid.lines.append(line)
        else:
            grid.empty_lines.append(line)
    if grid.empty_lines:  # a line of blanks has no cells
        lines = text.split("\n")
        grid.empty_lines = [line for line in grid.empty_lines if lines[line - 1].strip(" ")]
    return grid
