"""The config, the registries and the package's own hygiene."""

import os
import subprocess
import sys

import pytest

import oddmodels as om
from oddmodels.options import registry
from oddmodels.solvers.highs import Highs
from oddmodels.solvers.registry import SOLVERS
from tests.cases import line, xor

TEXT = """
solver = "highs"
formulation = "soct"
splits = "oblique"
depth = 1
time-limit = 20
no-presolve = true

[formulation-options]
big-m = "none"

[solver-options]
presolve = "off"

[[rules]]
name = "min_recall"
label = 0
level = 1
"""


def python(code, folder, **environment):
    command = [sys.executable, "-c", code]
    env = os.environ | environment
    return subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_solve_takes_a_config_file(tmp_path, encoding):
    path = tmp_path / "run.toml"
    path.write_text(TEXT.replace("\n", "\r\n"), encoding=encoding)
    result = om.solve(xor(), config=path)
    assert (result.formulation, result.errors, result.presolve) == ("soct", 1, ())
    assert list(result.slack) == ["min_recall(label=0, level=1)"]
    assert om.solve(xor(), "odd", config=path).formulation == "odd"


def test_a_config_survives_a_round_trip_and_flags_override(tmp_path):
    path = tmp_path / "run.toml"
    path.write_text(TEXT)
    config = om.Config.load(path)
    path.write_text(config.to_toml())
    assert om.Config.load(path) == config
    changed = config.updated(skeleton="1-2", solver=None)
    assert (changed.skeleton, changed.depth, changed.solver) == ("1-2", None, "highs")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("time_limt = 1", "Did you mean 'time-limit'"),
        ('alpha = "0,1"', "alpha must be a number"),
        ("seed = true", "seed must be a whole number"),
        ("solver = cbc", "not valid TOML"),
        ('depth = 2\nskeleton = "1-2"', "not both"),
        ('heuristic = "complete"\n[heuristic-options]\npurty = 1', "Did you mean 'purity'"),
        ("version = 2", "Upgrade"),
        ('[[rules]]\nname = "min_recal"', "Did you mean 'min_recall'"),
        ('[[rules]]\nname = "node_budget"', "node_budget.*missing.*nodes"),
        ("[[rules]]\nlevel = 1", "needs a name"),
        ('formulation = "odd"\n[formulation-options]\nmargn = 1', "Did you mean 'margin'"),
    ],
)
def test_a_bad_config_is_explained(tmp_path, text, message):
    (tmp_path / "run.toml").write_text(text)
    with pytest.raises(om.InputError, match=message):
        om.solve(line(), config=tmp_path / "run.toml")


def test_every_built_in_rule_has_a_config_name():
    assert set(om.rules.__all__) <= set(registry.RULES.names())


def test_registered_things_are_valid_in_a_config(monkeypatch):
    for catalogue in (registry.FORMULATIONS, registry.RULES, SOLVERS):
        monkeypatch.setattr(catalogue, "registered", {})

    class Mine(Highs):
        name = "mine"

    om.register_solver(Mine())
    om.register_formulation("plain", om.odd().remove("symmetry"))
    om.register_rule("few", om.rules.node_budget)
    config = {"solver": "mine", "formulation": "plain", "rules": [{"name": "few", "nodes": 2}]}
    result = om.solve(xor(), config=config, presolve=False)
    assert (result.solver, result.formulation, result.errors) == ("mine", "plain", 1)
    with pytest.raises(om.InputError, match="another name"):
        om.register_formulation("odd", om.odd)


def test_entry_points_reach_the_command_line(tmp_path):
    info = tmp_path / "theirs-1.0.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: theirs\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text(
        "[oddmodels.formulations]\nf = oddmodels:odd_threshold\n"
        "[oddmodels.rules]\nr = oddmodels.rules:node_budget\n"
        "[oddmodels.solvers]\ns = oddmodels.solvers.highs:Highs\n"
    )
    (tmp_path / "c.toml").write_text('[[rules]]\nname = "r"\nnodes = 1\n')
    flags = "fit iris --formulation f --solver s --config c.toml --json"
    done = python(
        f"from oddmodels.cli import main; main({flags.split()})", tmp_path, PYTHONPATH="."
    )
    assert '"errors": 50' in done.stdout, done.stderr


@pytest.mark.parametrize("name", ["formulations", "warmstart"])
def test_a_file_that_shadows_a_package_is_named(tmp_path, name):
    (tmp_path / f"{name}.py").write_text("raise SystemExit('must not run')")
    assert f"{name}.py hides the package" in python("import oddmodels", tmp_path).stderr


def test_importing_the_package_loads_nothing_heavy(tmp_path):
    code = "import sys, oddmodels.cli; print({'numpy', 'pyomo', 'pandas'} & set(sys.modules))"
    assert python(code, tmp_path).stdout == "set()\n"


def test_every_public_name_loads():
    assert all(getattr(om, name) is not None for name in om.__all__)
