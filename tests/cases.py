"""Small named problems, and the lists that parametrise tests."""

import numpy as np
import pytest

import oddmodels as om
from oddmodels.data import load_dataset
from tests.needs import need_solver

SOLVERS = ["highs", "cbc", "glpk", "gurobi", "scip"]

PRESETS = {
    "odd": om.odd(),
    "odd-threshold": om.odd_threshold(),
    "odd-benders": om.odd_benders(),
    "soct": om.soct(),
    "oct": om.oct(),
    "oct-h": om.oct_h(),
    "flowoct": om.flowoct(),
    "flowoct-benders": om.flowoct_benders(),
}

VARIANTS = PRESETS | {
    "odd without symmetry": om.odd().remove("symmetry"),
    "soct none": om.soct(big_m="none"),
    "soct root": om.soct(big_m="root"),
    "soct last": om.soct(big_m="last"),
    "soct upper": om.soct(big_m="upper"),
    "soct all": om.soct(big_m="all"),
    "soct list": om.soct(big_m=[0, 2]),
    "soct relaxation": om.soct(big_m="none", relaxation_cuts=3),
}


@pytest.fixture(params=SOLVERS)
def solver(request):
    return need_solver(request.param)


def free_nodes(settings):
    return settings if "split_cost" in settings else {"alpha": 0} | settings


def xor(skeleton=2, **settings):
    shape = om.Skeleton.tree(skeleton) if isinstance(skeleton, int) else skeleton
    return om.Problem([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0], shape, **free_nodes(settings))


def column(x, y, depth=1, **settings):
    X = np.array(x, dtype=float)[:, None]
    return om.Problem(X, list(y), om.Skeleton.tree(depth), **free_nodes(settings))


def line(depth=1, **settings):
    return column([0, 1, 2, 3], "aabb", depth, **settings)


def bundled(name, skeleton, step=1, **settings):
    data = load_dataset(name)
    shape = om.Skeleton.tree(skeleton) if isinstance(skeleton, int) else skeleton
    return om.Problem(data.X[::step], data.y[::step], shape, **settings)


def noise(rows, skeleton="1-2-4", features=3, **settings):
    random = np.random.default_rng(0)
    shape = om.Skeleton.tree(skeleton) if isinstance(skeleton, int) else skeleton
    X, y = random.normal(size=(rows, features)), random.integers(0, 2, rows)
    return om.Problem(X, y, shape, **free_nodes(settings))


def milp_only(problem, formulation="odd", **options):
    return om.solve(
        problem, formulation, **{"start": None, "presolve": False, "time_limit": 120} | options
    )
