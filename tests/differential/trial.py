"""One seeded model of a user's, solved by the library and by plain Pyomo on another solver."""

import dataclasses
import itertools
import math
import time
import traceback
from functools import partial
from random import Random

import numpy as np
import pyomo.environ as pyo

import oddmodels as om
from tests.differential import blank_page, reference
from tests.differential.edits import EDITS, SWITCHES, Cuts, Editor

SOLVERS = ["highs", "cbc", "glpk", "gurobi", "scip"]
TOLERANCE = 2e-5
TREATMENTS = ("plain", "solver", "checked", "lifted")

_AXIS = ["odd"] * 4 + ["odd_threshold"] * 5 + ["odd_benders", "odd_strengthened"]
_AXIS += ["oct", "oct", "binoct", "flowoct", "flowoct_accelerated", "cut1", "cut2"]
_OBLIQUE = ["odd", "odd", "oct_h", "soct"]
_KINDS = {"none": 1, "tighten": 9, "own variables": 7, "objective": 5, "loosen": 6}


@dataclasses.dataclass
class Trial:
    """What was solved and how, and what was wrong."""

    seed: int
    traits: list = dataclasses.field(default_factory=list)
    faults: list = dataclasses.field(default_factory=list)
    result: object = None
    truth: float | None = None
    cpu: float = 0.0


def run_trial(seed, solvers=SOLVERS, seconds=60):
    trial, random, since = Trial(seed), Random(f"differential {seed}"), time.process_time()
    solver = random.choice(solvers)
    start, presolve = random.choice(["search", "search", None]), random.random() < 0.7
    options = {"solver": solver, "start": start, "presolve": presolve, "seed": seed}
    options |= {"time_limit": seconds, "progress": False}
    others = [name for name in reference.INTERFACES if name != solver]
    random.shuffle(others)
    trial.traits += [f"solver: {solver}", f"start: {start}", f"presolve: {presolve}"]
    try:
        (_own_formulation if random.random() < 0.1 else _edits)(trial, random, options, others)
    except Exception:
        trial.faults.append(traceback.format_exc(limit=-5))
    if result := trial.result:
        told = " ".join(result.blocks.values())
        treatment = next((word for word in TREATMENTS if f"{word}:" in told), "nothing added")
        trial.traits += [f"status: {result.status}", f"treatment: {treatment}"]
    trial.cpu = time.process_time() - since
    return trial


def _problem(trial, random, skeletons, with_rules):
    task = random.choice(["classes"] * 3 + ["decisions", "regression"])
    count, top = random.randint(5, 7 if task != "regression" else 6), random.choice([1, 3, 3])
    X = np.array([[random.randint(0, top) for _ in range(2)] for _ in range(count)])
    X[:2] = [[0, 0], [top, top]]
    skeleton = random.choice(skeletons[:3] if task == "regression" else skeletons)
    skeleton = om.Skeleton.tree(skeleton) if isinstance(skeleton, int) else skeleton
    settings = random.choice([{"alpha": 0.05}, {"split_cost": 0.03}, {"split_cost": 0.15}])
    if with_rules and random.random() < 0.25:
        rules = [om.rules.node_budget(1), om.rules.min_support(2)]
        rules += [om.rules.max_share(0, 0.3)] * 2 * (task != "regression")
        settings["rules"] = [random.choice(rules)]
    if with_rules and task != "regression" and random.random() < 0.08:
        settings["splits"] = "oblique"
    trial.traits += [f"task: {task}"]
    if task == "decisions":
        costs = [[random.randint(-3, 3) / 4 for _ in range(2)] for _ in range(count)]
        return om.Problem.from_costs(X, costs, skeleton, **settings)
    y = [0, 1] + [random.randint(0, 2 if random.random() < 0.3 else 1) for _ in range(count - 2)]
    if task == "classes":
        return om.Problem(X, y, skeleton, **settings)
    y = [3 * value + random.randint(0, 2) for value in y]
    return om.RegressionProblem(X, y, skeleton, loss="absolute", **settings)


def _stock(random, problem):
    """A stock formulation for the problem, and the terms that an edit may use with it."""
    names = _OBLIQUE if problem.splits == "oblique" else _AXIS
    names = ["odd_absolute", "odd_threshold_absolute"] if problem.loss else names
    wanted = ["used", "used", "predicts", "predicts", "visits", "uses", "tests", "arc"]
    while True:
        name, terms = random.choice(names), random.sample(wanted, 2)
        formulation = getattr(om, name)()
        asked = sorted(set(terms) - {"used"})
        try:
            model = formulation.build(problem, terms=asked)
        except om.FormulationError:
            continue
        if model.topology.component("arc") is not None and random.random() < 0.25:
            terms.append("topology.arc")
        return formulation, terms, asked


