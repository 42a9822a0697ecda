"""Weights, penalties, propensities and tables in a policy's fit."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.neighbors import KNeighborsRegressor

from oddmodels import InputError, ODDPolicy
from oddmodels.rules import max_share
from tests.needs import need_module
from tests.policies.cases import study

AGES = pd.DataFrame({"age": np.arange(20, 80)})
SCORES = pd.DataFrame({"control": 0.0, "treated": np.where(AGES.age >= 50, 2.0, -1.0)})
BY_AGE = ["control"] * 30 + ["treated"] * 30


def plain(**settings):
    models = {"outcome_model": LinearRegression(), "propensity_model": LogisticRegression()}
    return ODDPolicy(max_depth=1, folds=2, **(models | settings))


@pytest.mark.parametrize("method", ["doubly-robust", "inverse-propensity", "direct"])
@pytest.mark.parametrize("rules", [None, [max_share(1, 0.3)]])
def test_whole_weights_give_the_policy_and_the_interval_of_repeated_samples(method, rules):
    data, new = study(150, 0).observed, study(80, 1).observed
    rng = np.random.default_rng(0)
    weights, new_weights = rng.integers(0, 4, 150), rng.integers(0, 4, 80)
    models = {"propensity_model": LogisticRegression(C=0.01), "rules": rules}
    weighted = plain(score_method=method, **models).fit(*data, sample_weight=weights)
    copies = plain(score_method=method, **models).fit(*(a.repeat(weights, axis=0) for a in data))
    assert weighted.result_.status == copies.result_.status == "optimal"
    assert weighted.result_.objective == pytest.approx(copies.result_.objective)
    value = weighted.evaluate(*new, sample_weight=new_weights)
    expected = copies.evaluate(*(a.repeat(new_weights, axis=0) for a in new))
    assert value.interval() == pytest.approx(expected.interval()) and value.rows == expected.rows


def test_fractional_weights_reach_the_outcome_model():
    X, treatment = [[0]] * 40, [0, 1] * 20
    outcome, weights = np.repeat([0, 100], 20), np.repeat([1.5, 1e-9], 20)
    policy = plain(score_method="direct").fit(X, treatment, outcome, sample_weight=weights)
    assert policy.scores_.abs().max().max() < 1e-3
    with pytest.raises(InputError, match="takes no sample_weight"):
        plain(outcome_model=KNeighborsRegressor(1)).fit(
            X, treatment, outcome, sample_weight=weights
        )


def test_an_absent_sample_does_not_swell_the_split_cost():
    X, extra = pd.concat([AGES, AGES[:1]]), pd.DataFrame({"control": [0], "treated": [9999]})
    policy = plain().fit(X, scores=pd.concat([SCORES, extra]), sample_weight=[1] * 60 + [0])
    assert policy.predict(AGES).tolist() == BY_AGE
    assert policy.result_.objective == plain().fit(AGES, scores=SCORES).result_.objective


@pytest.mark.parametrize(
    ("column", "score"), [("treated", -50), ("treated", -1e4), ("treated", -1e12), ("control", 1e4)]
)
def test_nor_does_a_score_that_bars_or_forces_a_treatment(column, score):
    scores = SCORES.assign(**{column: SCORES[column].mask(AGES.age < 22, score)})
    assert plain().fit(AGES, scores=scores).predict(AGES).tolist() == BY_AGE


def test_rare_gains_still_count_as_noise():
    rng = np.random.default_rng(0)
    scores = rng.uniform(0, 0.02, (60, 2))
    scores[[3, 41], [0, 1]] = 2
    gain = scores[:, 1] - scores[:, 0]
    policy = plain().fit(AGES, scores=scores)
    chosen = scores[np.arange(60), policy.predict(AGES)].mean()
    assert policy.result_.objective + chosen == pytest.approx(gain.std() / np.sqrt(60) / 2)


@pytest.mark.parametrize("effects", [SCORES.treated, SCORES[["treated"]], [1.0] * 60])
def test_one_column_of_scores_is_refused(effects):
    with pytest.raises(InputError, match="add a column of zeros"):
        plain().fit(AGES, scores=effects)


def test_an_array_of_propensities_follows_the_categories_or_is_refused():
    drug = np.arange(300) % 5 == 0
    X, arm = np.arange(300)[:, None] // 5, np.where(drug, "drug", "placebo")
    listed = pd.Categorical(arm, categories=["placebo", "drug"])
    policy, chances = plain(score_method="inverse-propensity"), np.tile([0.8, 0.2], (300, 1))
    policy.fit(X, listed, 10.0 + drug, propensity=chances)
    assert policy.scores_.mean().to_dict() == pytest.approx({"drug": 11, "placebo": 10})
    for treatment, table in [(arm, chances), (listed, chances[:, ::-1])]:
        with pytest.raises(InputError, match="contradict how often"):
            policy.fit(X, treatment, 10.0 + drug, propensity=table)


@pytest.mark.parametrize("mark", ["NA", "."])
def test_a_mark_among_numbered_treatments_is_missing(mark):
    with pytest.raises(InputError, match="treatment: The label of row 0 is missing"):
        plain().fit(AGES, [mark, "0", "1"] * 20, AGES.age)


@pytest.mark.parametrize("library", ["arrow", "polars"])
def test_tables_of_any_library_serve_as_scores_observations_and_propensities(library):
    table = pa.table if library == "arrow" else need_module("polars").DataFrame
    X, scores = table(AGES), table(SCORES)
    policy = plain().fit(X, scores=scores)
    assert policy.predict(X).tolist() == BY_AGE
    assert policy.evaluate(X, scores=table(SCORES[["treated", "control"]])).value == pytest.approx(
        1
    )

    arm = np.array(["control", "treated"] * 30)
    seen = table({"treatment": arm, "outcome": SCORES.treated.to_numpy() * (arm == "treated")})
    chances = table({"treated": [0.5] * 60, "control": [0.5] * 60})
    expected = plain().fit(AGES, seen.to_pandas(), propensity=0.5).scores_
    assert plain().fit(X, seen, propensity=chances).scores_.equals(expected)
    by_column = plain().fit(X, seen["treatment"], seen["outcome"], propensity=0.5)
    assert by_column.scores_.equals(expected)
