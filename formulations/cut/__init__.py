"""CUT1 and CUT2 of Alston, Validi and Hicks: trees on binary features, with no flow."""

from formulations.cut.connectivity import Connectivity, SeparatedConnectivity
from formulations.flowoct import flowoct
from formulations.formulation import Formulation

__all__ = ["Connectivity", "SeparatedConnectivity", "cut1", "cut2"]


def cut1(*, separated: bool = False) -> Formulation:
    """
    CUT1, for trees on binary features. Its slots are topology, splits, flow and objective.

    If `separated`, a connectivity constraint is added only when a point violates it.
    """
    block = SeparatedConnectivity if separated else Connectivity
    return flowoct().replace(flow=block(descendants=False)).named("cut1")


def cut2(*, separated: bool = False) -> Formulation:
    """CUT2, whose constraints also count the ends under a position. Otherwise it is `cut1`."""
    block = SeparatedConnectivity if separated else Connectivity
    return flowoct().replace(flow=block(descendants=True)).named("cut2")
