"""The measures of a run: those of its result, those against other runs, and the user's own."""

import dataclasses

import pytest

import oddmodels as om
from oddmodels.experiments import load_traces, run_grid, write_report
from oddmodels.experiments.rows import result_row
from oddmodels.ledger.primal_integral import primal_integral
from tests.cases import xor


def test_the_primal_integral_of_a_worked_example():
    trace = [(0.5, "", None, 0), (1, "", 0.4, 0), (3, "", 0.2, 0), (9, "", 0.1, 0)]
    assert primal_integral(trace, 0.1, 10) == pytest.approx(1 + 2 * 0.75 + 6 * 0.5)
    assert primal_integral(trace, 0.1, 2) == pytest.approx(1.75)
    assert primal_integral([(1, "", 0.3, 0), (2, "", 0, 0)], 0, 5) == 2
    assert primal_integral([(1, "", 1, 0), (2, "", -1, 0), (4, "", -2, 0)], -2, 5) == 3
    assert primal_integral([], 0.1, 7) == 7


def test_a_new_field_of_a_result_reaches_rows_and_json():
    @dataclasses.dataclass(frozen=True)
    class Richer(om.Result):
        restarts: int = 3
        calls: dict = dataclasses.field(default_factory=lambda: {"flow": 2})

    result = Richer(None, "unknown", "finished", None, None, "", None, 4, None, None, 0, {}, "", "")
    assert result.to_dict()["restarts"] == result_row(result)["restarts"] == 3
    assert result_row(result)["flow_calls"] == 2


def depth(result, problem):
    return result.diagram.depth


def test_compare_takes_measures_and_one_that_fails_costs_no_row():
    measures = {"depth_used": depth, "broken": lambda result, problem: 1 / 0}
    row = om.compare(xor(), "odd", start=None, measures=measures).iloc[0]
    assert (row["status"], row["depth_used"]) == ("optimal", 2)
    assert row[["broken"]].isna().all() and "broken raised ZeroDivisionError" in row["message"]


def test_compare_credits_a_block_with_its_cuts_and_the_root_gap_that_they_close():
    class Halfway:
        """No diagram of XOR costs less than 0.1, and the plain relaxation knows less."""

        def build(self, b, model, problem):
            pass

        def strengthen(self, b, model, problem):
            nodes = sum(problem.node_cost[u] * model.topology.used[u] for u in (1, 2))
            yield model.flow.mismatch + nodes >= 0.075

    models = {"plain": om.odd(), "strong": om.odd().add(half=Halfway())}
    table = om.compare(xor().replace(alpha=0.1), models, start=None, time_limit=600)
    plain, strong = table.iloc[0], table.iloc[1]
    assert table["objective"].tolist() == pytest.approx([0.1, 0.1])
    assert [plain["root_bound"], strong["root_bound"]] == pytest.approx([plain["lp_bound"], 0.075])
    closed = (0.075 - strong["lp_bound"]) / (0.1 - strong["lp_bound"])
    assert closed > 0 and table["root_gap_closed"].tolist() == pytest.approx([0, closed])
    assert strong["half_cuts"] == 1 and strong["half_separation_seconds"] > 0
    assert table["time_to_best"].between(0, table["seconds"]).all()


def test_a_grid_stores_traces_logs_and_measures_under_its_objective_and_costs(tmp_path):
    def held_out_rows(result, problem, test):
        return len(test[1])

    def slots(result, problem):
        return result.model_size["constraints"]

    # The one row of class c is held out in one fold, whose weights still name it.
    data = {"name": "line", "X": [[x] for x in range(7)], "y": list("aaabbbc")}
    config = {"data": data, "partition": "2-fold", "skeleton": "1-2", "alpha": 0.01}
    config |= {"class_weight": {"c": 2}, "cost_matrix": [[0, 1, 1], [3, 0, 1], [1, 1, 0]]}
    config |= {"formulation": "odd", "warm_start": False, "presolve": False, "time_limit": 600}
    config |= {"measures": [held_out_rows, slots], "log": True}
    config["methods"] = {
        "mine": {"objective": "path_length(cost=2)"},
        "all": {"ablate": "symmetry"},
    }
    table = run_grid(config, tmp_path, jobs=1, progress=False)
    assert table["status"].tolist() == ["optimal"] * 6
    assert table["held_out_rows"].tolist() == [4, 4, 4, 3, 3, 3]
    assert table["nodes"].tolist() == [0, 1, 1, 0, 2, 2]
    assert table["slots"][2] < table["slots"][1]

    last = load_traces(tmp_path).groupby("key")["objective"].last()
    assert last[table["key"]].tolist() == pytest.approx(table["objective"].tolist())
    for key in table["key"]:
        assert (tmp_path / "logs" / f"{key}.log").read_text().count("Solving report") == 1
    tables = write_report(tmp_path, plot_formats=())
    assert tables["accuracy"]["held_out_rows"].tolist() == [3.5] * 3
    assert tables["ablation"]["without"].tolist() == ["(nothing)", "(nothing)", "symmetry"]
