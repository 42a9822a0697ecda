"""From the names and tables of a config to formulations, solvers, heuristics and rules."""

from __future__ import annotations

import contextlib
import inspect
import itertools
import json
import sys
import types
import uuid
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cloudpickle

from oddmodels.errors import InputError, unknown
from oddmodels.experiments.grid.cart import Cart
from oddmodels.experiments.grid.fingerprint import Fingerprint
from oddmodels.experiments.measures import checked_measures
from oddmodels.options.registry import make, name_and_options, registry_of
from oddmodels.runtime.registry import Registry

#: The names that stand for no object, and what a run gets for each.
_WORDS = {("formulation", "auto"): "auto", ("solver", "none"): None, ("heuristic", "none"): None}
_MEASURES = Registry("measure", "__call__", {})


@dataclass(frozen=True, eq=False)
class Piece:
    """
    A part of a run that may hold the user's code.

    Attributes
    ----------
    label
        Its name in the table.
    identity
        What makes it the same part as in an earlier run: an installed part's name and options,
        or else the fingerprint of its code and values.
    pickled
        The part itself, with the user's code inside, so that workers need none of their files.
    """

    label: str
    identity: str
    pickled: bytes


class PieceMaker:
    """Looks names up in the user's Python files first, and then in the registries."""

    def __init__(self, files: Iterable[Path]) -> None:
        self._own: dict[str, Any] = {}
        for file in files:
            self._own |= _execute(file)
        self._labels: dict[tuple[str, str], str] = {}

    def get(self, kind: str, given: Any) -> Piece:
        """A formulation, solver, heuristic or objective, or a list of rules."""
        entries = list(given) if kind == "rules" else [given]
        made = [self._make("rule" if kind == "rules" else kind, entry) for entry in entries]
        value = [part for part, _, _ in made] if kind == "rules" else made[0][0]
        identity = "; ".join(name or Fingerprint(part).digest for part, _, name in made)
        label = "; ".join(label for _, label, _ in made) or "none"
        names = itertools.chain([label], (f"{label} #{n}" for n in itertools.count(2)))
        label = next(n for n in names if self._labels.setdefault((kind, n), identity) == identity)
        return _piece(label, identity, value)

    def measures(self, given: Any) -> Piece:
        """The user's measures by column: names, functions, or a table from column to either."""
        made = checked_measures(given, lambda entry: self._make("measure", entry)[0])
        return _piece(", ".join(made), _digest(sorted(made.items())), made)

    def _make(self, kind: str, given: Any) -> tuple[Any, str, str | None]:
        """The object, its label, and its lasting name if it is installed."""
        registry = _MEASURES if kind == "measure" else registry_of(kind)
        if not isinstance(given, str | Mapping):
            name = getattr(given, "name", None) or getattr(given, "__name__", type(given).__name__)
            return registry.require(str(name), given), str(name), None
        name, options = name_and_options(kind, given)
        shown = ", ".join(f"{key}={value}" for key, value in options.items())
        label = f"{name}({shown})" if options else name
        own = {key: v for key, v in self._own.items() if callable(v) or registry.is_ready(v)}
        if name in own:
            return registry.make(name, options, own[name]), label, None

        lasting = json.dumps([name, options], sort_keys=True, default=_digest)
        if (kind, name) in _WORDS and not options:
            return _WORDS[kind, name], label, lasting
        if (kind, name) == ("heuristic", "cart"):
            return registry.make(name, options, Cart), label, lasting
        if kind == "solver":
            plugin = _solver(name, options)
            return (
                plugin,
                label,
                lasting if type(plugin).__module__.startswith("oddmodels.") else None,
            )
        if registry.spelt(name) not in registry.names():
            extra = ["none", "cart"] * (kind == "heuristic")
            raise InputError(unknown(kind, name, [*registry.names(), *extra, *own]))
        return (
            make(kind, given),
            label,
            None if registry.spelt(name) in registry.registered else lasting,
        )


def _piece(label: str, identity: str, value: Any) -> Piece:
    try:
        with _by_value(Fingerprint(value).modules):
            return Piece(label, identity, cloudpickle.dumps(value))
    except Exception as error:
        raise InputError(
            f"{label} cannot be sent to a worker ({error}). Let it open files, locks and "
            "connections when it runs, instead of holding them."
        ) from error


def _digest(value: Any) -> str:
    return Fingerprint(value).digest


def _solver(name: str, options: Mapping[str, Any]) -> Any:
    from oddmodels.solvers import get_solver

    if options:
        raise InputError(f"Give the options of {name} in solver_options, not beside its name.")
    return get_solver(name)


def _execute(file: Path) -> dict[str, Any]:
    """Run a user's file, and return the names that it defines."""
    module = types.ModuleType(f"_oddmodels_user_{uuid.uuid4().hex}")
    module.__file__ = str(file)
    # `dataclass` looks the module up. Once it is gone again, cloudpickle copies its code.
    sys.modules[module.__name__] = module
    sys.path.insert(0, str(file.parent))
    try:
        exec(compile(file.read_bytes(), file, "exec", dont_inherit=True), vars(module))
    except Exception as error:
        raise InputError(f"Cannot run {file}: {type(error).__name__}: {error}") from error
    finally:
        sys.path.remove(str(file.parent))
        del sys.modules[module.__name__]
    ours = ("oddmodels.", "formulations.", "warmstart.")
    return {
        name: value
        for name, value in vars(module).items()
        if not name.startswith("_")
        and not (inspect.isroutine(value) and str(value.__module__).startswith(ours))
    }


@contextlib.contextmanager
def _by_value(names: Iterable[str]) -> Iterator[None]:
    """Have cloudpickle copy these modules' code, since a worker may be unable to import them."""
    fresh = set(names) - cloudpickle.list_registry_pickle_by_value() - {"__main__"}
    modules = [sys.modules[name] for name in fresh if name in sys.modules]
    for module in modules:
        cloudpickle.register_pickle_by_value(module)
    try:
        yield
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)
