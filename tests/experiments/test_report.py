"""Reports on folders with made-up rows, whose right figures are known."""

import csv
import io
import itertools
import math
import shutil
import subprocess

import markdown
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.figure import Figure
from scipy.stats import rankdata

from oddmodels import InputError
from oddmodels.cli import main
from oddmodels.experiments import (
    Grid,
    load_results,
    paired_test,
    plot_performance_profile,
    plot_solved_over_time,
    shifted_geometric_mean,
    write_report,
)
from oddmodels.experiments.formats import to_csv, to_latex
from oddmodels.experiments.statistics import holm
from oddmodels.experiments.store import Store
from tests.needs import need


def make_folder(folder, config, figures):
    grid, store = Grid(config), Store(folder)
    store.open({"runs": [run.columns for run in grid.runs], "report": grid.report})
    for run in grid.runs:
        row = {"status": "feasible", "objective": 0.5, "seconds": 1.0}
        if (own := figures(**run.columns)) is not None:
            store.add(run.key, {"row": row | own, "versions": {"oddmodels": "1"}})
    store.close()
    return folder


def test_alpha_is_chosen_on_validation_and_runs_are_paired(tmp_path):
    def figures(heuristic, alpha, seed, **_):
        best = 0.1 if heuristic == "initial" else 0.5
        lead = (heuristic == "complete") * (seed + 1) / 100
        return {
            "objective": 0.3 + seed / 10 - lead,
            "validation_accuracy": 0.9 if alpha in (best, 0) else 0.8,  # the tie goes to `best`
            "test_accuracy": 0.5 + lead if alpha == best else 0.99,
        }

    config = {"data": "iris", "solver": "none", "seed": range(6), "alpha": [0, 0.1, 0.5]}
    config |= {"heuristic": ["complete", "initial"], "report": {"baseline": "initial"}}
    tables = write_report(make_folder(tmp_path, config, figures), plot_formats=())
    assert tables["accuracy"]["alpha"].tolist() == pytest.approx([0.5, 0.1])
    assert tables["accuracy"]["test_accuracy"].tolist() == pytest.approx([0.535, 0.5])
    tests = tables["tests"].set_index("measure")
    assert tests.loc["objective", ["contender", "pairs", "lower"]].tolist() == ["complete", 18, 18]
    assert tests.loc["test_accuracy", ["pairs", "higher", "p"]].tolist() == [6, 6, 2 / 2**6]
    assert tables["objective_per_alpha"]["initial"].tolist() == pytest.approx([0.55] * 3)


def test_methods_with_their_own_skeletons_are_paired_and_gaps_are_left_out(tmp_path):
    def figures(method, seed, data, **_):
        if (method, seed, data) != ("tree", 0, "wine"):
            return {"objective": 0.1 + 0.1 * (method == "tree")}

    methods = {"tree": {"depth": 3}, "diagram": {"skeleton": "1-2-2"}}
    config = {"data": ["iris", "wine"], "solver": "none", "seed": [0, 1], "methods": methods}
    tables = write_report(make_folder(tmp_path, config, figures), plot_formats=())
    assert tables["tests"].loc[0, ["pairs", "lower", "p_data_sets"]].tolist() == [3, 3, 0.5]
    assert tables["objective_per_data"].values.tolist() == [["iris", 0.2, 0.1], ["wine", 0.2, 0.1]]
    assert "7 of 8 runs" in (tmp_path / "report" / "report.md").read_text()


def test_giving_up_is_not_fast_and_false_proofs_are_listed(tmp_path):
    def figures(solver, seed, **_):
        if solver == "highs":
            return {"status": "optimal", "seconds": 5, "load_seconds": 2}
        if seed == 0:
            return {"status": "failed", "objective": None, "seconds": 0.1, "message": "boom"}
        return {"objective": 0.4, "seconds": 0.1}

    config = {"data": "iris", "solver": ["highs", "cbc"], "seed": [0, 1], "time_limit": 15}
    tables = write_report(make_folder(tmp_path, config, figures), plot_formats=())
    summary = tables["summary"][["contender", "failed", "solved", "mean_seconds"]]
    assert summary.values.tolist() == [["highs", 0, 2, 3], ["cbc", 1, 0, 15]]
    assert tables["failures"]["message"].tolist() == ["boom"]
    assert tables["disagreements"]["seed"].tolist() == [1, 1]


