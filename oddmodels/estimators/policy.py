"""Optimal treatment policies as a scikit-learn estimator."""

from __future__ import annotations

from dataclasses import KW_ONLY
from typing import Any, Self

import numpy as np
import pandas as pd

from oddmodels.core import Problem, Skeleton
from oddmodels.core.diagram import route
from oddmodels.core.subsets import with_subsets
from oddmodels.core.tables.containers import as_frame, index_of, is_table, require_aligned
from oddmodels.core.tables.labels import label_array
from oddmodels.core.tables.weights import given_weights
from oddmodels.errors import InputError
from oddmodels.estimators.base import SolvingEstimator, parameters
from oddmodels.estimators.inputs import named_attributes, training_table
from oddmodels.options import OPTIONS, with_fields
from oddmodels.policies.columns import by_treatment, ready_scores, treatment_index
from oddmodels.policies.observations import Observations
from oddmodels.policies.problem import policy_problem, standard_error, without_penalties
from oddmodels.policies.scores import Scorer
from oddmodels.policies.value import PolicyValue


@with_fields(parameters(without=("class_weight", "cost_matrix")), eq=False, repr=False)
class ODDPolicy(SolvingEstimator):
    """
    The diagram that assigns treatments so as to maximise the estimated mean outcome.

    Each sample gets a score for each treatment, and `Problem.from_costs` minimises minus their
    mean. "Optimal" speaks of these scores. They estimate outcomes only if X holds everything that
    sways both the treatment and the outcome. The parameters not listed are those of
    `ODDClassifier`.

    Parameters
    ----------
    score_method
        "doubly-robust", "inverse-propensity" or "direct".
    outcome_model, propensity_model
        A scikit-learn regressor, of which each treatment gets a copy, and a classifier. They see
        the encoded features. Each default blends a linear model with boosted trees.
    folds
        The number of folds for cross-fitting those models.
    alpha, split_cost
        The node cost, in the outcome's units. With neither, a split costs half the standard error
        of the mean difference between two treatments' scores. Ready scores so low that they only
        bar a treatment do not raise it.
    time_limit
        For the solve. Fitting the two models comes before it.

    Attributes
    ----------
    treatments_
        The labels of the treatments.
    scores_
        A DataFrame with the score of each training sample and treatment. Estimated scores are 0
        for a sample of weight 0.
    diagram_, result_, exits_, n_features_in_, feature_names_in_
        As for `ODDClassifier`.
    """

    skeleton: Skeleton | str | None = OPTIONS["skeleton"].default
    _: KW_ONLY
    max_depth: int | None = None
    score_method: str = "doubly-robust"
    outcome_model: Any = None
    propensity_model: Any = None
    folds: int = 5
    alpha: float | None = None
    random_state: Any = 0
    verbose: int = 0

    def fit(
        self,
        X: Any,
        treatment: Any = None,
        outcome: Any = None,
        *,
        propensity: Any = None,
        scores: Any = None,
        sample_weight: Any = None,
        attributes: Any = None,
    ) -> Self:
        """
        Train on all samples.

        Parameters
        ----------
        X, sample_weight, attributes
            As for `ODDClassifier`. The weights count in the two models too.
        treatment, outcome
            The label of what each sample got, and the number that followed; more is better. For
            scikit-learn's cross-validation, which passes one `y`, `treatment` may be a table
            with the columns "treatment", "outcome" and perhaps "propensity".
        propensity
            If known, as in a trial: for each sample, the chance of the treatment that it got; or a
            table with a column for each treatment; or a mapping from treatment to chance. An
            array's columns are in the order of a categorical's categories, or else sorted.
        scores
            In place of the three above: ready scores, with a column for each treatment.

        Warns
        -----
        UserWarning
            Of poor overlap: some samples had hardly any chance of one of the treatments.
        """
        self._forget()
        method = OPTIONS["score_method"].check(self.score_method)
        threads = OPTIONS["threads"].check(self.threads)
        settings, seed = self._problem_settings(), OPTIONS["seed"].check(self._seed())
        table, observed = training_table(X, self), _observed(treatment, outcome, propensity, scores)
        require_aligned(X=X, **observed, scores=scores, sample_weight=sample_weight)
        rows = Problem.from_costs(
            table,
            np.zeros((len(table), 1)),
            sample_weight=sample_weight,
            attributes=named_attributes(attributes),
        )
        scorer, weights = None, rows.sample_weight
        if scores is None:
            scorer = Scorer(
                rows.X,
                Observations.of(weights, **observed),
                outcome_model=self.outcome_model,
                propensity_model=self.propensity_model,
                folds=self.folds,
                seed=seed,
                threads=threads,
            )
            treatments, scores = scorer.treatments, scorer.training(method)
            error = scorer.error(method)
        else:
            treatments, scores = ready_scores(scores, len(table))
            error = standard_error(without_penalties(scores, weights), weights)

        problem = policy_problem(rows, scores, treatments, settings, error)
        try:
            self._fit(problem, X, seed)
        finally:
            if hasattr(self, "diagram_"):  # as it may be after Ctrl-C
                self.treatments_, self._scorer = label_array(treatments), scorer
                self.scores_ = pd.DataFrame(scores, index_of(table), self.treatments_)
        return self

    def evaluate(
        self,
        X: Any,
        treatment: Any = None,
        outcome: Any = None,
        *,
        propensity: Any = None,
        scores: Any = None,
        sample_weight: Any = None,
        baseline: Any = None,
    ) -> PolicyValue:
        """
        Estimate the policy's mean outcome, with a standard error, on held-out samples.

        The estimate is doubly robust whatever `score_method` is, with the models from training.
        On the training samples it would be too high. The other arguments are those of `fit`.

        Parameters
        ----------
        baseline
            A treatment. The estimate is then the policy's gain over giving that to everyone.
        """
        diagram, matrix = self._encoded(X)
        treatments, plain = diagram.classes, with_subsets(diagram.schema, matrix, {})[1]
        if not len(matrix):
            raise InputError("There are no samples to evaluate on. Give at least one.")
        observed = _observed(treatment, outcome, propensity, scores)
        require_aligned(X=X, **observed, scores=scores, sample_weight=sample_weight)
        weights = given_weights(sample_weight, len(matrix))
        if scores is not None:
            scores = by_treatment(scores, treatments, len(matrix), "scores")
        elif self._scorer is None:
            raise InputError(
                "The policy was fitted on ready scores. Give these samples' scores too."
            )
        else:
            scores = self._scorer.held_out(plain, weights, **observed)
        gained = scores[np.arange(len(matrix)), route(diagram, matrix).predicted]
        if baseline is not None:
            gained = gained - scores[:, treatment_index(baseline, treatments)]
        return PolicyValue.of(gained, weights)

    def score(
        self,
        X: Any,
        treatment: Any = None,
        outcome: Any = None,
        *,
        propensity: Any = None,
        scores: Any = None,
        sample_weight: Any = None,
    ) -> float:
        """The value that `evaluate` estimates, for scikit-learn's model selection."""
        given = {"propensity": propensity, "scores": scores, "sample_weight": sample_weight}
        return self.evaluate(X, treatment, outcome, **given).value


def _observed(treatment: Any, outcome: Any, propensity: Any, scores: Any) -> dict[str, Any]:
    """The treatment, outcome and propensity, which may have come as one table."""
    if scores is not None and not (treatment is outcome is propensity is None):
        raise InputError("Give ready scores, or treatments and outcomes, but not both.")
    if outcome is None and is_table(treatment):
        table = as_frame(treatment)
        if {"treatment", "outcome"} <= {*table.columns}:
            treatment, outcome = table["treatment"], table["outcome"]
            propensity = table.get("propensity") if propensity is None else propensity
    return {"treatment": treatment, "outcome": outcome, "propensity": propensity}
