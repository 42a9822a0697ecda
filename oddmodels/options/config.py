"""The TOML config that the command line and `solve` share."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any

from oddmodels.errors import InputError
from oddmodels.options import RIVALS, Declared, options_for, with_fields
from oddmodels.options.registry import make
from oddmodels.options.toml import load_toml, underscored

#: The version of the config format. A file without the key `version` is version 1.
FORMAT_VERSION = 1

_KEYS = options_for("config")


@with_fields(_KEYS.values(), unset=True, frozen=True)
class Config(Declared):
    """
    Settings under the names of the flags of `oddmodels fit`. None means not given.

    In a file, keys may use dashes or underscores, and ``no-presolve = true`` means
    ``presolve = false``. A formulation, heuristic, objective or rule is a name, or a table with a
    `name` and its parameters.
    """

    def __post_init__(self) -> None:
        vars(self).update({name: _KEYS[name].check(v) for name, v in self._given().items()})
        for name, rival in RIVALS.items():
            if getattr(self, name) is not None and getattr(self, rival) is not None:
                raise InputError(f"Give {name} or {rival}, not both.")

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Config:
        """Read a TOML file."""
        table = load_toml(path)
        try:
            return cls.from_mapping(table)
        except InputError as error:
            raise InputError(f"In {path}: {error}") from None

    @classmethod
    def from_mapping(cls, mapping: Mapping[str, Any]) -> Config:
        """Read keys as a file gives them."""
        negated = {
            o.flag[2:].replace("-", "_"): o.name for o in _KEYS.values() if o.default is True
        }
        settings = underscored(mapping, [*_KEYS, *negated, "version"], " in the config")
        if (version := settings.pop("version", FORMAT_VERSION)) != FORMAT_VERSION:
            raise InputError(
                f"The config has version {version!r}, and this release reads {FORMAT_VERSION}. "
                "Upgrade oddmodels."
            )
        for key in negated.keys() & settings.keys():
            if (name := negated[key]) in settings:
                raise InputError(f"{name} is given twice, in two spellings. Keep one.")
            settings[name] = not _KEYS[name].check(settings.pop(key))
        return cls(**settings)

    @classmethod
    def of(cls, given: Config | Mapping[str, Any] | str | os.PathLike[str] | None) -> Config:
        """A config from a file, from its keys, or from nothing."""
        if isinstance(given, Config):
            return given
        if given is None:
            return _EMPTY
        if isinstance(given, Mapping):
            return cls.from_mapping(given)
        return cls.load(given)

    def updated(self, **flags: Any) -> Config:
        """A copy in which the given flags override. One of two alternatives displaces the other."""
        given = Config.from_mapping({k: v for k, v in flags.items() if v is not None})._given()
        kept = {name: v for name, v in self._given().items() if RIVALS.get(name) not in given}
        return Config(**kept | given)

    def reader_settings(self) -> dict[str, Any]:
        """The given keys that say how a file is read, as arguments of `load_dataset`."""
        return self._arguments("reader")

    def problem_settings(self) -> dict[str, Any]:
        """The given keys that belong to the problem, as arguments of `Problem`."""
        from oddmodels.core import Skeleton

        settings = self._arguments("problem")
        if self.depth is not None:
            settings["skeleton"] = Skeleton.tree(self.depth)
        elif isinstance(self.skeleton, int | str):
            settings["skeleton"] = Skeleton.from_text(str(self.skeleton))
        if isinstance(self.cost_matrix, Mapping):
            settings["cost_matrix"] = _by_pair(self.cost_matrix)
        if self.objective is not None:
            settings["objective"] = (
                None if self.objective == "none" else make("objective", self.objective)
            )
        if self.rules is not None:
            settings["rules"] = [make("rule", rule) for rule in self.rules]
        return settings

    def solve_settings(self) -> dict[str, Any]:
        """The given keys that belong to the run, as arguments of `solve`."""
        settings = self._arguments("solve")
        if self.warm_start is False or self.heuristic == "none":
            settings["start"] = None
        elif self.heuristic is not None or self.heuristic_options:
            options = underscored(self.heuristic_options or {})
            settings["start"] = make("heuristic", self.heuristic or "search", **options)
        if self.formulation_options:
            if self.formulation in (None, "auto"):
                raise InputError('formulation-options need a named formulation, such as "soct".')
            options = underscored(self.formulation_options)
            settings["formulation"] = make("formulation", self.formulation, **options)
        return settings

    def to_toml(self) -> str:
        """The given keys as the text of a config file."""
        import tomli_w

        table = {_KEYS[name].key: written(value) for name, value in self._given().items()}
        try:
            return tomli_w.dumps({"version": FORMAT_VERSION} | table)
        except TypeError as error:
            raise InputError(f"A config file holds names, not objects: {error}.") from None

    def _given(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if value is not None}

    def _arguments(self, of: str) -> dict[str, Any]:
        return {k: v for k, v in self._given().items() if k in options_for("keyword", of)}


_EMPTY = Config()


def written(value: Any) -> Any:
    """A value as TOML and JSON can hold it. A table over pairs becomes a table of tables."""
    if isinstance(value, Mapping):
        table: dict[str, Any] = {}
        for key, item in value.items():
            if isinstance(key, tuple) and len(key) == 2:
                table.setdefault(str(key[0]), {})[str(key[1])] = written(item)
            else:
                table[str(key)] = written(item)
        return table
    if isinstance(value, list | tuple):
        return [written(item) for item in value]
    return value.tolist() if hasattr(value, "tolist") else value


def _by_pair(costs: Mapping[Any, Any]) -> dict[Any, Any]:
    """A table from true label to predicted label to cost, as `Problem` takes it."""
    pairs = {key: cost for key, cost in costs.items() if not isinstance(cost, Mapping)}
    rows = {true: row for true, row in costs.items() if isinstance(row, Mapping)}
    return pairs | {(true, label): cost for true in rows for label, cost in rows[true].items()}
