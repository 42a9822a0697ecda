"""pystreed under statistical parity or for the F1 score, to be run in a child process."""

from __future__ import annotations

import time
from typing import Any

import numpy as np

LIMIT = 0.02


def fit(parent: Any, task: str, X: Any, y: Any, group: Any, depth: int, seconds: float) -> None:
    """Send the predictions, the CPU seconds, and whether it ended before its limit."""
    import pystreed

    settings = {"max_depth": depth, "time_limit": seconds}
    if task == "parity":
        model = pystreed.STreeDGroupFairnessClassifier(discrimination_limit=LIMIT, **settings)
        X = np.column_stack([group, X])
    else:
        model = pystreed.STreeDClassifier("f1-score", **settings)
    parent.send("ready")
    cpu, wall = time.process_time(), time.perf_counter()
    model.fit(X, y)
    cpu, wall = time.process_time() - cpu, time.perf_counter() - wall
    parent.send((model.predict(X), cpu, wall < 0.99 * seconds))
