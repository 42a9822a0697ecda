"""
How good a learnt policy is, and how often its 95% interval holds its true value: 100 draws.

Each draw has 5,000 confounded rows for training and 2,500 held out. The policy is a tree of depth
2, which can express the best one; all else is at its default. Nothing depends on the clock.
"""

from __future__ import annotations

import math
from functools import cache

from benchmarks.common import arguments, run_jobs
from oddmodels import ODDPolicy
from tests.policies.cases import Study, study

TRAINING, HELD_OUT = 5000, 2500


@cache
def population() -> Study:
    """So many rows that a mean over them stands for the truth."""
    return study(1_000_000, seed=10**9)


def job(draw: int) -> dict:
    policy = ODDPolicy(max_depth=2, time_limit=math.inf).fit(*study(TRAINING, 2 * draw).observed)
    estimate = policy.evaluate(*study(HELD_OUT, 2 * draw + 1).observed)
    everyone = population()
    value = everyone.value(policy.predict(everyone.X))
    best, nobody = everyone.value(everyone.effect > 0), everyone.value(0)
    low, high = estimate.interval(0.95)
    return {
        "draw": draw,
        "status": policy.result_.status,
        "nodes": policy.result_.nodes,
        "shortfall": (best - value) / (best - nobody),
        "error": estimate.value - value,
        "standard_error": estimate.standard_error,
        "covered": low <= value <= high,
    }


def main() -> None:
    args = arguments(__doc__)
    draws = [(draw,) for draw in range(3 if args.quick else 100)]
    runs = run_jobs(job, draws, args.jobs, "policy-value")
    print(f"proven optimal for its scores: {(runs.status == 'optimal').sum()} of {len(runs)}")
    print(
        f"short of the best policy's gain over treating nobody: mean {runs.shortfall.mean():.1%}, "
        f"worst {runs.shortfall.max():.1%}, within 5% in {(runs.shortfall <= 0.05).sum()}"
    )
    print(
        f"intervals that hold the true value: {runs.covered.sum()} of {len(runs)}; mean error "
        f"{runs.error.mean():+.4f}, spread {runs.error.std():.4f}, mean standard error "
        f"{runs.standard_error.mean():.4f}"
    )


if __name__ == "__main__":
    main()