def _edits(trial, random, options, others):
    problem = _problem(trial, random, ["1", "1-1", "1-2", "1-2", "1-2", "1-2-1", 1, 2, 2], True)
    stock, terms, asked = _stock(random, problem)
    kinds = random.choices(list(_KINDS), list(_KINDS.values()), k=random.choice([1, 1, 2]))
    kinds.sort(key=list(_KINDS).index)  # a loosening may delete what another edit would read
    edits = [(random.choice(EDITS[kind]), random.getrandbits(32)) for kind in dict.fromkeys(kinds)]
    cut_seed, manner = (
        random.getrandbits(32),
        random.random() < 0.15 and random.choice(Cuts.MANNERS),
    )
    as_block = random.random() < 0.5
    if "pairs" in stock.blocks and random.random() < 0.2:
        stock = stock.remove(random.choice(["pairs", "symmetry"]))
    trial.traits += [f"formulation: {stock.name}", f"way: {'block' if as_block else 'edit'}"]
    trial.traits += [f"edit: {edit.__name__}" for edit, _ in edits] + [f"cuts: {manner}"] * bool(
        manner
    )

    def apply(b, model, problem, values):
        switches = None if values is None else iter(values)
        for number, (edit, seed) in enumerate(edits):
            b.add_component(f"edit{number}", part := pyo.Block())
            edit(Editor(part, model, problem, seed, terms, switches))

    def made(cuts, values=None):
        """The formulation and, unless it is left to `solve`, its model."""
        write = partial(apply, values=values)
        formulation = stock.add(cuts=cuts) if manner else stock
        if as_block:
            return formulation.add(mine=write), None
        model = formulation.build(problem, terms=asked)
        model.mine = pyo.Block()
        write(model.mine, model, problem)
        return formulation, model

    cuts = Cuts(cut_seed, terms, manner)
    formulation, model = made(cuts)
    given = (problem, formulation) if as_block else (model,)
    # In a loosened model, the cuts of a stock block depend on the points that it happens to see.
    # The model is then the one with the cuts that this solve was given.
    cutting = {slot: block for slot, block in stock.blocks.items() if hasattr(block, "separate")}
    fickle = cutting if "loosen" in kinds else {}
    with reference.noting_cuts(fickle.values()) as noted:
        trial.result = result = om.solve(*given, **options)

    def by_pyomo(solver, values=None):
        stated = sorted(cuts.given) if manner == "late" else "all"
        twin, plain = made(Cuts(cut_seed, terms, manner, stated), values)
        plain = twin.build(problem) if as_block else plain
        reference.add_noted(plain, noted)
        return reference.optimum(plain, twin.remove(*fickle), problem, solver)

    def brute_force():
        """Each setting of the big-M switches, on every other solver. The majority counts."""
        settings = list(itertools.product((0, 1), repeat=sum(SWITCHES.get(e, 0) for e, _ in edits)))
        votes = [[by_pyomo(solver, values) for values in settings] for solver in others]
        least = sorted(min(some) for some in votes if None not in some)
        return least[len(least) // 2] if least else None

    _judge(trial, by_pyomo(others[0]), brute_force)
    if model is not None and result.diagram is not None:
        trial.faults += _not_described(model, formulation, problem, result)


def _own_formulation(trial, random, options, others):
    problem = _problem(trial, random, ["1", "1", "1-2"], False)
    weighted, assigned = random.random() < 0.5, random.random() < 0.5
    factors = [random.choice([0.2, 1, 3]) if weighted else 1 for _ in problem.rows]
    big_m, sense = random.choice([10, 10, 1e4, 1e7]), random.choice([1, -1])
    stump = (blank_page.AssignedStump if assigned else blank_page.Stump)(factors, big_m, sense)
    formulation = om.Formulation("stump", {"stump": stump}, blank_page.decode)
    if random.random() < 0.5 and hasattr(formulation, "valued_by"):
        formulation = dataclasses.replace(
            formulation.valued_by(stump.value), minimises_problem=not weighted
        )
    trial.traits += [f"way: own formulation {'with' if assigned else 'without'} assign"]
    trial.result = result = om.solve(problem, formulation, **options)
    plain = reference.optimum(formulation.build(problem), formulation, problem, others[0])
    _judge(trial, plain, lambda: stump.optimum(problem))
    if result.diagram is not None:
        worth = sense * stump.value(result.diagram, problem)
        if abs(worth - result.objective) > TOLERANCE:
            trial.faults.append(f"objective {result.objective:.6g} for a diagram worth {worth:.6g}")


def _judge(trial, truth, brute_force):
    if truth is None or _false_statements(trial.result, truth):
        first, truth = truth, brute_force()
        trial.traits += ["brute force overruled the reference solver"] * (
            first is not None
            and truth is not None
            and not math.isclose(first, truth, abs_tol=TOLERANCE)
        )
    trial.truth = truth
    if truth is None:
        trial.traits.append("no solver found an optimum")
        trial.faults += ["optimal, but no other solver agrees"] * trial.result.status.startswith(
            "opt"
        )
    else:
        trial.faults += _false_statements(trial.result, truth)


def _false_statements(result, truth):
    found = []
    if result.status == "infeasible" and truth < math.inf:
        found.append(f"infeasible, but the optimum is {truth:.6g}")
    if result.bound is not None and result.bound > truth + TOLERANCE:
        found.append(f"bound {result.bound:.6g} above the optimum {truth:.6g}")
    if result.objective is not None and result.objective < truth - TOLERANCE:
        found.append(f"objective {result.objective:.6g} below the optimum {truth:.6g}")
    if result.status.startswith("optimal") and result.objective > truth + TOLERANCE:
        found.append(f"{result.status} at {result.objective:.6g}, but the optimum is {truth:.6g}")
    return found


def _not_described(model, formulation, problem, result):
    """The variables of an edited model must be a point with the result's value and diagram."""
    if name := reference.broken_part(model):
        return [f"the variables break {name}"]
    objective = next(model.component_data_objects(pyo.Objective, active=True))
    if abs((value := int(objective.sense) * pyo.value(objective)) - result.objective) > TOLERANCE:
        return [f"the variables have the value {value:.6g}, not {result.objective:.6g}"]
    decoded = formulation.decode(model, problem)
    same = np.array_equal(decoded.predict(problem.X), result.predict(problem.X))
    return [] if same and len(decoded.nodes) == result.nodes else ["the variables decode otherwise"]
