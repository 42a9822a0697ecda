"""The model file: versioned JSON that holds a diagram and its encoding, and never code."""

from __future__ import annotations

import codecs
import json
import math
import os
import re
from dataclasses import asdict
from pathlib import Path
from typing import Any, NoReturn

from oddmodels.core.graph import G, Graph
from oddmodels.core.node import Leaf, Node, Split, Target
from oddmodels.core.schema import Schema
from oddmodels.core.storage.labels import label_from_json, label_to_json
from oddmodels.core.tables.column import Column
from oddmodels.core.tables.reading import Reading
from oddmodels.core.tables.weights import as_count
from oddmodels.errors import InputError
from oddmodels.runtime.files import replacing

FORMAT = "oddmodels-diagram"
#: Version 2 added `task`, and version 3 `reading` and a column's `subsets`.
VERSION = 3


def dumps(diagram: Graph) -> str:
    """The diagram as JSON. Every number is written so that it reads back exactly."""
    schema, counts = diagram.schema, diagram.counts
    document = {
        "format": FORMAT,
        "version": VERSION,
        "task": diagram.task,
        "classes": [label_to_json(label) for label in diagram.classes],
        "target": schema.target,
        "layout": schema.layout,
        "named": schema.named,
        "reading": schema.reading and asdict(schema.reading),
        "columns": list(map(_column_to_json, schema.encoding)),
        "root": _target_to_json(diagram.root),
        "nodes": [
            {
                "node": int(u),
                "test": schema.describe(node.split),
                **asdict(node.split),
                "negative": _target_to_json(node.negative),
                "positive": _target_to_json(node.positive),
            }
            for u, node in diagram.nodes.items()
        ],
        "counts": None
        if counts is None
        else [
            {"node": int(u), "side": int(side), "rows": list(map(as_count, rows))}
            for (u, side), rows in counts.items()
        ],
    }

    # One line for each column and node keeps the file readable, and its differences small.
    def written(value: Any) -> str:
        if isinstance(value, list) and value and isinstance(value[0], dict):
            return "[\n    " + ",\n    ".join(map(written, value)) + "\n  ]"
        return json.dumps(value, allow_nan=False)

    return "{\n" + ",\n".join(f'  "{k}": {written(v)}' for k, v in document.items()) + "\n}\n"


def loads(text: str | bytes, make: type[G]) -> G:
    """Read what `dumps` wrote, checking every part."""
    try:
        document = json.loads(text.removeprefix("\ufeff") if isinstance(text, str) else text)
    except (ValueError, RecursionError) as error:
        if FORMAT in str(text[:200]):
            raise InputError(
                f"The model is cut short or damaged ({error}). Copy it again, or train again."
            ) from None
        document = None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise InputError(
            "This is not an oddmodels model. Give a file written by `oddmodels fit --output` or "
            "by Diagram.save."
        )
    version = document.get("version")
    if type(version) is int and version > VERSION:
        raise InputError(
            f"The model has format version {version}, and this oddmodels reads up to version "
            f"{VERSION}. Upgrade oddmodels."
        )
    try:
        if type(version) is not int or version < 1:
            raise InputError("'version' is not a positive whole number.")
        return _diagram(document, make)
    except InputError as error:
        raise InputError(f"The model is damaged: {error} Copy it again, or train again.") from None


def save(diagram: Graph, path: str | os.PathLike[str]) -> None:
    """See `Diagram.save`."""
    text = dumps(diagram)
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8")


def load(path: str | os.PathLike[str], make: type[G]) -> G:
    """See `Diagram.load`."""
    try:
        return loads(Path(path).read_bytes(), make)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _column_to_json(column: Column) -> dict[str, Any]:
    return {key: v for key, v in asdict(column).items() if v or key != "subsets"}


def _subsets(entry: dict[str, Any]) -> tuple[tuple[int, ...], ...]:
    listed = _all(entry, "subsets", list) if "subsets" in entry else ()
    return tuple(_all({"subsets": some}, "subsets", int) for some in listed)


def _target_to_json(target: Target) -> Any:
    return {"class": int(target.index)} if isinstance(target, Leaf) else int(target)


def _bad(key: str) -> NoReturn:
    raise InputError(f"{key!r} is missing or has a wrong value.")


