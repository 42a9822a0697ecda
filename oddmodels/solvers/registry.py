"""Finding a solver by name."""

from __future__ import annotations

from typing import TYPE_CHECKING

from formulations.milp import Milp
from oddmodels.errors import InputError, SolverError, unknown
from oddmodels.runtime.registry import Registry
from oddmodels.solvers.base import Solver, shortfall
from oddmodels.solvers.generic import Generic, pyomo_solver_names

if TYPE_CHECKING:
    import pandas as pd

SOLVERS = Registry(
    "solver",
    "availability",
    {
        "highs": "oddmodels.solvers.highs:Highs",
        "cbc": "oddmodels.solvers.cbc:Cbc",
        "glpk": "oddmodels.solvers.glpk:Glpk",
        "gurobi": "oddmodels.solvers.gurobi:Gurobi",
        "scip": "oddmodels.solvers.scip:Scip",
    },
)

_SHOWN = ("start", "lazy_cuts", "node_cuts", "priorities", "threads", "seed", "quadratic", "sos")


def register_solver(plugin: Solver) -> None:
    """Make a plugin valid under its `name`, in calls, configs and grids."""
    SOLVERS.register(get_solver(plugin).name, plugin)


def solver_names() -> list[str]:
    """The names of the plugins, installed or not. Pyomo's own names work too."""
    return SOLVERS.names()


def get_solver(solver: str | Solver) -> Solver:
    """The plugin of this name, whether or not its solver is installed."""
    if isinstance(solver, str):
        if solver.lower() in SOLVERS.names() or solver in SOLVERS.names():
            solver = SOLVERS[solver if solver in SOLVERS.names() else solver.lower()]
        elif solver in pyomo_solver_names():
            return Generic(solver)
        else:
            raise InputError(unknown("solver", solver, solver_names()) + " Pyomo's names work too.")
    plugin = solver() if isinstance(solver, type) else solver
    if not isinstance(plugin, Solver):
        raise InputError(
            f"{solver!r} is no solver. Give a name, or an object with name, capabilities, "
            "availability() and solve()."
        )
    return plugin


def require_solver(solver: str | Solver) -> Solver:
    """The plugin, or a `SolverError` that says how to get the solver."""
    plugin = get_solver(solver)
    found = plugin.availability()
    if not found.installed:
        raise SolverError(
            f"The solver {plugin.name!r} is not installed. To get it: {found.how_to_get}. "
            "Or use 'highs', which comes with oddmodels."
        )
    if not found.licensed:
        raise SolverError(
            f"The solver {plugin.name!r} has no valid licence ({found.licence_note}). "
            "Renew it, or use 'highs'."
        )
    return plugin


def solver_for(milp: Milp) -> Solver:
    """HiGHS, or an installed solver that can take a model that HiGHS cannot."""
    for plugin in map(get_solver, ("highs", "scip", "gurobi")):
        found = None if shortfall(plugin, milp) else plugin.availability()
        if found and found.installed and found.licensed:
            return plugin
    return get_solver("highs")  # whose session says what to install


def solver_table() -> pd.DataFrame:
    """Each plugin: whether it is installed and licensed, what it can do, and how to get it."""
    import pandas as pd

    rows = []
    for name in solver_names():
        plugin = get_solver(name)
        found, can = plugin.availability(), plugin.capabilities
        rows.append(
            {
                "solver": name,
                "installed": found.installed,
                "licensed": found.installed and found.licensed,
                "version": found.version,
                **{what: getattr(can, what) for what in _SHOWN},
                "note": found.licence_note if found.installed else found.how_to_get,
            }
        )
    return pd.DataFrame(rows)
