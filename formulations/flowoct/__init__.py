"""FlowOCT of Aghaei, Gomez and Vayanos: the threshold model on a tree with binary features."""

from dataclasses import dataclass

import numpy as np

from formulations.building.stock import stock
from formulations.flowoct.equivalent_points import EquivalentPoints
from formulations.flowoct.path_bounds import PathBounds
from formulations.flowoct.polishing import Polishing
from formulations.formulation import Formulation
from formulations.objective import Objective
from formulations.odd.topology import Topology
from formulations.threshold import CapacityFlow, PathCuts, ThresholdSplits
from oddmodels.core import Problem
from oddmodels.errors import FormulationError

__all__ = [
    "BinarySplits",
    "EquivalentPoints",
    "PathBounds",
    "Polishing",
    "flowoct",
    "flowoct_accelerated",
    "flowoct_benders",
]


@stock
@dataclass(frozen=True)
class BinarySplits(ThresholdSplits):
    """With one threshold per feature, the indicator ``at_most[u, j, 1]`` is the paper's b."""

    def check(self, problem: Problem) -> None:
        super().check(problem)
        if not problem.skeleton.is_tree:
            raise FormulationError("it needs a tree skeleton. Give a depth, or use odd-threshold.")
        X = problem.X
        between = ((X.min(axis=0) < X) & (X.max(axis=0) > X)).any(axis=0)
        if between.any():
            raise FormulationError(
                f"it needs binary features, and {problem.schema.names[np.argmax(between)]!r} has "
                "more than two values. Use binarise(X), or odd-threshold, which takes any."
            )


def flowoct() -> Formulation:
    """FlowOCT, for trees on binary features. Its slots are topology, splits, flow and objective."""
    return Formulation(
        "flowoct",
        {
            "topology": Topology(double_arcs=True),
            "splits": BinarySplits(),
            "flow": CapacityFlow(),
            "objective": Objective(),
        },
    )


def flowoct_benders() -> Formulation:
    """FlowOCT with each sample's flow replaced by cuts."""
    return flowoct().replace(flow=PathCuts()).named("flowoct-benders")


def flowoct_accelerated() -> Formulation:
    """
    `flowoct_benders` as accelerated by Keegan, Forbes, Corry and Abolghasemi.

    It has the further slots path_bounds, polishing and equivalent_points. Any may be removed.
    """
    benders = flowoct_benders().named("flowoct-accelerated")
    return benders.add(
        path_bounds=PathBounds(), polishing=Polishing(), equivalent_points=EquivalentPoints()
    )
