"""A built model, with the means to put a diagram in it and to push it to its corners."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import pyomo.environ as pyo

from formulations.block import origin
from formulations.building.compiled import Compiled, slot_of
from formulations.building.members import hooks
from formulations.milp import Milp
from oddmodels.core import Diagram
from oddmodels.errors import InputError
from oddmodels.milp.cuts.branch_and_cut import BranchAndCut
from oddmodels.milp.cuts.separation import Cuts
from oddmodels.solvers import Job, Monitor
from oddmodels.solvers.session import Session
from warmstart.inject import Injection, inject


class Probe:
    """
    Every point that it finds meets the required cuts, which collect in `cuts.pool`.

    It uses no other cuts: those are in `optional`.
    """

    def __init__(self, model: pyo.ConcreteModel, session: Session) -> None:
        self.model, self.session = model, session
        self.compiled = Compiled(model)
        self.milp = self.compiled.milp
        self.cuts, self.optional = Cuts(model, self.compiled), Cuts(model, self.compiled)
        self.cuts.sources = self.cuts.having("separate")
        self.root_slots = [source.slot for source in self.cuts.sources if source.root_rounds]

    def solve(self, milp: Milp) -> np.ndarray | None:
        """A best point of the model under other bounds or costs, or None if it has none."""
        self.cuts.base = milp
        driver = BranchAndCut(self.session, self.cuts, Monitor(), lambda _: None, lambda: None)
        return driver.solve(Job(self.cuts.milp)).x

    def pushed(self, cost: np.ndarray) -> np.ndarray | None:
        """A best point under another objective."""
        return self.solve(replace(self.milp, cost=cost, offset=0.0))

    def cheapest_like(self, x: np.ndarray) -> np.ndarray | None:
        """A best point that keeps the whole values of `x` in the blocks that decode a diagram."""
        slots = dict(hooks(self.model, lambda block: block.read_arcs or block.read_split))
        milp = self.milp
        kept = milp.integer & [slot_of(variable) in slots for variable in self.compiled.variables]
        lower, upper = np.where(kept, x, milp.lower), np.where(kept, x, milp.upper)
        return self.solve(replace(milp, lower=lower, upper=upper)) if kept.any() else None

    def inject(self, diagram: Diagram) -> Injection:
        """Give the variables a diagram's values, solving for those that no block assigns."""
        return inject(self.model, diagram, self.solve, self.compiled, 1, self.cuts.refusing)

    def decoded(self, x: np.ndarray) -> Diagram:
        """The diagram at a point, numbered as the model numbers it."""
        self.compiled.load(np.where(self.milp.integer, np.round(x), x))
        source = origin(self.model)
        try:
            return source.formulation.decode(self.model, source.problem)
        except InputError as error:
            raise AssertionError(
                f"{source.formulation.name} on {source.problem}: a point is no diagram. {error}"
            ) from error
