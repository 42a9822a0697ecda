"""Other programs read the files of `write_model`."""

import re
import subprocess

import pytest

import oddmodels as om
from oddmodels.testing import brute_force
from tests.cases import noise
from tests.needs import need_solver


@pytest.mark.parametrize(("suffix", "flag"), [("lp", "--lp"), ("MPS", "--freemps")])
def test_glpk_solves_a_written_model_and_writing_is_silent(suffix, flag, tmp_path, caplog):
    need_solver("glpk")
    problem, path = noise(7, 1, split_cost=0.05), tmp_path / f"model.{suffix}"
    om.write_model(om.odd_threshold().build(problem), path)
    assert not caplog.records
    subprocess.run(["glpsol", flag, path, "-o", tmp_path / "out"], check=True, capture_output=True)
    value = re.search(r"Objective:.*= (\S+)", (tmp_path / "out").read_text())[1]
    assert float(value) == pytest.approx(brute_force(problem)[0])
