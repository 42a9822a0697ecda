"""
The exact search under rules and objectives. docs/proofs-under-rules.md gives the arguments.

`demands` states all that a wanted diagram must meet as linear rows. For each size, `pricing` moves
the rows into the costs of the plain search, and `enumeration` goes through what that leaves open,
in the kernels of `descent`, `bounds` and `stumps`. `search` holds the two together.
"""

from oddmodels.exact.ruled.engine import kernel_calls, prepare, prove

__all__ = ["kernel_calls", "prepare", "prove"]
