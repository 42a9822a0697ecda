"""A table of named things: built in, registered by a call, or offered through an entry point."""

from __future__ import annotations

import functools
import pkgutil
from collections.abc import Mapping
from importlib import metadata
from typing import Any

from formulations.errors import InputError, unknown


class Catalogue:
    """Looks things up by name and imports them on use. Entry points are `oddmodels.<kind>s`."""

    def __init__(self, kind: str, built_in: Mapping[str, str]) -> None:
        self.kind, self._built_in = kind, built_in
        self.registered: dict[str, Any] = {}

    @functools.cached_property
    def _entry_points(self) -> dict[str, metadata.EntryPoint]:
        return {
            point.name: point for point in metadata.entry_points(group=f"oddmodels.{self.kind}s")
        }

    def names(self) -> list[str]:
        """All names, the built-in ones first."""
        return list(dict.fromkeys([*self._built_in, *self.registered, *self._entry_points]))

    def register(self, name: str, thing: Any) -> None:
        """Add an entry. Registering again replaces it, as re-running a notebook cell should."""
        if not isinstance(name, str) or name in (*self._built_in, "", "auto", "none"):
            raise InputError(f"{name!r} cannot name a new {self.kind}. Choose another name.")
        self.registered[name] = thing

    def __getitem__(self, name: str) -> Any:
        if isinstance(name, str):
            if name in self._built_in:
                return pkgutil.resolve_name(self._built_in[name])
            if name in self.registered:
                return self.registered[name]
            if point := self._entry_points.get(name):
                try:
                    return point.load()
                except Exception as error:
                    raise InputError(
                        f"The {self.kind} {name!r} fails to load from {point.value}: {error!r}. "
                        "Repair or uninstall its package."
                    ) from error
        raise InputError(unknown(self.kind, name, self.names()))
