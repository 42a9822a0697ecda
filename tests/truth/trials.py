"""One seeded solve, set up at random and held to the truth."""

import time
import traceback
from dataclasses import dataclass, field, replace
from functools import partial
from random import Random

import numpy as np
import pyomo.environ as pyo

import oddmodels as om
from oddmodels.options.registry import get_formulation
from tests.cases import SOLVERS, VARIANTS
from tests.truth import extensions
from tests.truth.case import TERMS
from tests.truth.generate import SKELETONS, random_case
from tests.truth.translate import as_diagram, as_problem
from tests.truth.verdict import faults, truth

MORE = ("odd-strengthened", "flowoct-accelerated", "binoct", "cut1", "cut2")
FORMULATIONS = VARIANTS | {name: get_formulation(name) for name in MORE}
FORMULATIONS["soct fractional"] = om.soct(fractional=True)

#: The share of trials that leave everything to the solver, which costs ten times as much.
BARE = {"core": 0.1, "extended": 0.1}
SMALL = (1, 2, 2, "1-1", "1-2", "1-1-1", "1-2-1", "1-2-1")


@dataclass
class Trial:
    """What was solved and how, what was notable about it, and what was wrong."""

    seed: int
    traits: list = field(default_factory=list)
    faults: list = field(default_factory=list)
    case: object = None
    result: object = None
    cpu: float = 0.0


def run_trial(suite, seed, solvers=SOLVERS, seconds=5):
    """
    The suite "core" varies formulations, solvers, starts, rules and weights, and adds some blocks.

    In "extended", every case has an objective or blocks of the user's own, and most have both.
    """
    trial, random, since = Trial(seed), Random(f"{suite} {seed}"), time.process_time()
    try:
        _run(trial, random, suite, solvers, seconds)
    except Exception:
        trial.faults.append(traceback.format_exc(limit=-4))
    trial.cpu = time.process_time() - since
    return trial


def _draw_case(random, suite, bare):
    core, oblique = suite == "core", random.random() < 0.04
    blocks = random.choice([0] * 9 + [1] if core else [0, 1, 1, 1, 2])
    small = bare or oblique or random.random() < 0.5 * bool(blocks or not core)
    skeletons = SMALL[:5] if oblique else SMALL if small else SKELETONS
    trees = [skeleton for skeleton in skeletons if isinstance(skeleton, int)]
    return random_case(
        random.getrandbits(48),
        skeletons=trees if random.random() < (0.6 if oblique else 0.1) else skeletons,
        rows=(4, 6) if small else (5, 9),
        rules=random.choice([0, 0, 0, 1, 1, 2] if core else [0, 0, 1]),
        objective=not core and (not blocks or random.random() < 0.5),
        blocks=blocks,
        terms=random.choice([TERMS, TERMS, ("used", "arc"), random.sample(TERMS, 3)]),
        oblique=oblique,
        binary=random.random() < 0.3,
    )


def _is_small(case):
    """Whether any solver is quick on it without help."""
    return case.shape.size <= 4 and len(case.y) <= 6


def _accepting(case):
    """The names of the formulations that can state all of the case."""
    problem = as_problem(replace(case, rules=case.rules + case.blocks))
    for name, formulation in FORMULATIONS.items():
        try:
            formulation.check(problem)
        except om.FormulationError:
            continue
        yield name


def _run(trial, random, suite, solvers, seconds):
    bare = random.random() < BARE[suite]
    trial.case = case = _draw_case(random, suite, bare)
    known, names = truth(case), list(_accepting(case))
    # The others have the layered skeletons to themselves.
    name = random.choices(names, [1 if name.startswith("odd") else 4 for name in names])[0]
    formulation, solver = FORMULATIONS[name], random.choice(solvers)
    start = random.choice(["search", "search", "search", "none", "optimum", "any"])
    trial.traits += [f"formulation: {name}", f"solver: {solver}", f"start: {start}"]
    trial.traits += [trait for trait, holds in _traits(case, known, bare).items() if holds]

    linear = case.objective and not any(piece.bottom.weights for piece in case.objective)
    replaced = linear and (len(case.objective) == 1 or _is_small(case)) and random.random() < 0.5
    problem = as_problem(replace(case, objective=()) if replaced else case)
    if start in ("optimum", "any"):
        at = random.randrange(len(known.free))
        drawing = (start == "optimum" and known.drawing) or known.outcomes.drawing(at)
        start = as_diagram(problem, drawing)
    options = {"solver": solver, "start": None if start == "none" else start, "presolve": not bare}
    options |= {"seed": trial.seed, "time_limit": seconds, "progress": False}

    edited = (case.blocks or replaced) and random.random() < 0.25
    if edited:
        model = _edited(trial, random, formulation, problem, replaced)
        result = om.solve(model, **options)
    else:
        extended = _extended(trial, random, formulation, replaced)
        result = om.solve(problem, extended, **options)
    trial.result = result
    trial.traits += [f"status: {result.status}"]
    trial.traits += [f"reached: {solver}", "reached a solver"] * (result.solver_status is not None)

    rooted = extensions.is_rooted(formulation) and bool(case.blocks or replaced)
    trial.faults += faults(case, result, _optimum(known, rooted))
    if case.blocks and result.diagram is not None:
        report = om.inject(model if edited else extended.build(problem), result.diagram)
        # A rule judges a bare leaf as it is, and not as the node that a model may need for it.
        if not report and (result.diagram.nodes or report.slot != "rules"):
            trial.faults.append(f"the model refuses the diagram: {report.reason}")


