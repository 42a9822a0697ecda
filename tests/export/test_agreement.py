"""SQLite, DuckDB, the Python text and the Pyomo block all predict what `predict` does."""

import contextlib
import datetime
import sqlite3

import pandas as pd
import pyomo.environ as pyo
import pytest

import oddmodels as om
from tests.export.random_diagrams import random_diagram
from tests.needs import need_module

pytestmark = pytest.mark.filterwarnings("ignore:Column .* holds values that training did not show")

SEEDS = [
    pytest.param(range(first, first + 10), marks=[pytest.mark.slow] * (first >= 30), id=str(first))
    for first in range(0, 200, 10)
]
TYPES = {
    "number": "DOUBLE",
    "whole": "INTEGER",
    "codes": "INTEGER",
    "boolean": "BOOLEAN",
    "date": "TIMESTAMP",
    "day": "DATE",
    "time": "TIME",
}


def stored(value, kind):
    """As Python's drivers and pandas put it into a database."""
    if value is None or kind not in ("date", "day", "time", "boolean"):
        return value
    return bool(value) if kind == "boolean" else str(value.date() if kind == "day" else value)


def by_database(connection, diagram, table, kinds):
    names = ['"' + name.replace('"', '""') + '"' for name in table]
    columns = ", ".join(f"{n} {TYPES.get(k, 'VARCHAR')}" for n, k in zip(names, kinds.values()))
    with contextlib.closing(connection):
        connection.execute(f"CREATE TABLE t (id INTEGER, {columns})")
        rows = [[i, *map(stored, row, kinds.values())] for i, row in enumerate(table.to_numpy())]
        values = ", ".join(["(?, ?, ?, ?, ?)"] * len(rows))
        connection.execute(f"INSERT INTO t VALUES {values}", [cell for row in rows for cell in row])
        found = connection.execute(f"SELECT {diagram.to_sql('t')} FROM t ORDER BY id").fetchall()
    return [label for (label,) in found]


@pytest.mark.parametrize("seeds", SEEDS)
@pytest.mark.parametrize("database", ["sqlite", "duckdb"])
def test_the_sql_agrees(database, seeds):
    driver = sqlite3 if database == "sqlite" else need_module("duckdb")
    for seed in seeds:
        diagram, table, kinds = random_diagram(seed)
        found = by_database(driver.connect(":memory:"), diagram, table, kinds)
        assert found == diagram.predict(table).tolist(), seed


@pytest.mark.parametrize("seeds", SEEDS)
def test_the_python_agrees_and_needs_no_import(seeds):
    builtins = {k: v for k, v in __builtins__.items() if k != "__import__"}
    for seed in seeds:
        diagram, table, _ = random_diagram(seed)
        scope = {"__builtins__": builtins}
        exec(diagram.to_python(), scope)
        assert list(scope) == ["__builtins__", "predict"]
        for rows in (table, table.infer_objects(), table.convert_dtypes()):
            found = [scope["predict"](row) for row in rows.to_dict("records")]
            assert found == diagram.predict(table).tolist(), seed


def as_variables(b, diagram, row):
    """Inputs that constraints tie to a row's values, wherever a variable can have them."""
    b.ties, inputs = pyo.ConstraintList(), dict(row)
    for k, column in enumerate(diagram.schema.encoding):
        value = row[column.name]
        if value is None:
            continue
        features = diagram.schema.transform(pd.DataFrame([row]))[0]
        own = features[list(diagram.schema.features_of(column.name))]
        if column.kind == "category":
            if str(value) not in column.categories:
                continue
            variable = pyo.Var(range(len(column.categories)), within=pyo.Binary)
            b.add_component(f"x{k}", variable)
            inputs[column.name] = dict(zip(column.categories, variable.values()))
            for category, chosen in inputs[column.name].items():
                b.ties.add(chosen == int(category == str(value)))
        else:
            variable = pyo.Var(bounds=(min(column.low, own[0]), max(column.high, own[0])))
            b.add_component(f"x{k}", variable)
            b.ties.add(variable == own[0])
            inputs[column.name] = variable
    return inputs


