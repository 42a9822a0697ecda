"""Solving a case of `planes` in a randomly chosen way, and judging the result."""

from __future__ import annotations

import random
import time
import traceback
from dataclasses import dataclass

import oddmodels as om
from tests.truth.planes import PlaneCase, objective_of, optimum, random_planes

MARGIN = 0.005
FORMULATIONS = {
    "auto": "auto",
    "soct none": om.soct(big_m="none"),
    "soct fractional": om.soct(big_m="none", fractional=True, relaxation_cuts=2),
    "soct root": om.soct(big_m="root"),
    "oct-h": om.oct_h(),
    "odd": om.odd(),
}
_SHARES = (3, 3, 1, 1, 1, 1)


@dataclass
class PlaneTrial:
    seed: int
    case: PlaneCase
    traits: list[str]
    result: om.Result | None
    faults: list[str]
    cpu: float


def plane_faults(case: PlaneCase, result: om.Result) -> list[str]:
    """What is false in a result. A bound that names a margin is held to the trees that leave it."""
    if result.diagram is None:
        return [f"{result.status}, though a bare leaf is a solution"]
    has_margin = "margin" in result.bound_covers
    least, worth = optimum(case, MARGIN * has_margin), objective_of(case, result.diagram)
    bound, claims_optimum = result.bound or 0, result.status.startswith("optimal")
    checks = {
        f"reports {result.objective} for a diagram worth {worth}": (
            abs(result.objective - worth) > 1e-9
        ),
        f"the bound {bound} is above the optimum {least}": bound > least + 1e-6,
        f"{result.status} at {worth}, above {least}": claims_optimum and worth > least + 1e-6,
        f"{result.status} by a bound on {result.bound_covers}": (
            claims_optimum and has_margin != (result.status == "optimal_within_margin")
        ),
    }
    return [fault for fault, holds in checks.items() if holds]


def run_plane_trial(seed: int, solvers: list[str], seconds: float = 20) -> PlaneTrial:
    case, pick = random_planes(seed), random.Random(seed)
    (name,) = pick.choices(list(FORMULATIONS), _SHARES)
    options = {"start": pick.choice(["search", None]), "presolve": pick.random() < 0.5}
    options["solver"] = pick.choice(solvers)
    traits = [f"{key}: {value}" for key, value in options.items()]
    traits += [f"formulation: {name}", f"shape: {case.shape}", f"gap: {case.gap:.0e}"]
    traits += [f"depth: {case.depth}", f"features: {case.X.shape[1]}"]
    tree, began = om.Skeleton.tree(case.depth), time.process_time()
    problem = om.Problem(case.X, case.y, tree, splits="oblique", split_cost=case.split_cost)
    try:
        result = om.solve(problem, FORMULATIONS[name], time_limit=seconds, **options)
    except Exception:
        return PlaneTrial(seed, case, traits, None, [traceback.format_exc()], 0.0)
    cpu, found = time.process_time() - began, result.objective < optimum(case) + 1e-6
    kind = "with a margin" if name in ("soct root", "oct-h", "odd") else "with cuts alone"
    traits.append(f"outcome {kind}: {result.status}, optimum {'found' if found else 'missed'}")
    return PlaneTrial(seed, case, traits, result, plane_faults(case, result), cpu)