def test_the_command_writes_every_format_and_keeps_text_as_text(tmp_path, capsys):
    odd = "=1+1 | <b>$x^$</b> *a* [l](u) \\input{x} 5% & _c_"
    methods = {odd: {}, "_plain": {"formulation": "odd"}}
    config = {"data": "iris", "seed": range(3), "warm_start": [True, False], "methods": methods}
    make_folder(tmp_path, config, lambda seed, **_: {"status": "optimal", "seconds": seed + 1})
    out = tmp_path / "report"
    assert main(["report", str(tmp_path), "--within", "warm_start", "--plots", "svg"]) == 0
    assert "warm_start=False" in capsys.readouterr().out
    for name in ("objective", "seconds", "performance_profile", "solved_over_time"):
        assert "<svg" in (out / f"{name}.svg").read_text()
    assert pd.read_csv(out / "summary.csv")["contender"][0] == "'" + odd
    page = markdown.markdown((out / "report.md").read_text(), extensions=["tables"])
    assert not any(tag in page for tag in ("<b>", "<em>", "<a "))
    latex = (out / "summary.tex").read_text()
    assert r"\textbackslash{}input\{x\} 5\% \& \_c\_" in latex

    (out / "notes.txt").write_text("mine")
    assert main(["report", str(tmp_path), "--plots"]) == 0
    assert not list(out.glob("*.svg")) and (out / "notes.txt").exists()


@pytest.mark.parametrize(
    ("options", "words"),
    [(["--baseline", "autto"], "Did you mean 'auto'"), (["--by", "solvr"], "'solver'")],
)
def test_bad_options_are_explained(tmp_path, capsys, options, words):
    make_folder(tmp_path, {"data": "iris"}, lambda **_: {})
    assert main(["report", str(tmp_path), *options]) == 2
    assert words in capsys.readouterr().err


def test_a_folder_without_runs_is_explained(tmp_path):
    with pytest.raises(InputError, match="no readable plan"):
        write_report(tmp_path)
    with pytest.raises(InputError, match="No run has ended"):
        write_report(make_folder(tmp_path, {"data": "iris"}, lambda **_: None))


def test_numbers_stay_numbers():
    table = pd.DataFrame({"@name": ["-x", "a\rb"], "n": [-1, 2], "p": [1 / 3, math.nan]})
    rows = list(csv.reader(io.StringIO(to_csv(table), newline="")))
    assert rows == [["'@name", "n", "p"], ["'-x", "-1", repr(1 / 3)], ["a\rb", "2", ""]]
    assert r"-x & -1 & 0.3333 \\" in to_latex(table)


@given(st.lists(st.integers(-4, 4), min_size=1, max_size=7))
def test_the_p_value_is_that_of_counting_all_signs(differences):
    untied = np.array([d for d in differences if d])
    ranks = rankdata(abs(untied))
    seen = abs((ranks * np.sign(untied)).sum())
    signs = list(itertools.product([-1, 1], repeat=len(ranks)))
    p = np.mean([abs(np.dot(ranks, s)) >= seen for s in signs])
    baseline = np.arange(len(differences)) / 7
    assert paired_test(baseline + np.array(differences) / 10, baseline)["p"] == pytest.approx(p)


def test_means_and_corrections_match_worked_examples():
    assert shifted_geometric_mean([0, 3, None, 15], 1) == pytest.approx(3)
    assert holm(pd.Series([0.04, 0.01, 0.03])).tolist() == pytest.approx([0.06, 0.03, 0.06])


def test_curves_count_unsolved_instances_against_everyone():
    seconds = pd.DataFrame({"a": [1, 8, None, None], "b": [2, 2, 5, None]})
    a, b = plot_performance_profile(seconds, Figure().subplots()).lines
    assert a.get_xydata()[1:-1].tolist() == [[1, 0.25], [4, 0.5]]
    assert b.get_xydata()[1:-1].tolist() == [[1, 0.25], [1, 0.5], [2, 0.75]]
    a, _ = plot_solved_over_time(seconds, Figure().subplots()).lines
    assert a.get_xydata()[1:-1].tolist() == [[1, 0.25], [8, 0.5]]


def ablated(folder, name="mine"):
    """Without symmetry a run takes 7 s for 3 s, and without pairs two of three time out."""

    def figures(without, seed, **_):
        row = {"status": "optimal", "stop_reason": "finished", "solver_nodes": 100, "seconds": 3}
        row |= {"lp_bound": 0.1, "root_bound": 0.2 if without == "pairs" else 0.4}
        if without == "pairs" and seed:
            return row | {"status": "feasible", "stop_reason": "time_limit", "objective": 0.6}
        return row | ({"seconds": 7, "solver_nodes": 500} if without == "symmetry" else {})

    config = {"data": ["iris", "wine"], "seed": range(3), "time_limit": 31}
    config["methods"] = {name: {"formulation": "odd-threshold", "ablate": ["symmetry", "pairs"]}}
    return make_folder(folder, config, figures)


