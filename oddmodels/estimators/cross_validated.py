"""Estimators that choose the size of their diagram by cross-validation."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from scipy.stats import rankdata
from sklearn.base import clone, is_classifier
from sklearn.metrics import check_scoring
from sklearn.model_selection import check_cv
from sklearn.utils.validation import check_is_fitted

from oddmodels.core import Diagram, Problem, Skeleton
from oddmodels.core.costs import non_negative
from oddmodels.core.regression import RegressionProblem
from oddmodels.core.tables.categories import UnseenCategoryWarning
from oddmodels.core.tables.containers import is_table
from oddmodels.errors import InputError
from oddmodels.estimators.base import SolvingEstimator, parameters
from oddmodels.estimators.fitted import DiagramClassifier, DiagramRegressor
from oddmodels.estimators.inputs import class_problem, regression_problem, training_table
from oddmodels.options import OPTIONS, with_fields
from oddmodels.tuning import selection
from oddmodels.tuning.candidates import skeleton_for
from oddmodels.tuning.held_out import Fold, stratified_folds
from oddmodels.tuning.selection import CrossValidation, Trial

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_TAKEN = ("splits", "rules", "solver", "time_limit", "work_limit", "threads")


@with_fields([o for o in parameters() if o.name in _TAKEN], eq=False, repr=False, kw_only=True)
class _CrossValidated(SolvingEstimator):
    """What the classifier and the regressor share. `ODDClassifierCV` describes it."""

    skeleton: Skeleton | str | None = None
    max_depth: int | None = None
    split_costs: int | Sequence[float] = selection.SPLIT_COSTS
    ridges: Sequence[float] = selection.RIDGES
    feature_price: float = selection.FEATURE_PRICE
    cv: Any = selection.FOLDS
    scoring: Any = None
    n_jobs: int | None = None
    random_state: Any = 0
    verbose: int = 0

    def _tune(self, problem: Problem, X: Any, groups: Any) -> None:
        if self.skeleton is None and self.max_depth is None:
            problem = problem.replace(skeleton=skeleton_for(problem))
        seed, settings = OPTIONS["seed"].check(self._seed()), self._solve_settings(problem)
        for name in settings.keys() & OPTIONS.keys():  # before the folds take their time
            OPTIONS[name].check(settings[name])
        scorer = None
        if isinstance(self.scoring, list | tuple | set | dict):
            raise InputError("scoring must be one score, by which a candidate is chosen.")
        if self.scoring is not None:
            scorer = _Scorer(clone(self), check_scoring(self, self.scoring), problem, X)
        folds = self._folds(problem, groups, seed)
        validation = CrossValidation(problem, folds, scorer, seed, self.work_limit, self.n_jobs)
        validation.run(*self._grid())
        self._finish(*validation.final_fit(seed=seed, **settings), X)

        self.cv_results_, self.best_index_ = _cv_results(validation.trials), validation.best
        self.best_params_ = self.cv_results_["params"][self.best_index_]
        self.best_score_ = float(self.cv_results_["mean_test_score"][self.best_index_])
        self.split_cost_, self.skeleton_ = self.best_params_["split_cost"], problem.skeleton

    def _grid(self) -> tuple[int | list[float], list[float], float]:
        """The split costs, the ridges and the price of a feature, checked."""
        costs, ridges = self.split_costs, _numbers("ridges", self.ridges)
        if min(ridges) <= 0:
            raise InputError(f"Each of ridges must be above 0, unlike {min(ridges)!r}.")
        is_count = isinstance(costs, Integral) and not isinstance(costs, bool) and int(costs) > 0
        checked = int(np.asarray(costs)) if is_count else _numbers("split_costs", costs)
        return checked, ridges, non_negative("feature_price", self.feature_price)

    def _folds(self, problem: Problem, groups: Any, seed: int) -> list[Fold]:
        cv = selection.FOLDS if self.cv is None else self.cv
        if isinstance(cv, Integral):
            if int(cv) < 2 or groups is not None:
                raise InputError(
                    "cv must be at least 2 folds. With groups, give a splitter such as GroupKFold."
                )
            return stratified_folds(problem, int(cv), seed)
        y = problem.target if isinstance(problem, RegressionProblem) else np.asarray(problem.y)
        splits = check_cv(cv, y, classifier=is_classifier(self)).split(problem.X, y, groups)
        folds = [
            Fold(
                *(
                    problem.sample_weight * np.bincount(problem.positions(rows), None, len(y))
                    for rows in both
                )
            )
            for both in splits
        ]
        if not folds or not all(part.any() for fold in folds for part in fold):
            raise InputError("cv must give folds with samples to train on and samples to hold out.")
        return folds

    def plot(self, ax: Axes | None = None) -> Axes:
        """Plot each candidate's score on held-out samples against its nodes, and mark the best."""
        from oddmodels.plotting import plot_cv_results

        check_is_fitted(self, "cv_results_")
        return plot_cv_results(self.cv_results_, ax)