def _fits(value: Any, kind: type) -> bool:
    if type(value) is int:
        return kind in (int, float) and abs(value) < 2**62
    if type(value) is float:
        return kind is float and math.isfinite(value)
    return type(value) is kind


def _get(parent: dict[str, Any], key: str, kind: type, optional: bool = False) -> Any:
    value = parent.get(key)
    if key not in parent or not (_fits(value, kind) or (optional and value is None)):
        _bad(key)
    return value


def _all(parent: dict[str, Any], key: str, kind: type) -> tuple[Any, ...]:
    values = tuple(_get(parent, key, list))
    return values if all(_fits(value, kind) for value in values) else _bad(key)


def _target(parent: dict[str, Any], key: str) -> Target:
    value = parent.get(key)
    return Leaf(_get(value, "class", int)) if isinstance(value, dict) else _get(parent, key, int)


def _texts(parent: dict[str, Any], key: str, pattern: str) -> dict[str, str]:
    table = _get(parent, key, dict)
    valid = all(isinstance(text, str) and re.fullmatch(pattern, text) for text in table.values())
    return table if valid else _bad(key)


def _reading(document: dict[str, Any]) -> Reading | None:
    if (entry := _get(document, "reading", dict, optional=True)) is None:
        return None
    reading = Reading(
        sep=_get(entry, "sep", str, optional=True),
        encoding=_get(entry, "encoding", str, optional=True),
        sheet=_get(entry, "sheet", str, optional=True),
        header=_get(entry, "header", bool),
        remarks=_get(entry, "remarks", bool),
        decimal=_get(entry, "decimal", str, optional=True),
        other_decimal=_all(entry, "other_decimal", str),
        dates=_texts(entry, "dates", r"(d.m|m.d).y"),
        units=_texts(entry, "units", r".+"),
        missing=_all(entry, "missing", str),
        missing_numbers=_all(entry, "missing_numbers", float),
    )
    if reading.decimal not in (None, ".", ","):
        _bad("decimal")
    if reading.sep is not None and not re.fullmatch(r'[^"\r\n]', reading.sep):
        _bad("sep")
    try:
        "".encode(codecs.lookup(reading.encoding or "utf-8").name)
    except (LookupError, ValueError):
        _bad("encoding")
    return reading


def _diagram(document: dict[str, Any], make: type[G]) -> G:
    try:
        classes = tuple(map(label_from_json, document["classes"]))
    except (TypeError, ValueError, KeyError, AttributeError, ArithmeticError, RecursionError):
        _bad("classes")
    if not isinstance(document["classes"], list) or len(set(map(repr, classes))) < len(classes):
        _bad("classes")

    columns = (
        Column(
            _get(entry, "name", str),
            _get(entry, "kind", str),
            _all(entry, "categories", str),
            _get(entry, "marks_missing", bool),
            _get(entry, "fill", float, optional=True),
            **{key: _get(entry, key, float) for key in ("step", "low", "high")},
            subsets=_subsets(entry),
        )
        for entry in _all(document, "columns", dict)
    )
    schema = Schema.of(
        columns,
        named=_get(document, "named", bool),
        target=_get(document, "target", str, optional=True),
        layout=_all(document, "layout", str),
        reading=_reading(document) if document["version"] > 2 else None,
    )

    nodes: dict[int, Node] = {}
    for entry in _all(document, "nodes", dict):
        if (u := _get(entry, "node", int)) in nodes or u < 0:
            _bad("node")
        features, weights = _all(entry, "features", int), _all(entry, "weights", float)
        split = Split(features, weights, _get(entry, "threshold", float))
        nodes[u] = Node(split, _target(entry, "negative"), _target(entry, "positive"))

    counts = None
    if _get(document, "counts", list, optional=True) is not None:
        counts = {
            (_get(entry, "node", int), _get(entry, "side", int)): _all(entry, "rows", float)
            for entry in _all(document, "counts", dict)
        }
    task = _get(document, "task", str) if document["version"] > 1 else "classes"
    diagram = make(nodes, classes, schema, _target(document, "root"), counts, task)
    if counts is not None:
        arcs = {(u, side) for u in diagram.nodes for side in (0, 1)} or {(-1, 0)}
        width = len(classes) if task == "classes" else 1
        if arcs - counts.keys() or any(len(c) != width or min(c) < 0 for c in counts.values()):
            _bad("counts")
    return diagram
