"""The diagrams that are nearly as good as the best: finding them, and the answer."""

from oddmodels.analysis.near.answer import NearOptimal
from oddmodels.analysis.near.listing import near_optimal

__all__ = ["NearOptimal", "near_optimal"]
