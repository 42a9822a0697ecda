"""
One solve under a cap on the address space, in a process of its own. It prints a line of JSON.

    python -m tests.runtime.capped ENGINE WHEN MB SECONDS

The cap leaves MB more than the process has mapped. WHEN is "cold" to set it before any solve has
loaded its libraries, "warm" to set it after a small solve, or "during" to set it once the engine is
at work. If the ENGINE is a solver, it is the solver's process that gets the cap.
"""

import contextlib
import json
import sys
import threading
import traceback
from dataclasses import dataclass, field

import numpy as np
import psutil

import oddmodels as om

SPLIT_COST = 1e-5
SOLVERS = ("highs", "scip", "cbc", "glpk")
_MILP = {"formulation": "odd", "presolve": False, "iterations": 100}


@dataclass(frozen=True)
class Engine:
    """The `path` of its code, and a problem and options with which it runs but cannot finish."""

    path: str
    samples: int = 20_000
    settings: dict = field(default_factory=dict)
    options: dict = field(default_factory=dict)


ENGINES = {
    "exact": Engine("exact/attempt"),
    "ruled": Engine("exact/ruled/search", 2_000, {"rules": [om.rules.feature_budget(8)]}),
    "squared": Engine("exact/attempt"),
    "near": Engine("exact/ruled/search"),
    "search": Engine("warmstart/driver", options={"solver": None, "presolve": False}),
    "oblique": Engine("warmstart/driver", settings={"splits": "oblique"}, options={"solver": None}),
    "build": Engine("building/assembly", 800, {"splits": "oblique"}, _MILP | {"presolve": True}),
    **{name: Engine("", 200, {}, _MILP | {"solver": name}) for name in SOLVERS},
}


def planted(name, samples, features=20, depth=4, noise=0.1):
    """A problem, its labels, and the objective of the three splits that made most of them."""
    random = np.random.default_rng(0)
    X = random.random((samples, features))
    clean = np.where(X[:, 0] < 0.5, X[:, 1] >= 0.3, X[:, 2] >= 0.8) * 1
    y = clean ^ (random.random(samples) < noise)
    kind = om.RegressionProblem if name == "squared" else om.Problem
    problem = kind(X, y, om.Skeleton.tree(depth), split_cost=SPLIT_COST, **ENGINES[name].settings)
    if name == "squared":
        clean = np.where(clean, y[clean == 1].mean(), y[clean == 0].mean())
    return problem, y, objective(name, clean, y, 3)


def objective(name, predicted, y, nodes):
    """Of labels 0 and 1, the mean square is the error rate."""
    return (
        np.mean((predicted - y) ** 2) / (y.var() if name == "squared" else 1) + SPLIT_COST * nodes
    )


def warm_up(name):
    """Load all that the engine needs, on a problem that it soon finishes."""
    problem = planted(name, 24, 3, 1 if name in ("build", *SOLVERS) else 2, noise=0.3)[0]
    om.solve(problem, solver=None, presolve=False, iterations=5, time_limit=600)
    if name == "near":
        om.near_optimal(problem, 0, 1, time_limit=600)
    elif name not in ("search", "oblique", *SOLVERS):
        om.solve(problem, time_limit=600, **ENGINES[name].options)


def cap(process, megabytes):
    limit = process.memory_info().vms + megabytes * 2**20
    process.rlimit(psutil.RLIMIT_AS, (limit, psutil.RLIM_INFINITY))


def is_at_work(name):
    if name in ("cbc", "glpk"):  # these take most of their memory at once
        return any(child.name() in ("cbc", "glpsol") for child in capped_processes(name))
    if name in SOLVERS:  # past its start-up
        return sum(child.cpu_times().user for child in capped_processes(name)) > 1.5
    stacks = map(traceback.walk_stack, sys._current_frames().values())
    return any(ENGINES[name].path in at.f_code.co_filename for stack in stacks for at, _ in stack)


def capped_processes(name):
    return psutil.Process().children(recursive=True) if name in SOLVERS else [psutil.Process()]


def cap_at_work(name, megabytes, reports, before, ended):
    """Once the engine has been seen at work a few times, note what is known and set the cap."""
    sightings = 0
    while not ended.wait(0.02):
        with contextlib.suppress(MemoryError, psutil.Error):
            if sightings < 5:
                sightings += is_at_work(name)
                before.update(reports[-1] if reports else {}, reached=sightings == 5)
            else:  # again and again, or the next engine would go on in what this one has freed
                for process in capped_processes(name):
                    cap(process, megabytes)


def solve_capped(name, when, megabytes, seconds):
    problem, y, planted_objective = planted(name, ENGINES[name].samples)
    this, reports, before = psutil.Process(), [], {}
    ended = threading.Event()
    watcher = threading.Thread(
        target=cap_at_work, args=(name, megabytes, reports, before, ended), daemon=True
    )
    if when == "during":
        cap(this, 8000)  # so that a solver's process inherits a cap, as under `ulimit -v`
        watcher.start()
    else:
        cap(this, megabytes)

    def report(progress):
        reports.append({"objective": progress.objective, "bound": progress.bound})

    if name == "near":
        result = om.near_optimal(problem, time_limit=seconds)
        diagram, said = result[0], {"objective": result.objectives[0]}
    else:
        result = om.solve(problem, time_limit=seconds, progress=report, **ENGINES[name].options)
        keys = ("status", "objective", "bound", "notes")
        diagram, said = result.diagram, {key: getattr(result, key) for key in keys}

    ended.set()
    if when == "during":
        watcher.join()
    this.rlimit(psutil.RLIMIT_AS, (psutil.RLIM_INFINITY,) * 2)
    worth = objective(name, diagram.predict(problem.X), y, len(diagram.nodes))
    truth = {"worth": worth, "planted": planted_objective, "before": before}
    return said | truth | {"stop": result.stop_reason}


if __name__ == "__main__":
    name, when, megabytes, seconds = sys.argv[1:]
    if when != "cold":
        warm_up(name)
    print(json.dumps(solve_capped(name, when, int(megabytes), float(seconds))))
