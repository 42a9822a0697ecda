"""
Whether time limits hold: a first run, `oddmodels fit` with 5 s, and each solver's overrun.

Run it in a fresh install, or its first run is not the install's first.
"""

from __future__ import annotations

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd

from benchmarks.common import arguments, run_jobs
from benchmarks.data import SHARED, names, parts
from oddmodels import Diagram, Problem, Skeleton, solve


def command(*words: object) -> tuple[subprocess.CompletedProcess, float]:
    began = time.perf_counter()
    line = [sys.executable, "-m", "oddmodels", *map(str, words)]
    done = subprocess.run(line, capture_output=True, text=True, check=True)
    return done, time.perf_counter() - began


def fit(name: str) -> dict:
    """Run the command, and recount its errors from the saved model."""
    path = SHARED / "data" / "uci" / f"{name}.csv"
    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder, "model.json")
        done, wall = command("fit", path, "--time-limit", 5, "--json", "--output", model)
        table = pd.read_csv(path, float_precision="round_trip")
        errors = (Diagram.load(model).predict(table.iloc[:, :-1]) != table.y).sum()
    result = json.loads(done.stdout)
    return {
        "set": name,
        "status": result["status"],
        "recount": errors == result["errors"],
        "wall": wall,
    }


def overrun(solver: str, name: str, rows: int, formulation: str, limit: float) -> dict:
    """A model that is too hard for its limit, and goes to the solver all the same."""
    X, y = (part[:rows] for part in parts(name)[0])
    soct = formulation == "soct"
    problem = Problem(X, y, "1-2" if solver == "gurobi" else "1-2-4-4-4")
    if soct:
        problem = problem.replace(skeleton=Skeleton.tree(2), splits="oblique")
    solve(problem, solver=None, iterations=1)
    began = time.perf_counter()
    result = solve(
        problem, formulation, solver=solver, time_limit=limit, presolve=False, search_share=0.02
    )
    over = time.perf_counter() - began - limit
    return {"solver": solver, "limit": limit, "over": over, "ran": result.solver_status is not None}


def main() -> None:
    args = arguments(__doc__)
    for name, flags in {"no rule": [], "a rule": ["--rules", "min_support(rows=10)"]}.items():
        first, second = (command("fit", "iris", *flags)[1] for _ in range(2))
        print(f"iris with {name}: {first:.2f} s, then {second:.2f} s")

    sets = names()[:2] if args.quick else names()[::3]
    fits = run_jobs(fit, [(name,) for name in sets], args.jobs, "fits")
    print(f"fit: {fits.recount.sum()} of {len(fits)} right, longest {fits.wall.max():.1f} s")
    print(fits.status.value_counts().to_dict())

    sizes = [("pima-indians-diabetes", 60, "odd", 1), ("pima-indians-diabetes", 384, "odd", 5)]
    sizes += [("spambase", 1000, "odd", 10), ("pima-indians-diabetes", 384, "soct", 3)]
    cases = [(solver, *size) for solver in ("highs", "scip", "cbc", "glpk") for size in sizes]
    cases += [("gurobi", "pima-indians-diabetes", 50, name, 1) for name in ("odd", "soct")]
    runs = run_jobs(overrun, cases[:: 8 if args.quick else 1], args.jobs, "overruns")
    print(
        runs.groupby("solver").agg(
            runs=("ran", "size"), solver_ran=("ran", "sum"), worst=("over", "max")
        )
    )
    print(f"beyond 10% + 2 s: {(runs.over > 0.1 * runs.limit + 2).sum()}")


if __name__ == "__main__":
    main()
