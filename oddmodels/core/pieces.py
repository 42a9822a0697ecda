"""An objective of the user's own, compiled: the largest of several quotients of forms."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from oddmodels.core.diagram import Routing
from oddmodels.core.forms import Forms
from oddmodels.core.instance import Instance
from oddmodels.core.rule_rows import RuleRows


@dataclass(frozen=True, eq=False)
class Pieces:
    """
    ``max(numerators / denominators)``, which stands in the place of the mismatch cost.

    Every denominator is positive on every diagram. That of a linear piece is the constant 1.
    """

    numerators: Forms
    denominators: Forms
    name: str

    def __len__(self) -> int:
        return len(self.numerators)

    @property
    def terms(self) -> set[str]:
        """The terms that some piece uses."""
        return {*self.numerators.matrices, *self.denominators.matrices}

    @property
    def is_linear(self) -> bool:
        """Whether no piece is a quotient."""
        return not self.denominators.matrices

    @property
    def is_a_cost(self) -> bool:
        """Whether it is a cost per sample and class, so that `under_estimate` is exact."""
        return len(self) == 1 and self.is_linear and self.terms <= {"predicts"}

    def compile(self, problem: Instance) -> Pieces:
        """Pieces are an objective of the problem that they were made for."""
        return self

    def value(self, routing: Routing, problem: Instance) -> float:
        """The value on a routed diagram."""
        above, below = (f.values(routing, problem) for f in (self.numerators, self.denominators))
        return float((above / below).max())

    def at_most(self, level: float) -> RuleRows:
        """One constraint for each piece. They hold exactly if the value is at most `level`."""
        return RuleRows.at_most_zero(self.numerators.minus(self.denominators, level), self.name)

    def ranges(self, problem: Instance) -> tuple[np.ndarray, np.ndarray]:
        """A lower and an upper bound on each piece."""
        low, high = self.numerators.least(problem), self.numerators.most(problem)
        ends = np.array([self.denominators.least(problem), self.denominators.most(problem)])
        return (low / ends).min(axis=0), (high / ends).max(axis=0)

    def under_estimate(self, problem: Instance) -> np.ndarray:
        """
        A cost per sample and class whose total is at most the value, on every diagram.

        A piece n / d that is at least `low` is at least ``low + (n - low * d) / max(d)``, which is
        linear. The largest piece is at least the mean of those.
        """
        low, widest = self.ranges(problem)[0], self.denominators.most(problem)
        above = self.numerators.minus(self.denominators, low)
        mean = above.combined((1 / widest / len(self))[None])
        others = dict(mean.matrices)
        cost = np.zeros(problem.default_cost.shape)
        if "predicts" in others:
            cost = others.pop("predicts").toarray().reshape(cost.shape)
        rest = low.mean() + Forms(others, mean.constant).least(problem)[0]
        # Most objectives are sums of errors in disguise, and come out with a least cost of 0.
        least = cost.min(axis=1, keepdims=True)
        rest += least.sum()
        return cost - least + (rest / len(cost) if abs(rest) > 1e-13 else 0.0)
