"""The search under rules and `near_optimal`, each against the independent brute force."""

from dataclasses import replace

import numpy as np

from oddmodels import near_optimal
from oddmodels.exact.ruled import prove
from oddmodels.ledger import run_alone
from tests.truth import as_drawing, as_problem, random_case, truth

CLOSE = 1e-7


def case_of(seed):
    """One to three rules over all terms. Every third case has an objective of its own too."""
    return random_case(seed, rules=1 + seed // 3 % 3, objective=seed % 3 == 0)


def engine_faults(case, problem, known):
    """What the engine gets wrong when nothing else helps it."""
    ledger = run_alone(prove, problem, effort=1e11)
    if not ledger.proven:
        yield "no proof"
    if not np.isclose(ledger.objective, known.optimum, rtol=0, atol=CLOSE):
        yield f"objective {ledger.objective}, not {known.optimum}"
    if ledger.diagram is not None and not case.allows(as_drawing(case, ledger.diagram)):
        yield "the diagram breaks a rule"
    if (ledger.sizes > np.array(known.by_size()) + CLOSE).any():
        yield f"bounds {ledger.sizes}, above {known.by_size()}"


def all_present(case):
    """The case with no weight of 0. The brute force lists diagrams that differ only there."""
    weights = case.settings.get("sample_weight", ())
    if all(weights):
        return case
    return replace(case, settings=case.settings | {"sample_weight": [w or 1 for w in weights]})


def list_faults(case, problem, known, within, limit):
    """What `near_optimal` gets wrong."""
    if (present := all_present(case)) is not case:
        case, problem, known = present, as_problem(present), truth(present)
    near, true = near_optimal(problem, within, limit, time_limit=600), known.near(within)
    if near.complete != (len(true) <= limit):
        yield f"stopped for {near.stop_reason} with {len(near)} of {len(true)}"
    if len(near) != len(true[:limit]) or not np.allclose(near.objectives, true[:limit], 0, CLOSE):
        yield f"objectives {near.objectives}, not {true[:limit]}"
    for diagram, objective in zip(near, near.objectives):
        drawing = as_drawing(case, diagram)
        if not case.allows(drawing) or abs(case.value(drawing) - objective) > CLOSE:
            yield "a member breaks a rule or has another objective"
    if len({problem.route(diagram).predicted.tobytes() for diagram in near}) < len(near):
        yield "two members predict the same"


def list_settings(seed):
    """`within` and `limit`: mostly lists that are whole, and some that are cut."""
    return [0, 0.05, 0.13, 0.3, 0.5][seed % 5], 4 if seed % 7 == 0 else 1000


def setting(seed):
    case = case_of(seed)
    return case, as_problem(case), truth(case)