@pytest.mark.parametrize("seeds", SEEDS)
def test_the_block_agrees_even_when_pushed_to_another_label(seeds):
    for seed in seeds:
        diagram, table, _ = random_diagram(seed)
        table = table[::8]
        model, expected = pyo.ConcreteModel(), diagram.predict(table).tolist()
        model.rows = pyo.Block(range(len(table)))
        for b, row in zip(model.rows.values(), table.to_dict("records")):
            b.diagram = om.embed(diagram, as_variables(b, diagram, row))
        right = [b.diagram.predicts[label] for b, label in zip(model.rows.values(), expected)]
        model.agreement = pyo.Objective(expr=sum(right))
        pyo.SolverFactory("appsi_highs").solve(model)
        assert pyo.value(model.agreement) == pytest.approx(len(table)), seed


def test_a_date_in_another_time_zone_counts_in_utc():
    X = pd.DataFrame({"at": pd.to_datetime(["2024-02-29 10:00", "2024-02-29 12:00"])})
    diagram, scope = om.solve(om.Problem(X, ["early", "late"], "1")).diagram, {}
    exec(diagram.to_python("when"), scope)
    moment = datetime.datetime.fromisoformat("2024-02-29T12:30+02:00")
    assert scope["when"]({"at": moment}) == scope["when"]({"at": moment.isoformat()}) == "early"
    assert diagram.predict(pd.DataFrame({"at": [moment]})) == ["early"]


def test_a_long_rule_list_is_flat_and_a_wide_diagram_is_refused():
    problem = om.Problem([[0], [1]], ["a", "b"], "1")
    chain = {u: om.Node(om.Split.axis(0, u), om.Leaf(u % 2), u + 1) for u in range(300)}
    chain[300] = om.Node(om.Split.axis(0, 300), om.Leaf(0), om.Leaf(1))
    query = f"SELECT {problem.diagram(chain).to_sql()} FROM (SELECT 200.5 AS x0)"
    with contextlib.closing(sqlite3.connect(":memory:")) as connection:
        assert connection.execute(query).fetchall() == [("b",)]
    ladder = {u: om.Node(om.Split.axis(0, u), u + 1, u + 2) for u in range(40)}
    wide = problem.diagram(ladder | {40: chain[300], 41: chain[300]})
    with pytest.raises(om.InputError, match="to_python"):
        wide.to_sql()
    assert wide.to_python().count("if node ==") == 42


def test_what_code_cannot_name_is_refused():
    X = pd.DataFrame({"age": [0, 1], "Age": [0, 0]})
    diagram = om.solve(om.Problem(X, ["a", "b"], "1")).diagram
    with pytest.raises(om.InputError, match="another case"):
        diagram.to_sql()
    with pytest.raises(om.InputError, match="identifier"):
        diagram.to_python("f(): pass\ndef g")


def stump(X, y):
    return om.solve(om.Problem(X, list(y), "1")).diagram


@pytest.mark.parametrize("form", ["%Y-%m-%dT%H:%M:%SZ", "%Y-%m-%d %H:%M:%S%z", "zoned"])
def test_sql_reads_the_time_zone(form):
    X = pd.DataFrame({"t": pd.date_range("2024-01-01 03:00", periods=4, freq="s", tz="UTC")})
    database = need_module("duckdb").connect()
    database.execute("SET TimeZone = 'America/St_Johns'")
    local = X.t.dt.tz_convert("Asia/Kolkata") if "%z" in form else X.t
    database.register("rows", X if form == "zoned" else X.assign(t=local.dt.strftime(form)))
    found = database.execute(f"SELECT {stump(X, 'aabb').to_sql()} FROM rows").fetchall()
    assert "".join(label for (label,) in found) == "aabb"


@pytest.mark.parametrize(
    ("trained", "given"),
    [(pd.period_range("2020", periods=3, freq="Y"),) * 2, (["01", "02", "03"], [1, 2, 3])],
    ids=["periods", "leading zeros"],
)
def test_python_reads_rows_as_pandas_gives_them(trained, given):
    scope = {}
    exec(stump(pd.DataFrame({2023: trained}), "aab").to_python(), scope)
    assert [scope["predict"](row) for _, row in pd.DataFrame({2023: given}).iterrows()] == [*"aab"]
