"""Certificates prove the optimum, say of which problem, and are refused when they should be."""

import ast
import dataclasses
import gzip
import json
import shutil
import subprocess
import sysconfig
import venv
from pathlib import Path

import numpy as np
import pandas as pd
import pyomo.environ as pyo
import pytest

import oddmodels as om
from oddmodels import rules
from oddmodels.certificates import checker
from oddmodels.cli import main
from tests.certificates.trials import run_trial
from tests.needs import need_module

IRIS = om.load_dataset("iris")
STORED = Path(__file__).with_name("iris-version-1.cert")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "proof.cert"


def proven(problem, path, X=IRIS.X, y=IRIS.y):
    result = om.solve(problem, time_limit=600)
    written, report = om.certify(problem, result, path, time_limit=600), om.verify(path, X, y)
    assert written[:3] == report[:3] and report.objective == pytest.approx(result.objective)
    return report


@pytest.mark.parametrize("seeds", [range(24), pytest.param(range(24, 150), marks=pytest.mark.slow)])
def test_optima_are_certified_and_no_forgery_proves_more(seeds):
    trials = [run_trial(seed) for seed in seeds]
    assert not {trial.seed: trial.faults for trial in trials if trial.faults}
    seen = {trait for trial in trials for trait in trial.traits}
    assert {"the optimum merges", "a rule binds", "a forgery was refused"} <= seen


def test_the_trials_notice_a_checker_that_is_too_kind(monkeypatch):
    monkeypatch.setattr(checker, "require", lambda condition, fault: None)
    assert any(run_trial(seed).faults for seed in range(1, 24))


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"skeleton": om.Skeleton.tree(3), "split_cost": 0.004}, "trees of depth at most 3"),
        ({"skeleton": "1-2-2", "alpha": 0.05}, "at most 1-2-2 nodes.*error rate.*0.0125 for each"),
        ({"sample_weight": np.random.default_rng(0).random(150)}, "weights"),
        ({"sample_weight": np.arange(150) >= 50}, "weights"),
        ({"class_weight": {"virginica": 3}}, r"true by predicted: .*\[3.0, 3.0, 0.0\]"),
        ({"cost_matrix": {("setosa", "virginica"): 1e12}}, "true by predicted"),
        (
            {"skeleton": om.Skeleton.tree(3), "alpha": 0, "rules": [rules.node_budget(3)]},
            "most 3 nodes",
        ),
        ({"rules": [rules.banned_features(["petal width (cm)"])]}, r"features \[3\]"),
        ({"rules": [rules.min_recall("versicolor", 1)]}, "The rule .min_recall.* holds"),
    ],
)
def test_what_is_covered_is_certified_and_said_in_words(settings, words, path):
    report = proven(om.Problem(IRIS.X, IRIS.y, **{"skeleton": "1-2"} | settings), path)
    assert report.optimal and report.bound == pytest.approx(report.objective, abs=1e-7)
    assert pd.Series([str(report)]).str.contains(f"(?s){words}").all()


@pytest.mark.parametrize(("offset", "scale"), [(0, 1), (1e9, 1), (0, 1e-12)])
def test_costs_for_each_sample_in_any_unit(offset, scale, path):
    costs = offset + scale * np.random.default_rng(0).normal(size=(150, 3))
    problem = om.Problem.from_costs(IRIS.X, costs, "1-2", split_cost=0.01 * scale)
    assert proven(problem, path, y=costs).optimal and om.verify(path, IRIS.X).optimal
    with pytest.raises(om.InputError, match="not the certificate's costs"):
        om.verify(path, IRIS.X, costs[::-1])
    worse = om.solve(problem.replace(rules=[rules.node_budget(1)]))
    om.certify(problem, dataclasses.replace(worse, status="feasible", bound=None), path)
    assert not om.verify(path, IRIS.X).optimal


