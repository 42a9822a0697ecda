"""Optimal diagrams and optimal oblique trees as scikit-learn classifiers."""

from __future__ import annotations

from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

from oddmodels.core import Problem, Skeleton
from oddmodels.estimators.base import SolvingEstimator, parameters
from oddmodels.estimators.fitted import DiagramClassifier
from oddmodels.estimators.inputs import class_problem
from oddmodels.options import OPTIONS, with_fields

_SKELETON = OPTIONS["skeleton"].default


@with_fields(parameters(), eq=False, repr=False)
class ODDClassifier(DiagramClassifier, SolvingEstimator):
    """
    An optimal decision diagram, or with `max_depth` an optimal tree.

    The settings of `Problem` and of `solve` are parameters too, such as `splits`, `alpha`,
    `class_weight`, `objective`, `rules`, `formulation`, `solver` and `time_limit`. Objectives and
    rules may be given by name, as in a config.

    By default a fit has a `work_limit` of a few seconds, and the same seed gives the same diagram.
    Give a `time_limit` to seek the proof. Naming a solver or a formulation allows it 30 seconds.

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
        self._fit(self._problem(X, y, sample_weight, attributes), X, self._seed())
        return self

    def _problem(self, X: Any, y: Any, sample_weight: Any, attributes: Any) -> Problem:
        return class_problem(self, self._problem_settings(), X, y, sample_weight, attributes)


@dataclass(eq=False, repr=False)
class SOCTClassifier(ODDClassifier):
    """
    An optimal oblique tree by S-OCT (Boutilier, Michini and Zhou).

    The parameters are those of `ODDClassifier`, with a tree of depth 3, oblique splits and the
    formulation ``"soct"`` by default. A solver runs it only if you give a `time_limit`.
    """

    max_depth: int | None = 3
    _: KW_ONLY
    skeleton: Skeleton | str | None = None
    splits: str = "oblique"
    formulation: Any = "soct"
