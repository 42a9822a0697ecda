"""Building an ODD model and handing it to HiGHS, against plain rule-based Pyomo."""

from __future__ import annotations

import time

import numpy as np
import pyomo.environ as pyo
from pyomo.contrib.solver.common.factory import SolverFactory

from benchmarks.common import arguments, run_jobs
from formulations.building.compiled import Compiled
from formulations.building.linear import collector_paused
from formulations.odd.graph import Graph
from oddmodels import Problem, odd
from oddmodels.core.geometry.encoding import centred
from oddmodels.core.ranks import Ranks
from oddmodels.solvers.highs import load

CONSTRAINTS_PER_ROW = 229  # on 1-2-4-4-4 with two classes


def plain(problem: Problem) -> pyo.ConcreteModel:
    """The same model as one would write it from the paper, with ordinary rules and sums."""
    g, R, S, F = Graph(problem), problem.rows, (0, 1), problem.features
    N, layers, ranks = g.nodes, problem.skeleton.layers, Ranks(problem.X)
    X, gap = centred(ranks.rank), 1 / max(ranks.top)
    M, L = np.abs(X).max(axis=1) + 0.5 + gap, range(len(layers))
    m = pyo.ConcreteModel()
    m.d, m.y, m.e = (pyo.Var(*index, within=pyo.Binary) for index in ([N], [g.arcs], [N, F]))
    m.w, m.z = pyo.Var(R, N, S, bounds=(0, 1)), pyo.Var(R, g.arcs, bounds=(0, 1))
    m.turn = pyo.Var(R, L, within=pyo.Binary)
    m.a, m.b = pyo.Var(N, F, bounds=(-1, 1)), pyo.Var(N, bounds=(-(1 + gap) / 2, (1 + gap) / 2))
    m.d[0].setlb(1)

    def into(v):
        return sum(m.y[u, s, v] for u, s in g.sources[v])

    def plane(m, i, u, s):
        score = sum(X[i, j] * m.a[u, j] for j in F) - m.b[u]
        return (-score if s else score) <= M[i] * (1 - m.w[i, u, s]) - gap / 2

    def conserved(m, i, v):
        entering = sum(m.z[i, u, s, v] for u, s in g.sources[v]) if v else 1
        return m.w[i, v, 0] + m.w[i, v, 1] == entering

    def one_side(m, i, k, s):
        return sum(m.w[i, u, s] for u in layers[k]) <= (m.turn[i, k] if s else 1 - m.turn[i, k])

    pairs = [(u, v) for u, s, v in g.arcs if s == 0]
    families = [
        ([N, S], lambda m, u, s: sum(m.y[u, s, v] for v in g.targets[u, s]) == m.d[u]),
        ([N[1:]], lambda m, v: m.d[v] <= into(v)),
        ([pairs], lambda m, u, v: m.y[u, 0, v] + m.y[u, 1, v] <= (m.d[v] if v in N else 1)),
        ([R, N], conserved),
        (
            [R, N, S],
            lambda m, i, u, s: m.w[i, u, s] == sum(m.z[i, u, s, v] for v in g.targets[u, s]),
        ),
        ([R, g.arcs], lambda m, i, u, s, v: m.z[i, u, s, v] <= m.y[u, s, v]),
        ([R, L, S], one_side),
        ([N], lambda m, u: sum(m.e[u, j] for j in F) <= m.d[u]),
        ([N, F], lambda m, u, j: m.a[u, j] <= m.e[u, j]),
        ([N, F], lambda m, u, j: m.a[u, j] >= -m.e[u, j]),
        ([R, N, S], plane),
        ([[v for layer in layers for v in layer[1:]]], lambda m, v: into(v - 1) >= into(v)),
        (
            [pairs],
            lambda m, u, v: (
                m.y[u, 0, v] + sum(m.y[u, 1, w] for w in g.targets[u, 1] if w <= v) <= 1
            ),
        ),
    ]
    for number, (index, rule) in enumerate(families):
        m.add_component(f"c{number}", pyo.Constraint(*index, rule=rule))
    ends = [(i, *arc) for i in R for arc in g.arcs if arc[2] in g.leaves]
    mismatch = sum(problem.cost[key[0], key[3] - len(N)] * m.z[key] for key in ends)
    m.total = pyo.Objective(expr=mismatch + sum(problem.node_cost[v] * m.d[v] for v in N))
    return m


def measure(way: str, constraints: int) -> dict:
    """Time one way, in a process of its own."""
    random, rows = np.random.default_rng(0), constraints // CONSTRAINTS_PER_ROW
    problem = Problem(random.normal(size=(rows, 10)), random.integers(0, 2, rows))
    interface, formulation = SolverFactory("highs"), odd()
    interface.available()
    began = time.perf_counter()
    if way == "plain":
        interface.set_instance(plain(problem))
        highs = interface._solver_model
    else:
        with collector_paused():  # as `solve` does
            model = formulation.build(problem)
            highs = load(Compiled(model).milp)
    seconds = time.perf_counter() - began
    return {"way": way, "rows": highs.getNumRow(), "nonzeros": highs.getNumNz(), "seconds": seconds}


def main() -> None:
    base = 5_000 if arguments(__doc__).quick else 100_000
    cases = [("plain", base), ("ours", base)] * 3 + [("ours", 3 * base), ("ours", 5 * base)]
    runs = [run_jobs(measure, [case], 1, "build").iloc[0] for case in cases]
    assert runs[0].rows == runs[1].rows, "the models differ"
    assert abs(runs[0].nonzeros / runs[1].nonzeros - 1) < 0.001, "the models differ"
    theirs, ours = (float(np.median([run.seconds for run in runs[first:6:2]])) for first in (0, 1))
    print(f"{runs[0].rows:,} constraints: plain {theirs:.2f} s, ours {ours:.2f} s")
    print(f"ratio: {theirs / ours:.1f}")
    for run in runs[6:]:
        growth = run.seconds / run.rows / (ours / runs[1].rows)
        print(
            f"{run.rows:,} constraints: {run.seconds:.2f} s, {growth:.2f}x the time per constraint"
        )


if __name__ == "__main__":
    main()
