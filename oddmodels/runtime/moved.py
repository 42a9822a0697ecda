"""
Opening the pickles of earlier releases.

A pickle names the module of each class. Where a class has moved, this table says where to. The old
names are found only when a pickle, or anything else, asks for them, and hold nothing but classes
and functions of the new module.
"""

from __future__ import annotations

import importlib
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

_CORE = (
    "diagram", "forms", "losses", "node", "pieces", "problem", "regression", "rule_rows", "schema",
    "skeleton", "tables.column",
)  # fmt: skip

#: The old module, and the new one.
MOVED = {
    **{f"formulations.core.{name}": f"oddmodels.core.{name}" for name in _CORE},
    "formulations.core.column": "oddmodels.core.tables.column",
    "formulations.core.routing": "oddmodels.core.diagram",
    "formulations.decoding": "formulations.building.decoding",
    "formulations.errors": "oddmodels.errors",
    "oddmodels.config": "oddmodels.options.config",
    "oddmodels.near.answer": "oddmodels.analysis.near.answer",
    "oddmodels.result": "oddmodels.ledger.result",
}
#: The old packages above those modules.
_PACKAGES = {"formulations.core", "formulations.core.tables", "oddmodels.near"}


class _Importer:
    """Finds and loads the old names, whatever an upgrade in place has left on the disk."""

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name not in MOVED and name not in _PACKAGES:
            return None
        return ModuleSpec(name, self, is_package=name in _PACKAGES)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        if new := MOVED.get(module.__name__):
            found = vars(importlib.import_module(new)).items()
            vars(module).update({name: value for name, value in found if callable(value)})


def find_moved_modules() -> None:
    """From now on, let Python import the old names."""
    sys.meta_path.insert(0, _Importer())
