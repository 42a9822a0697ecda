"""A diagram as one SQL expression, in the part of the standard that SQLite and DuckDB share."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable

from oddmodels.core.export.values import listed_values, plain_label, spellings
from oddmodels.core.graph import Graph
from oddmodels.core.node import NEGATIVE, POSITIVE, Leaf, Split, Target
from oddmodels.core.tables.column import Column
from oddmodels.errors import InputError

#: An expression has no variables, so a merged node is written once for each way to it.
MOST_TESTS = 20_000
_DAYS_BEFORE_MONTH = (306, 337, 0, 31, 61, 92, 122, 153, 184, 214, 245, 275)  # from 1 March


def sql_expression(diagram: Graph, table: str | None) -> str:
    """See `Diagram.to_sql`."""
    sizes: Counter[Target] = Counter()
    for u, node in reversed(list(diagram.nodes.items())):
        sizes[u] = 1 + sum(sizes[v] for v in node.targets)
    if sizes[diagram.root] > MOST_TESTS:
        raise InputError(
            f"As one expression this diagram needs {sizes[diagram.root]:,} tests, and the limit "
            f"is {MOST_TESTS:,}. Use to_python, which needs one for each node."
        )
    conditions = _Conditions(diagram, table)
    labels = list(map(plain_label, diagram.classes))
    if len({isinstance(label, str) for label in labels}) > 1:  # an expression has one type
        labels = list(map(str, labels))

    def written(target: Target, indent: str) -> str:
        # The smaller side is nested and the larger goes on in ELSE, which keeps the nesting low.
        inner, cases = f"{indent}  ", ""
        while not isinstance(target, Leaf):
            node = diagram.nodes[target]
            if node.split.is_constant:
                target = node.targets[node.split.constant_side]
                continue
            side = POSITIVE if sizes[node.positive] <= sizes[node.negative] else NEGATIVE
            outcome = written(node.targets[side], inner)
            cases += f"\n{inner}WHEN {conditions.of(node.split, side)} THEN {outcome}"
            target = node.targets[1 - side]
        label = _literal(labels[target.index])
        return f"CASE{cases}\n{inner}ELSE {label}\n{indent}END" if cases else label

    return written(diagram.root, "")


class _Conditions:
    """Conditions that are true exactly where an input takes one side of a split."""

    def __init__(self, diagram: Graph, table: str | None) -> None:
        self._schema, self._prefix = diagram.schema, f"{_name(table)}." if table else ""
        self._alike = Counter(name.lower() for name in diagram.schema.columns)

    def of(self, split: Split, side: int) -> str:
        sign = ">=" if side == POSITIVE else "<"
        if not split.is_axis:
            terms = (
                f"{_literal(w)} * {self._feature(j)}" for j, w in zip(split.features, split.weights)
            )
            return f"{' + '.join(terms)} {sign} {_literal(split.threshold)}"
        (column, part), threshold = self._schema.parts[split.features[0]], split.threshold

        def takes(value: float) -> bool:
            return (value >= threshold) == (side == POSITIVE)

        if self._is_listed(column, part):
            values, other, missing = listed_values(column, part)
            odd = [k for k, value in enumerate(values) if takes(value) != takes(other)]
            test = self._is_among(column, odd, negated=takes(other))
        elif part:
            is_present, is_missing = (f"{self._cell(column)} IS {n}NULL" for n in ("NOT ", ""))
            return " OR ".join([is_present] * takes(0) + [is_missing] * takes(1)) or "1 = 0"
        else:
            missing = math.nan if column.fill is None else column.fill
            test = f"{self._number(column)} {sign} {_literal(threshold)}"
        # A test of NULL is never true, so only a missing value that takes this side needs a word.
        is_named = not math.isnan(missing) and takes(missing)
        return f"{test} OR {self._cell(column)} IS NULL" if is_named else test

    @staticmethod
    def _is_listed(column: Column, part: int) -> bool:
        return column.kind == "category" or (bool(column.levels) and part == 0)

    def _cell(self, column: Column) -> str:
        """A number as a double, and all else as text. It is NULL where the value is missing."""
        if self._alike[column.name.lower()] > 1:
            raise InputError(f"SQL cannot tell column {column.name!r} from one in another case.")
        name = self._prefix + _name(column.name)
        if column.kind != "number":
            return f"CAST({name} AS VARCHAR)"
        cell = f"NULLIF(CAST({name} AS DOUBLE PRECISION), 'NaN')"
        for mark in self._schema.marks_in(column):
            cell = f"NULLIF({cell}, {_literal(mark)})"
        return cell

    def _number(self, column: Column) -> str:
        cell = self._cell(column)
        return cell if column.kind == "number" else _seconds(column, cell)

    def _is_among(self, column: Column, places: Iterable[int], negated: bool = False) -> str:
        cell, known = self._cell(column), spellings(column)
        chosen = [known[k] for k in places]
        loose = [_lowered(text) for some in chosen if some.loose for text in some.texts]
        exact = [_literal(some.texts[0]) for some in chosen if not some.loose]
        tests = [
            f"{text} {'NOT ' * negated}IN ({', '.join(texts)})"
            for text, texts in ((f"LOWER(TRIM({cell}))", loose), (cell, exact))
            if texts
        ]
        if not tests:
            return f"{cell} IS NOT NULL" if negated else "1 = 0"
        return (" AND " if negated else " OR ").join(tests)

    def _feature(self, j: int) -> str:
        """A feature as a number."""
        column, part = self._schema.parts[j]
        cell = self._cell(column)
        if self._is_listed(column, part):
            values, other, missing = listed_values(column, part)
            cases = [f"WHEN {cell} IS NULL THEN {_literal(missing)}"]
            for value in sorted(set(values) - {other}):
                places = (k for k, own in enumerate(values) if own == value)
                cases.append(f"WHEN {self._is_among(column, places)} THEN {_literal(value)}")
            return f"CASE {' '.join(cases)} ELSE {_literal(other)} END"
        if part:
            return f"CASE WHEN {cell} IS NULL THEN 1 ELSE 0 END"
        number = self._number(column)
        return number if column.fill is None else f"COALESCE({number}, {_literal(column.fill)})"


def _seconds(column: Column, cell: str) -> str:
    """
    The seconds since 1970 or midnight, in UTC, from the digits of the text.

    Databases share no function for that, and some write a timestamp in the session's time zone.
    """

    def number(text: str) -> str:
        return f"CAST('0' || {text} AS DOUBLE PRECISION)"

    def digits(start: int, length: int, text: str = cell) -> str:
        return number(f"SUBSTR({text}, {start}, {length})")

    at = 12 if column.kind == "date" else 1
    rest = f"REPLACE(SUBSTR({cell}, {at + 5}), ':', '')"  # as in 07.25+0200
    zone = f"LTRIM({rest}, '.0123456789')"
    sign = f"CASE SUBSTR({zone}, 1, 1) WHEN '-' THEN -1 ELSE 1 END"
    minutes = f"60 * {digits(at, 2)} + {digits(at + 3, 2)}"
    minutes += f" - {sign} * (60 * {digits(2, 2, zone)} + {digits(4, 2, zone)})"
    if column.kind == "date":
        # With years that begin in March, the leap day is a year's last.
        month = digits(6, 2)
        year = f"CAST({digits(1, 4)} - CASE WHEN {month} < 3 THEN 1 ELSE 0 END AS BIGINT)"
        every = [f"({year} - {year} % {n}) / {n}" for n in (4, 100, 400)]
        before = " ".join(f"WHEN {m} THEN {days}" for m, days in enumerate(_DAYS_BEFORE_MONTH, 1))
        days = f"365 * {year} + {every[0]} - {every[1]} + {every[2]} + CASE {month} {before} END"
        minutes += f" + 1440 * ({days} + {digits(9, 2)} - 719469)"
    seconds = number(f"REPLACE({rest}, {zone}, '')")
    # Whole microseconds first, which rounds as the encoding does.
    return f"((6e7 * ({minutes}) + ROUND(1e6 * {seconds})) / 1e6)"


def _name(name: str) -> str:
    return '"' + _without_nul(name).replace('"', '""') + '"'


def _lowered(text: str) -> str:
    """Databases differ in which letters they lower, so each lowers the others itself."""
    return _literal(text.lower()) if text.isascii() else f"LOWER({_literal(text)})"


def _literal(value: bool | int | float | str) -> str:
    if isinstance(value, str):
        return "'" + _without_nul(value).replace("'", "''") + "'"
    if isinstance(value, bool):
        return f"(1 = {value:d})"  # to SQLite, TRUE may be the name of a column
    # Without an exponent a number would be a decimal, which is rounded in another way.
    return repr(value) + "e0" * (isinstance(value, float) and "e" not in repr(value))


def _without_nul(text: str) -> str:
    if "\0" in text:
        raise InputError(f"SQL cannot hold the NUL character in {text!r}. Remove it from the data.")
    return text
