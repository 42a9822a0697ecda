"""
Weka's ARFF files, dense or sparse.

SciPy's reader refuses string attributes. liac-arff refuses dates, comments after a row, row weights
and blanks between values. So the cells are only split here, and then read like those of any file.
"""

from __future__ import annotations

import math
import re
from contextlib import suppress
from datetime import datetime

from oddmodels.data.files.grid import CellGrid
from oddmodels.data.files.numbers import number
from oddmodels.data.files.unpacking import BYTES_PER_VALUE, check_size
from oddmodels.errors import InputError

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_WORD = re.compile(rf"{_QUOTED}|[^\s,]+")
_UP_TO_COMMA = re.compile(rf"(?:^|,)\s*({_QUOTED}|[^,]*)")
_UP_TO_COMMENT = re.compile(rf"(?:(?<![^\s,{{])(?:{_QUOTED})|[^%])*")
_WEIGHT = re.compile(r"(.*[^\s,])[\s,]*\{([^{}'\"]*)\}")
_ATTRIBUTE = re.compile(rf"@attributes?\s+({_QUOTED}|[^\s{{]+)\s*(\{{|\b\w+)(.*)", re.IGNORECASE)
#: KEEL's files add the last two.
_IGNORED = re.compile(r"@(relation|inputs?|outputs?)\b", re.IGNORECASE)
_KINDS = dict.fromkeys(["numeric", "real", "integer"], "number")
_KINDS |= {"{": "category", "string": "category", "date": "date"}
_ESCAPES = {"t": "\t", "n": "\n", "r": "\r"}
_JAVA_DATE = {"yyyy": "%Y", "yy": "%y", "MMM": "%b", "MM": "%m", "M": "%m", "dd": "%d", "d": "%d"}
_JAVA_DATE |= {"HH": "%H", "mm": "%M", "ss": "%S", "'": ""}


def is_arff(text: str) -> bool:
    """Whether the first thing after any comments is a relation or an attribute."""
    lines = (line.strip().lower() for line in text[:1_000_000].split("\n"))
    first = next((line for line in lines if line and not line.startswith("%")), "")
    return bool(re.match(r"@(relation|attributes?)\s", first))


def read_arff(text: str, limit: int, notes: list[str]) -> CellGrid:
    """The cells, names, declared kinds and row weights."""
    grid = CellGrid([], [], notes, blank=frozenset({""}))
    omitted: list[str] = []  # what a sparse row means by leaving a column out
    dates: dict[int, str] = {}
    lines = (
        (n, line)
        for n, line in enumerate(map(_without_comment, text.split("\n")), start=1)
        if line.strip(", \t")
    )
    for n, line in lines:
        if line.lower().startswith("@data"):
            break
        if _IGNORED.match(line):
            continue
        if not (attribute := _ATTRIBUTE.match(line)) or attribute[2].lower() not in _KINDS:
            raise InputError(
                f"Line {n}: {line[:60]!r} is not supported. Before @data, write @attribute, a "
                "name, and numeric, string, date or {values}."
            )
        name, kind, details = attribute.groups()
        while kind == "{" and "}" not in details:
            details += "," + next(lines, (n, "}"))[1]
        j, first = len(omitted), _value(next(iter(_WORD.findall(details.rstrip("}"))), ""))
        grid.names.append(_value(name).strip())
        grid.kinds[j] = _KINDS[kind.lower()]
        omitted.append(first if kind == "{" else "0")
        if grid.kinds[j] == "date":
            dates[j] = re.sub("|".join(_JAVA_DATE), lambda part: _JAVA_DATE[part[0]], first)

    grid.kept_as_numbers = set(range(len(omitted)))
    for n, line in lines:
        if line.startswith("{"):
            check_size((len(grid.rows) + 1) * len(omitted) * BYTES_PER_VALUE, limit)
        if line.endswith("}") and (weighted := _WEIGHT.fullmatch(line)):
            line, grid.weights[n] = weighted[1], _weight(weighted[2], n)
        row = _sparse(line, n, omitted) if line.startswith("{") else _dense(line, n, len(omitted))
        for j, form in dates.items():
            with suppress(ValueError, re.error):  # then it is read like the date of any file
                row[j] = datetime.strptime(row[j], form).isoformat()
        grid.rows.append(row)
        grid.lines.append(n)
    return grid


def _without_comment(line: str) -> str:
    if "%" in line and (code := _UP_TO_COMMENT.match(line)):
        line = code[0]
    return line.strip()


def _value(word: str) -> str:
    """Only a bare question mark is a missing value."""
    if word.startswith(("'", '"')) and re.fullmatch(_QUOTED, word):
        return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), word[1:-1])
    return "" if word == "?" else word


def _weight(text: str, n: int) -> float:
    weight = number(text.strip())
    if weight is None or not 0 <= weight < math.inf:
        raise InputError(f"Line {n}: the weight {text!r} is no number of at least 0. Correct it.")
    return weight


def _dense(line: str, n: int, width: int) -> list[str]:
    words = _WORD.findall(line)
    # Weka needs quotes round blanks and ? for a gap. Commas show what is meant without them.
    cells = [cell.strip() for cell in _UP_TO_COMMA.findall(" " + line)]
    if len(cells) == width and (len(words) != width or "" in cells):
        words = cells
    if len(words) != width:
        raise InputError(
            f"Line {n} has {len(words)} values, but {width} attributes are declared. "
            "Correct or remove that line."
        )
    return list(map(_value, words))


def _sparse(line: str, n: int, omitted: list[str]) -> list[str]:
    row, words = list(omitted), _WORD.findall(line[1:-1])
    places = words[::2]
    known = all(j.isdecimal() and len(j) < 10 and int(j) < len(row) for j in places)
    if not known or len(words) % 2 or not line.endswith("}"):
        raise InputError(
            f"Line {n} must hold pairs of an index from 0 to {len(row) - 1} and a value, in "
            "braces. Correct or remove that line."
        )
    for j, word in zip(places, words[1::2]):
        row[int(j)] = _value(word)
    return row
