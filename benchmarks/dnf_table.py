"""
The DNF study beside Table 4.2 of Martins (2023).

    oddmodels run examples/configs/dnf-full.toml
    python -m benchmarks.dnf_table runs/dnf-full

The thesis does not give its formulas, so ours are other draws of the same sizes. It does not give
the table's unit either; the figures fit counts of misclassified rows, out of 900 and of 100.
"""

from __future__ import annotations

import argparse

import pandas as pd

from oddmodels.experiments import load_results, paired_test
from oddmodels.experiments.formats import to_markdown

#: By variables and terms: training errors of diagram and tree, then their test errors.
THESIS = {
    (8, 3): (2.3, 3.6, 0.8, 0.9),
    (8, 4): (6.8, 8.3, 0.9, 1.1),
    (8, 5): (4.7, 11.9, 0.7, 1.3),
    (16, 3): (0.1, 13.1, 0.6, 2.1),
    (16, 4): (0.2, 15.8, 3.1, 6.0),
    (16, 5): (0.2, 27.8, 5.5, 7.9),
    (32, 3): (0.0, 5.4, 2.7, 2.6),
    (32, 4): (0.0, 15.0, 7.2, 8.9),
    (32, 5): (21.1, 22.3, 13.0, 13.7),
    (64, 3): (0.0, 9.9, 3.7, 6.7),
    (64, 4): (0.0, 13.1, 8.4, 12.4),
    (64, 5): (11.4, 7.0, 14.0, 16.8),
}
MEASURES = {"errors": "training errors", "test_errors": "test errors", "support": "support %"}


def main() -> None:
    parser = argparse.ArgumentParser(description="The DNF study beside the thesis's Table 4.2.")
    parser.add_argument("folder", help="the run folder of dnf-full.toml or dnf-quick.toml")
    runs = load_results(parser.parse_args().folder)
    runs["support"] *= 100
    means = runs.pivot_table(list(MEASURES), "data", "method", sort=False).astype(float)
    sizes = [tuple(map(int, name.removeprefix("dnf/").split("-")[:2])) for name in means.index]
    columns = pd.MultiIndex.from_product([["errors", "test_errors"], ["diagram", "tree"]])
    thesis = pd.DataFrame([THESIS[size] for size in sizes], means.index, columns)
    tests = [
        {"source": source, "measure": title}
        | paired_test(figures[measure, "diagram"], figures[measure, "tree"])
        for source, figures in (("here", means), ("thesis", thesis))
        for measure, title in MEASURES.items()
        if measure in figures
    ]

    table = pd.DataFrame({"formula": [*means.index, "mean"]})
    for measure, title in MEASURES.items():
        for suffix, figures in (("", means), (", thesis", thesis)):
            if measure in figures:
                pairs = figures[measure][["diagram", "tree"]].to_numpy()
                table[title + suffix] = [f"{d:.1f} / {t:.1f}" for d, t in [*pairs, pairs.mean(0)]]
    print(f"Each cell is diagram / tree.\n\n{to_markdown(table)}")
    print(f"Diagram against tree, paired by formula:\n\n{to_markdown(pd.DataFrame(tests))}")


if __name__ == "__main__":
    main()
