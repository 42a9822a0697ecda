"""Optimal diagrams and optimal oblique trees as scikit-learn classifiers."""

from __future__ import annotations

from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np

from oddmodels.core import Problem, Skeleton
from oddmodels.core.folds import for_fold
from oddmodels.core.tables.containers import require_aligned
from oddmodels.estimators.base import SolvingEstimator, parameters
from oddmodels.estimators.fitted import DiagramClassifier
from oddmodels.estimators.inputs import named_attributes, training_labels, training_table
from oddmodels.ledger.result import Result
from oddmodels.options import OPTIONS, with_fields

_SKELETON = OPTIONS["skeleton"].default


@with_fields(parameters(), eq=False, repr=False)
class ODDClassifier(DiagramClassifier, SolvingEstimator):
    """
    An optimal decision diagram, or with `max_depth` an optimal tree.

    The settings of `Problem` and of `solve` are parameters too, such as `splits`, `alpha`,
    `class_weight`, `objective`, `rules`, `formulation`, `solver` and `time_limit`. Objectives and
    rules may be given by name, as in a config. With `iterations` and no solver, a fit that ends
    within the time limit is reproducible.

    Parameters
    ----------
    skeleton
        The widths of the layers, or a `Skeleton`.
    max_depth
        In place of `skeleton`: a tree of this depth.
    random_state
        The seed. None draws one from NumPy's global generator.
    verbose
        1 shows the live progress line, and 2 the solver's log.
    """

    skeleton: Skeleton | str | None = _SKELETON
    _: KW_ONLY
    max_depth: int | None = None
    random_state: Any = 0
    verbose: int = 0

    def fit(self, X: Any, y: Any, sample_weight: Any = None, attributes: Any = None) -> Self:
        """
        Train on all samples.

        Parameters
        ----------
        X, y
            A table or numeric array, which may have missing values, and the labels.
        sample_weight
            A weight of 2 is a repeated sample, and a weight of 0 an absent one.
        attributes
            Columns that rules may read but splits may not test: a DataFrame, or one column, which
            rules call ``"group"``. Cross-validation splits it with the samples.

        Raises
        ------
        InfeasibleError
            If no diagram that meets the rules exists or was found.
        KeyboardInterrupt
            On Ctrl-C, so that a search over parameters stops too. The estimator is then fitted
            with the best diagram so far, if there is one.
        """
        self._forget()
        problem = self._problem(X, y, sample_weight, attributes)

        def adopt(result: Result) -> None:
            # Under 0/1 costs, a sample's dearest mistake is its sample weight times its class
            # weight.
            plain = problem
            if self.cost_matrix is not None:
                plain = problem.replace(cost_matrix=None, objective=None, rules=())
            self._adopt(result, problem, X, np.max(plain.default_cost, axis=1))

        self._solve(problem, self._seed(), adopt)
        return self

    def _problem(self, X: Any, y: Any, sample_weight: Any, attributes: Any) -> Problem:
        settings = self._problem_settings()
        require_aligned(X=X, y=y, sample_weight=sample_weight)
        table, labels = training_table(X, self), training_labels(y, self)
        return Problem(
            table,
            labels,
            sample_weight=sample_weight,
            attributes=named_attributes(attributes),
            **for_fold(settings, labels),
        )


@dataclass(eq=False, repr=False)
class SOCTClassifier(ODDClassifier):
    """
    An optimal oblique tree by S-OCT (Boutilier, Michini and Zhou).

    The parameters are those of `ODDClassifier`, with a tree of depth 3, oblique splits and the
    formulation ``"soct"`` by default.
    """

    max_depth: int | None = 3
    _: KW_ONLY
    skeleton: Skeleton | str | None = None
    splits: str = "oblique"
    formulation: Any = "soct"
