"""BinOCT of Verwer and Zhang: a tree model in which no binary variable belongs to a sample."""

from formulations.binoct.errors import ClassErrors
from formulations.binoct.shares import Shares
from formulations.binoct.splits import BitSplits
from formulations.formulation import Formulation
from formulations.objective import Objective
from formulations.soct.topology import TreeTopology

__all__ = ["BitSplits", "ClassErrors", "Shares", "binoct"]


def binoct() -> Formulation:
    """BinOCT, for axis-parallel trees. It has the slots of `oct`."""
    return Formulation(
        "binoct",
        {
            "topology": TreeTopology(),
            "flow": Shares(),
            "score": ClassErrors(),
            "splits": BitSplits(),
            "objective": Objective(),
        },
    )
