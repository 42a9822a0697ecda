"""`Problem.from_costs` against the brute force: 1,000 problems, each with and without a budget."""

from __future__ import annotations

import pandas as pd

from benchmarks.common import arguments, run_jobs
from oddmodels import solve
from tests.policies.cases import priced_case, priced_problem
from tests.truth import faults, truth


def job(seed: int, budget: bool) -> dict:
    case = priced_case(seed, budget)
    result, known = solve(priced_problem(case), time_limit=60), truth(case)
    return {
        "seed": seed,
        "budget": budget,
        "proven": result.status == ("optimal" if known.drawing else "infeasible"),
        "binds": known.binds,
        "merges": known.merges,
        "negative": known.optimum < 0,
        "faults": "; ".join(faults(case, result)),
    }


def main() -> None:
    args = arguments(__doc__)
    cases = [
        (seed, budget) for seed in range(20 if args.quick else 1000) for budget in (False, True)
    ]
    runs = run_jobs(job, cases, args.jobs, "decisions")
    counted = runs.assign(problems=1, wrong=runs.faults != "").drop(columns=["seed", "faults"])
    print(counted.groupby("budget").sum().to_string())
    if len(failed := runs[(runs.faults != "") | ~runs.proven]):
        with pd.option_context("display.max_colwidth", None):
            raise SystemExit(failed.to_string(index=False))


if __name__ == "__main__":
    main()
