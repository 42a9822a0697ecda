"""Scores, the estimator and its estimates."""

import math
import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsRegressor
from sklearn.utils.estimator_checks import parametrize_with_checks

from oddmodels import InputError, ODDPolicy
from oddmodels.rules import max_share, statistical_parity
from tests.policies.cases import study

SMALL = study(60, 0)


def plain(**settings):
    models = {"outcome_model": DummyRegressor(), "propensity_model": DummyClassifier()}
    return ODDPolicy(**models | {"max_depth": 1, "folds": 2, "time_limit": math.inf} | settings)


class OneTarget(ODDPolicy):
    """The policy behind the signature that the checks call: `y` is the best treatment."""

    def fit(self, X, y, sample_weight=None):
        return super().fit(X, scores=self.scores_of(y), sample_weight=sample_weight)

    def score(self, X, y, sample_weight=None):
        return super().score(X, scores=self.scores_of(y), sample_weight=sample_weight)

    def scores_of(self, y):
        return np.asarray(y).real.astype(float).reshape(-1, 1) % 3 == np.arange(3)


@parametrize_with_checks([OneTarget(max_depth=1, split_cost=0.01, time_limit=math.inf)])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_the_three_scores_follow_their_formulas():
    X, treatment, outcome = [[0], [1], [2], [3]], list("abab"), [1, 2, 5, 8]
    expected = {
        "direct": [[3, 3]] * 4,
        "inverse-propensity": [[4, 0], [0, 8 / 3], [20, 0], [0, 32 / 3]],
        "doubly-robust": [[-5, 3], [3, 5 / 3], [11, 3], [3, 29 / 3]],
    }
    table = pd.DataFrame({"b": [0.75] * 4, "a": 0.25})
    for method, scores in expected.items():
        for known in ({"b": 0.75, "a": 0.25}, [0.25, 0.75] * 2, table, [[0.25, 0.75]] * 4):
            policy = plain(
                score_method=method, outcome_model=DummyRegressor(strategy="constant", constant=3)
            )
            policy.fit(X, treatment, outcome, propensity=known)
            assert policy.scores_[["a", "b"]].to_numpy() == pytest.approx(np.array(scores))


def test_no_row_is_scored_by_a_model_that_saw_it():
    policy = plain(score_method="direct", outcome_model=KNeighborsRegressor(1))
    own = policy.fit(*SMALL.observed).scores_.to_numpy()[np.arange(60), SMALL.treatment]
    assert (own != SMALL.outcome).all() and np.isin(own, SMALL.outcome).all()


def test_either_model_undoes_the_confounding():
    data = study(3000, 1)

    def error(**models):
        scores = plain(split_cost=9, **models).fit(*data.observed).scores_
        return abs((scores[1] - scores[0]).mean() - data.effect.mean())

    assert error() > 0.8
    assert error(outcome_model=LinearRegression()) < 0.15
    assert error(propensity_model=LogisticRegression()) < 0.25


@pytest.mark.slow
def test_the_defaults_learn_the_best_policy_and_its_value():
    train, test = study(3000, 2), study(20_000, 3)
    policy = ODDPolicy(max_depth=2, time_limit=math.inf).fit(*train.observed)
    value, best, nobody = map(test.value, (policy.predict(test.X), test.effect > 0, 0))
    assert best - value < 0.05 * (best - nobody)
    for baseline, truth in (None, value), (0, value - nobody):
        low, high = policy.evaluate(*test.observed, baseline=baseline).interval(0.99)
        assert low < truth < high < low + 0.12


def test_the_estimate_is_the_mean_score_with_its_standard_error():
    X, scores = [[0], [1], [2], [3]], pd.DataFrame({"no": [1, 3, 0, 0], "yes": [0, 0, 5, 7]})
    policy = pickle.loads(pickle.dumps(plain(alpha=0).fit(X, scores=scores)))
    estimate = policy.evaluate(X, scores=scores[["yes", "no"]])
    error = np.std([1, 3, 5, 7], ddof=1) / 2
    assert (estimate.value, estimate.standard_error) == pytest.approx((4, error))
    assert estimate.interval() == pytest.approx((4 - 1.959964 * error, 4 + 1.959964 * error))
    assert policy.evaluate(X, scores=scores, baseline="no").value == 3
    assert policy.score(X, scores=scores, sample_weight=[1, 0, 0, 3]) == 5.5


