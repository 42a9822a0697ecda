"""Big-M-free diagram models for axis-parallel splits."""

from formulations.formulation import Formulation
from formulations.objective import Objective
from formulations.odd.topology import Topology
from formulations.threshold.flow import CapacityFlow
from formulations.threshold.pairs import Pairs
from formulations.threshold.path_cuts import PathCuts
from formulations.threshold.root_bounds import RootBounds
from formulations.threshold.splits import ThresholdSplits
from formulations.threshold.symmetry import FirstArrival

__all__ = [
    "CapacityFlow",
    "FirstArrival",
    "Pairs",
    "PathCuts",
    "RootBounds",
    "ThresholdSplits",
    "odd_benders",
    "odd_strengthened",
    "odd_threshold",
]


def odd_threshold() -> Formulation:
    """
    ODD with ordered threshold indicators in place of big-M constraints.

    Its slots are topology, splits, flow, pairs, symmetry and objective.
    """
    return Formulation(
        "odd-threshold",
        {
            "topology": Topology(),
            "splits": ThresholdSplits(),
            "flow": CapacityFlow(),
            "pairs": Pairs(),
            "symmetry": FirstArrival(),
            "objective": Objective(),
        },
    )


def odd_benders() -> Formulation:
    """`odd_threshold` with the flow projected out, and restored sample by sample through cuts."""
    return odd_threshold().replace(flow=PathCuts()).named("odd-benders")


def odd_strengthened(*, benders: bool = True) -> Formulation:
    """
    The threshold model with cuts from exact subtrees under the root, in the slot root_bounds.

    It builds on `odd_benders`, whose LP is small, or with ``benders=False`` on `odd_threshold`.
    The cuts take the place of the slot pairs, whose dense constraints would slow every round.
    """
    base = odd_benders() if benders else odd_threshold()
    return base.remove("pairs").add(root_bounds=RootBounds()).named("odd-strengthened")
