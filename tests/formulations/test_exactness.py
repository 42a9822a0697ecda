"""Every formulation, on every solver, against brute force."""

import functools

import pytest

import oddmodels as om
from oddmodels.testing import brute_force, check_formulation, random_diagram, tiny_problem
from oddmodels.testing.cases import expect_optimum
from oddmodels.testing.formulations import problems_for
from tests.cases import PRESETS, SOLVERS, VARIANTS, milp_only


@functools.cache
def cases(name, count, seed):
    problems = problems_for(VARIANTS[name], count, seed, rows=5)
    return [(problem, brute_force(problem)[0]) for problem in problems]


def agree(name, solver, count, seed):
    for number, (problem, optimum) in enumerate(cases(name, count, seed)):
        for start in (None, random_diagram(problem, number)):
            result = milp_only(problem, VARIANTS[name], solver=solver, start=start)
            expect_optimum(result, optimum, f"problem {number}")
            assert result.start != "rejected"
            assert not result.notes


@pytest.mark.parametrize("name", VARIANTS)
def test_optimum_equals_brute_force(name, solver):
    agree(name, solver, count=2, seed=100 + 2 * SOLVERS.index(solver))


@pytest.mark.slow
@pytest.mark.parametrize("name", VARIANTS)
def test_optimum_equals_brute_force_on_two_dozen_problems(name, solver):
    agree(name, solver, count=24, seed=0)


@pytest.mark.parametrize("name", PRESETS)
def test_presets_pass_the_public_suite(name):
    check_formulation(PRESETS[name], problems=4 if name == "odd" else 1)


@pytest.mark.parametrize("name", ["odd", "odd-threshold", "odd-benders"])
@pytest.mark.parametrize("skeleton", ["1-2-4-4-4", "1-3-2-3", "1-1-2", om.Skeleton.tree(3), "1"])
def test_any_diagram_survives_symmetry_breaking(name, skeleton):
    for splits in ("axis", "oblique") if name == "odd" else ("axis",):
        problem = tiny_problem(5, skeleton, splits=splits, rows=8)
        model = PRESETS[name].build(problem)
        for seed in range(20):
            diagram = random_diagram(problem, seed)
            report = om.inject(model, diagram)
            assert report.objective == pytest.approx(problem.objective(diagram)), report
            assert report.completed == 0
            decoded = PRESETS[name].decode(model, problem)
            assert list(decoded.predict(problem.X)) == list(diagram.predict(problem.X))


@pytest.mark.parametrize("name", ["odd", "odd-threshold"])
def test_a_skeleton_that_narrows(name):
    for seed in range(3):
        problem = tiny_problem(seed, "1-2-1", rows=7, alpha=0.03)
        expect_optimum(milp_only(problem, name), brute_force(problem)[0], name)
