"""The names of columns: over two lines, and where one is repeated."""

from __future__ import annotations

import re
from collections.abc import Sequence

from oddmodels.data.files.numbers import is_text


def names_on(rows: Sequence[list[str]], i: int) -> list[str]:
    """The names that a row gives. A header just above it supplies those that it leaves empty."""
    row = [re.sub(r"^# +", "", rows[i][0]), *rows[i][1:]]  # NumPy's savetxt writes "# "
    above = rows[i - 1] if i else []
    if len(above) == len(row) and sum(map(is_text, above)) > len(row) / 2:
        return [upper if own in ("", "-") else own for own, upper in zip(row, above)]
    return row


def distinct(names: Sequence[str]) -> list[str]:
    """The names, with a repeated one numbered as pandas does it: a, a.1, a.2."""
    taken, last = set(names), dict[str, int]()
    result = []
    for name in names:
        own = name
        while name and name in last and own in taken:
            last[name] += 1
            own = f"{name}.{last[name]}"
        last.setdefault(name, 0)
        taken.add(own)
        result.append(own)
    return result
