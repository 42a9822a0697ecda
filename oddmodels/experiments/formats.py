"""Tables as CSV, Markdown and LaTeX. Text from users stays text in each."""

from __future__ import annotations

import re
from numbers import Integral, Real
from pathlib import Path
from typing import Any

import pandas as pd

from oddmodels.runtime.files import replacing

#: The key, in a table's `attrs`, of the runs that timed out behind each (row, column) position.
TIME_OUTS = "time_outs"
_LEGEND = "n of the runs reached the time limit."

#: Signs alone, and signed numbers, which a spreadsheet does not run.
_HARMLESS = re.compile(r"[+-]+|[+-]([0-9]+[.,]?[0-9]*|[.,][0-9]+)([eE][+-]?[0-9]+)?%?")

_LATEX = {
    **{char: "\\" + char for char in "&%$#_{}"},
    **{"[": "{[}", "]": "{]}", "*": "{*}"},  # after a row's \\ they would be read as its options
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
}


def markdown_text(text: str) -> str:
    """Text that Markdown shows as it is, on one line."""
    text = re.sub(r"[\\`*\[\]|]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", " ".join(text.split()))
    return re.sub(r"[&<>$~]", lambda found: f"&#{ord(found[0])};", text)


def _latex_text(text: str) -> str:
    return "".join(_LATEX.get(char, char) for char in " ".join(text.split()))


def spreadsheet_text(value: Any) -> Any:
    """Put an apostrophe before any text that a spreadsheet would take for a formula."""
    if not isinstance(value, str) or _HARMLESS.fullmatch(value):
        return value
    risky = value.lstrip().startswith(tuple("=+-@")) or value.startswith(tuple("\t\r\n"))
    return "'" * risky + value


def _cells(table: pd.DataFrame, escape: Any, mark: str) -> list[list[str]]:
    def cell(value: Any) -> str:
        if pd.isna(value):
            return ""
        if isinstance(value, Real) and not isinstance(value, Integral):
            return f"{value:.0f}" if abs(float(value)) >= 1e4 else f"{value:.4g}"
        return escape(str(value))

    cells = [[cell(v) for v in row] for row in [table.columns, *table.astype(object).values]]
    for (i, j), count in _time_outs(table).items():
        cells[i + 1][j] += mark.format(count)
    return cells


def _time_outs(table: pd.DataFrame) -> dict[tuple[int, int], int]:
    return {at: n for at, n in table.attrs.get(TIME_OUTS, {}).items() if at[0] < len(table)}


def _is_numeric(table: pd.DataFrame) -> list[bool]:
    return [kind.kind in "iuf" for kind in table.dtypes]


def to_csv(table: pd.DataFrame) -> str:
    """All digits. Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    safe = table.astype(object).map(spreadsheet_text).where(table.notna(), None)
    columns = [
        (table if numeric else safe).iloc[:, j] for j, numeric in enumerate(_is_numeric(table))
    ]
    header = [spreadsheet_text(name) for name in table.columns]
    return pd.concat(columns, axis=1).to_csv(index=False, header=header, lineterminator="\r\n")


def to_markdown(table: pd.DataFrame) -> str:
    """A pipe table, with four significant digits."""
    header, *rows = _cells(table, markdown_text, " ({})")
    rule = ["---:" if numeric else "---" for numeric in _is_numeric(table)]
    legend = f"\n(n): {_LEGEND}\n" * bool(_time_outs(table))
    return "".join(f"| {' | '.join(row)} |\n" for row in [header, rule, *rows]) + legend


def to_latex(table: pd.DataFrame) -> str:
    """A `tabular` for the booktabs package, with four significant digits."""
    header, *rows = [" & ".join(row) + r" \\" for row in _cells(table, _latex_text, "$^{{({})}}$")]
    align = "".join("r" if numeric else "l" for numeric in _is_numeric(table))
    top = [rf"\begin{{tabular}}{{{align}}}", r"\toprule", header, r"\midrule"]
    legend = rf"\multicolumn{{{len(align)}}}{{l}}{{\footnotesize $^{{(n)}}$ {_LEGEND}}} \\"
    bottom = [r"\bottomrule", *[legend] * bool(_time_outs(table))]
    return "\n".join([*top, *rows, *bottom, r"\end{tabular}", ""])


def write_table(table: pd.DataFrame, path: Path) -> None:
    """Write a table in the format of the suffix: .csv, .md or .tex."""
    text = {".csv": to_csv, ".md": to_markdown, ".tex": to_latex}[path.suffix](table)
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8", errors="backslashreplace", newline="")
