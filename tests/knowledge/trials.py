"""Random tiny problems with monotone rules, pinned splits or subsets, held against the truth."""

import dataclasses
import itertools
import math
import random
import warnings

import pandas as pd

import oddmodels as om
from oddmodels import rules
from tests.knowledge.truth import Case, Grid, optimum
from tests.truth.trials import Trial

KINDS = ("monotone", "pinned", "subsets")
SHAPES = [((1, 2), True), ((1, 2), False), ((1, 1, 1), False), ((1, 2, 1), False)]
LARGER = [((1, 2, 4), True), ((1, 2, 2), False)]


@om.rule
def low_thresholds(t, problem, column, value, most):
    yield sum(t.threshold_at_most[v, column, value] for v in problem.skeleton.nodes) <= most


def draw(kind, seed):
    rng = random.Random(f"{kind}{seed}")
    samples, is_large = rng.randint(7, 11), rng.random() < 0.15
    widths, is_tree = rng.choice(LARGER if is_large else SHAPES)

    def column(values):
        return rng.sample([*values, *rng.choices(values, k=samples - len(values))], samples)

    columns = {"a": column([0, 1, 3] if is_large else [0, 1, 3, 4][: rng.randint(3, 4)])}
    second = "colour" if kind == "subsets" else rng.choice(["b", "b", "gappy", "colour"])
    categories = ["blue", "green", "red", "white", "yellow"]
    most = 4 if is_large or len(widths) > 2 else 5
    values = {
        "b": [0, 2] if is_large else [0, 2, 5],
        "gappy": [1, 2, None],
        "colour": categories[: rng.randint(4, most) if kind == "subsets" else rng.randint(2, 3)],
    }[second]
    if second == "colour" and rng.random() < 0.25:
        values[-1] = None
    columns[second] = column(values)
    y = column(["p", "q", "r"][: 3 if rng.random() < 0.25 and not is_large else 2])
    case = Case(columns, y, widths, is_tree, rng.choice([0, 0.01, 0.04]), kind == "subsets")
    case.fine = len(widths) == 2 and rng.random() < 0.5
    numeric = [name for name in columns if not case.is_category(name)]
    if kind == "monotone" or rng.random() < 0.2:
        for name in rng.sample(numeric, rng.randint(1, len(numeric))):
            case.monotone.append((name, rng.choice([1, -1]), rng.choice([None, None, y[0]])))
    if kind == "pinned" or rng.random() < 0.1:
        for node in rng.sample([0, 0, *range(min(sum(widths), 4))], rng.randint(1, 2)):
            case.pins[node] = rng.choice(numeric), rng.choice([-1, 0.25, 1, 1.5, 2, 2.75, 3])
        if rng.random() < 0.25:
            case.pins = dict(list(case.pins.items())[: rng.randint(0, 1)])
            case.caps.append((rng.choice(numeric), rng.choice([0.5, 1, 2]), rng.randint(0, 1)))
    return case


def problem_of(case):
    stated = [
        rules.monotone(name, "increasing" if sign > 0 else "decreasing", label)
        for name, sign, label in case.monotone
    ]
    stated += [rules.fixed_split(node, *pin) for node, pin in case.pins.items()]
    stated += [low_thresholds(*cap) for cap in case.caps]
    skeleton = om.Skeleton.tree(len(case.widths)) if case.is_tree else case.widths
    splits = "subsets" if case.subsets else "axis"
    X = pd.DataFrame(case.columns)
    return om.Problem(X, case.y, skeleton, split_cost=case.split_cost, splits=splits, rules=stated)


def broken_rules(case, diagram):
    """What a diagram's predictions and thresholds show. Its own thresholds join the grid."""
    tested = {
        u: (diagram.schema.names[j], node.split.threshold)
        for u, node in diagram.nodes.items()
        for j in node.split.features
    }
    own = {-1 - u: test for u, test in tested.items() if test[0] in case.columns}
    grid = Grid(dataclasses.replace(case, pins=case.pins | own))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of the unseen category
        labels = diagram.predict(pd.DataFrame(grid.points, columns=grid.names))
    leaves = [sum(2**k for k, p in enumerate(labels) if p == c) for c in case.classes]
    found = [f"not monotone: {rule}" for rule in case.monotone if grid.breaks(leaves, rule)]
    found += [f"node {u} is not pinned" for u, pin in case.pins.items() if tested.get(u) != pin]
    for column, value, most in case.caps:
        if sum(name == column and t <= value for name, t in tested.values()) > most:
            found.append(f"too many low thresholds of {column}")
    return found, grid.errors(leaves) / len(case.y) + case.split_cost * len(diagram.nodes)


def faults(case, result, truth, must_prove):
    found = []
    if result.diagram is not None:
        found, objective = broken_rules(case, result.diagram)
        found += ["the objective is not the diagram's"] * (abs(objective - result.objective) > 1e-9)
        found += ["it beats the truth"] * (objective < truth - 1e-9)
    if result.status == "optimal" and result.objective > truth + 1e-9:
        found.append(f"'optimal' at {result.objective}, but the truth is {truth}")
    if (result.status == "infeasible" and truth < math.inf) or (result.bound or 0) > truth + 1e-6:
        found.append(f"the bound {result.bound} is above the truth, {truth}")
    if must_prove and result.status not in ("optimal", "infeasible"):
        found.append(f"the status is {result.status}")
    return found


def run_trial(seed, solvers):
    """One problem: by the exact search, by the local search, and cold on two solvers."""
    kind, number = KINDS[seed % 3], seed // 3
    case = draw(kind, number)
    problem = problem_of(case)
    results = {"the exact search": om.solve(problem, time_limit=60, progress=False)}
    results["the local search"] = om.solve(problem, solver=None, iterations=3000, progress=False)
    pairs = list(itertools.combinations(solvers, 2)) or [solvers]
    for solver, formulation in zip(pairs[number % len(pairs)], ("odd-threshold", "odd-benders")):
        formulation = "odd-strengthened" if number % 7 == 0 else formulation
        way = {"start": None, "presolve": False} if number % 4 else {"presolve": False}
        seconds = 20 if sum(case.widths) < 4 else 1
        results[solver] = om.solve(
            problem, formulation, solver=solver, time_limit=seconds, progress=False, **way
        )
    known = results["the exact search"].objective
    truth = optimum(case, math.inf if known is None else known + 1e-6)
    wrong = [
        f"{way}: {fault}"
        for way, result in results.items()
        for fault in faults(case, result, truth, way == "the exact search")
    ]
    free = om.solve(problem.replace(rules=[], splits="axis"), progress=False).objective
    traits = [kind, "tree" if case.is_tree else "diagram"]
    traits += [f"{kind}: it changes the optimum"] * (abs(free - truth) > 1e-9)
    by_solvers = (results[solver].status for solver in results.keys() & solvers)
    traits += [f"{kind}: proven by both solvers"] * ({*by_solvers} <= {"optimal", "infeasible"})
    missed = (results["the local search"].objective or 0) > truth + 1e-9
    traits += ["the local search misses the optimum"] * missed
    return Trial(seed, traits, wrong, case, results["the exact search"])
