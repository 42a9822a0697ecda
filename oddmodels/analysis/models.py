"""Tools for studying a built model."""

from __future__ import annotations

import itertools
import math
import time
from collections import Counter
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pyomo.environ as pyo

from formulations.building.compiled import Compiled, slot_of
from formulations.soct.subproblem import Separator, Subproblem
from oddmodels.core import Diagram
from oddmodels.milp.built import complete
from oddmodels.milp.cuts.separation import Cuts
from oddmodels.solvers import Job, Solver, require_solver
from oddmodels.solvers.session import Session
from warmstart import inject as injection
from warmstart.inject import Injection

if TYPE_CHECKING:
    import pandas as pd


def inject(model: pyo.ConcreteModel, diagram: Diagram) -> Injection:
    """
    Set every variable of a built model so that it describes a diagram, and check every constraint.

    Any diagram that fits the skeleton will do. Variables that no block's `assign` sets are found by
    solving, with the rest fixed. The report is false, and names the slot, if the model refuses,
    or if no block has an `assign` at all.
    """
    compiled = Compiled(model)
    return injection.inject(model, diagram, complete, compiled, 24, Cuts(model, compiled).refusing)


def model_size(model: pyo.ConcreteModel) -> pd.DataFrame:
    """The variables, integers, constraints and nonzeros of each block."""
    import pandas as pd

    compiled = Compiled(model)
    counts: dict[str, Counter[str]] = {
        b.local_name: Counter()
        for b in model.component_objects(pyo.Block, True, descend_into=False)
    }
    for variable, integer in zip(compiled.variables, compiled.milp.integer):
        counts.setdefault(slot_of(variable), Counter()).update(variables=1, integers=int(integer))
    lengths = np.diff(compiled.milp.rows.matrix.indptr)
    for row, length in itertools.zip_longest(compiled.constraints, lengths, fillvalue=0):
        counts.setdefault(slot_of(row), Counter()).update(constraints=1, nonzeros=int(length))
    table = {
        slot: {name: some[name] for name in compiled.milp.size} for slot, some in counts.items()
    }
    return pd.DataFrame.from_dict(table, orient="index").rename_axis("block")


def lp_bound(
    model: pyo.ConcreteModel, solver: Solver | str = "highs", time_limit: float = math.inf
) -> float | None:
    """The optimum of the LP relaxation, before cuts: inf if infeasible, None if time runs out."""
    deadline = time.monotonic() + time_limit
    relaxed = Compiled(model).milp.relaxed()
    with Session(require_solver(solver)) as session:
        outcome = session.run(Job(relaxed, deadline=deadline))
    if outcome.stop == "finished" and outcome.x is not None:
        return relaxed.objective(outcome.x)
    return math.inf if outcome.stop == "infeasible" else None


@dataclass(frozen=True)
class _PyomoSeparator:
    solver: Solver | str
    subproblem: Any

    def __call__(self, columns: np.ndarray, cost: np.ndarray) -> np.ndarray | None:
        model = pyo.ConcreteModel()
        getattr(self.subproblem, "build", self.subproblem)(model, columns, cost)
        compiled = Compiled(model)
        with Session(require_solver(self.solver)) as session:
            outcome = session.run(Job(compiled.milp))
        if outcome.x is None:
            return None
        compiled.load(outcome.x)
        return np.array([share.value for share in model.share.values()])


def pyomo_separator(solver: Solver | str = "highs", subproblem: Any = None) -> Separator:
    """
    A separator for ``soct(separator=...)`` that builds the subproblem in Pyomo, for any solver.

    `subproblem` replaces `Subproblem`: it has ``build(b, columns, cost)`` and declares `b.share`.
    """
    return _PyomoSeparator(solver, subproblem or Subproblem())
