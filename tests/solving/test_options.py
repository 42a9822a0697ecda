"""Every way in offers the options of the one table, and judges them alike."""

import inspect
import re
import tomllib
from pathlib import Path

import pytest

import oddmodels as om
from oddmodels.cli import fit
from oddmodels.cli.flags import given_flags
from oddmodels.cli.parser import Parser
from oddmodels.data import load_dataset, read_table
from oddmodels.experiments import Grid
from oddmodels.options import OPTIONS, options_for
from tests.cases import xor

DOCS = Path(__file__).parents[2] / "docs"


def keywords(function, *data):
    parameters = inspect.signature(function).parameters.values()
    return {p.name: p for p in parameters if p.kind is not p.VAR_KEYWORD and p.name not in data}


def flags(*words):
    parser = Parser(prog="fit")
    fit.add_arguments(parser)
    return given_flags(parser.parse_args(["iris", *words]))


def test_the_python_calls_have_exactly_the_tables_keywords():
    solve = keywords(om.solve, "problem", "config")
    assert {name: repr(p.default) for name, p in solve.items()} == {
        name: repr(option.default) for name, option in options_for("keyword", "solve").items()
    }
    problem = keywords(om.Problem, "X", "y", "sample_weight", "attributes")
    assert problem.keys() == options_for("keyword", "problem").keys()
    reader = keywords(read_table, "source", "name", "model", "max_unpacked")
    reader |= keywords(load_dataset, "source", "folder", "model", "max_unpacked")
    assert reader.keys() == options_for("keyword", "reader").keys()


def test_the_tables_defaults_are_those_of_a_problem():
    plain = om.Problem(xor().X, xor().y)
    spelt = plain.replace(**{k: o.default for k, o in options_for("keyword", "problem").items()})
    assert (spelt.skeleton, spelt.splits) == (plain.skeleton, plain.splits)
    assert (spelt.node_cost == plain.node_cost).all() and (spelt.cost == plain.cost).all()


@pytest.mark.parametrize("estimator", [om.ODDClassifier, om.SOCTClassifier])
def test_estimators_have_the_tables_parameters(estimator):
    own = {"max_depth", "random_state", "verbose"}
    assert estimator().get_params().keys() - own == options_for("estimator").keys()


@pytest.mark.parametrize(
    ("way", "page", "spelling"),
    [
        ("flag", "command-line", "flag"),
        ("grid", "grids", "name"),
        ("estimator", "estimators", "name"),
    ],
)
def test_the_manual_names_every_option(way, page, spelling):
    words = set(
        re.findall(r"`([\w-]+)", (DOCS / "reference" / f"{page}.md").read_text(encoding="utf-8"))
    )
    assert {getattr(option, spelling) for option in options_for(way).values()} <= words


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("gap", 5),
        ("search_share", 0),
        ("time_limit", -1.5),
        ("time_limit", float("nan")),
        ("threads", 2000),
        ("iterations", 0),
        ("iterations", 1.5),
        ("solver_options", 3),
    ],
)
def test_a_bad_value_gets_the_same_words_everywhere(name, value):
    given, option = {name: value}, OPTIONS[name]
    ways = [
        lambda: om.solve(xor(), **given),
        lambda: om.Config(**given),
        lambda: Grid({"data": "iris", **given}),
        lambda: om.ODDClassifier(**given).fit(xor().X, xor().y),
    ]
    if name != "solver_options":
        ways.append(lambda: flags(f"{option.flag}={value}"))
    for way in ways:
        with pytest.raises(om.InputError, match=f"{name} must be {option.kind.words}, not"):
            way()


def test_flags_make_a_config_that_a_grid_reads_too():
    given = flags(
        *("--class-weight", "Iris-setosa=2, b=0.5", "--cost-matrix", "[[0,1],[5,0]]"),
        *("--objective", 'f_score(label="a")', "--rules", "ordered_features"),
        *("--rules", "max_merges(merges=1)", "--no-presolve", "--log", "--missing", "?"),
        *("--categorical", "0", "--solver-options", 'presolve="off"', "--depth", "2"),
    )
    assert given["class_weight"] == {"Iris-setosa": 2, "b": 0.5} and given["presolve"] is False
    table = tomllib.loads(om.Config(**given).to_toml())
    assert om.Config.from_mapping(table) == om.Config(**given)
    (run,) = Grid({"data": "iris", **table}).runs
    assert run.config["rules"] == "ordered_features; max_merges(merges=1)"
    assert run.columns["objective_name"] == "f_score(label=a)"
    assert run.config["cost_matrix"] == [[0, 1], [5, 0]] and run.data.options["missing"] == ["?"]


def test_costs_by_pair_survive_a_file():
    config = om.Config(cost_matrix={(0, 1): 5})
    again = om.Config.from_mapping(tomllib.loads(config.to_toml()))
    costs = [xor().replace(**c.problem_settings()).cost.sum() for c in (config, again)]
    assert costs == [(5 + 5 + 1 + 1) / 4] * 2


def test_text_in_a_call_is_never_run():
    with pytest.raises(om.InputError, match="text in quotes"):
        om.Config(objective="f_score(label=exit())").problem_settings()
