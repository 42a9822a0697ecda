"""What the solver adds to the search, by size: the measurement behind the default schedule."""

from __future__ import annotations

from benchmarks.common import arguments, parts, run_on_runner

SETS = ["pima-indians-diabetes", "balance-scale", "tic-tac-toe", "contraceptive-method-choice"]
SIZES = {16: "1-2", 40: "1-2-2", 100: "1-2-4-3", 300: "1-2-4-4-4"}


def main() -> None:
    args = arguments(__doc__)
    methods = {}
    for rows, skeleton in list(SIZES.items())[: 1 if args.quick else None]:
        data = [
            {"name": f"{name}-{rows}", "X": X[:rows], "y": y[:rows]}
            for name in SETS
            for X, y in parts(name)[:1]
        ]
        common = {"data": data, "skeleton": skeleton}
        methods[f"search {rows}"] = common | {"solver": "none"}
        methods[f"solver {rows}"] = common | {"formulation": "odd-threshold", "search_share": 0.12}
    grid = {"data": "iris", "methods": methods, "presolve": False, "time_limit": 6}
    runs = run_on_runner(grid, "time-share", args.jobs, args.resume)
    print("| Rows x nodes | Search alone | 12% search, then HiGHS | Improved | Proofs | Gap |")
    for rows, some in runs.groupby("rows"):
        alone, both = (some[some.method.str.startswith(kind)] for kind in ("search", "solver"))
        cells = rows * sum(map(int, SIZES[rows].split("-")))
        gap = both.gap.fillna(1).mean()
        improved = (both.objective < both.start_objective - 1e-9).sum()
        print(
            f"| {cells} | {alone.objective.mean():.4f} | {both.objective.mean():.4f} | {improved} "
            f"| {both.status.eq('optimal').sum()} of {len(both)} | {gap:.0%} |"
        )


if __name__ == "__main__":
    main()
