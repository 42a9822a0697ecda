"""
Random tiny problems with random linear rules over all terms, against the brute force.

Each goes to `solve`, to the search under rules alone, and to `near_optimal`. The exit code is 1 if
any optimum, bound or list is wrong.
"""

from __future__ import annotations

import argparse
import math

from benchmarks.common import run_jobs
from oddmodels import solve
from tests.ruled.differences import engine_faults, list_faults, list_settings, setting
from tests.truth import faults

BATCH = 100


def batch(seeds: range) -> dict:
    counts = dict.fromkeys(["problems", "binding", "infeasible", "whole lists", "wrong"], 0)
    for seed in seeds:
        case, problem, known = given = setting(seed)
        within, limit = list_settings(seed)
        wrong = [
            *faults(case, solve(problem, time_limit=60)),
            *engine_faults(*given),
            *list_faults(*given, within, limit),
        ]
        if wrong:
            print(f"seed {seed}: {wrong[0]}", flush=True)
        facts = (
            True,
            known.binds,
            math.isinf(known.optimum),
            len(known.near(within)) <= limit,
            wrong,
        )
        counts = {key: count + bool(fact) for (key, count), fact in zip(counts.items(), facts)}
    return counts


def main() -> bool:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="30 problems in place of 3,000")
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--jobs", type=int, default=1, help="independent one-core processes")
    args = parser.parse_args()
    seeds = range(args.first, args.first + (30 if args.quick else 3000))
    batches = [(seeds[at : at + BATCH],) for at in range(0, len(seeds), BATCH)]
    totals = run_jobs(batch, batches, args.jobs, "rule-soundness").sum()
    print(totals.to_string())
    return bool(totals["wrong"])


if __name__ == "__main__":
    raise SystemExit(main())