def test_a_table_with_categories_and_gaps_in_any_order_of_columns(path):
    table = pd.DataFrame({"hue": list("rgbrgbrg"), "kg": [1, None, 3, 4, 5, None, 7, 8]})
    y = [0, 1, 0, 0, 1, 1, 1, 0]
    assert proven(om.Problem(table, y, "1-2"), path, table[["kg", "hue"]], y).optimal
    assert "no part of the problem: ['id']" in om.verify(path, table.assign(id=1), y).problem


def test_under_a_rule_the_bound_is_the_lagrangian_one(path):
    free = om.Problem(IRIS.X, IRIS.y, "1-2", split_cost=0.01)
    report = proven(free.replace(rules=[rules.max_share("virginica", 0.25)]), path)
    assert om.solve(free).objective + 0.03 < report.bound <= report.objective


def test_a_run_without_a_proof_gets_the_bound_that_time_allows(path):
    data = om.load_dataset("breast-cancer")
    problem, seen = om.Problem(data.X, data.y), []
    result = om.solve(problem, time_limit=0.5)
    om.certify(problem, result, path, time_limit=1.5, progress=seen.append)
    report = om.verify(path, data.X, data.y)
    assert not report.optimal and 0 < report.bound == seen[-1].bound < result.objective
    assert "not proven optimal" in str(report)


def test_what_cannot_be_certified_is_refused_with_the_reason(path):
    def mine(b, model, problem):
        b.cap = pyo.Constraint(expr=model.topology.used[1] <= 0)

    X, y = [[0], [1], [2]], [0, 1, 1]
    plain = om.Problem(X, y, "1-2")
    for problem, formulation, reason in [
        (plain.replace(splits="oblique"), "auto", "oblique splits"),
        (om.RegressionProblem(X, y, "1"), "auto", "regression"),
        (plain.replace(objective=om.objectives.f_score(1)), "auto", "the objective f_score"),
        (plain, om.odd().add(mine=mine), "your own code in mine"),
        (plain.replace(rules=[rules.max_share(k, 0) for k in (0, 1)]), "auto", "infeasible"),
    ]:
        with pytest.raises(om.InputError, match=reason):
            om.certify(problem, om.solve(problem, formulation), path)
    with pytest.raises(om.InputError, match="not one of this problem"):
        om.certify(plain.replace(split_cost=0.1), om.solve(plain), path)
    assert not list(path.parent.iterdir())


def test_a_stored_certificate_verifies_and_is_for_no_other_data():
    assert om.verify(STORED, IRIS.X.to_numpy(), list(IRIS.y))[:2] == (True, pytest.approx(0.05))
    X, y = IRIS.X.to_numpy(), IRIS.y.to_numpy()
    nudged = X + np.eye(150, 4) / 100
    for other in [(nudged, y), (X, y[::-1]), (X[1:], y[1:]), (X[:, 1:], y), (X, None), (X, y[1:])]:
        with pytest.raises(om.InputError, match="not the certificate's data"):
            om.verify(STORED, *other)


