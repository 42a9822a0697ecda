"""Fit, save, and predict the same file with no flags: each sample gets the label of the fit."""

from pathlib import Path

import numpy as np
import pytest
from sklearn.model_selection import train_test_split

import oddmodels as om
from oddmodels.cli import main
from oddmodels.experiments import run_grid
from tests.data.forms import FORMS, MARKED, STAFF, csv, form, german, saved

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

QUICK = {"iterations": 300, "solver": "none", "presolve": False, "time_limit": 600}
FLAGS = "--depth 4 --split-cost 0.001 --iterations 300 --solver none --no-presolve"
LABELS, HIGH = STAFF.grade.tolist(), (STAFF.grade == "high").to_numpy()


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def predicted(capfd, file="staff", model="model.json"):
    capfd.readouterr()
    code = main(["predict", model, file])
    out, err = capfd.readouterr()
    assert code == 0, err
    return out.splitlines()[1:]


@pytest.mark.parametrize("name", FORMS)
def test_from_the_command_line(name, capfd):
    content, options = form(name)
    Path("staff").write_bytes(content)
    flags = [word for key, value in options.items() for word in (f"--{key}", str(value))]
    code = main(["fit", "staff", "--output", "model.json", *FLAGS.split(), *flags])
    assert code == 0, capfd.readouterr().err
    counts = om.Diagram.load("model.json").counts
    assert sum(counts[0, 0]) + sum(counts[0, 1]) == len(STAFF)
    assert predicted(capfd) == LABELS


@pytest.mark.parametrize("header", [True, False])
@pytest.mark.parametrize(
    ("added", "flags", "expected"),
    [
        ({"y": HIGH * 2.5}, "--task values", HIGH * 2.5),
        ({"a": 1 * HIGH, "b": 1 - HIGH}, "--costs 4,5", None),
        ({"sex": ["f", "m"] * 12, "y": STAFF.grade}, "--attributes 4", LABELS),
    ],
    ids=["values", "costs", "attributes"],
)
def test_with_columns_in_other_roles(added, flags, expected, header, capfd):
    table = MARKED.drop(columns="grade").assign(**added)
    Path("staff").write_text(german(table, header=header) + "\nSource: payroll\n", encoding="utf-8")
    words = f"fit staff --output model.json --missing -99,9 {FLAGS} {flags}".split()
    if "attributes" in flags:
        words[-1] = "sex" if header else "x4"
    assert main(words) == 0, capfd.readouterr().err
    if expected is None:
        expected = np.array(["a", "b"] if header else ["x4", "x5"])[1 * HIGH]
    assert predicted(capfd) == list(map(str, expected))


def test_an_unseen_category_gets_a_warning_from_every_format(capfd):
    Path("staff").write_bytes(form("clean")[0])
    by_problem().save("model.json")
    new = STAFF[:3].assign(team=["KÖLN", "west", "south"], pay=41_000, rate=1.25)
    for content in (
        csv(new).encode(),
        *(saved(f"to_{f}", new) for f in ("parquet", "stata", "excel")),
    ):
        Path("new").write_bytes(content)
        assert main(["predict", "model.json", "new"]) == 0
        out, err = capfd.readouterr()
        assert out.split()[1] == "high" and err.count("did not show") == 1
        assert "'west'" in err and "KÖLN" not in err


def solved(X, y):
    return om.solve(om.Problem(X, y, om.Skeleton.tree(4), split_cost=0.001), **QUICK).diagram


def estimator():
    return om.ODDClassifier(max_depth=4, split_cost=0.001, **QUICK)


def by_problem(**options):
    data = om.load_dataset("staff", **options)
    return solved(data.X, data.y)


def by_estimator_on_a_part(**options):
    data = om.load_dataset("staff", **options)
    X, _, y, _ = train_test_split(data.X, data.y, test_size=1, shuffle=False)
    return estimator().fit(X, y).diagram_


def by_table(**options):
    table = om.read_table("staff", **options)
    return solved(table.iloc[:, :-1], table.iloc[:, -1])


def by_grid(**options):
    settings = {"data": "staff", "depth": 4, "split_cost": 0.001, "keep_models": True}
    run_grid(settings | QUICK | options, "runs", jobs=1)
    return om.Diagram.load(next(Path("runs/models").iterdir()))


@pytest.mark.parametrize("route", [by_problem, by_estimator_on_a_part, by_table])
@pytest.mark.parametrize(
    "name",
    ["German with a mark", "dates in doubt", "no header, with an index", "footer of one word"],
)
def test_from_python(route, name, capfd):
    content, options = form(name)
    Path("staff").write_bytes(content)
    model = route(**options)
    model.save("model.json")
    assert predicted(capfd) == LABELS
    assert model.predict(om.read_table(content, model=model)).tolist() == LABELS


@pytest.mark.slow
def test_from_a_grid(capfd):
    Path("staff").write_bytes(form("German with a mark")[0])
    by_grid(missing="-99,9").save("model.json")
    assert predicted(capfd) == LABELS


@pytest.mark.parametrize(
    "fitted",
    [
        lambda X, y: om.ODDRegressor("1", **QUICK).fit(X, y == "high"),
        lambda X, y: om.ODDPolicy("1", **QUICK).fit(X, scores=X[["pay"]].assign(other=60_000)),
        lambda X, y: om.TunedAlphaClassifier(om.ODDClassifier("1", **QUICK), alphas=[0.1]).fit(
            X, y
        ),
    ],
    ids=["regressor", "policy", "tuned"],
)
def test_every_estimator_keeps_the_reading(fitted):
    data = om.load_dataset(form("German with a mark")[0], missing="-99,9")
    model = om.Diagram.from_json(fitted(data.X, data.y).diagram_.to_json())
    new = om.read_table(b"team;pay;rate;joined\nnorth;85.000;-99,9;01.02.2021\n", model=model)
    assert new.pay.tolist() == [85_000] and new.rate.isna().all()


#: These name or order their columns otherwise, or have another meaning for a cell.
OWN = (
    "no header,",
    "times",
    "units",
    "LIBSVM",
    "repeated name",
    "numbers as",
    "unnamed",
    "xlsx with a m",
)
#: Unless training had such a line, it is taken for a sample of a new team.
OWN += ("padded title without", "footer of one word", "footer with a name")


def test_one_model_reads_each_form_that_shows_its_convention():
    Path("staff").write_bytes(form("German")[0])
    model = by_problem()
    for name in FORMS:
        content, options = form(name)
        if not options and not name.startswith(OWN):
            assert model.predict(om.read_table(content, model=model)).tolist() == LABELS, name
