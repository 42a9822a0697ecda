"""Things by name: built in, registered by a call, or offered through an entry point."""

from __future__ import annotations

import dataclasses
import functools
import importlib
import inspect
import pkgutil
from collections.abc import Callable, Mapping
from importlib import metadata
from typing import Any

from oddmodels.errors import InputError, OddError, unknown


class Registry:
    """
    Looks things up by name and imports them on use. Entry points are ``oddmodels.<kind>s``.

    Parameters
    ----------
    kind
        What one entry is called.
    mark
        The attribute by which a ready object of this kind is told from a factory of one.
    built_in
        The entries or their ``"module:name"`` paths; or a module whose ``__all__`` lists them.
    """

    def __init__(self, kind: str, mark: str, built_in: Mapping[str, Any] | str) -> None:
        self.kind, self.mark, self._source = kind, mark, built_in
        self.registered: dict[str, Any] = {}

    @functools.cached_property
    def _built_in(self) -> Mapping[str, Any]:
        if not isinstance(self._source, str):
            return self._source
        module = importlib.import_module(self._source)
        return {name: getattr(module, name) for name in module.__all__}

    @functools.cached_property
    def _entry_points(self) -> dict[str, metadata.EntryPoint]:
        return {
            point.name: point for point in metadata.entry_points(group=f"oddmodels.{self.kind}s")
        }

    def names(self) -> list[str]:
        """All names, the built-in ones first."""
        return list(dict.fromkeys([*self._built_in, *self.registered, *self._entry_points]))

    def spelt(self, name: str) -> str:
        """The name as it is known here, if it differs only in dashes for underscores."""
        underscored = name.replace("-", "_")
        return underscored if name not in self.names() and underscored in self.names() else name

    def register(self, name: str, thing: Any) -> None:
        """Add an entry. Registering again replaces it, as re-running a notebook cell should."""
        if not isinstance(name, str) or name in (*self._built_in, "", "auto", "none"):
            raise InputError(f"{name!r} cannot name a new {self.kind}. Choose another name.")
        self.registered[name] = thing

    def __getitem__(self, name: str) -> Any:
        if isinstance(name, str):
            name = self.spelt(name)
            if name in self._built_in:
                entry = self._built_in[name]
                return pkgutil.resolve_name(entry) if isinstance(entry, str) else entry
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

    def is_ready(self, thing: Any) -> bool:
        """Whether this is an object of the kind. A plain function is a heuristic as it stands."""
        is_start = self.kind == "heuristic" and callable(thing)
        return not isinstance(thing, type) and (hasattr(thing, self.mark) or is_start)

    def require(self, name: str, thing: Any) -> Any:
        """The thing, if it is an object of the kind."""
        if not self.is_ready(thing):
            hint = " Call it first." if callable(thing) else ""
            raise InputError(f"{name} is no {self.kind}, but a {type(thing).__name__}.{hint}")
        return thing

    def make(self, name: str, options: Mapping[str, Any], entry: Any = None) -> Any:
        """The object of this name with these options. An `entry` takes the place of the look-up."""
        entry = self[name] if entry is None else entry
        factory: Callable[..., Any]
        if callable(entry) and not self.is_ready(entry):
            factory = takes = entry
        elif not options:
            return self.require(name, entry)
        elif hasattr(entry, "__dataclass_fields__"):
            factory, takes = functools.partial(dataclasses.replace, entry), type(entry)
        elif callable(entry):
            factory, takes = functools.partial(functools.partial, entry), entry
        else:
            raise InputError(f"The {self.kind} {name} takes no options, but got {dict(options)}.")

        known = inspect.signature(takes).parameters
        if not any(parameter.kind is parameter.VAR_KEYWORD for parameter in known.values()):
            for option in options.keys() - known.keys():
                raise InputError(unknown(f"option of the {self.kind} {name}:", option, known))
        try:
            return self.require(name, factory(**options))
        except OddError:
            raise
        except Exception as error:
            raise InputError(f"Cannot make the {self.kind} {name}: {error!r}.") from error
