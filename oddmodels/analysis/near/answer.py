"""What `near_optimal` returns."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from oddmodels.core import Diagram, Problem
from oddmodels.core.tables.weights import as_count
from oddmodels.errors import InfeasibleError

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

_ENDINGS = {
    "finished": "The list is proven complete.",
    "limit": "These are proven to be the best, but there are more. Raise the limit to get them.",
    "time_limit": "Time ran out, so there may be more, and better ones.",
    "interrupt": "The search was interrupted, so there may be more, and better ones.",
    "too_large": "The problem is too large to enumerate, so there may be more, and better ones.",
}


@dataclass(frozen=True, eq=False, repr=False)
class NearOptimal:
    """
    Diagrams that are nearly as good as the best. No two agree on all training samples.

    Attributes
    ----------
    problem, within
        What was asked.
    diagrams, objectives
        The members, best first. Of equal ones, those with fewer nodes come first.
    stop_reason
        "finished" if the list is complete. "limit" if it holds the best diagrams, but not all.
        After "time_limit", "interrupt" and "too_large" it holds the best that were found.
    """

    problem: Problem
    diagrams: list[Diagram]
    objectives: np.ndarray
    within: float
    stop_reason: str

    @property
    def complete(self) -> bool:
        """Whether it is proven that no diagram is missing."""
        return self.stop_reason == "finished"

    def __len__(self) -> int:
        return len(self.diagrams)

    def __iter__(self) -> Iterator[Diagram]:
        return iter(self.diagrams)

    def __getitem__(self, rank: int) -> Diagram:
        return self.diagrams[rank]

    def predict(self, X: Any) -> np.ndarray:
        """The label of each row of `X` under each member, with shape (members, samples)."""
        if not self.diagrams:
            raise InfeasibleError(f"There is no diagram to predict with. {self.summary()}")
        return np.stack([diagram.predict(X) for diagram in self.diagrams])

    def _tested(self, diagram: Diagram) -> tuple[str, ...]:
        tested = {j for node in diagram.nodes.values() for j in node.split.features}
        return tuple(self.problem.schema.names[j] for j in sorted(tested))

    def feature_use(self) -> pd.Series:
        """For each feature, the share of the members that test it, the most used first."""
        import pandas as pd

        counts = Counter(name for diagram in self.diagrams for name in self._tested(diagram))
        shares = {name: counts[name] / max(len(self), 1) for name in self.problem.schema.names}
        return pd.Series(shares, name="share").sort_values(ascending=False, kind="stable")

    def to_frame(self) -> pd.DataFrame:
        """
        One row per member: `objective`, `errors`, `nodes`, `features`, `differs` and `diagram`.

        `differs` counts the training samples on which it departs from the first member. Only
        classes have `errors`.
        """
        import pandas as pd

        problem = self.problem
        predicted = (problem.route(diagram).predicted for diagram in self.diagrams)
        first = problem.route(self[0]).predicted if self.diagrams else None
        counts = [[as_count(problem.count(p != q)) for q in (problem.y, first)] for p in predicted]
        table = pd.DataFrame(
            {
                "objective": self.objectives,
                "errors": [errors for errors, _ in counts],
                "nodes": [len(diagram.nodes) for diagram in self.diagrams],
                "features": list(map(self._tested, self.diagrams)),
                "differs": [differs for _, differs in counts],
                "diagram": self.diagrams,
            }
        )
        return table if problem.task == "classes" else table.drop(columns="errors")

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw which features each member tests. See `plotting.plot_near_optimal`."""
        from oddmodels.plotting import plot_near_optimal

        return plot_near_optimal(self, ax)

    def summary(self) -> str:
        """How many diagrams there are, and whether that is all."""
        if not self.diagrams:
            return (
                "No diagram meets the rules." if self.complete else "No diagram was found in time."
            )
        count = f"{len(self):,} diagram{'s' * (len(self) > 1)}"
        span = f"objectives from {self.objectives[0]:.6g} to {self.objectives[-1]:.6g}"
        return f"{count} within {self.within:g} of the best, {span}. {_ENDINGS[self.stop_reason]}"

    def __repr__(self) -> str:
        return f"<NearOptimal: {self.summary()}>"
