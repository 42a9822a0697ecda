"""A parity limit of 0.02 on three real sets, recounted from `predict`."""

from __future__ import annotations

import pandas as pd

from benchmarks.common import SHARED, arguments, run_jobs
from oddmodels import Problem, rules, solve

#: The data set, the column that defines the groups, and the value at which it divides them.
CASES = [
    ("statlog-german-credit", "12", 25),
    ("credit-approval", "9", 0.5),
    ("heart-disease-cleveland", "1", -0.5),
]


def run(name: str, column: str, threshold: float, seconds: float) -> dict:
    table = pd.read_csv(SHARED / "data" / "uci" / f"{name}.csv")
    X, y = table.iloc[:, :-1], table.y
    row = {"set": name, "column": column, "constant": 1 - y.value_counts(normalize=True).max()}
    for kind, held in (
        ("free", []),
        ("fair", [rules.statistical_parity(column, 0.02, threshold=threshold)]),
    ):
        result = solve(Problem(X, y, rules=held), time_limit=seconds)
        rates = pd.crosstab(X[column] >= threshold, result.predict(X), normalize="index")
        row |= {
            f"{kind} objective": result.objective,
            f"{kind} gap": result.gap,
            f"{kind} disparity": (rates.max() - rates.min()).max(),
        }
    return row


def main() -> None:
    args = arguments(__doc__)
    cases = [(*case, 1 if args.quick else 10) for case in CASES]
    print(run_jobs(run, cases, args.jobs, "fairness").round(4).to_string(index=False))


if __name__ == "__main__":
    main()
