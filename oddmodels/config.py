"""The TOML config that the command line and `solve` share."""

from __future__ import annotations

import os
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any

from formulations.errors import InputError, unknown
from oddmodels.registry import get_formulation, get_rule, rule_names

#: The version of the config format. A file without the key `version` is version 1.
FORMAT_VERSION = 1

_ALTERNATIVES = (("skeleton", "depth"), ("alpha", "split_cost"))
_KINDS = {
    "text": (str,),
    "a whole number": (int,),
    "a number": (int, float),
    "true or false": (bool,),
    "a table": (dict,),
    "a list": (list, tuple),
}


def _key(*kinds: str) -> Any:
    return field(default=None, metadata={"kinds": kinds})


@dataclass(frozen=True, kw_only=True)
class Config:
    """
    Settings under the names of the flags of `oddmodels fit`. None means not given.

    In a file, keys may use dashes or underscores, and ``no-presolve = true`` means
    ``presolve = false``. `rules` is a list of tables, each with a `name` and the rule's parameters.
    """

    target: str | int | None = _key("text", "a whole number")
    drop: Sequence[str | int] | None = _key("a list", "text")
    categorical: Sequence[str | int] | None = _key("a list", "text")
    missing: Sequence[str] | None = _key("a list", "text")
    sep: str | None = _key("text")
    decimal: str | None = _key("text")
    encoding: str | None = _key("text")
    header: Any = _key("true or false", "a whole number")
    sheet: str | int | None = _key("text", "a whole number")
    skeleton: str | None = _key("text", "a whole number")
    depth: int | None = _key("a whole number")
    splits: str | None = _key("text")
    alpha: float | None = _key("a number")
    split_cost: float | None = _key("a number")
    class_weight: Any = _key("text", "a table")
    formulation: str | None = _key("text")
    solver: str | None = _key("text")
    time_limit: float | None = _key("a number")
    seed: int | None = _key("a whole number")
    warm_start: bool | None = _key("true or false")
    heuristic: str | None = _key("text")
    presolve: bool | None = _key("true or false")
    search_share: float | None = _key("a number")
    iterations: int | None = _key("a whole number")
    gap: float | None = _key("a number")
    threads: int | None = _key("a whole number")
    log: bool | str | None = _key("true or false", "text")
    output: str | None = _key("text")
    plot: str | None = _key("text")
    json: bool | None = _key("true or false")
    formulation_options: Mapping[str, Any] | None = _key("a table")
    heuristic_options: Mapping[str, Any] | None = _key("a table")
    solver_options: Mapping[str, Any] | None = _key("a table")
    rules: Sequence[Mapping[str, Any]] | None = _key("a list")

    def __post_init__(self) -> None:
        for key in fields(self):
            value, kinds = getattr(self, key.name), key.metadata["kinds"]
            if isinstance(value, os.PathLike):
                object.__setattr__(self, key.name, value := os.fspath(value))
            types = tuple(kind for name in kinds for kind in _KINDS[name])
            fits = bool in types if isinstance(value, bool) else isinstance(value, types)
            if value is not None and not fits:
                name = key.name.replace("_", "-")
                raise InputError(f"{name} must be {' or '.join(kinds)}, not {value!r}.")
            if isinstance(value, str) and "a list" in kinds:
                object.__setattr__(self, key.name, [value])
        for pair in _ALTERNATIVES:
            if all(getattr(self, name) is not None for name in pair):
                raise InputError(f"Give {' or '.join(pair).replace('_', '-')}, not both.")

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Config:
        """Read a TOML file."""
        try:
            data = Path(path).read_bytes()
            utf16 = data[:2] in (b"\xff\xfe", b"\xfe\xff")
            return cls.from_mapping(tomllib.loads(data.decode("utf-16" if utf16 else "utf-8-sig")))
        except OSError as error:
            raise InputError(f"Cannot read the config {path}: {error.strerror}.") from None
        except UnicodeDecodeError:
            raise InputError(f"The config {path} is not UTF-8 text. Save it as UTF-8.") from None
        except tomllib.TOMLDecodeError as error:
            raise InputError(
                f'The config {path} is not valid TOML: {error}. Text needs quotes: solver = "cbc".'
            ) from None
        except InputError as error:
            raise InputError(f"In {path}: {error}") from None

    @classmethod
    def from_mapping(cls, mapping: Mapping[str, Any]) -> Config:
        """Read keys as a file gives them."""
        known = [key.name for key in fields(cls)]
        settings: dict[str, Any] = {}
        for key, value in mapping.items():
            name = str(key).replace("-", "_")
            if name in ("no_presolve", "no_warm_start"):
                name, value = name[3:], (not value if isinstance(value, bool) else value)
            if name == "version":
                if value != FORMAT_VERSION:
                    raise InputError(
                        f"The config has version {value!r}, and this release reads "
                        f"{FORMAT_VERSION}. Upgrade oddmodels."
                    )
            elif name not in known:
                dashed = [name.replace("_", "-") for name in known]
                raise InputError(unknown("config key", key, dashed, list_all=False))
            elif name in settings:
                raise InputError(f"{key} is given twice, in two spellings. Keep one.")
            else:
                settings[name] = value
        return cls(**settings)

    def updated(self, **flags: Any) -> Config:
        """A copy in which the given flags override. One of two alternatives displaces the other."""
        given = {name: value for name, value in flags.items() if value is not None}
        Config.from_mapping(given)
        for pair in _ALTERNATIVES:
            if given.keys() & pair:
                given = dict.fromkeys(pair) | given
        return replace(self, **given)

    def problem_settings(self) -> dict[str, Any]:
        """The given keys that belong to the problem, as arguments of `Problem`."""
        from formulations.core import Skeleton

        settings = self._given("splits", "alpha", "split_cost", "class_weight")
        if self.skeleton is not None:
            settings["skeleton"] = Skeleton.layered(self.skeleton)
        if self.depth is not None:
            settings["skeleton"] = Skeleton.tree(self.depth)
        if self.rules is not None:
            settings["rules"] = make_rules(self.rules)
        return settings

    def solve_settings(self) -> dict[str, Any]:
        """The given keys that belong to the run, as arguments of `solve`."""
        settings = self._given("formulation", "solver", "time_limit", "seed", "presolve", "gap")
        settings |= self._given("search_share", "iterations", "threads", "log", "solver_options")
        if self.warm_start is False:
            settings["start"] = None
        elif self.heuristic is not None or self.heuristic_options:
            settings["start"] = self._heuristic()
        if self.formulation_options:
            if self.formulation in (None, "auto"):
                raise InputError('formulation-options need a named formulation, such as "soct".')
            options = {key.replace("-", "_"): v for key, v in self.formulation_options.items()}
            settings["formulation"] = get_formulation(str(self.formulation), **options)
        return settings

    def _heuristic(self) -> Any:
        from warmstart.heuristics import get_heuristic

        name = self.heuristic or "search"
        base: Any = get_heuristic(name)
        options = {key.replace("-", "_"): v for key, v in (self.heuristic_options or {}).items()}
        known = [key.name for key in fields(base)]
        for option in options.keys() - known:
            raise InputError(unknown(f"option of the heuristic {name}", option, known))
        return replace(base, **options)

    def to_toml(self) -> str:
        """The given keys as the text of a config file."""
        import tomli_w

        given = self._given(*(key.name for key in fields(self)))
        dashed = {name.replace("_", "-"): value for name, value in given.items()}
        return tomli_w.dumps({"version": FORMAT_VERSION} | dashed)

    def _given(self, *names: str) -> dict[str, Any]:
        return {name: value for name in names if (value := getattr(self, name)) is not None}


def make_rules(tables: Sequence[Mapping[str, Any]]) -> list[Any]:
    """Rules from tables such as ``{name = "min_recall", label = "ill", level = 0.9}``."""
    rules = []
    for table in tables:
        if not isinstance(table, Mapping) or not isinstance(table.get("name"), str):
            raise InputError('Each [[rules]] table needs a name, such as name = "min_recall".')
        parameters = {key.replace("-", "_"): value for key, value in table.items() if key != "name"}
        name = table["name"] if table["name"] in rule_names() else table["name"].replace("-", "_")
        rules.append(get_rule(name)(**parameters))
    return rules
