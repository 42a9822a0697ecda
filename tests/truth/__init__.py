"""
The truth about tiny problems, from code that shares nothing with the product.

Only `translate`, `extensions` and `trials` import the product, to state cases to it::

    case = random_case(seed, rules=2, objective=True)
    result = solve(as_problem(case))
    assert not faults(case, result)
"""

from tests.truth.case import Case, Demand, Drawing, Form, Piece, Row
from tests.truth.generate import SKELETONS, random_case
from tests.truth.translate import as_diagram, as_drawing, as_problem
from tests.truth.verdict import Truth, faults, truth

__all__ = [
    "SKELETONS",
    "Case",
    "Demand",
    "Drawing",
    "Form",
    "Piece",
    "Row",
    "Truth",
    "as_diagram",
    "as_drawing",
    "as_problem",
    "faults",
    "random_case",
    "truth",
]
