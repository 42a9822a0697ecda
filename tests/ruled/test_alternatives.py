"""`near_optimal` and `frontier`, with their plots and the command."""

import io
import threading

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import oddmodels as om
from oddmodels import rules
from oddmodels.cli import main
from oddmodels.plotting import plot_frontier
from tests.cases import bundled, line, noise


@pytest.fixture(scope="module")
def near():
    X = pd.DataFrame({"$a$": [0, 1, 2, 3], "idle": 0})
    return om.near_optimal(om.Problem(X, list("aabb"), "1", alpha=0), 0.25, time_limit=600)


def test_a_list_that_can_be_written_by_hand(near):
    assert near.complete
    assert near.objectives.tolist() == [0, 0.25, 0.25]
    predicted = near.predict(pd.DataFrame({"idle": 0, "$a$": [0.2, 0.9, 2.1, 9]}))
    assert sorted(map("".join, predicted)) == ["aaab", "aabb", "abbb"]
    assert near.feature_use().to_dict() == {"$a$": 1, "idle": 0}
    table = near.to_frame()
    assert table.errors.tolist() == table.differs.tolist() == [0, 1, 1]
    assert table.diagram.tolist() == list(near)


def test_the_plot_marks_the_features_in_use(near):
    ax = near.plot(Figure().subplots())
    (label,) = ax.get_yticklabels()
    assert (label.get_text(), label.get_parse_math()) == ("$a$  100%", False)
    assert ax.images[0].get_array().tolist() == [[True] * 3]


@pytest.mark.parametrize(("limit", "reason"), [(2, "limit"), (3, "finished")])
def test_a_cut_list_is_never_called_complete(limit, reason):
    cut = om.near_optimal(line(), 0.25, limit, 600)
    assert (len(cut), cut.stop_reason, cut.complete) == (limit, reason, reason == "finished")


def test_a_stopped_list_is_not_complete():
    stop = threading.Event()
    stop.set()
    assert om.near_optimal(line(), stop=stop).stop_reason == "interrupt"
    late = om.near_optimal(noise(300, "1-2-4-4-4"), time_limit=0.05)
    assert (late.stop_reason, late.complete) == ("time_limit", False)


def test_infeasible_rules_give_an_empty_list_that_is_complete():
    none = om.near_optimal(line(rules=[rules.min_support(9), *map(rules.min_recall, "ab", (1, 1))]))
    assert (len(none), none.complete, len(none.to_frame())) == (0, True, 0)
    with pytest.raises(om.InfeasibleError, match="No diagram meets the rules"):
        none.predict([[0]])


@pytest.mark.parametrize(
    "bad", [{"within": -1}, {"within": np.nan}, {"limit": 0}, {"limit": 2.5}, {"time_limit": 0}]
)
def test_a_bad_argument_is_named(bad):
    with pytest.raises(om.InputError, match=next(iter(bad))):
        om.near_optimal(line(), **bad)


def test_oblique_diagrams_are_not_listed():
    with pytest.raises(om.InputError, match="axis-parallel"):
        om.near_optimal(line(splits="oblique"))


def test_the_command_prints_and_saves_the_list(tmp_path, capfd):
    data, models, plot = tmp_path / "data.csv", tmp_path / "models", tmp_path / "near.svg"
    data.write_text("=x,y\n0,a\n1,a\n2,b\n3,b\n")
    words = ["near", data, "--depth", 1, "--within", 0.25, "--models", models, "--plot", plot]
    assert main(list(map(str, words))) == 0
    out, err = capfd.readouterr()
    table = pd.read_csv(io.StringIO(out))
    assert (table.errors.tolist(), set(table.features)) == ([0, 1, 1], {"[=x]"})
    assert "proven complete" in err
    assert "".join(om.Diagram.load(models / "1.json").predict([[0], [1], [2], [3]])) == "aabb"
    assert "<svg" in plot.read_text()
    assert main(list(map(str, words))) == 2
    assert "is not empty" in capfd.readouterr().err


def test_the_frontier_holds_the_optimum_of_each_value():
    problem = bundled("iris", "1-2", 3, rules=[rules.min_recall("setosa", 1)])
    floor = rules.min_recall("virginica", 1)
    problem = problem.replace(rules=[*problem.rules, floor])
    table = om.frontier(problem, rules.node_budget, [2, 0, 1], time_limit=600)
    assert table.columns[0] == "nodes_limit"
    assert table.status.tolist() == ["infeasible", "optimal", "optimal"]
    for row in table[1:].itertuples():
        alone = om.solve(problem.replace(rules=[*problem.rules, rules.node_budget(row[1])]))
        assert row.objective == pytest.approx(alone.objective) == row.bound
    drawn = {line.get_label(): line for line in plot_frontier(table, Figure().subplots()).lines}
    assert drawn["infeasible"].get_xdata().tolist() == [0]
    assert drawn["optimal"].get_ydata().tolist() == table.objective[1:].tolist()


def test_a_frontier_needs_a_function_and_values():
    with pytest.raises(om.InputError, match="lambda limit"):
        om.frontier(line(), rules.node_budget(1), [1])
    with pytest.raises(om.InputError, match="at least one features"):
        om.frontier(line(), rules.feature_budget, [])


def test_an_endless_window_gives_the_best_few():
    iris = om.load_dataset("iris")
    problem = om.Problem(iris.X[::5], iris.y[::5], "1-2")
    endless, wide = (om.near_optimal(problem, within, limit=5) for within in (np.inf, 1.0))
    assert endless.stop_reason == "limit"
    assert list(endless.objectives) == pytest.approx(list(wide.objectives))
