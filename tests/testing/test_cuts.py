"""Each kind of cut is held to its own promise."""

import pyomo.environ as pyo
import pytest

import oddmodels as om
from oddmodels.testing import check_formulation, tiny_problem
from tests.cases import xor


def checked(method, cuts, problem):
    members = {"restricts": False, "build": lambda *_: None, method: staticmethod(cuts)}
    mine = om.odd_threshold().remove("pairs").add(mine=type("Mine", (), members)())
    check_formulation(mine, problems=[problem])


def one_node_errs(b, model, problem):
    """True of XOR."""
    yield model.flow.mismatch >= 0.5 * (1 - model.topology.used[1] - model.topology.used[2])


def wrong_at_fractions(b, model, problem):
    used = model.topology.used
    if any(0.01 < v.value < 0.99 for v in model.component_data_objects(pyo.Var)):
        yield used[1] + used[2] <= 0


def real_root(b, model, problem):
    """The root need not pass all rows to its positive side."""
    yield model.splits.always[0] <= 0


def one_of_two_optima(b, model, problem):
    """Either feature may be at the root of XOR, but each cut takes one of them away."""
    for (u, _, _), chosen in model.splits.at_most.items():
        if u == 0 and chosen.value > 0.4:
            yield chosen <= 0


@pytest.mark.slow
def test_valid_cuts_pass():
    checked("strengthen", one_node_errs, xor("1-2", alpha=0.1))
    checked("dominate", real_root, xor("1-2", alpha=0.1))


@pytest.mark.parametrize("cuts", [real_root, wrong_at_fractions])
def test_a_strengthening_cut_may_remove_no_integer_point(cuts):
    with pytest.raises(AssertionError, match="`strengthen` of 'mine' removes an integer point"):
        checked("strengthen", cuts, xor("1-2", alpha=0.1))


def test_dominance_cuts_must_keep_one_optimum_between_them():
    with pytest.raises(AssertionError, match="`dominate` of 'mine' remove every optimum"):
        checked("dominate", one_of_two_optima, xor("1-2", alpha=0.1))


def test_a_block_that_gave_no_cut_is_not_passed_in_silence():
    with pytest.warns(UserWarning, match="`strengthen` of 'mine' gave no cut"):
        checked("strengthen", lambda *_: None, tiny_problem(0, "1", rows=4))
