"""
The fields for rules, objectives and class weights: a name from a menu, with its parameters.

In a draft, such a field is JSON: a list of pairs, each a name and the text of each parameter.
"""

from __future__ import annotations

import inspect
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from oddmodels.errors import InputError
from oddmodels.explorer.typed import items_of, table_of, value_of
from oddmodels.options.registry import registry_of


def pairs_in(field: str) -> list[tuple[str, dict[str, str]]]:
    """Each name in a field, with the parameters that are filled in."""
    try:
        return [
            (str(name), {key: text.strip() for key, text in given.items() if text.strip()})
            for name, given in json.loads(field or "[]")
        ]
    except (AttributeError, TypeError, ValueError):
        raise InputError("The address is damaged. Enter its rules and weights again.") from None


@dataclass(frozen=True)
class Registered:
    """A field that offers the entries of a registry, with the parameters of their signatures."""

    label: str
    kind: str
    several: bool = False

    def menu(self, classes: Sequence[str]) -> dict[str, dict[str, Any]]:
        """For each name, what it means, and the hint to show in each parameter's empty field."""
        registry = registry_of(self.kind)
        entries = {name: registry[name] for name in registry.names()}
        return {
            name: {"tip": (inspect.getdoc(entry) or "").split("\n\n")[0], "hints": [*_hints(entry)]}
            for name, entry in entries.items()
        }

    def parse(self, field: str) -> Any:
        """The value of the config's key."""
        tables = []
        for name, given in pairs_in(field):
            for key, parameter in _parameters(registry_of(self.kind)[name]).items():
                if key in given:
                    given[key] = _argument(parameter, given[key])
                elif parameter.default is parameter.empty:
                    raise InputError(f"Fill in {key} for the {self.kind} {name}.")
            tables.append({"name": name} | given)
        return tables if self.several else next(iter(tables), None)


class Weights:
    """The field of the class weights."""

    label, several = "Class weights", False

    def menu(self, classes: Sequence[str]) -> dict[str, dict[str, Any]]:
        """As for `Registered`."""
        return {
            "balanced": {"tip": "Every class has the same total weight.", "hints": []},
            "by class": {"tip": "A factor on each class.", "hints": [(c, "1") for c in classes]},
        }

    def parse(self, field: str) -> Any:
        """The value of the config's key."""
        for name, given in pairs_in(field):
            factors = {label: value_of(text) for label, text in given.items()}
            return (factors or None) if name == "by class" else name
        return None


#: By config key.
CALLS: Mapping[str, Registered | Weights] = {
    "class_weight": Weights(),
    "objective": Registered("Objective", "objective"),
    "rules": Registered("Rules", "rule", several=True),
}


def field_of(pairs: Sequence[tuple[str, Mapping[str, str]]]) -> str:
    """The field that holds these names with their parameters."""
    return json.dumps(pairs, separators=(",", ":"), ensure_ascii=False) if pairs else ""


def _parameters(entry: Any) -> dict[str, inspect.Parameter]:
    declared = inspect.signature(entry).parameters if callable(entry) else {}
    return {k: p for k, p in declared.items() if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)}


def _hints(entry: Any) -> Iterator[tuple[str, str]]:
    for key, parameter in _parameters(entry).items():
        if parameter.default is not parameter.empty:
            yield key, "optional" if parameter.default is None else str(parameter.default)
        elif "Mapping" in str(parameter.annotation) or key == "costs":
            yield key, "column=0.1, …"
        else:
            yield key, "column, …" * ("Sequence" in str(parameter.annotation))


def _argument(parameter: inspect.Parameter, text: str) -> Any:
    """A parameter's value. The text's own form decides, as few parameters declare their type."""
    declared = str(parameter.annotation)
    is_column = parameter.name == "feature" and "str" in declared
    if is_column or parameter.name in ("label", "group", "given") or declared in ("str", str(str)):
        return text  # a label or a column may look like a number, or hold any sign
    if (table := table_of(text)) is not None:
        return table
    items = items_of(text.removeprefix("[").removesuffix("]") if text[0] == "[" else text)
    if "Sequence" in declared and not re.search(r"\[(float|int)\]", declared):
        return items
    numbers = [value_of(item) for item in items]
    is_list = len(numbers) > 1 or "Sequence" in declared
    if is_list and not any(isinstance(number, str) for number in numbers):
        return numbers
    if is_list and parameter.name == "threshold":
        return items  # a set of categories
    if isinstance(value := value_of(text), str) and parameter.name == "costs":
        raise InputError(
            f"Cannot read the costs {text!r}. Give one number for all columns, or a cost for each "
            "column that has one, as in: age=0.5, income=0.1"
        )
    return value
