"""The diagrams that are nearly as good as the best: finding them, and the answer."""

from oddmodels.near.answer import NearOptimal
from oddmodels.near.listing import near_optimal

__all__ = ["NearOptimal", "near_optimal"]
