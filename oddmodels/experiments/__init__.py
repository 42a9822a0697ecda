"""Comparing formulations, solvers and heuristics: one call in a notebook, or a stored grid."""

import lazy_loader

# Worker processes import single modules of this package, and must not pay for the rest.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