@dataclass(eq=False, repr=False, kw_only=True)
class ODDClassifierCV(DiagramClassifier, _CrossValidated):
    """
    A decision diagram whose size is chosen by cross-validation.

    Each fold is searched for falling split costs, each search starting from the diagram before. The
    best cost is then fitted on all samples. With ``splits="oblique"``, sparse and regularised
    planes compete with the plain splits. The parameters not listed are those of `ODDClassifier`.

    Parameters
    ----------
    skeleton, max_depth
        With neither, the skeleton grows with the data.
    split_costs
        The costs to try, or how many of them.
    ridges
        For oblique splits: the strengths of regularisation to try, on standardised features. A tie
        goes to the earlier.
    feature_price
        For oblique splits: what each feature of a plane must save, in misclassified samples.
    cv
        The number of stratified, shuffled folds, or a splitter of scikit-learn.
    scoring
        As in scikit-learn. By default it is 1 less the objective without the node cost, which is
        the accuracy unless there are weights, costs or an objective of your own.
    n_jobs
        How many folds run at once. It changes no result.
    time_limit, work_limit
        For the final fit. Each search on a fold gets 1.5% of the work limit, and no time limit.

    Attributes
    ----------
    split_cost_, skeleton_
        With the other parameters, they state the problem of `result_`.
    cv_results_, best_index_, best_params_, best_score_
        As in `GridSearchCV`. A tie goes to plain splits, and then to the higher split cost.
    """

    class_weight: Any = None
    cost_matrix: Any = None
    objective: Any = None

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, attributes: Any = None, groups: Any = None
    ) -> Self:
        """Choose and train. `groups` go to the splitter, and the rest is as in `ODDClassifier`."""
        self._forget()
        settings = self._problem_settings()
        self._tune(class_problem(self, settings, X, y, sample_weight, attributes), X, groups)
        return self


@dataclass(eq=False, repr=False, kw_only=True)
class ODDRegressorCV(DiagramRegressor, _CrossValidated):
    """
    A regression diagram whose size is chosen by cross-validation.

    The parameters and attributes are those of `ODDClassifierCV` and of `ODDRegressor`. The default
    score is 1 less the loss as a share of the best constant's, which is about R2.
    """

    loss: str = "squared"
    max_values: int | None = None

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, attributes: Any = None, groups: Any = None
    ) -> Self:
        """Choose and train. `groups` go to the splitter, and the rest is as in `ODDRegressor`."""
        self._forget()
        settings = self._problem_settings() | {"loss": self.loss, "max_values": self.max_values}
        self._tune(regression_problem(self, settings, X, y, sample_weight, attributes), X, groups)
        return self


@dataclass(frozen=True)
class _Scorer:
    """Gives scikit-learn's scorer an estimator that holds a fold's diagram."""

    blank: _CrossValidated
    scorer: Any
    whole: Problem
    X: Any

    def __call__(self, trained: Problem, held: np.ndarray, diagram: Diagram) -> float:
        whole, rows, estimator = self.whole, np.flatnonzero(held), clone(self.blank)
        estimator._hold(diagram, trained, self.X)
        table = training_table(self.X, estimator).iloc[rows]
        y = whole.target if isinstance(whole, RegressionProblem) else whole.labels
        weights = {} if (held[rows] == 1).all() else {"sample_weight": held[rows]}
        with warnings.catch_warnings():  # the categories are new only to this fold
            warnings.simplefilter("ignore", UnseenCategoryWarning)
            X = table if is_table(self.X) else table.to_numpy()
            return float(self.scorer(estimator, X, y[rows], **weights))


def _numbers(name: str, values: Any) -> list[float]:
    if np.ndim(values) != 1 or not len(values):
        counted = ", or say how many to try" * (name == "split_costs")
        raise InputError(f"{name} must list at least one number{counted}. It is {values!r}.")
    return [non_negative(f"Each of {name}", value) for value in values]


def _cv_results(trials: list[Trial]) -> dict[str, Any]:
    """The trials as scikit-learn reports a search, with the mean number of nodes."""
    params = [
        {"kind": c.kind, "split_cost": c.split_cost, "ridge": c.penalty and c.penalty.ridge}
        for c in (trial.candidate for trial in trials)
    ]
    scores, kept = np.array([trial.scores for trial in trials]), selection.scored_folds(trials)
    return {
        "params": params,
        "param_kind": np.array([each["kind"] for each in params]),
        "param_split_cost": np.array([each["split_cost"] for each in params]),
        "param_ridge": np.array([each["ridge"] for each in params], float),
        **{f"split{k}_test_score": column for k, column in enumerate(scores.T)},
        "mean_test_score": scores[:, kept].mean(axis=1),
        "std_test_score": scores[:, kept].std(axis=1),
        "rank_test_score": rankdata(-selection.mean_scores(trials), "min").astype(int),
        "mean_nodes": np.array([trial.nodes[kept].mean() for trial in trials]),
    }
