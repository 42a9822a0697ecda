"""OCT and OCT-H of Bertsimas and Dunn (2017)."""

from formulations.formulation import Formulation
from formulations.objective import Objective
from formulations.oct.assignment import Assignment
from formulations.oct.loss import Loss
from formulations.oct.splits import LeafAxisSplits, LeafObliqueSplits
from formulations.odd import AxisSplits, ObliqueSplits
from formulations.soct.topology import TreeTopology

__all__ = ["Assignment", "LeafAxisSplits", "LeafObliqueSplits", "Loss", "oct", "oct_h"]


def oct() -> Formulation:
    """OCT, for axis-parallel trees. Its slots are topology, flow, score, splits and objective."""
    return _with_splits("oct", LeafAxisSplits())


def oct_h(*, margin: float = 0.005) -> Formulation:
    """OCT-H, for oblique trees that leave `margin`. It has the slots of `oct`."""
    return _with_splits("oct-h", LeafObliqueSplits(margin))


def _with_splits(name: str, splits: AxisSplits | ObliqueSplits) -> Formulation:
    return Formulation(
        name,
        {
            "topology": TreeTopology(),
            "flow": Assignment(),
            "score": Loss(),
            "splits": splits,
            "objective": Objective(),
        },
    )
