"""Sorted features and identical rows. `src/ranks/ranks.h` is the place to start reading."""

import numpy as np

def sort_features(
    values: np.ndarray, features: int, begin: int, end: int, order: np.ndarray, first: np.ndarray
) -> None: ...

class RowGroups:
    def __init__(self, values: np.ndarray, samples: int) -> None: ...
    def extend(self, end: int, group: np.ndarray) -> None: ...
