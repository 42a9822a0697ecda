"""
The exact search under rules and objectives. docs/concepts/exact-search.md explains it.

`constraints` states all that a better diagram must meet as linear constraints. For each size,
`lagrangian` moves them into the costs of the plain search, and `enumeration` goes through what that
leaves open, in ``native/src/ruled``. `search` holds the two together, `stages` shares the work
between them, and `engine` runs all that beside the plain search.
"""

from oddmodels.exact.ruled.engine import prove

__all__ = ["prove"]
