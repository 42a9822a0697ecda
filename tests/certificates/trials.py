"""Tiny problems whose certificates are written, altered, and held to the brute force."""

import copy
import json
import tempfile
from pathlib import Path
from random import Random

import oddmodels as om
from oddmodels.certificates import checker
from tests.policies.cases import priced_case, priced_problem
from tests.truth import as_problem, random_case, truth
from tests.truth.trials import Trial

ALTERATIONS = 12


def draw(seed):
    """A case and its problem: classes or costs, with weights, and sometimes with rules."""
    kind = seed % 4
    if kind == 0:
        case = priced_case(seed, budget=seed % 8 == 0)
        return case, priced_problem(case)
    case = random_case(seed, rules=int(kind == 1), objective="costs" if seed % 16 == 2 else False)
    return case, as_problem(case)


def labels_of(problem):
    return problem.labels if problem.task == "classes" else None


def certified(problem, result):
    """The content of the certificate, and the report of `certify`."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "proof.cert")
        report = om.certify(problem, result, path, time_limit=600)
        return checker.read(path), report


def places(value):
    """Each (container, key) inside a JSON value."""
    if isinstance(value, list | dict):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from places(value[key])


def alter(certificate, random):
    """Change one thing anywhere but in the statement of the problem."""
    part = random.choice(["claims", "claims", "claims", "sets", "roots", "multipliers", "diagram"])
    inside = certificate[part]["nodes"] if part == "diagram" else certificate[part]
    if not (found := list(places(inside))):
        return
    container, key = random.choice(found)
    old, way = container[key], random.random()
    if way < 0.2:
        del container[key]
    elif way < 0.35:
        other, at = random.choice(found)
        container[key] = copy.deepcopy(other[at])
    elif way < 0.5 or not isinstance(old, int | float):
        odd = [None, [], [None], 0, 1, -1, True, False, 0.5, "1", float("nan"), float("inf")]
        container[key] = random.choice([*odd, {"class": 0}, {"class": True}])
    else:
        container[key] = random.choice([old + 1, old - 1, old * 2, old + 2**47, -old])


def forged(certificate, random):
    """A certificate that is altered a little, and often also claims more than it did."""
    forgery = copy.deepcopy(certificate)
    if forgery["claims"] and random.random() < 0.5:
        raised = random.choice([1, 2**40, 2**46, 2**48])
        for claim in forgery["claims"][random.randrange(len(forgery["claims"])) :]:
            claim[4] += raised
    for _ in range(random.choice([0, 1, 1, 2, 4])):
        alter(forgery, random)
    return forgery


def restricted(problem, random):
    """The problem with a restriction whose proof is worthless for the problem itself."""
    size = len(problem.skeleton.nodes)
    budget = om.rules.node_budget(random.randrange(size))
    ban = om.rules.banned_features([random.choice(problem.features)])
    return problem.replace(rules=[*problem.rules, random.choice([budget, ban])])


def run_trial(seed, solvers=()):
    """An honest certificate must prove the optimum, and no forgery may prove more."""
    (case, problem), random = draw(seed), Random(seed)
    known, result = truth(case), om.solve(problem, time_limit=600)
    trial = Trial(seed, case=case, result=result)
    if result.diagram is None:
        return trial
    X, y = problem.X, labels_of(problem)
    tolerance = 1e-6 * max(1, abs(known.optimum))
    honest, written = certified(problem, result)
    report = checker.check(honest, X, y)
    trial.traits += ["optimal" if report.optimal else "only a Lagrangian bound"]
    trial.traits += ["the optimum merges"] * known.merges + ["a rule binds"] * known.binds
    if report != written or abs(report.objective - known.optimum) > tolerance:
        trial.faults.append(f"{report} differs from {written} or from {known.optimum}")
    if not report.optimal and not problem.rules:
        trial.faults.append("the optimum is not certified")

    forgeries = [forged(honest, random) for _ in range(ALTERATIONS)]
    smaller = restricted(problem, random)
    if (worse := om.solve(smaller, time_limit=600)).diagram is not None:
        true_but_narrow = certified(smaller, worse)[0]
        true_but_narrow["multipliers"] = true_but_narrow["multipliers"][: len(problem.rule_rows)]
        widened = true_but_narrow | {"problem": honest["problem"]}
        forgeries += [widened, forged(widened, random), honest | {"diagram": widened["diagram"]}]
    for certificate in [honest, *forgeries]:
        try:
            accepted = checker.check(json.loads(json.dumps(certificate)), X, y)
        except checker.CertificateError:
            trial.traits.append("a forgery was refused")
            continue
        if accepted.bound > known.optimum + tolerance:
            trial.faults.append(f"accepts the bound {accepted.bound}, above {known.optimum}")
        if accepted.objective < known.optimum - tolerance:
            trial.faults.append(f"accepts the objective {accepted.objective}, below the optimum")
        if accepted.optimal and accepted.objective > known.optimum + tolerance:
            trial.faults.append(f"calls {accepted.objective} optimal")
    return trial
