"""The CART baseline."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import takewhile

from oddmodels.core import Diagram, Problem
from oddmodels.errors import InputError
from oddmodels.solving.starts import as_diagram
from warmstart.budget import Budget, Found, OnImprove


@dataclass(frozen=True)
class Cart:
    """scikit-learn's greedy tree, as deep as the skeleton can hold a full tree."""

    criterion: str = "gini"
    min_samples_leaf: int = 1
    ccp_alpha: float = 0.0

    def prepare(self, problem: Problem, announce: Callable[[str], None]) -> None:
        """Import scikit-learn, which takes far longer than a fit."""
        import sklearn.tree  # noqa: F401

    def run(
        self,
        problem: Problem,
        budget: Budget,
        *,
        seed: int = 0,
        threads: int = 1,
        starts: Sequence[Diagram] = (),
        on_improve: OnImprove | None = None,
    ) -> Found:
        """Fit one tree. Rules do not steer it, so it counts only if it happens to meet them."""
        from sklearn.tree import DecisionTreeClassifier

        if problem.task != "classes":
            raise InputError(f"The heuristic cart needs classes, not {problem.task}. Use search.")
        widths = enumerate(problem.skeleton.widths)
        depth = len(list(takewhile(lambda layer: layer[1] >= 2 ** layer[0], widths)))
        tree = DecisionTreeClassifier(max_depth=depth, random_state=seed, **vars(self))
        labels = [str(problem.classes[k]) for k in problem.y]
        tree.fit(problem.X, labels, sample_weight=problem.cost.max(axis=1) * len(labels))
        candidates = [d for d in (as_diagram(tree, problem), *starts) if problem.meets_rules(d)]
        if not candidates:
            return Found(None, float("inf"), 1, "iterations")
        best = min(candidates, key=problem.objective)
        if on_improve is not None:
            on_improve(best, problem.objective(best))
        return Found(best, problem.objective(best), 1, "iterations")