def test_an_ablation_is_paired_and_time_outs_are_marked(tmp_path):
    tables = write_report(ablated(tmp_path), plot_formats=())
    ablation = tables["ablation"].set_index("without")
    assert ablation["time_ratio"].tolist() == pytest.approx([1, 2, 4])
    assert ablation["node_ratio"].tolist() == pytest.approx([1, 3, 1])
    assert ablation["timed_out"].tolist() == tables["summary"]["timed_out"].tolist() == [0, 0, 4]
    # The room above the LP bound ends at the best objective of any run, and not at the run's own.
    assert tables["effort"]["root_gap_closed"].tolist() == pytest.approx([0.75, 0.75, 0.25])

    out = tmp_path / "report"
    assert r"iris & 3 & 7 & 21.67$^{(2)}$ \\" in (out / "seconds_per_data.tex").read_text()
    assert "| iris | 3 | 7 | 21.67 (2) |" in (out / "seconds_per_data.md").read_text()
    assert "reached the time limit" in (out / "summary.tex").read_text()
    assert pd.read_csv(out / "seconds_per_data.csv").iloc[0, 3] == pytest.approx(65 / 3)


def test_finding_no_diagram_on_the_hard_set_improves_no_mean(tmp_path):
    def figures(solver, data, **_):
        if (solver, data) == ("scip", "wine"):
            return {"status": "unknown", "objective": None}
        loss = {"iris": 0.1, "wine": 0.5}[data] + 0.05 * (solver == "scip")
        return {"objective": loss, "gap": loss, "test_accuracy": 1 - loss}

    config = {"data": ["iris", "wine"], "solver": ["highs", "scip"], "alpha": [0, 0.1]}
    tables = write_report(make_folder(tmp_path, config, figures), plot_formats=())
    summary = tables["summary"]
    assert summary[["with_diagram", "compared"]].to_numpy().tolist() == [[4, 2], [2, 2]]
    assert summary["objective"].tolist() == summary["gap"].tolist() == pytest.approx([0.1, 0.15])
    assert tables["accuracy"]["test_accuracy"].tolist() == pytest.approx([0.9, 0.85])
    assert tables["objective_per_alpha"]["highs"].tolist() == pytest.approx([0.1, 0.1])


def test_root_bounds_are_averaged_over_the_same_problems(tmp_path):
    def figures(formulation, without, seed, **_):
        lacking = formulation == "odd-benders" or (without and seed == 3)
        return {"root_bound": None if lacking else seed / 10}

    config = {"data": "iris", "formulation": ["odd", "odd-benders"], "seed": [1, 2, 3]}
    folder = make_folder(tmp_path, config | {"ablate": ["symmetry"]}, figures)
    tables = write_report(folder, plot_formats=())
    for name in ("effort", "ablation"):
        assert tables[name]["root_bound"].dropna().tolist() == pytest.approx([0.15, 0.15])
    assert tables["effort"]["roots"].tolist() == [2, 2, 0, 0]


def test_the_primal_integral_charges_a_run_that_settles_for_a_worse_diagram(tmp_path):
    grid = Grid({"data": "iris", "heuristic": ["search", "initial"], "time_limit": 10})
    store = Store(tmp_path)
    store.open({"runs": [run.columns for run in grid.runs], "report": {}})
    for run, objective in zip(grid.runs, [0.1, 0.2]):
        row = {"status": "feasible", "objective": objective, "seconds": 2}
        store.add(run.key, {"row": row, "versions": {}, "trace": [(2, "search", objective, None)]})
    store.close()
    assert load_results(tmp_path)["primal_integral"].tolist() == pytest.approx([2, 2 + 8 * 0.5])


def test_a_long_table_of_tests_stays_off_the_terminal(tmp_path, capsys):
    make_folder(tmp_path, {"data": "iris", "threads": range(1, 10)}, lambda **_: {})
    assert main(["report", str(tmp_path), "--plots"]) == 0
    printed = capsys.readouterr().out
    assert "16 rows, in" in printed and "tests.md" in printed and "p_holm" not in printed
    assert len(pd.read_csv(tmp_path / "report" / "tests.csv")) == 16


@pytest.mark.slow
def test_the_latex_compiles(tmp_path):
    need(shutil.which("pdflatex"), "pdflatex")
    write_report(ablated(tmp_path, "[a] *b* \\input{x} 5% & $c_d^2$ #~<|>"), plot_formats=())
    names = sorted(path.name for path in tmp_path.glob("report/*.tex"))
    assert {"ablation.tex", "summary.tex", "tests.tex"} <= set(names)
    body = "\n\n".join(rf"\input{{report/{name}}}" for name in names)
    head = r"\documentclass{article}\usepackage{booktabs}\begin{document}"
    (tmp_path / "paper.tex").write_text(head + body + r"\end{document}")
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "paper.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-1500:]
    assert (tmp_path / "paper.pdf").read_bytes().startswith(b"%PDF")
