"""Formulations, solvers, heuristics, rules and objectives by name."""

from __future__ import annotations

import pkgutil
import re
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from oddmodels.errors import InputError, unknown
from oddmodels.options.toml import inline_table, underscored
from oddmodels.runtime.registry import Registry

if TYPE_CHECKING:
    from formulations.formulation import Formulation
    from formulations.rules.goal import Goal
    from formulations.rules.rule import Rule

FORMULATIONS = Registry(
    "formulation",
    "build",
    {
        "odd": "formulations.odd:odd",
        "odd-threshold": "formulations.threshold:odd_threshold",
        "odd-benders": "formulations.threshold:odd_benders",
        "odd-strengthened": "formulations.threshold:odd_strengthened",
        "odd-absolute": "formulations.absolute:odd_absolute",
        "odd-threshold-absolute": "formulations.absolute:odd_threshold_absolute",
        "soct": "formulations.soct:soct",
        "oct": "formulations.oct:oct",
        "oct-h": "formulations.oct:oct_h",
        "flowoct": "formulations.flowoct:flowoct",
        "flowoct-benders": "formulations.flowoct:flowoct_benders",
        "flowoct-accelerated": "formulations.flowoct:flowoct_accelerated",
        "binoct": "formulations.binoct:binoct",
        "cut1": "formulations.cut:cut1",
        "cut2": "formulations.cut:cut2",
    },
)
RULES = Registry("rule", "compile", "oddmodels.rules")
OBJECTIVES = Registry("objective", "compile", "oddmodels.objectives")

# Paths, so that asking for a rule imports neither the solvers nor the search.
_REGISTRIES = {
    "formulation": "oddmodels.options.registry:FORMULATIONS",
    "rule": "oddmodels.options.registry:RULES",
    "objective": "oddmodels.options.registry:OBJECTIVES",
    "solver": "oddmodels.solvers.registry:SOLVERS",
    "heuristic": "warmstart.heuristics:HEURISTICS",
}


def registry_of(kind: str) -> Registry:
    """The registry of formulations, solvers, heuristics, rules or objectives, in the singular."""
    return pkgutil.resolve_name(_REGISTRIES[kind])


def register_formulation(name: str, factory: Callable[..., Formulation] | Formulation) -> None:
    """Make a formulation, or a function that returns one, valid under `name`."""
    FORMULATIONS.register(name, factory)


def register_rule(name: str, factory: Callable[..., Rule]) -> None:
    """Make a function decorated with `rule` valid under `name` in configs."""
    RULES.register(name, factory)


def register_objective(name: str, factory: Callable[..., Goal]) -> None:
    """Make a function decorated with `objective` valid under `name` in configs and estimators."""
    OBJECTIVES.register(name, factory)


def formulation_names() -> list[str]:
    """The valid names, of which "auto" chooses among the others for each problem."""
    return ["auto", *FORMULATIONS.names()]


def get_formulation(name: str, /, **options: Any) -> Formulation:
    """The formulation of this name, made with these options."""
    if name not in FORMULATIONS.names():
        raise InputError(unknown("formulation", name, formulation_names()))
    return FORMULATIONS.make(name, options).named(name)


def name_and_options(kind: str, given: str | Mapping[str, Any]) -> tuple[str, dict[str, Any]]:
    """Read ``"name"``, ``'name(label="ill", level=0.9)'``, or a table with a `name`."""
    if isinstance(given, str):
        call = re.fullmatch(r"\s*([\w.-]+)\((.*)\)\s*", given, re.DOTALL)
        return (call[1], underscored(inline_table(call[2]))) if call else (given, {})
    options = underscored(given, None, f" or a name for the {kind}")
    if not isinstance(name := options.pop("name", None), str):
        raise InputError(f'A table for a {kind} needs a name, as in name = "...": {given!r}.')
    return name, options


def make(kind: str, given: Any, /, **defaults: Any) -> Any:
    """The object that a text or a table names. Anything else is returned as it is."""
    if not isinstance(given, str | Mapping):
        return given
    name, options = name_and_options(kind, given)
    if kind == "formulation":
        return get_formulation(name, **defaults | options)
    return registry_of(kind).make(name, defaults | options)


def snapshot() -> dict[str, dict[str, Any]]:
    """Everything registered by a call, for `restore` in another process."""
    return {kind: dict(registry_of(kind).registered) for kind in _REGISTRIES}


def restore(registered: dict[str, dict[str, Any]]) -> None:
    """Register what `snapshot` returned."""
    for kind, entries in registered.items():
        if entries:
            registry_of(kind).registered.update(entries)
