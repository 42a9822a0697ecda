"""Categories, classes and shares are taken as the user means them, or questioned."""

import warnings

import pandas as pd
import pytest

from oddmodels import ODDClassifier, OddError, Problem, rules
from oddmodels.cli import main

X, Y = [[0], [1]], ["a", "b"]


def trained_on(*categories):
    table = pd.DataFrame({"c": pd.Categorical(categories)})
    return ODDClassifier("1-1", alpha=0.01).fit(table, range(len(categories)))


@pytest.mark.parametrize(
    ("known", "given"),
    [
        (["no", "yes"], ["NO", " Yes"]),
        (["no", "yes"], [False, True]),
        ([0, 1], [False, True]),
        ([False, True], [0, 1]),
        (["01", "02"], [1, 2.0]),
        (["a", "A", "b"], ["a", "A", "B"]),
    ],
)
def test_a_category_in_another_spelling_is_the_same_one(known, given):
    model = trained_on(*known)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert model.predict(pd.DataFrame({"c": given})).tolist() == list(range(len(known)))


@pytest.mark.parametrize(
    ("known", "new"), [(["no", "yes"], "maybe"), (["ab", "AB"], "Ab"), (["NO", "SE"], False)]
)
def test_a_new_or_ambiguous_category_gets_a_warning(known, new):
    with pytest.warns(UserWarning, match=f"training did not show.*{new}"):
        trained_on(*known).predict(pd.DataFrame({"c": [new]}))


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_the_command_line_matches_categories_and_warns_once(suffix, tmp_path, capsys):
    trained_on("no", "yes").diagram_.save(model := tmp_path / "model.json")
    table, path = pd.DataFrame({"c": ["Yes", "NO", "maybe"]}), tmp_path / f"new.{suffix}"
    getattr(table, f"to_{suffix}")(path, index=False)
    main(["predict", str(model), str(path)])
    out, err = capsys.readouterr()
    assert out.split()[-3:-1] == ["1", "0"]
    assert err.count("did not show") == 1 and "maybe" in err and "Yes" not in err


@pytest.mark.parametrize(
    "rule",
    [
        rules.statistical_parity([0, 1], 5),
        rules.conditional_parity([0, 1], [0, 0], 5),
        rules.min_recall("a", 5),
        rules.max_share("a", 5),
    ],
)
def test_a_percentage_is_refused_where_a_share_is_meant(rule):
    with pytest.raises(OddError, match=r"share from 0 to 1.*write 0\.05"):
        Problem(X, Y, rules=[rule])


def test_an_extra_class_in_the_cost_matrix_points_to_from_costs():
    by_pair = {("a", "refer"): 0.2, ("b", "refer"): 0.2}
    table = pd.DataFrame([[0, 1, 0.2], [1, 0, 0.2]], index=Y, columns=[*Y, "refer"])
    for costs in (by_pair, table):
        with pytest.warns(UserWarning, match="'refer'.*from_costs"):
            ODDClassifier("1", cost_matrix=costs).fit(X, Y)
    for costs in (by_pair, table, table.to_numpy()):
        with pytest.raises(OddError, match="from_costs"):
            Problem(X, Y, cost_matrix=costs)


@pytest.mark.parametrize("index", [["b", "a"], None])
def test_a_table_of_costs_is_matched_by_its_labels(index):
    table = pd.DataFrame([[0, 9], [1, 0]], index=index, columns=["b", "a"])
    assert (2 * Problem(X, Y, cost_matrix=table).cost).tolist() == [[0, 1], [9, 0]]


def test_an_array_of_costs_is_questioned_if_the_labels_list_another_order():
    with pytest.warns(UserWarning, match="sorted order"):
        Problem(X, pd.Categorical(Y, ["b", "a"]), cost_matrix=[[0, 9], [1, 0]])
