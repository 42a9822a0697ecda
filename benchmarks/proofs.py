"""How many of the 162 reference problems are proven in 20 s on HiGHS, and by what."""

from __future__ import annotations

from benchmarks.common import arguments, reference, run_on_runner


def main() -> None:
    args = arguments(__doc__)
    grid = {
        "data": ["uci/iris", "uci/seeds"] if args.quick else "uci/*",
        "partition": "thesis",
        "seed": 1,
        "alpha": [0.1, 0.5, 1.0],
        "time_limit": 20,
    }
    runs = run_on_runner(grid, "proofs", args.jobs, args.resume)
    runs["dataset"] = runs.data.str.removeprefix("uci/")
    runs = runs.merge(reference("diagrams"), on=["dataset", "alpha"])
    proven, rest = runs[runs.status == "optimal"], runs[runs.status != "optimal"]

    print(f"proven: {len(proven)} of {len(runs)}, median {proven.seconds.median():.2f} s")
    print(f"mean gap of the rest: {rest.gap.mean():.1%}")
    print(f"bounds above the best known diagram: {(runs.bound > runs.best_objective + 1e-6).sum()}")
    print(f"better than the best known: {(runs.objective < runs.best_objective - 1e-6).sum()}")
    print(f"worse than the best known: {(runs.objective > runs.best_objective + 1e-6).sum()}")
    print(f"longest: {runs.seconds.max():.1f} s; solver calls: {runs.solver_nodes.notna().sum()}")
    print("\nproofs by source", proven.bound_source.value_counts(), sep="\n")
    print(
        "\nbounds of the rest by source",
        rest.groupby("bound_source").gap.agg(["size", "mean"]),
        sep="\n",
    )
    caps = runs.groupby(runs.node_cap.clip(upper=9)).status
    print(
        "\nby node cap (9: more)",
        caps.agg(runs="size", proven=lambda s: s.eq("optimal").sum()).T,
        sep="\n",
    )


if __name__ == "__main__":
    main()
