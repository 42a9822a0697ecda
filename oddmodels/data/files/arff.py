"""
Weka's ARFF files, dense or sparse.

SciPy's reader refuses string attributes, and liac-arff refuses dates and cuts fractions off
"integer" columns. So the cells are only split here, and are then read like those of any file.
"""

from __future__ import annotations

import re

from formulations.errors import InputError
from oddmodels.data.files.grid import Grid

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.+)", re.IGNORECASE)
_CELL = re.compile(rf" *((?:[0-9]+ +)?(?:{_QUOTED})|[^,\t]*) *(?:,\s*|\t|$)")
_KINDS = {
    "numeric": "number",
    "real": "number",
    "integer": "number",
    "string": "category",
    "date": "date",
}


def is_arff(text: str) -> bool:
    """Whether the first thing after any comments is a relation or an attribute."""
    lines = (line.strip().lower() for line in text[:1_000_000].split("\n"))
    first = next((line for line in lines if line and not line.startswith("%")), "")
    return bool(re.match(r"@(relation|attribute)\s", first))


def _cells(line: str) -> list[str]:
    cells: list[str] = []
    for match in _CELL.finditer(line):
        cells.append(match[1].strip())
        if match.end() == len(line):
            break
    return [*cells, ""] if line.endswith(",") else cells


def _unquoted(cell: str) -> str:
    return re.sub(r"\\(.)", r"\1", cell[1:-1]).strip() if re.fullmatch(_QUOTED, cell) else cell


def read_arff(text: str, notes: list[str]) -> Grid:
    """The cells, names and declared kinds."""
    grid = Grid([], [], notes, decimal=".")
    omitted: list[str] = []  # what a sparse row means by leaving a column out
    in_data = False
    for number, line in enumerate(map(str.strip, text.split("\n")), start=1):
        if not line or line.startswith("%"):
            continue
        if in_data:
            grid.rows.append(_row(line, number, omitted))
            grid.lines.append(number)
        elif attribute := _ATTRIBUTE.match(line):
            declared = attribute[2]
            nominal = declared.startswith("{")
            kind = "category" if nominal else _KINDS.get(re.split(r"\W", declared.lower())[0])
            if kind is None:
                raise InputError(
                    f"Line {number}: attributes of type {declared!r} are not supported. "
                    "Use numeric, nominal, string or date."
                )
            grid.kinds[len(grid.names)] = kind
            grid.names.append(_unquoted(attribute[1]))
            omitted.append(_unquoted(_cells(declared.strip("{} "))[0]) if nominal else "0")
        else:
            in_data = line.lower().startswith("@data")
    return grid


def _row(line: str, number: int, omitted: list[str]) -> list[str]:
    if line.startswith("{") and line.endswith("}"):
        row = list(omitted)
        for cell in filter(None, _cells(line[1:-1])):
            entry = re.fullmatch(r"([0-9]{1,9})\s+(.+)", cell)
            if entry is None or int(entry[1]) >= len(row):
                raise InputError(f"Line {number}: {cell!r} is not an attribute's index and value.")
            row[int(entry[1])] = _unquoted(entry[2])
        return row
    row = [_unquoted(cell) for cell in _cells(line)]
    if len(row) != len(omitted):
        raise InputError(
            f"Line {number} has {len(row)} values, but {len(omitted)} attributes are declared. "
            "Correct or remove that line."
        )
    return row
