"""The data sets and reference tables of the benchmarks. They are not part of the repository."""

from __future__ import annotations

import os
import random
import zipfile
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

#: Holds data/uci, data/soct, data/binary and reference/.
SHARED = Path(os.environ.get("ODDMODELS_SHARED", Path(__file__).resolve().parents[2] / "shared"))
#: For fairness: the column that defines the groups, and the value at which the second begins.
GROUPS = {
    "statlog-german-credit": (36, 25),
    "credit-approval": (9, None),
    "pima-indians-diabetes": (7, 30),
    "mammographic-mass": (1, 55),
    "heart-disease-cleveland": (1, None),
    "indian-liver-patient": (0, 45),
}
#: The sets that serve for regression.
QUANTITIES = (
    "diabetes",
    "wine",
    "banknote-authentication",
    "breast-cancer-diagnostic",
    "image-segmentation",
    "indian-liver-patient",
    "pima-indians-diabetes",
    "qsar-biodegradation",
)


def names(group: str = "uci") -> list[str]:
    """The data sets of a group."""
    paths = (SHARED / "data" / group).glob("*.csv*")
    found = sorted(path.name.partition(".csv")[0] for path in paths)
    if not found:
        raise SystemExit(f"No data in {SHARED}/data/{group}. Set ODDMODELS_SHARED to its folder.")
    return found


def reference(name: str) -> pd.DataFrame:
    """A table of published or best known results."""
    return pd.read_csv(SHARED / "reference" / f"{name}.csv")


def whole(name: str, group: str = "uci") -> tuple[np.ndarray, np.ndarray]:
    """All samples of a data set."""
    table = pd.read_csv(SHARED / "data" / group / f"{name}.csv")
    return table.iloc[:, :-1].to_numpy(float), table.iloc[:, -1].to_numpy()


def divide(X: np.ndarray, y: np.ndarray, seed: int) -> list[tuple[np.ndarray, np.ndarray]]:
    """The training, validation and test parts of the thesis's split."""
    order = list(range(len(y)))
    random.Random(seed).shuffle(order)
    cuts = [round(0.5 * len(y)), round(0.75 * len(y))]
    return [(X[rows], y[rows]) for rows in np.split(np.array(order), cuts)]


def parts(name: str, seed: int = 1, group: str = "uci") -> list[tuple[np.ndarray, np.ndarray]]:
    """A data set in the three parts of the thesis's split."""
    return divide(*whole(name, group), seed)


@cache
def binary(name: str) -> tuple[np.ndarray, np.ndarray]:
    """All samples of a set with binary features."""
    table = pd.read_csv(SHARED / "data" / "binary" / f"{name}.csv.gz")
    return table.iloc[:, :-1].to_numpy(), np.unique(table.iloc[:, -1], return_inverse=True)[1]


def grouped(name: str) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A set of `GROUPS`: each other column against its quartiles, the class, and the group."""
    (X, y), (column, least) = whole(name), GROUPS[name]
    group = X[:, column] >= (X[:, column].max() if least is None else least)
    features = [
        x > cut
        for x in np.delete(X, column, axis=1).T
        for cut in np.unique(np.quantile(x, [0.25, 0.5, 0.75], method="lower"))
        if cut < x.max()
    ]
    return np.column_stack(features).astype(int), (y > y.min()).astype(int), group.astype(int)


@cache
def quantity(name: str) -> tuple[np.ndarray, np.ndarray]:
    """A set of `QUANTITIES`. The target of a UCI set is its first column with 50 values."""
    if name == "diabetes":
        from sklearn.datasets import load_diabetes

        return load_diabetes(return_X_y=True)
    table = whole(name)[0]
    j = next(j for j, column in enumerate(table.T) if len(np.unique(column)) >= 50)
    return np.delete(table, j, axis=1), table[:, j]


def treatment_costs(X: np.ndarray, treatments: int, seed: int) -> np.ndarray:
    """The costs of a drawn trial: minus its inverse-propensity scores, shifted to be at least 0."""
    rng, rows = np.random.default_rng(seed), np.arange(len(X))
    effects = np.zeros((len(X), treatments))
    for k in range(1, treatments):
        a, b, c, d = X[:, rng.choice(X.shape[1], 4)].T
        effects[:, k] = a * (1 - b) + 0.6 * c - 0.8 * d
        effects[:, k] += 0.1 - effects[:, k].mean()
    given, scores = rng.integers(treatments, size=len(X)), np.zeros_like(effects)
    scores[rows, given] = treatments * (effects[rows, given] + rng.normal(size=len(X)))
    return scores.max(axis=1, keepdims=True) - scores


def smallest_case(name: str) -> tuple[np.ndarray, np.ndarray]:
    """A case of the table `smallest-trees`."""
    with zipfile.ZipFile(SHARED / "data" / "smallest" / "cases.zip") as archive:
        member = next(each for each in archive.namelist() if Path(each).name.startswith(f"{name}."))
        table = np.loadtxt(archive.open(member), ndmin=2)
    return table[:, 1:], table[:, 0].astype(int)


def deep(name: str) -> tuple[np.ndarray, np.ndarray]:
    """All samples of a set for deep trees."""
    table = pd.read_csv(SHARED / "data" / "deep" / f"{name}.csv.gz")
    return table.iloc[:, :-1].to_numpy(float), np.unique(table.iloc[:, -1], return_inverse=True)[1]
