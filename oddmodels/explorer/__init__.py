"""
A Dash application in which to watch a diagram being built, searched and proven.

It carries on the explorer of Martins (2023, chapter 5), and holds no algorithm of its own.
"""

from oddmodels.explorer.server import Explorer, explore

__all__ = ["Explorer", "explore"]
