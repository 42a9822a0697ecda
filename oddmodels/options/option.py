"""One option, and classes whose fields are options."""

from __future__ import annotations

import dataclasses
import inspect
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

from oddmodels.errors import InputError
from oddmodels.options.kinds import FLAG, Kind

#: An option may be a keyword of its Python call, a key of a config, a flag of `oddmodels fit`,
#: a key of a grid, and a parameter of the estimators.
EVERYWHERE = ("keyword", "config", "flag", "grid", "estimator")


@dataclasses.dataclass(frozen=True)
class Option:
    """
    One setting.

    Attributes
    ----------
    name, kind, default
        Its keyword, the values that it takes, and its value if it is not given.
    metavar, help
        What stands for its value in a usage line, and what it does in a few words.
    ways
        Where it can be given; some of `EVERYWHERE`.
    of
        What it configures: "reader", "problem", "solve", "output" or "grid".
    """

    name: str
    kind: Kind
    default: Any = None
    metavar: str = ""
    help: str = ""
    ways: tuple[str, ...] = EVERYWHERE
    of: str = "grid"

    @property
    def key(self) -> str:
        """Its spelling in a config."""
        return self.name.replace("_", "-")

    @property
    def flag(self) -> str:
        """Its spelling on the command line. A switch that is on has a flag to turn it off."""
        return f"--no-{self.key}" if self.kind is FLAG and self.default else f"--{self.key}"

    @property
    def label(self) -> str:
        """Its spelling on a page."""
        return self.name.replace("_", " ").capitalize()

    def check(self, value: Any) -> Any:
        """The value in its standard form. None passes only where it is the default."""
        if value is None and self.default is None:
            return None
        if not self.kind.accepts(value):
            raise InputError(f"{self.name} must be {self.kind.words}, not {value!r}.")
        return self.kind.standard(value)

    def parse(self, text: str) -> Any:
        """The checked value that a flag's argument or a text box spells."""
        try:
            value = self.kind.from_text(text)
        except InputError as error:
            raise InputError(f"{self.name}: {error}") from None
        except ValueError:
            value = text  # no number, as the check will say
        return self.check(value)


class Declared:
    """The base of a class that gets fields from `with_fields`, which type checkers cannot see."""

    if TYPE_CHECKING:
        __dataclass_fields__: ClassVar[dict[str, dataclasses.Field[Any]]]

        def __init__(self, *args: Any, **values: Any) -> None: ...
        def __getattr__(self, name: str) -> Any: ...


_Class = TypeVar("_Class", bound=type)


def with_fields(
    options: Iterable[Option], unset: bool = False, **settings: Any
) -> Callable[[_Class], _Class]:
    """
    Make a dataclass with a keyword-only field for each option that the class does not declare.

    The fields default to None if `unset`. The `settings` are those of `dataclass`.
    """

    def decorate(cls: _Class) -> _Class:
        own = inspect.get_annotations(cls)
        added = {o.name: None if unset else o.default for o in options if o.name not in own}
        for name, default in added.items():
            setattr(cls, name, dataclasses.field(default=default, kw_only=True))
        cls.__annotations__ = own | dict.fromkeys(added, "Any")
        dataclasses.dataclass(**settings)(cls)
        return cls

    return decorate
