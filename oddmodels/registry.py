"""Formulations and rules by name, for configs and the command line."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from formulations.errors import InputError, unknown
from oddmodels.catalogue import Catalogue

if TYPE_CHECKING:
    from formulations.formulation import Formulation
    from formulations.rules.rule import Rule

FORMULATIONS = Catalogue(
    "formulation",
    {
        "odd": "formulations.odd:odd",
        "odd-threshold": "formulations.threshold:odd_threshold",
        "odd-benders": "formulations.threshold:odd_benders",
        "soct": "formulations.soct:soct",
        "oct": "formulations.oct:oct",
        "oct-h": "formulations.oct:oct_h",
        "flowoct": "formulations.flowoct:flowoct",
        "flowoct-benders": "formulations.flowoct:flowoct_benders",
    },
)

RULES = Catalogue(
    "rule",
    {
        name: f"oddmodels.rules:{name}"
        for name in (
            "statistical_parity",
            "conditional_parity",
            "equal_opportunity",
            "predictive_equality",
            "equalised_odds",
            "node_budget",
            "feature_budget",
            "banned_features",
            "min_support",
            "min_recall",
            "min_precision",
        )
    },
)


def register_formulation(name: str, factory: Callable[..., Formulation] | Formulation) -> None:
    """Make a formulation, or a function that returns one, valid under `name`."""
    FORMULATIONS.register(name, factory)


def register_rule(name: str, factory: Callable[..., Rule]) -> None:
    """Make a function decorated with `rule` valid under `name` in configs."""
    RULES.register(name, factory)


def formulation_names() -> list[str]:
    """The valid names, of which "auto" chooses among the others for each problem."""
    return ["auto", *FORMULATIONS.names()]


def rule_names() -> list[str]:
    """The rules that a config may name."""
    return RULES.names()


def get_rule(name: str) -> Callable[..., Rule]:
    """The rule of this name, still to be called with its parameters."""
    return RULES[name]


def get_formulation(name: str, **options: Any) -> Formulation:
    """The formulation of this name, made with these options."""
    from formulations.formulation import Formulation

    if name not in FORMULATIONS.names():
        raise InputError(unknown("formulation", name, formulation_names()))
    entry = FORMULATIONS[name]
    factory = entry if callable(entry) else lambda: entry
    known = inspect.signature(factory).parameters
    if not any(parameter.kind is parameter.VAR_KEYWORD for parameter in known.values()):
        for option in options.keys() - known.keys():
            raise InputError(unknown(f"option of {name}", option, known))
    made = factory(**options)
    if not isinstance(made, Formulation):
        raise InputError(f"The formulation {name!r} is registered as {made!r}, not a Formulation.")
    return made.named(name)


def _catalogues() -> list[Catalogue]:
    from oddmodels.solvers.registry import SOLVERS

    return [FORMULATIONS, RULES, SOLVERS]


def snapshot() -> dict[str, dict[str, Any]]:
    """Everything registered by a call, for `restore` in another process."""
    return {catalogue.kind: dict(catalogue.registered) for catalogue in _catalogues()}


def restore(registered: dict[str, dict[str, Any]]) -> None:
    """Register what `snapshot` returned."""
    for catalogue in _catalogues():
        catalogue.registered.update(registered[catalogue.kind])
