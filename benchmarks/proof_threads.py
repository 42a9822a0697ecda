"""How much sooner two threads prove than one, on cases that take one thread 2 to 20 s."""

from __future__ import annotations

import random

import pandas as pd

from benchmarks.common import OUT, names, parts, shifted_geometric_mean
from benchmarks.peers import ours, timed_arguments


def main() -> None:
    parser = timed_arguments(__doc__, 20)
    parser.add_argument("--cases", type=int, default=8, help="how many to find")
    args = parser.parse_args()
    wanted, shortest, longest = (1, 0.2, 2) if args.quick else (args.cases, 2, args.seconds)
    sets, rows = names(), []
    random.Random(0).shuffle(sets)
    for dataset in sets:
        X, y = parts(dataset)[0]
        # The first depth that takes long enough. A layer multiplies the time by about the features.
        for depth in range(3, 8):
            one = ours(X, y, depth, 0.0, longest)
            if one["wall"] * X.shape[1] > 2 * longest or one["wall"] >= shortest:
                break
        if one["proven"] and one["wall"] >= shortest:
            two = ours(X, y, depth, 0.0, longest, threads=2)
            same = two["proven"] and abs(two["objective"] - one["objective"]) < 1e-9
            times = {"one": one["wall"], "two": two["wall"], "ratio": one["wall"] / two["wall"]}
            rows.append({"dataset": dataset, "depth": depth, "same": same} | times)
        if len(rows) == wanted:
            break
    runs = pd.DataFrame(rows)
    OUT.mkdir(exist_ok=True)
    runs.to_csv(OUT / "proof-threads.csv", index=False)
    print(runs.round(2).to_string(index=False))
    print(f"the same optimum, proven: {runs.same.sum()} of {len(runs)}")
    print(f"two threads are {shifted_geometric_mean(runs.ratio):.2f} times as fast as one")


if __name__ == "__main__":
    main()
