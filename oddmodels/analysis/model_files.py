"""Writing a built model for another program to solve."""

from __future__ import annotations

import math
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path
from typing import Any

import pyomo.environ as pyo
from pyomo.opt import WriterFactory
from pyomo.repn import generate_standard_repn

from oddmodels.analysis.models import inject
from oddmodels.core import Diagram
from oddmodels.errors import InputError
from oddmodels.runtime.files import replacing

#: The largest factor that `whole_costs` may use.
_MOST_FACTOR = 10**9
#: The variable by which Pyomo writes the constant of an objective.
_CONSTANT = "ONE_VAR_CONSTANT"


def write_model(
    model: pyo.ConcreteModel,
    path: str | os.PathLike[str],
    *,
    whole_costs: bool = False,
    start: Diagram | None = None,
) -> int:
    """
    Write an .lp or .mps file with names such as ``topology.arc(0,1,2)``.

    Cuts that blocks separate during a solve are not part of the model, and are not written.

    Parameters
    ----------
    whole_costs
        Multiply the objective by the least factor that makes its coefficients whole numbers. A
        solver in exact arithmetic then sees no rounded fraction such as 1/150.
    start
        A diagram to write beside the model as a solution in SCIP's format, with the suffix .sol.

    Returns
    -------
    The factor on the objective, which is 1 without `whole_costs`.
    """
    kind = Path(path).suffix.lower()[1:]
    if kind not in ("lp", "mps"):
        raise InputError(f"Cannot tell the format of {path}. End its name with .lp or .mps.")
    if start is not None and not (report := inject(model, start)):
        raise InputError(f"The model refuses the start: {report.reason}.")
    options: dict[str, Any] = {"labeler": _Names()}
    if kind == "mps":  # minimising is the default, and GLPK refuses the section that says so
        objectives = model.component_data_objects(pyo.Objective, active=True)
        options["skip_objective_sense"] = all(each.is_minimizing() for each in objectives)
    title, model.name = model.local_name, re.sub(r"\W", "_", model.local_name, flags=re.A)
    try:
        with _scaled(model, whole_costs) as factor, replacing(path) as scratch:
            symbols = WriterFactory(kind)(model, str(scratch), lambda capability: True, options)[1]
    finally:
        model.name = title
    if start is not None:
        named = symbols.bySymbol.items()
        values = {name: v.value for name, v in named if v.ctype is pyo.Var}
        if _CONSTANT in Path(path).read_text(encoding="utf-8"):
            values[_CONSTANT] = 1
        lines = [f"{name} {value!r}\n" for name, value in values.items() if value]
        with replacing(Path(path).with_suffix(".sol")) as scratch:
            scratch.write_text("".join(lines), encoding="ascii")
    return factor


class _Names:
    """Names that every reader takes, and that differ from each other."""

    def __init__(self) -> None:
        self._taken: dict[str, int] = {}

    def __call__(self, part: Any) -> str:
        name = part.name.replace("[", "(").replace("]", ")")
        name = re.sub(r"[^\w.(),]", "_", name, flags=re.A)[:80]
        count = self._taken[name] = self._taken.get(name, 0) + 1
        return name if count == 1 else f"{name}#{count}"


@contextmanager
def _scaled(model: pyo.ConcreteModel, is_wanted: bool) -> Iterator[int]:
    """For the time being, an objective with whole coefficients. Yields the factor."""
    if not is_wanted:
        yield 1
        return
    objectives = list(model.component_data_objects(pyo.Objective, active=True))
    terms = generate_standard_repn(objectives[0].expr) if len(objectives) == 1 else None
    if terms is None or not terms.is_linear():
        raise InputError("whole_costs needs a model with one linear objective.")
    costs = [terms.constant, *terms.linear_coefs]
    factor = math.lcm(*(_denominator(cost) for cost in set(costs)))
    if factor > _MOST_FACTOR:
        raise InputError(
            f"No factor up to {_MOST_FACTOR:,} makes the costs whole numbers. Round the weights, "
            "the costs and the node cost to a few digits."
        )
    constant, *whole = (round(cost * factor) for cost in costs)
    stated = objectives[0].expr
    objectives[0].expr = constant + sum(c * v for c, v in zip(whole, terms.linear_vars))
    try:
        yield factor
    finally:
        objectives[0].expr = stated


def _denominator(cost: float) -> int:
    """That of the simplest fraction that is the cost but for rounding."""
    for digits in range(10):
        fraction = Fraction(cost).limit_denominator(10**digits)
        if math.isclose(fraction, cost, rel_tol=1e-12, abs_tol=1e-15):
            return fraction.denominator
    return _MOST_FACTOR + 1
