"""A grid of Python objects, whose runs are known by the objects' fingerprints and not by names."""

import numpy as np

import oddmodels as om
from oddmodels import rules


def grid():
    X = np.array([[i % 2, i // 2 % 2, i // 4] for i in range(8)], dtype=np.float64)
    y = np.array([0, 1, 1, 0, 0, 1, 1, 0], dtype=np.int64)
    methods = {
        "odd": {"formulation": om.odd(), "heuristic": om.LocalSearch()},
        "threshold": {"formulation": om.odd_threshold(), "heuristic": om.Construction()},
        "flowoct": {"formulation": om.flowoct(), "depth": 1},
        "soct": {"formulation": om.soct(), "depth": 1, "splits": "oblique"},
        "last": {"formulation": om.soct(big_m="last"), "depth": 1, "splits": "oblique"},
        "ruled": {"rules": [rules.statistical_parity(0, 0.2), rules.min_support(2)]},
    }
    data = {"name": "xor", "X": X, "y": y}
    return {"data": data, "skeleton": "1-2", "iterations": 5, "methods": methods}
