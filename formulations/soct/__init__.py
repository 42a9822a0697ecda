"""S-OCT of Boutilier, Michini and Zhou: oblique trees through shattering cuts."""

from formulations.formulation import Formulation
from formulations.objective import Objective
from formulations.odd.oblique import NodeChoice, ObliqueSplits
from formulations.soct.routes import Routes
from formulations.soct.score import Score
from formulations.soct.shattering import FractionalShatteringCuts, ShatteringCuts
from formulations.soct.subproblem import HighsSeparator, Separator, Subproblem
from formulations.soct.topology import TreeTopology

__all__ = ["Routes", "Score", "ShatteringCuts", "Subproblem", "TreeTopology", "soct"]


def soct(
    *,
    big_m: NodeChoice = "auto",
    max_splits: int | None = None,
    cuts_per_node: int = 5,
    relaxation_cuts: int = 0,
    margin: float = 0.005,
    separator: Separator | None = None,
    fractional: bool = False,
) -> Formulation:
    """
    S-OCT, for oblique trees. Its slots are topology, flow, score, splits, shattering and objective.

    Parameters
    ----------
    big_m
        The nodes whose splits are big-M constraints: "none", "root", "last", "upper" (all but the
        last layer), "all" or a list. The others get shattering cuts. Only "none" needs no margin,
        and so proves "optimal". The default, "auto", stands for it.
    max_splits
        The most nodes that may split.
    cuts_per_node
        How many cuts to seek at each inseparable node in one round.
    relaxation_cuts
        Rounds of cuts on the LP relaxation before branching.
    margin
        The gap that big-M splits must leave, on features scaled to a unit range. It applies
        only to the nodes in `big_m`.
    separator
        Solves the subproblem; the default is highspy. See `oddmodels.pyomo_separator`.
    fractional
        Also seek cuts at fractional points: at the root, and on SCIP and Gurobi at every node.
    """
    block = FractionalShatteringCuts if fractional else ShatteringCuts
    cuts = block(big_m, cuts_per_node, relaxation_cuts, separator or HighsSeparator())
    return Formulation(
        "soct",
        {
            "topology": TreeTopology(max_splits),
            "flow": Routes(),
            "score": Score(),
            "splits": ObliqueSplits(margin, at=big_m),
            "shattering": cuts,
            "objective": Objective(),
        },
    )
