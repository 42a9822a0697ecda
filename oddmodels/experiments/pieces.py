"""From the names and tables of a config to formulations, solvers, heuristics and rules."""

from __future__ import annotations

import contextlib
import dataclasses
import functools
import inspect
import itertools
import json
import sys
import types
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cloudpickle

from formulations.errors import InputError, OddError, unknown
from oddmodels.experiments.fingerprint import Fingerprint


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


class Pieces:
    """Looks names up in the user's Python files first, and then in the registries."""

    def __init__(self, files: Iterable[Path]) -> None:
        self._own: dict[str, Any] = {}
        for file in files:
            self._own |= _execute(file)
        self._labels: dict[tuple[str, str], str] = {}

    def get(self, kind: str, given: Any) -> Piece:
        """A formulation, solver or heuristic, or a list of rules."""
        entries = list(given) if kind == "rules" else [given]
        made = [self._make("rule" if kind == "rules" else kind, entry) for entry in entries]
        value = [part for part, _, _ in made] if kind == "rules" else made[0][0]
        identity = "; ".join(name or Fingerprint(part).digest for part, _, name in made)
        label = "; ".join(label for _, label, _ in made) or "none"
        names = itertools.chain([label], (f"{label} #{n}" for n in itertools.count(2)))
        label = next(n for n in names if self._labels.setdefault((kind, n), identity) == identity)
        try:
            with _by_value(Fingerprint(value).modules):
                return Piece(label, identity, cloudpickle.dumps(value))
        except Exception as error:
            raise InputError(
                f"{label} cannot be sent to a worker ({error}). Let it open files, locks and "
                "connections when it runs, instead of holding them."
            ) from error

    def _make(self, kind: str, given: Any) -> tuple[Any, str, str | None]:
        """The object, its label, and its lasting name if it is installed."""
        if not isinstance(given, str | Mapping):
            name = getattr(given, "name", None) or getattr(given, "__name__", type(given).__name__)
            return _of_kind(kind, given, name), str(name), None
        table = {"name": given} if isinstance(given, str) else given
        options = {str(key).replace("-", "_"): value for key, value in table.items()}
        name = options.pop("name", None)
        if not isinstance(name, str):
            raise InputError(f'A {kind} table needs a name, as in {{name = "..."}}: {given!r}.')
        shown = ", ".join(f"{key}={value}" for key, value in options.items())
        label = f"{name}({shown})" if options else name
        try:
            if name in self._own and _suits(kind, self._own[name]):
                return _of_kind(kind, _own(kind, self._own[name], options), name), label, None
            value, built_in = _REGISTRIES[kind](name, options, self._own)
        except OddError:
            raise
        except Exception as error:
            raise InputError(f"Cannot make the {kind} {label}: {error!r}.") from error
        lasting = json.dumps([name, options], sort_keys=True, default=_digest)
        return value, label, lasting if built_in else None


#: The attribute by which each kind of object is recognised.
_MARKS = {"formulation": "build", "solver": "availability", "heuristic": "run", "rule": "compile"}


def _digest(value: Any) -> str:
    return Fingerprint(value).digest


def _suits(kind: str, value: Any) -> bool:
    return hasattr(value, _MARKS[kind]) or callable(value)


def _of_kind(kind: str, value: Any, name: Any) -> Any:
    is_start = kind == "heuristic" and callable(value)
    if isinstance(value, type) or not (hasattr(value, _MARKS[kind]) or is_start):
        hint = " Call it first." if callable(value) else ""
        raise InputError(f"{name} is not a {kind}, but a {type(value).__name__}.{hint}")
    return value


def _own(kind: str, value: Any, options: dict[str, Any]) -> Any:
    """An object from the user's file as it is, or what its class or factory makes."""
    if hasattr(value, _MARKS[kind]) and not isinstance(value, type):
        return _with_options(value, options)
    if kind == "heuristic" and not isinstance(value, type):
        _check_options(options, value)
        return functools.partial(value, **options) if options else value
    _check_options(options, value)
    return value(**options)


def _check_options(options: Mapping[str, Any], function: Callable[..., Any]) -> None:
    parameters = inspect.signature(function).parameters
    if not any(p.kind is p.VAR_KEYWORD for p in parameters.values()):
        for key in options.keys() - parameters.keys():
            raise InputError(unknown(f"option of {function.__name__}:", key, parameters))


def _with_options(value: Any, options: dict[str, Any]) -> Any:
    if not options:
        return value
    if not dataclasses.is_dataclass(value):
        raise InputError(f"A {type(value).__name__} takes no options, but got {options}.")
    _check_options(options, type(value))
    return dataclasses.replace(value, **options)  # type: ignore[type-var]


def _check_name(kind: str, name: str, known: Iterable[str], own: Mapping[str, Any]) -> None:
    if name not in (known := list(known)):
        theirs = [key for key, value in own.items() if _suits(kind, value)]
        raise InputError(unknown(kind, name, [*known, *theirs]))


def _formulation(name: str, options: dict[str, Any], own: Mapping[str, Any]) -> tuple[Any, bool]:
    from oddmodels import registry

    if name == "auto" and not options:
        return name, True
    _check_name("formulation", name, registry.formulation_names(), own)
    return registry.get_formulation(name, **options), name not in registry.FORMULATIONS.registered


def _rule(name: str, options: dict[str, Any], own: Mapping[str, Any]) -> tuple[Any, bool]:
    from oddmodels import registry

    name = name if name in registry.RULES.names() else name.replace("-", "_")
    _check_name("rule", name, registry.RULES.names(), own)
    return registry.RULES[name](**options), name not in registry.RULES.registered


def _solver(name: str, options: dict[str, Any], own: Mapping[str, Any]) -> tuple[Any, bool]:
    from oddmodels.solvers import get_solver

    if options:
        raise InputError(f"Give the options of {name} in solver_options, not beside its name.")
    if name == "none":
        return None, True
    plugin = get_solver(name)
    built_in = type(plugin).__module__.startswith("oddmodels.")
    return plugin, built_in


def _heuristic(name: str, options: dict[str, Any], own: Mapping[str, Any]) -> tuple[Any, bool]:
    from oddmodels.experiments.cart import Cart
    from warmstart.heuristics import get_heuristic, heuristic_names

    if name == "none":
        return _with_options(None, options), True
    _check_name("heuristic", name, ["none", "cart", *heuristic_names()], own)
    return _with_options(Cart() if name == "cart" else get_heuristic(name), options), True


_REGISTRIES = {
    "formulation": _formulation,
    "solver": _solver,
    "heuristic": _heuristic,
    "rule": _rule,
}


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
