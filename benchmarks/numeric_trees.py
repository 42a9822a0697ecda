"""The 101 optimal trees of depth 2 and 3 on numeric data, beside pycontree."""

from __future__ import annotations

from benchmarks.common import parts, reference, run_jobs
from benchmarks.peers import compare, ours, theirs, timed_arguments


def job(dataset: str, depth: int, seconds: float) -> dict:
    case = (*parts(dataset)[0], depth, 0.0, seconds)
    return {"dataset": dataset, "depth": depth} | ours(*case) | theirs("pycontree", *case)


def main() -> None:
    args = timed_arguments(__doc__, 60).parse_args()
    table = reference("optimal-trees")
    if args.quick:
        table = table.sample(6, random_state=0)
    cases = [(row.dataset, row.depth, args.seconds) for row in table.itertuples()]
    runs = run_jobs(job, cases, args.jobs, "numeric-trees").merge(table)
    right = runs.proven & ((runs.objective * runs.rows - runs.errors).abs() < 1e-6)
    print(f"proven with the errors of the table: {right.sum()} of {len(runs)}")
    compare(runs, "pycontree")


if __name__ == "__main__":
    main()
