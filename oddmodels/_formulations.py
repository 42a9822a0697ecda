"""The public names that live in `formulations` and need Pyomo."""

from formulations.absolute import odd_absolute, odd_threshold_absolute
from formulations.binoct import binoct
from formulations.block import Block
from formulations.cut import cut1, cut2
from formulations.flowoct import flowoct, flowoct_accelerated, flowoct_benders
from formulations.flowoct.binarise import binarise
from formulations.formulation import Formulation
from formulations.oct import oct, oct_h
from formulations.odd import odd
from formulations.soct import soct
from formulations.terms import terms
from formulations.threshold import odd_benders, odd_strengthened, odd_threshold

__all__ = [
    "Block",
    "Formulation",
    "binarise",
    "binoct",
    "cut1",
    "cut2",
    "flowoct",
    "flowoct_accelerated",
    "flowoct_benders",
    "oct",
    "oct_h",
    "odd",
    "odd_absolute",
    "odd_benders",
    "odd_strengthened",
    "odd_threshold",
    "odd_threshold_absolute",
    "soct",
    "terms",
]
