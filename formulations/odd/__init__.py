"""The Optimal Decision Diagram model of Florio et al. (2023), as given in Martins's thesis."""

from formulations.formulation import Formulation
from formulations.objective import Objective
from formulations.odd.axis import AxisSplits
from formulations.odd.flow import Flow
from formulations.odd.oblique import ObliqueSplits
from formulations.odd.splits import Splits
from formulations.odd.symmetry import Symmetry
from formulations.odd.topology import Topology

__all__ = ["AxisSplits", "Flow", "ObliqueSplits", "Splits", "Symmetry", "Topology", "odd"]


def odd(*, margin: float = 0.005) -> Formulation:
    """
    The published big-M model, for layered and tree skeletons and both kinds of split.

    Its slots are topology, flow, splits, symmetry and objective. `margin` is the gap that oblique
    splits must leave, on features scaled to a unit range.
    """
    return Formulation(
        "odd",
        {
            "topology": Topology(),
            "flow": Flow(),
            "splits": Splits(AxisSplits(), ObliqueSplits(margin)),
            "symmetry": Symmetry(),
            "objective": Objective(),
        },
    )