def _traits(case, known, bare):
    free = known.outcomes.nodes[known.free <= known.free.min() + 1e-12].max()
    return {
        "presolve off": bare,
        "oblique": case.shape.oblique,
        "weights or costs": len(case.settings) > 1,
        "rules": case.rules,
        "blocks": case.blocks,
        "own objective": case.objective,
        "optimum must merge": known.merges,
        "optimum has a pass-through node": known.passes,
        "optimum is larger than the free one": known.drawing and len(known.drawing.nodes) > free,
        "a rule or block binds": known.binds,
    }


def _optimum(known, rooted):
    """Under a user's code, a model that always has a root holds no bare leaf."""
    return float(known.objectives[known.outcomes.nodes >= rooted].min(initial=np.inf))


def _extended(trial, random, formulation, replaced):
    """The formulation with the case's blocks, each in a slot of its own or in a subclass."""
    case, stock = trial.case, formulation
    if replaced:
        trial.traits.append("way: replaced objective")
        block = partial(_as_block, extensions.own_objective, case)
        formulation = formulation.replace(objective=block)
    for number, demand in enumerate(case.blocks):
        write, way = (
            random.choice(extensions.writers(demand, stock, _is_small(case), case.shape.tree)),
            random.random(),
        )
        terms = replace(case, rules=(), objective=(), blocks=(demand,)).terms
        slot = "topology" if terms <= {"used"} else "objective"
        if way < 0.2 and not demand.spare and _is_small(case):
            trial.traits.append("way: separate")
            formulation = formulation.add(**{f"mine{number}": extensions.Lazy(demand)})
            continue
        trial.traits.append(f"way: {'binaries' if demand.spare else write.__name__}")
        if way < 0.4 and formulation.blocks[slot] is stock.blocks[slot]:
            trial.traits.append("way: subclass")
            block = extensions.subclassed(stock.blocks[slot], partial(write, demand=demand))
            formulation = formulation.replace(**{slot: block})
        else:
            block = partial(_as_block, write, demand)
            # The flag also vouches for symmetry, which is true of these terms.
            if way > 0.6 and terms <= {"predicts", "uses"}:
                trial.traits.append("way: falsely declares that it restricts nothing")
                block.restricts = False
            formulation = formulation.add(**{f"mine{number}": block})
    return formulation


def _as_block(write, what, b, model, problem):
    write(b, model, what)


def _edited(trial, random, formulation, problem, replaced):
    """A built model with the case's blocks added by hand."""
    case = trial.case
    trial.traits.append("way: edited model")
    # Rows that tell nodes apart would combine with the model's own rows on their numbering.
    if "symmetry" in formulation.blocks and case.terms - {"predicts", "uses"}:
        formulation = formulation.remove("symmetry")
    model = formulation.build(problem, terms=sorted(case.terms | {"predicts"}))
    if replaced:
        trial.traits.append("way: replaced objective")
        model.objective.deactivate()
        model.goal = pyo.Block()
        extensions.own_objective(model.goal, model, case)
    for number, demand in enumerate(case.blocks):
        write = random.choice(
            extensions.writers(demand, formulation, _is_small(case), case.shape.tree)
        )
        trial.traits.append(f"way: {'binaries' if demand.spare else write.__name__}")
        model.add_component(f"mine{number}", b := pyo.Block())
        write(b, model, demand)
    return model