def test_a_damaged_file_gets_a_clear_error(path):
    whole, content = STORED.read_bytes(), checker.read(STORED)
    for damaged, words in [
        (whole[: len(whole) // 2], "cut short"),
        (b"", "cut short"),
        (b"x,y\n1,a\n", "no certificate"),
        (gzip.compress(b"[1]"), "wrong format"),
        (content | {"version": 2}, "newer checker"),
        (content | {"problem": 3}, "malformed"),
        (content | {"claims": content["claims"][:-1]}, "malformed"),
        (content | {"diagram": content["diagram"] | {"root": False}}, "no target"),
    ]:
        is_text = isinstance(damaged, dict)
        path.write_bytes(gzip.compress(json.dumps(damaged).encode()) if is_text else damaged)
        with pytest.raises(om.InputError, match=words):
            om.verify(path, IRIS.X, IRIS.y)
    with pytest.raises(om.InputError, match="Cannot read"):
        om.verify(path.with_name("absent"), IRIS.X, IRIS.y)


def test_the_checker_runs_alone_where_there_is_only_numpy(tmp_path):
    nodes = ast.walk(ast.parse(Path(checker.__file__).read_text("utf-8")))
    called = {getattr(node, "id", "") for node in nodes}
    assert not called & {"eval", "exec", "compile", "pickle", "__import__", "getattr"}
    venv.create(tmp_path / "bare", symlinks=True)
    packages = Path(sysconfig.get_path("purelib", vars={"base": tmp_path / "bare"}))
    for part in Path(np.__file__).parents[1].glob("numpy*"):
        (packages / part.name).symlink_to(part)
    shutil.copy(checker.__file__, tmp_path)
    IRIS.X.assign(y=IRIS.y).to_csv(tmp_path / "iris.csv", index=False)

    def python(*words):
        command = [tmp_path / "bare/bin/python", "-I", *words]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    assert python("-c", "import oddmodels").returncode and python("-c", "import scipy").returncode
    assert python("checker.py", STORED, "iris.csv").stdout.startswith(
        "Verified: the diagram is optimal"
    )
    refused = python("checker.py", "iris.csv", "iris.csv")
    assert refused.returncode == 1 and "Traceback" not in refused.stderr


def test_the_command_line_reads_the_file_again_as_fit_did(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    lines = ["id;kind;kg;sex", *(f"{i};{'ab'[i > 3]};{i},5;{'fm'[i % 2]}" for i in range(8))]
    Path("d.csv").write_text("\n".join([*lines, "8;a;-99;f"]))
    flags = ["--target", "kind", "--drop", "id", "--missing=-99", "--attributes", "sex"]
    for _ in range(2):  # an earlier certificate may be replaced
        assert main(["fit", "d.csv", *flags, "--skeleton", "1-2", "--certificate", "p.cert"]) == 0
    assert "It proves that the diagram is optimal" in capfd.readouterr().err
    assert main(["verify", "p.cert", "d.csv", "--json"]) == 0
    report = json.loads(capfd.readouterr().out)
    assert report["optimal"] and "'sex'" in report["problem"] and "'id'" in report["problem"]
    Path("other.csv").write_text("\n".join([*lines, "8;b;-99;f"]))
    assert main(["verify", "p.cert", "other.csv"]) == 2
    assert main(["fit", "iris", "--certificate", "other.csv"]) == 2
    assert main(["fit", "iris", "--splits", "oblique", "--certificate", "q.cert"]) == 2
    errors = capfd.readouterr().err
    assert all(
        words in errors for words in ("certificate's data", "would overwrite", "do not cover")
    )


@pytest.mark.parametrize("kind", ["lp", "mps"])
def test_a_model_with_whole_costs_and_its_start_are_read_by_scip(kind, tmp_path):
    scip = need_module("pyscipopt").Model()
    problem = om.Problem(IRIS.X[::10], IRIS.y[::10], "1-2", split_cost=0.01)
    result, model = om.solve(problem), om.odd_threshold().build(problem)
    factor = om.write_model(model, tmp_path / f"m.{kind}", whole_costs=True, start=result.diagram)
    scip.hideOutput()
    scip.readProblem(str(tmp_path / f"m.{kind}"))
    start = scip.readSolFile(str(tmp_path / "m.sol"))
    assert factor == 300 and all(variable.getObj() % 1 == 0 for variable in scip.getVars())
    assert scip.checkSol(start) and scip.getSolObjVal(start) == pytest.approx(
        factor * result.objective
    )
    assert om.solve(model).objective == pytest.approx(result.objective)


def test_costs_without_a_common_unit_are_not_rounded_in_silence(tmp_path):
    problem = om.Problem([[0], [1], [2]], list("aba"), "1", sample_weight=[1, np.pi, np.e])
    with pytest.raises(om.InputError, match="Round the weights"):
        om.write_model(om.odd().build(problem), tmp_path / "m.lp", whole_costs=True)
