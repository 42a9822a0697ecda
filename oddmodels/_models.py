"""The public names that live in `formulations` and need Pyomo."""

from formulations.block import Block
from formulations.flowoct import flowoct, flowoct_benders
from formulations.flowoct.binarise import binarise
from formulations.formulation import Formulation
from formulations.oct import oct, oct_h
from formulations.odd import odd
from formulations.soct import soct
from formulations.terms import terms
from formulations.threshold import odd_benders, odd_threshold

__all__ = [
    "Block",
    "Formulation",
    "binarise",
    "flowoct",
    "flowoct_benders",
    "oct",
    "oct_h",
    "odd",
    "odd_benders",
    "odd_threshold",
    "soct",
    "terms",
]
