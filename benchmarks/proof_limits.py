"""Whether the time to a proof depends on the time limit: 40 trees of depth 3 on binary data."""

from __future__ import annotations

from benchmarks.common import reference, run_jobs, shifted_geometric_mean
from benchmarks.peers import binary, ours, timed_arguments


def job(dataset: str, split_cost: float, short: float) -> dict:
    """The runs take milliseconds, so each counts with the best of three, taken in turns."""
    runs = [ours(*binary(dataset), 3, split_cost, limit) for limit in (short, 600) * 3]
    times = {
        name: min(run["wall"] for run in runs[j::2]) for j, name in enumerate(("short", "long"))
    }
    proven = all(run["proven"] for run in runs)
    return {"dataset": dataset, "split_cost": split_cost, "proven": proven} | times


def main() -> None:
    args = timed_arguments(__doc__, 10).parse_args()
    table = reference("binary-trees").query("depth == 3")
    table = table.sample(4 if args.quick else 40, random_state=0)
    cases = [(row.dataset, row.split_cost, args.seconds) for row in table.itertuples()]
    runs = run_jobs(job, cases, args.jobs, "proof-limits")
    ratio = runs.long / runs.short
    print(f"proven at both limits: {runs.proven.sum()} of {len(runs)}")
    print(
        f"time at a limit of 600 s over that at {args.seconds:g} s: geometric mean "
        f"{shifted_geometric_mean(ratio):.2f}, from {ratio.min():.2f} to {ratio.max():.2f}"
    )


if __name__ == "__main__":
    main()
