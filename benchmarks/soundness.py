"""
Random tiny problems against a brute force that shares no code with the library.

| Suite | Varies |
| core | formulations, solvers, presolve, starts, rules, weights and blocks |
| extended | objectives and blocks of the user's own |
| rules | linear rules over all terms, also for the search under rules alone and `near_optimal` |
| decisions | costs for each sample, with and without a budget |
| oblique | nearly degenerate points; the truth is in exact arithmetic |
| differential | random edits of a model; the truth is plain Pyomo with another solver |
| certificates | honest certificates, and a dozen or more forgeries of each |
| knowledge | monotone rules, pinned splits and subsets in turn, by both searches and two solvers |
| any-depth | trees of any depth and `smallest`; the truth is a recursion over all trees |
| conflicts | several rules and blocks that often cannot hold together |

The exit code is 1 if any status, objective, bound or diagram is wrong.
"""

from __future__ import annotations

import argparse
from collections import Counter
from functools import partial

from benchmarks.common import run_jobs
from oddmodels import solve
from tests.cases import SOLVERS
from tests.certificates.trials import run_trial as run_certificate_trial
from tests.differential.trial import run_trial as run_differential_trial
from tests.exact.any_depth import run_trial as run_any_depth_trial
from tests.knowledge.trials import run_trial as run_knowledge_trial
from tests.knowledge.truth import optimum as knowledge_optimum
from tests.policies.cases import priced_case, priced_problem
from tests.ruled.differences import engine_faults, list_faults, list_settings, setting
from tests.solving.conflicts import run_trial as run_conflict_trial
from tests.truth import faults, truth
from tests.truth.plane_trials import run_plane_trial
from tests.truth.planes import optimum
from tests.truth.trials import Trial, run_trial


def run_rule_trial(seed: int, solvers: list[str]) -> Trial:
    case, problem, known = given = setting(seed)
    result = solve(problem, time_limit=60)
    listed = list_faults(*given, *list_settings(seed))
    wrong = [*faults(case, result), *engine_faults(*given), *listed]
    return Trial(seed, ["a rule binds"] * known.binds, wrong, case, result)


def run_decision_trial(seed: int, solvers: list[str]) -> Trial:
    case = priced_case(seed // 2, bool(seed % 2))
    result = solve(priced_problem(case), time_limit=60)
    return Trial(seed, ["a rule binds"] * truth(case).binds, faults(case, result), case, result)


#: Each suite's trial, and its number of problems.
SUITES = {
    "core": (partial(run_trial, "core"), 10_000),
    "extended": (partial(run_trial, "extended"), 3_000),
    "rules": (run_rule_trial, 3_000),
    "decisions": (run_decision_trial, 2_000),
    "oblique": (run_plane_trial, 500),
    "differential": (run_differential_trial, 3_000),
    "certificates": (run_certificate_trial, 2_200),
    "knowledge": (run_knowledge_trial, 3_000),
    "any-depth": (run_any_depth_trial, 4_000),
    "conflicts": (run_conflict_trial, 500),
}
BATCH = 100


def batch(suite: str, seeds: range, solvers: list[str]) -> dict:
    traits: Counter[str] = Counter()
    wrong, unproven = [], []
    for seed in seeds:
        trial = SUITES[suite][0](seed, solvers)
        traits.update(set(trial.traits))
        if trial.faults:
            wrong.append(seed)
            print(f"seed {seed}: {trial.faults[0].strip().splitlines()[-1][:200]}", flush=True)
        elif trial.result.status in ("feasible", "unknown"):
            unproven.append(seed)
    return {"traits": traits, "wrong": wrong, "unproven": unproven}


def replay(suite: str, seed: int, solvers: list[str]) -> bool:
    trial = SUITES[suite][0](seed, solvers)
    print(getattr(trial, "case", ""), ", ".join(trial.traits), sep="\n\n")
    if suite == "differential":
        print(f"\ntruth: {trial.truth}\n\n{trial.result}")
    elif suite == "any-depth":
        print(trial.result)
    elif suite == "knowledge":
        print(f"\ntruth: {knowledge_optimum(trial.case):.6g}\n\n{trial.result}")
    elif suite == "oblique":
        print(f"\ntruth: {optimum(trial.case):.6g}\n\n{trial.result}")
    else:
        known = truth(trial.case)
        print(f"\ntruth: {known.optimum:.6g}, by {known.drawing}\n\n{trial.result}")
    if trial.result and trial.result.diagram:
        print(dict(trial.result.diagram.nodes) or trial.result.diagram.root)
    print("", *trial.faults or ["no fault"], sep="\n")
    return bool(trial.faults)


def main() -> bool:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", choices=SUITES)
    parser.add_argument("--count", type=int, help="how many problems")
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--jobs", type=int, default=1, help="independent one-core processes")
    parser.add_argument("--solvers", nargs="+", default=SOLVERS, help="default: all five")
    parser.add_argument("--replay", type=int, metavar="SEED", help="show one problem in full")
    args = parser.parse_args()
    if args.replay is not None:
        return replay(args.suite, args.replay, args.solvers)

    seeds = range(args.first, args.first + (args.count or SUITES[args.suite][1]))
    cases = [
        (args.suite, seeds[at : at + BATCH], args.solvers) for at in range(0, len(seeds), BATCH)
    ]
    table = run_jobs(batch, cases, args.jobs, f"soundness-{args.suite}")
    for trait, count in sorted(sum(table.traits, Counter()).items()):
        print(f"{count:7,}  {trait}")
    print(f"\n{len(seeds):,} problems")
    for column in ("unproven", "wrong"):
        found = [seed for some in table[column] for seed in some]
        print(f"{column}: {len(found)}", *found[:40])
    return any(table.wrong)


if __name__ == "__main__":
    raise SystemExit(main())
