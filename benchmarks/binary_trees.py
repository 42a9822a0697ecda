"""
Trees on binary data, against the published results of Keegan et al.

By default a seeded sample of 120 at 20 s, beside pystreed. With --whole, all 990 at 10 s, alone.
"""

from __future__ import annotations

from benchmarks.common import reference, run_jobs
from benchmarks.peers import binary, compare, ours, theirs, timed_arguments

#: The table is good to this much.
ROUNDING = 1e-5


def job(dataset: str, depth: int, split_cost: float, seconds: float, alone: bool) -> dict:
    case = (*binary(dataset), depth, split_cost, seconds)
    row = {"dataset": dataset, "depth": depth, "split_cost": split_cost} | ours(*case)
    return row if alone else row | theirs("pystreed", *case)


def main() -> None:
    parser = timed_arguments(__doc__, 0)
    parser.add_argument("--whole", action="store_true", help="every case, without pystreed")
    parser.add_argument("--seed", type=int, default=0, help="of the sample")
    args = parser.parse_args()
    table = reference("binary-trees").rename(columns={"proven": "published"})
    if args.quick or not args.whole:
        table = table.sample(6 if args.quick else 120, random_state=args.seed)
    seconds = args.seconds or (2 if args.quick else 10 if args.whole else 20)
    keys = ["dataset", "depth", "split_cost"]
    cases = [(*case, seconds, args.whole) for case in table[keys].itertuples(index=False)]
    runs = run_jobs(job, cases, args.jobs, "binary-trees" + "-whole" * args.whole).merge(table)

    wrong = (runs.bound > runs.best_objective + ROUNDING) | (
        runs.objective < runs.best_bound - ROUNDING
    )
    print(f"results that contradict the table: {wrong.sum()} of {len(runs)}")
    solved, unsolved = runs[runs.published == 1], runs[runs.published == 0]
    matched = (solved.objective - solved.best_objective).abs() <= ROUNDING
    print(
        f"published optima: {len(solved)}, matched {matched.sum()}, "
        f"matched and proven {(matched & solved.proven).sum()}"
    )
    improved = unsolved.objective < unsolved.best_objective - ROUNDING
    print(
        f"open cases: {len(unsolved)}, closed {unsolved.proven.sum()}, "
        f"with a better tree {improved.sum()}, either {(improved | unsolved.proven).sum()}"
    )
    print(f"CPU seconds: median {runs.cpu.median():.3f}, longest {runs.cpu.max():.1f}")
    if not args.whole:
        compare(runs, "pystreed")


if __name__ == "__main__":
    main()
