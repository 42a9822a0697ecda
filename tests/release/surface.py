"""What users can rely on, described as plain data in the same way for any release."""

import contextlib
import dataclasses
import inspect
import io
import pkgutil
import re

import pyomo.environ as pyo

import oddmodels as om
from oddmodels.cli import main

PRESETS = ["odd", "odd_threshold", "odd_benders", "soct", "oct", "oct_h"]
PRESETS += ["flowoct", "flowoct_benders"]
#: The optional methods of a block that the guide lists. A subclass may call them through super().
MEMBERS = ["build", "assign", "separate", "canonical", "predicts", "used", "visits", "tests"]
MEMBERS += ["read_arcs", "read_split", "margin", "check", "size"]


def find(path):
    """What ``from module import name`` gives."""
    module, _, name = path.rpartition(".")
    return pkgutil.resolve_name(f"{module}:{name}")


def parameters(function):
    """Each parameter's name, kind and default. A default that is no literal shows as "..."."""

    def default(parameter):
        if parameter.default is parameter.empty:
            return ""
        text = repr(parameter.default).removesuffix(".0")
        literal = re.fullmatch(r"None|True|False|inf|[-\d.e]+|'.*'|\(('\w*',? ?)*\)", text)
        return f"={text if literal else '...'}"

    marks = ["/", "", "*", "+", "**"]  # by kind; "+" is keyword-only
    found = inspect.signature(function).parameters.values()
    return [f"{marks[p.kind]}{p.name}{default(p)}" for p in found]


def describe(path):
    """The parameters of a function or class, and of each of a class's public members."""
    thing = find(path)
    if not inspect.isclass(thing):
        return {"": parameters(thing) if callable(thing) else None}
    if issubclass(thing, Exception):
        return {f"is {base.__name__}": None for base in thing.__mro__}
    members = {} if getattr(thing, "_is_protocol", False) else {"": parameters(thing)}
    if dataclasses.is_dataclass(thing):
        members |= dict.fromkeys(field.name for field in dataclasses.fields(thing))
    for base in reversed(thing.__mro__):
        if base.__module__.partition(".")[0] in ("oddmodels", "formulations", "warmstart"):
            for name in vars(base).keys() & dir(thing):
                member = getattr(thing, name)
                members[name] = (
                    parameters(member) if inspect.isroutine(member) and callable(member) else None
                )
    return {
        name: members[name] for name in sorted(members) if not re.match("_|set_.*_request", name)
    }


def slots(preset, splits):
    """For each slot in order: its block's methods, and the indices of what it puts in the model."""
    # The default of soct no longer has planes as variables. This is the upgrade step for those.
    formulation = om.soct(big_m="root") if preset == "soct" else getattr(om, preset)()
    X, y = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]
    for skeleton in ("1-2-1", om.Skeleton.tree(2)):
        with contextlib.suppress(om.FormulationError):
            model = formulation.build(om.Problem(X, y, skeleton, splits=splits))
            break
    else:
        return {}
    return {
        slot: {name: "method" for name in MEMBERS if callable(getattr(block, name, None))}
        | {
            f"b.{part.local_name}": " ".join(str(index).replace(" ", "") for index in part)
            for part in model.component(slot).component_objects(
                (pyo.Var, pyo.Expression, pyo.Objective)
            )
        }
        for slot, block in formulation.blocks.items()
    }


def flags(command):
    """The flags in a command's help."""
    with contextlib.redirect_stdout(io.StringIO()) as text, contextlib.suppress(SystemExit):
        main([command, "--help"])
    lines = re.findall(r"^  (-\S.*?)(?:  |$)", text.getvalue(), re.MULTILINE)
    return sorted(re.findall(r"--[\w-]+", " ".join(lines)))
