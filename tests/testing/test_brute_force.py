"""The public brute force against the independent one."""

import pytest

from oddmodels.testing import brute_force
from tests.truth import as_drawing, as_problem, random_case, truth


@pytest.mark.parametrize("seed", range(1, 25))
def test_rules_objectives_and_predicates(seed):
    case = random_case(
        seed,
        skeletons=[1, "1-1"] if seed % 4 == 1 else [2, "1-2", "1-1-1", "1-2-1"],
        rows=(4, 4),
        rules=seed % 2,
        objective=seed % 3 == 0,
        blocks=seed % 4 == 1,
        oblique=seed % 8 == 2,
    )

    def allows(diagram, _):
        return case.allows(as_drawing(case, diagram))

    optimum, best = brute_force(as_problem(case), allows if case.blocks else None)
    assert optimum == pytest.approx(truth(case).optimum)
    assert best is None or case.value(as_drawing(case, best)) == pytest.approx(optimum)
