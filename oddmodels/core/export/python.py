"""A diagram as the text of one Python function that imports nothing."""

from __future__ import annotations

import keyword
import textwrap

from oddmodels.core.export.values import listed_values, plain_label, spellings
from oddmodels.core.graph import Graph
from oddmodels.core.node import Leaf, Split, Target
from oddmodels.core.tables.column import Column
from oddmodels.core.tables.marks import MARKS
from oddmodels.errors import InputError

#: The inner functions. Each is written only if the code calls it.
_HELPERS = {
    "is_absent": """
        def is_absent(value):
            return not isinstance(value, str) and str(value) in ("None", "nan", "NaT", "<NA>")
    """,
    "read": f"""
        def read(value, convert, fill, marks=()):
            if is_absent(value) or str(value).strip().lower() in {sorted(MARKS)}:
                return fill
            return fill if convert(value) in marks else convert(value)
    """,
    "number": """
        def number(value):
            return value.total_seconds() if hasattr(value, "total_seconds") else float(value)
    """,
    "truth": """
        def truth(value):
            words = {"true": 1, "yes": 1, "1": 1, "1.0": 1, "false": 0, "no": 0, "0": 0, "0.0": 0}
            return words[str(value).strip().lower()]
    """,
    "seconds": '''
        def seconds(value):
            """Since 1970 or midnight, in UTC, from a date or time or from its ISO text."""
            value = getattr(value, "start_time", value)  # of a period
            text, days, offset = str(value).strip().replace("T", " ").rstrip("Z"), 0, 0
            if text[4:5] == "-":
                year, month, day = map(int, text[:10].split("-"))
                year, month = year - (month < 3), (month + 9) % 12  # years that begin in March
                days = 365 * year + year // 4 - year // 100 + year // 400
                days, text = days + (153 * month + 2) // 5 + day - 719469, text[11:]
            for sign in "+-":
                if sign in text:
                    text, zone = text.split(sign)
                    zone = zone.replace(":", "")
                    offset = int(sign + "60") * (60 * int(zone[:2]) + int(zone[2:4] or 0))
            clock, _, fraction = text.partition(".")
            whole = sum(int(n or 0) * s for n, s in zip(clock.split(":"), (3600, 60, 1)))
            whole += 86400 * days - offset
            return float(whole * 10**6 + int(fraction[:6].ljust(6, "0"))) / 1e6
    ''',
    "look_up": '''
        def look_up(value, exact, loose, other, missing):
            """By the value's text, or else by that in lower case and with single spaces."""
            if is_absent(value):
                return missing
            text = str(int(value) if isinstance(value, float) and value.is_integer() else value)
            return exact.get(text, loose.get(" ".join(text.casefold().split()), other))
    ''',
}
_CONVERTERS = {"number": "number", "boolean": "truth", "date": "seconds", "time": "seconds"}


def python_function(diagram: Graph, name: str) -> str:
    """See `Diagram.to_python`. All of the user's text goes through `repr`."""
    if not isinstance(name, str) or not name.isidentifier() or keyword.iskeyword(name):
        raise InputError(f"{name!r} cannot name a Python function. Choose an identifier.")
    tested = sorted({j for node in diagram.nodes.values() for j in node.split.features})
    features = [f"x{j} = {_feature(diagram, j)}" for j in tested]
    if diagram.schema.named and any(not name.isidentifier() for name in diagram.tested_columns):
        features.insert(0, "sample = {str(name): value for name, value in sample.items()}")
    calls = {helper for j in tested for helper in _calls(diagram.schema.parts[j][0])}
    helpers = [textwrap.dedent(code).strip() for key, code in _HELPERS.items() if key in calls]

    def step(target: Target) -> str:
        if isinstance(target, Leaf):
            return f"return {plain_label(diagram.classes[target.index])!r}"
        return f"node = {target}"

    steps = [step(diagram.root)]
    for u, node in diagram.nodes.items():
        steps += [f"if node == {u}:", f"    if {_test(node.split)}:"]
        steps += [f"        {step(node.positive)}", "    else:", f"        {step(node.negative)}"]
    given = "a mapping from column name to value" if diagram.schema.named else "its list of values"
    parts = [f'"""The prediction for one sample, given as {given}."""', *helpers]
    parts += filter(None, ["\n".join(features), "\n".join(steps)])
    lines = "\n\n".join(parts).split("\n")
    return "\n".join([f"def {name}(sample):", *(line and f"    {line}" for line in lines), ""])


def _test(split: Split) -> str:
    terms = (f"x{j}" if w == 1 else f"{w!r} * x{j}" for j, w in zip(split.features, split.weights))
    return f"{' + '.join(terms) or 0} >= {split.threshold!r}"


def _calls(column: Column) -> tuple[str, ...]:
    if column.kind in _CONVERTERS:
        return "is_absent", "read", _CONVERTERS[column.kind]
    return "is_absent", "look_up"


def _feature(diagram: Graph, j: int) -> str:
    """The expression for a feature's value."""
    schema = diagram.schema
    column, part = schema.parts[j]
    cell = f"sample[{column.name if schema.named else schema.columns.index(column.name)!r}]"
    if column.kind in _CONVERTERS:
        marks = schema.marks_in(column)
        fill = None if part or column.fill is None else float(column.fill)
        call = f"read({cell}, {_CONVERTERS[column.kind]}, {fill!r}{f', {marks}' * bool(marks)})"
        return f"{call} is None" if part else call
    if column.kind == "ordered" and part:
        return f"is_absent({cell})"
    values, other, missing = listed_values(column, part)
    exact = dict(zip(column.categories, values))
    loose = {
        " ".join(text.casefold().split()): value
        for some, value in zip(spellings(column), values)
        if some.loose and value != other
        for text in some.texts
    }
    exact = {text: value for text, value in exact.items() if value != other}
    return f"look_up({cell}, {exact!r}, {loose!r}, {other!r}, {missing!r})"
