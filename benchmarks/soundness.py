"""
Random tiny problems against a brute force that shares no code with the library.

The suite "core" varies formulations, solvers, presolve, starts, rules, weights and blocks. The
suite "extended" gives each problem an objective or blocks of the user's own. The suite "oblique"
has nearly degenerate points, and an enumeration in exact arithmetic. The suite "differential" edits
models at random, and asks plain Pyomo with another solver. The exit code is 1 if any status,
objective, bound or diagram is wrong.
"""

from __future__ import annotations

import argparse
from collections import Counter
from functools import partial

from benchmarks.common import run_jobs
from tests.cases import SOLVERS
from tests.differential.trial import run_trial as run_differential_trial
from tests.truth import truth
from tests.truth.plane_trials import run_plane_trial
from tests.truth.planes import optimum
from tests.truth.trials import run_trial

COUNTS = {"core": 10_000, "extended": 3_000, "oblique": 500, "differential": 3_000}
TRIALS = {
    "core": partial(run_trial, "core"),
    "extended": partial(run_trial, "extended"),
    "oblique": run_plane_trial,
    "differential": run_differential_trial,
}
BATCH = 100


def batch(suite: str, seeds: range, solvers: list[str]) -> dict:
    traits: Counter[str] = Counter()
    wrong, unproven, cpu = [], [], 0.0
    for seed in seeds:
        trial = TRIALS[suite](seed, solvers)
        traits.update(set(trial.traits))
        cpu += trial.cpu
        if trial.faults:
            wrong.append(seed)
            print(f"seed {seed}: {trial.faults[0].strip().splitlines()[-1][:200]}", flush=True)
        elif trial.result.status in ("feasible", "unknown"):
            unproven.append(seed)
    return {"traits": traits, "wrong": wrong, "unproven": unproven, "cpu": cpu}


def replay(suite: str, seed: int, solvers: list[str]) -> bool:
    trial = TRIALS[suite](seed, solvers)
    print(getattr(trial, "case", ""), ", ".join(trial.traits), sep="\n\n")
    if suite == "differential":
        print(f"\ntruth: {trial.truth}\n\n{trial.result}")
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
    parser.add_argument("suite", choices=COUNTS)
    parser.add_argument("--count", type=int, help=f"how many problems (default: {COUNTS})")
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--jobs", type=int, default=1, help="independent one-core processes")
    parser.add_argument("--solvers", nargs="+", default=SOLVERS, help="default: all five")
    parser.add_argument("--replay", type=int, metavar="SEED", help="show one problem in full")
    args = parser.parse_args()
    if args.replay is not None:
        return replay(args.suite, args.replay, args.solvers)

    seeds = range(args.first, args.first + (args.count or COUNTS[args.suite]))
    cases = [
        (args.suite, seeds[at : at + BATCH], args.solvers) for at in range(0, len(seeds), BATCH)
    ]
    table = run_jobs(batch, cases, args.jobs, f"soundness-{args.suite}")
    for trait, count in sorted(sum(table.traits, Counter()).items()):
        print(f"{count:7,}  {trait}")
    print(
        f"\n{len(seeds):,} problems in {table.cpu.sum():.0f} CPU seconds, without child processes"
    )
    for column in ("unproven", "wrong"):
        found = [seed for some in table[column] for seed in some]
        print(f"{column}: {len(found)}", *found[:40])
    return any(table.wrong)


if __name__ == "__main__":
    raise SystemExit(main())
