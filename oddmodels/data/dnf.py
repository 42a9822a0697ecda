"""Random Boolean formulas in disjunctive normal form, as in section 4.2 of Martins (2023)."""

from __future__ import annotations

from numbers import Integral

import numpy as np

from oddmodels.data.dataset import Dataset
from oddmodels.errors import InputError

MAX_CELLS = 10**8
_MAX_BATCHES = 1000


def check_sizes(variables: int, terms: int, literals: int, rows: int = 1000) -> None:
    """Refuse sizes for which no data set can be drawn."""
    sizes = (variables, terms, literals, rows)
    if not all(isinstance(size, Integral) and size >= 1 for size in sizes) or literals > variables:
        raise InputError(
            "A DNF needs positive whole numbers of variables, terms, literals and samples, and no "
            "more literals in a term than variables, as in dnf/16-4-6."
        )
    if rows * max(variables, terms * literals) > MAX_CELLS:
        raise InputError(f"That DNF needs more than {MAX_CELLS:,} cells. Choose a smaller one.")


def random_dnf(
    variables: int, terms: int, literals: int, *, rows: int = 1000, seed: int = 0
) -> Dataset:
    """
    Balanced samples of a random s-term k-DNF. The formula is the first of the `notes`.

    Parameters
    ----------
    variables, terms, literals
        The thesis's d, s and k. Each term tests k distinct variables, each negated with
        probability one half.
    rows
        Half are drawn uniformly from the assignments that satisfy the formula, and half from
        the others, with replacement.
    seed
        Fixes the formula and the rows.
    """
    import pandas as pd

    check_sizes(variables, terms, literals, rows)
    if not isinstance(seed, Integral) or seed < 0:
        raise InputError(f"The seed must be a whole number of at least 0, not {seed!r}.")
    rng = np.random.default_rng(seed)
    tested = np.sort([rng.choice(variables, literals, replace=False) for _ in range(terms)])
    signs = rng.integers(2, size=tested.shape, dtype=np.int8)

    def draw(label: int, count: int) -> np.ndarray:
        kept = np.empty((0, variables), dtype=np.int8)
        for _ in range(_MAX_BATCHES):
            X = rng.integers(2, size=(max(rows, 256), variables), dtype=np.int8)
            if label:
                # Long terms are rarely met by chance, so force one. An assignment that meets
                # m terms is then m times too likely, and is kept with probability 1/m.
                forced = rng.integers(terms, size=len(X))
                np.put_along_axis(X, tested[forced], signs[forced], axis=1)
            met = (X[:, tested] == signs).all(axis=2).sum(axis=1)
            kept = np.vstack([kept, X[rng.random(len(X)) * met < 1 if label else met == 0]])
            if len(kept) >= count:
                return kept[:count]
        raise InputError(
            "This formula is true almost everywhere, so its samples cannot be balanced. "
            "Use fewer or longer terms, or another seed."
        )

    y = rng.permutation(np.arange(rows) % 2)
    X = np.empty((rows, variables), dtype=np.int64)
    for label in (0, 1):
        X[y == label] = draw(label, int((y == label).sum()))
    formula = " or ".join(
        "(" + " and ".join(f"{'' if sign else 'not '}x{j}" for j, sign in zip(*term)) + ")"
        for term in zip(tested, signs)
    )
    return Dataset(
        pd.DataFrame(X, columns=[f"x{j}" for j in range(variables)]),
        pd.Series(y, name="y"),
        f"dnf/{variables}-{terms}-{literals}-{seed}",
        (formula,),
    )
