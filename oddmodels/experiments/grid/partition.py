"""Dividing a data set into training, validation and test rows."""

from __future__ import annotations

import random
import re
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from oddmodels.errors import InputError

if TYPE_CHECKING:
    import numpy as np


@dataclass(frozen=True)
class Partition:
    """Per cent of the rows for training and for validation, or a number of folds."""

    train: int = 100
    validation: int = 0
    folds: int = 1
    validated: bool = False

    @classmethod
    def parse(cls, text: Any) -> Partition:
        """Read "all", "thesis", "75/25", "60/20/20", "5-fold" or "5-fold-validated"."""
        if text == "all":
            return cls()
        spelt = "50/25/25" if text == "thesis" else str(text)
        if re.fullmatch(r"[1-9][0-9]?(/[1-9][0-9]?){1,2}", spelt):
            shares = [int(share) for share in spelt.split("/")]
            if sum(shares) == 100:
                return cls(shares[0], sum(shares[1:-1]))
        elif match := re.fullmatch(r"([0-9]{1,4})-fold(-validated)?", spelt):
            folds, validated = int(match[1]), bool(match[2])
            if folds >= 2 + validated:
                return cls(folds=folds, validated=validated)
        raise InputError(
            f"Unknown partition {text!r}. Use 'all', 'thesis', per cent that add up to 100 such as "
            "'75/25' or '60/20/20', '5-fold' (from 2 folds) or '5-fold-validated' (from 3)."
        )

    def rows(self, y: Any, seed: int, fold: int = 0) -> list[np.ndarray]:
        """The training, validation and test rows. Folds are stratified; shares are not."""
        import numpy as np
        import pandas as pd

        n = len(y)
        shuffled = list(range(n))
        if self != Partition():
            random.Random(seed).shuffle(shuffled)
        order = np.array(shuffled, dtype=np.intp)
        if self.folds == 1:
            ends = [self.train, self.train + self.validation]
            return np.split(order, [round(end / 100 * n) for end in ends])
        # Dealing out rows that are sorted by class gives each fold its share of every class.
        order = order[np.argsort(pd.factorize(np.asarray(y)[order])[0], kind="stable")]
        dealt = np.arange(n) % self.folds
        test = dealt == fold
        validation = (dealt == (fold + 1) % self.folds) & self.validated
        return [np.sort(order[part]) for part in (~test & ~validation, validation, test)]
