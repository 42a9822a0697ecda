"""The heuristics on the 54 UCI sets, against the ODD authors' code and the best known diagrams."""

from __future__ import annotations

from benchmarks import data
from benchmarks.common import arguments, run_jobs
from oddmodels import Budget, Construction, LocalSearch, Problem

HEURISTICS = {"local search": LocalSearch(), "construction": Construction()}
RUNS = [("local search", 0.1), ("local search", 1.0), ("construction", 1.0)]
#: Of the reference table.
ROUNDING = 1e-6


def run(name: str, heuristic: str, seconds: float) -> dict:
    """One run on 1-2-4-4-4 at alpha 0.1. The objective is worked out from the diagram."""
    problem = Problem(*data.parts(name)[0])
    found = HEURISTICS[heuristic].run(problem, Budget(seconds))
    objective = problem.objective(found.diagram)
    return {"dataset": name, "heuristic": heuristic, "seconds": seconds, "objective": objective}


def main() -> None:
    args = arguments(__doc__)
    known = data.reference("diagrams").query("alpha == 0.1")[:: 27 if args.quick else 1]
    cases = [(name, *settings) for settings in RUNS for name in known.dataset]
    runs = run_jobs(run, cases, args.jobs, "search").merge(known, on="dataset")
    runs["worse than the authors'"] = runs.objective > runs.authors_objective + ROUNDING
    runs["better than known"] = runs.objective < runs.best_objective - ROUNDING
    runs["worse than known"] = runs.objective > runs.best_objective + ROUNDING
    counts = dict.fromkeys(runs.columns[-3:], "sum")
    print(runs.groupby(["heuristic", "seconds"]).agg({"objective": "mean"} | counts).to_string())
    print(known[["authors_objective", "best_objective"]].mean().to_string())


if __name__ == "__main__":
    main()
