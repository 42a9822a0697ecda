"""Models under the plain treatment, beside plain Pyomo on the same solver. Times include builds."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import Any

import numpy as np
import pyomo.environ as pyo

import oddmodels as om
from benchmarks.common import arguments, run_jobs

INTERFACES = {
    "highs": "highs",
    "cbc": "cbc",
    "glpk": "glpk",
    "gurobi": "gurobi_direct",
    "scip": "scip_direct",
}
NODES, SIDES = (0, 1, 2), (0, 1)
LIMIT = 120


def tree(b: Any, model: Any, problem: om.Problem) -> None:
    """A tree of depth 2 for two classes and features from 0 to 9."""
    b.tests = pyo.Var(NODES, problem.features, within=pyo.Binary)
    b.threshold = pyo.Var(NODES, bounds=(-1, 10))
    b.label = pyo.Var((1, 2), SIDES, within=pyo.Binary)
    b.positive = pyo.Var(problem.rows, NODES, within=pyo.Binary)
    b.wrong = pyo.Var(problem.rows, bounds=(0, 1))
    b.one_feature = pyo.Constraint(NODES, rule=lambda b, u: sum(b.tests[u, :]) == 1)

    def takes(i: int, u: int, side: int) -> Any:
        return b.positive[i, u] if side else 1 - b.positive[i, u]

    @b.Constraint(problem.rows, NODES, SIDES)
    def on_its_side(b, i, u, side):
        beyond = sum(problem.X[i, j] * b.tests[u, j] for j in problem.features) - b.threshold[u]
        return (beyond if side else -beyond) >= 0.5 - 11 * (1 - takes(i, u, side))

    @b.Constraint(problem.rows, (1, 2), SIDES)
    def counted(b, i, u, side):
        right = b.label[u, side] if problem.y[i] else 1 - b.label[u, side]
        return b.wrong[i] >= takes(i, 0, u - 1) + takes(i, u, side) - 1 - right

    b.total = pyo.Objective(expr=sum(b.wrong.values()) / len(problem.rows))


class TreeWithStarts:
    build = staticmethod(tree)

    def assign(self, b: Any, model: Any, problem: om.Problem, routing: Any) -> None:
        for u, node in routing.diagram.nodes.items():
            for chosen in node.split.features:
                b.tests.set_values({(u, j): int(j == chosen) for j in problem.features})


def decode(model: Any, problem: om.Problem) -> om.Diagram:
    b = model.tree
    feature = {u: max(problem.features, key=lambda j: b.tests[u, j].value) for u in NODES}
    ends = {0: (1, 2)} | {u: [om.Leaf(round(v.value)) for v in b.label[u, :]] for u in (1, 2)}
    splits = {u: om.Split.axis(feature[u], b.threshold[u].value) for u in NODES}
    return problem.diagram({u: om.Node(splits[u], *ends[u]) for u in NODES})


def doubled_errors(b: Any, model: Any, problem: om.Problem) -> None:
    model.pairs.deactivate()
    model.flow.mismatch.expr = 2 * model.flow.mismatch.expr


def fixed_charge(b: Any, model: Any, problem: om.Problem) -> None:
    b.pays = pyo.Var(within=pyo.Binary)
    b.beyond_one = pyo.Constraint(expr=sum(model.topology.used.values()) <= 1 + 2 * b.pays)
    model.objective.total.expr += 0.1 * b.pays


MODELS: dict[str, Callable[[], om.Formulation]] = {
    "own": lambda: om.Formulation("own", {"tree": tree}, decode),
    "own, with assign": lambda: om.Formulation("own", {"tree": TreeWithStarts()}, decode),
    "stock, rewritten": lambda: om.odd_threshold().add(mine=doubled_errors),
    "stock, own objective": lambda: om.odd_threshold().add(mine=fixed_charge),
}


def problem_of(samples: int, seed: int) -> om.Problem:
    random = np.random.default_rng(seed)
    X, y = random.integers(0, 10, (samples, 3)), random.integers(0, 2, samples)
    return om.Problem(X, y, om.Skeleton.tree(2), split_cost=0.01)


def by_pyomo(problem: om.Problem, formulation: om.Formulation, solver: str) -> tuple[float, float]:
    began, model = time.perf_counter(), formulation.build(problem)
    options = {"threads": 1} if solver in ("highs", "gurobi") else {}
    pyo.assert_optimal_termination(
        pyo.SolverFactory(INTERFACES[solver]).solve(model, options=options)
    )
    objective = next(model.component_data_objects(pyo.Objective, active=True))
    return pyo.value(objective), time.perf_counter() - began


def run(name: str, solver: str, samples: int, seed: int) -> dict:
    formulation, problem = MODELS[name](), problem_of(samples, seed)
    by_pyomo(problem_of(6, 0), formulation, solver)  # both sides load their libraries first
    om.solve(problem_of(6, 0), formulation, solver=solver)
    truth, seconds = by_pyomo(problem, formulation, solver)
    result = om.solve(problem, formulation, solver=solver, time_limit=LIMIT)
    assert all(how.startswith("plain") for how in result.blocks.values())
    proven = result.status == "optimal" and abs(result.objective - truth) < 1e-5
    case = {"model": name, "solver": solver, "samples": samples, "seed": seed}
    return case | {"pyomo": seconds, "ours": result.seconds, "proven": proven}


def main() -> None:
    args = arguments(__doc__)
    sizes = [(17, 0)] if args.quick else [(17, 0), (17, 1), (24, 2)]
    cases = [(name, solver, *size) for name in MODELS for solver in INTERFACES for size in sizes]
    table = run_jobs(run, cases, args.jobs, "plain_models")
    table["share"] = table.ours / (2 * table.pyomo + 1)
    print(table.to_string(float_format="{:.2f}".format))
    print(table.groupby("solver")[["pyomo", "ours"]].sum().round(1))
    print(
        f"\n{table.proven.sum()} of {len(table)} proven at Pyomo's optimum; "
        f"{(table.share <= 1).sum()} within twice its time plus a second, at most "
        f"{table.share.max():.2f} of that; "
        f"{table.ours.sum():.0f} s against {table.pyomo.sum():.0f} s"
    )


if __name__ == "__main__":
    main()
