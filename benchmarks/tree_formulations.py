"""
The grid examples/configs/tree-formulations.toml, with every result held against the reference.

Runs are stored as they end, and the same command resumes. A subset shares the whole grid's runs.
"""

from __future__ import annotations

import tomllib
from pathlib import Path

from benchmarks.binary_trees import ROUNDING
from benchmarks.common import SHARED, reference
from benchmarks.formulation_race import race, race_arguments

CONFIG = Path(__file__).parents[1] / "examples" / "configs" / "tree-formulations.toml"


def main() -> None:
    grid = tomllib.loads(CONFIG.read_text(encoding="utf-8"))
    args = race_arguments(__doc__, grid["formulation"], grid["time_limit"]).parse_args()
    grid["data"] = [
        {"name": str(SHARED / "data" / path), "label": Path(path).name.removesuffix(".csv.gz")}
        for path in grid["data"]
    ]
    runs = race(grid, "tree-formulations", args, ["data", "split_cost"])

    table = reference("binary-trees").query(f"depth == {grid['depth']}")
    runs = runs.merge(table.rename(columns={"dataset": "data"}), on=["data", "split_cost"])
    wrong = runs[
        (runs.bound > runs.best_objective + ROUNDING)
        | (runs.objective < runs.best_bound - ROUNDING)
    ]
    proofs = runs[runs.status == "optimal"]
    matched = (proofs.objective - proofs.best_objective).abs() <= ROUNDING
    print(f"proofs that equal the table's best: {matched.sum()} of {len(proofs)}")
    print(f"results that contradict the table: {len(wrong)} of {len(runs)}")
    if len(wrong):
        raise SystemExit(wrong[["data", "split_cost", "formulation", "objective"]].to_string())


if __name__ == "__main__":
    main()
