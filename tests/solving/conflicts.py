"""Random sets of rules and blocks, whose conflicts are held to the brute force."""

import itertools
import math
from dataclasses import replace
from functools import partial
from random import Random

import numpy as np
import pyomo.environ as pyo

import oddmodels as om
from tests.truth import Demand, Form, Row, as_problem, random_case, truth
from tests.truth.translate import relation
from tests.truth.trials import Trial


def random_demand(case, random):
    """It fixes a prediction, a test or a node, or it limits the nodes."""
    shape = case.shape
    term = random.choice(
        [("predicts", random.randrange(len(case.y)), random.randrange(shape.classes))] * 4
        + [
            ("uses", random.randrange(len(shape.X[0]))),
            ("used", random.randrange(shape.size)),
            None,
        ]
    )
    if term is None:
        nodes = Form(tuple((("used", v), 1) for v in range(shape.size)))
        return Demand((Row(nodes, "<=", random.randint(1, 2)),))
    return Demand((Row(Form(((term, 1),)), "==", int(random.random() < 0.7)),))


def as_block(demand, b, model, problem):
    b.holds = pyo.Constraint(expr=relation(om.terms(model), demand.rows[0]))


def run_trial(seed, solvers=()):
    """A conflict must be infeasible, in the problem's order, and no smaller set may be."""
    case, random = random_case(seed, skeletons=(1, 2, "1-1", "1-2", "1-2-1")), Random(seed)
    demands = [random_demand(case, random) for _ in range(random.randint(3, 9))]
    rules = len(demands) - (random.randint(1, 2) if seed % 3 == 0 else 0)
    case = replace(case, rules=tuple(demands[:rules]), blocks=tuple(demands[rules:]))
    blocks = {f"mine{at}": partial(as_block, demand) for at, demand in enumerate(case.blocks)}
    problem, known = as_problem(case), truth(case)
    result = om.solve(problem, om.odd_threshold().add(**blocks), time_limit=math.inf)
    trial = Trial(seed, case=case, result=result)

    def is_feasible(kept):
        allowed = known.outcomes.nodes >= any(at >= rules for at in kept)  # the model has a root
        for at in kept:
            allowed = allowed & demands[at].holds(known.outcomes.value)
        return np.any(allowed)

    everything = range(len(demands))
    if is_feasible(everything):
        trial.faults += ["a feasible problem has a conflict"] * bool(result.conflict)
        return trial
    names = [*problem.rule_rows.labels, *blocks]
    conflict = [names.index(name) for name in result.conflict]
    trial.traits += [f"a conflict of {len(conflict)}", "infeasible"]
    trial.traits += ["a block is in the conflict"] * any(at >= rules for at in conflict)
    if is_feasible(conflict) or conflict != sorted(conflict):
        trial.faults.append(f"{result.conflict} is feasible, or out of order")
    elif not all(map(is_feasible, itertools.combinations(everything, len(conflict) - 1))):
        trial.faults.append(f"a conflict smaller than {result.conflict} exists")
    return trial