def test_the_default_node_cost_follows_the_outcomes_units():
    X, treatment, outcome = study(200, 4).observed
    small, large = (plain(max_depth=2).fit(X, treatment, k * outcome) for k in (1e-3, 1e3))
    assert small.diagram_ == large.diagram_ and small.result_.nodes


def test_a_budget_and_parity_hold():
    group = SMALL.X[:, 0] > 0
    policy = plain(
        max_depth=2, alpha=0, rules=[max_share(1, 0.2), statistical_parity("group", 0.1)]
    )
    scores = np.column_stack([np.zeros(60), SMALL.effect])
    treated = policy.fit(SMALL.X, scores=scores, attributes=group).predict(SMALL.X)
    assert 0 < treated.mean() <= 0.2 and abs(treated[group].mean() - treated[~group].mean()) <= 0.1


def test_a_search_over_parameters_takes_the_observations_as_one_table():
    X, treatment = np.arange(40)[:, None] // 2 % 2, np.arange(40) % 2
    y = pd.DataFrame({"treatment": treatment, "outcome": treatment == X[:, 0], "propensity": 0.5})
    search = GridSearchCV(plain(), {"split_cost": [9, 0.01]}, cv=2, error_score="raise").fit(X, y)
    assert search.best_params_ == {"split_cost": 0.01}


def test_a_constant_outcome_gives_a_constant_policy():
    policy = plain(score_method="inverse-propensity").fit(SMALL.X, SMALL.treatment, [7] * 60)
    assert (policy.result_.nodes, policy.result_.objective) == (0, pytest.approx(-7))


def test_two_rows_for_each_of_three_treatments_suffice():
    policy = ODDPolicy(max_depth=1, folds=2, time_limit=math.inf)
    policy.fit([[0]] * 6, list("abcabc"), [1, 2, 9, 1, 2, 9])
    assert list(policy.predict([[0]])) == ["c"]


def test_doubtful_propensities_get_a_warning_and_wrong_ones_an_error():
    X, treatment, outcome = (data := study(2000, 5)).observed
    with pytest.warns(UserWarning, match="Poor overlap"):
        plain(propensity_model=LogisticRegression()).fit(X, X[:, 0] > 0, outcome)
    with pytest.warns(UserWarning, match="Poor overlap: for 1 of 60"):
        plain().fit(*SMALL.observed, propensity=[0.001] + [0.5] * 59)
    with pytest.raises(InputError, match="chance of the treatment it got"):
        plain().fit(X, treatment, outcome, propensity=data.chance)


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"outcome": None}, "The outcome is missing"),
        ({"outcome": [np.nan] + [1] * 59}, "outcome of row 0 is missing"),
        ({"outcome": ["well"] * 60}, "numbers only"),
        ({"outcome": [1] * 59}, "each of the 60 samples"),
        ({"treatment": ["a"] * 60}, "Every sample got the treatment 'a'"),
        ({"treatment": ["a"] * 59 + ["b"]}, "Only one sample got the treatment 'b'"),
        ({"treatment": [None] + [0, 1] * 29 + [1]}, "row 0 is missing"),
        ({"treatment": SMALL.outcome}, "60 different values"),
        ({"propensity": [0.5] * 59 + [0]}, "Row 59 has a propensity of 0"),
        ({"propensity": {0: 0.5, 1: 0.7}}, "add up to 1.2"),
        ({"propensity": {0: 0.5, 2: 0.5}}, "Unknown treatment 2"),
        ({"scores": np.zeros((60, 2))}, "not both"),
        ({"folds": 1}, "folds must be"),
        ({"score_method": "ipw"}, "inverse-propensity"),
        ({"propensity_model": LinearRegression()}, "predict_proba"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_is_refused(given, words):
    settings = {key: value for key, value in given.items() if key in plain().get_params()}
    data = {"treatment": SMALL.treatment, "outcome": SMALL.outcome}
    data |= {key: value for key, value in given.items() if key not in settings}
    with pytest.raises(InputError, match=words):
        plain(**settings).fit(SMALL.X, **data)


def test_held_out_rows_must_be_described_as_in_training():
    known = plain().fit(*SMALL.observed, propensity=0.5)
    with pytest.raises(InputError, match="Give these samples' too"):
        known.evaluate(*SMALL.observed)
    with pytest.raises(InputError, match="Unknown treatment 2"):
        known.evaluate(SMALL.X, SMALL.treatment + 1, SMALL.outcome, propensity=0.5)
    with pytest.raises(InputError, match="fitted on ready scores"):
        plain().fit(SMALL.X, scores=known.scores_).evaluate(*SMALL.observed)
