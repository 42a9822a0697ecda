"""Random tables in random mixtures of conventions are read right, in training and to predict."""

import numpy as np
import pandas as pd
import pytest

import oddmodels as om
from oddmodels.errors import InputError

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

WORDS = ["north", "New York", "Köln", "a, b", "x;y", "B2"]


def random_table(rng):
    n = rng.integers(8, 40)
    columns = {
        "pay": rng.integers(1, 400, n) * 250,
        "rate": rng.normal(0, 30, n).round(rng.integers(1, 4)),
        "kids": rng.integers(0, 4, n),
        "town": rng.choice(WORDS, n),
        "since": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 900, n), "D"),
    }
    table = pd.DataFrame(columns)[rng.permutation(list(columns))[: rng.integers(1, 6)]]
    table = table.mask(rng.random(table.shape) < rng.choice([0, 0.1]))
    return table.assign(y=rng.choice([["ill", "well"], ["0", "1"]][rng.integers(2)], n))


def written(table, rng):
    """The table's lines in random conventions, and the options for training."""

    def one_of(*choices):
        return choices[rng.integers(len(choices))]

    sep, decimal = one_of((",", "."), (";", ","), ("\t", "."), ("\t", ","), ("|", "."))
    grouped, date = one_of("", ","), one_of("%Y-%m-%d", "%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y")
    grouped *= (sep, decimal) != ("\t", ",")  # where nothing tells 85.000 from 85 to three digits
    gap, header = one_of("", "?", "-999", "lost"), one_of(True, True, False)

    def cell(value):
        if pd.isna(value):
            return gap
        if isinstance(value, pd.Timestamp):
            return value.strftime(date)
        if not isinstance(value, str):
            signs = str.maketrans(".,", ",." if decimal == "," else ".,")
            value = f"{value:{grouped}.10g}".translate(signs)
        return f'"{value}"' if sep in value else value

    samples = [sep.join(map(cell, row)) for row in table.astype(object).to_numpy()]
    padding, names = sep * (table.shape[1] - 1), [sep.join(table)] * header
    sums = [cell(c.sum()) if c.dtype.kind in "if" else "" for _, c in table.items()]
    above = one_of([], [], ["Staff report", ""], ["Staff report" + padding, padding])
    ruler = one_of([], [], [sep.join(["---"] * table.shape[1])]) * header
    totals = one_of([], [sep.join(["Total", *sums[1:]])]) * any(sums[1:])
    footer = one_of([], ["", "Source: payroll"], [padding, "Source: payroll" + padding])
    text = one_of("\n", "\r\n").join([*above, *names, *ruler, *samples, *totals, *footer, ""])
    options = {"missing": gap} if gap in ("-999", "lost") else {}
    return text.encode(one_of("utf-8", "utf-8-sig", "utf-16", "cp1252")), options


def cells(table):
    return table.astype(object).where(table.notna(), None).to_numpy().tolist()


def check(seed):
    """Whether the file was read. It may be refused only as ambiguous."""
    table = random_table(rng := np.random.default_rng(seed))
    content, options = written(table, rng)
    try:
        data = om.load_dataset(content, target=-1, **options)
    except InputError as error:
        assert "could be" in str(error) or "could have" in str(error), seed
        return False
    X = table.drop(columns="y")
    assert (cells(data.X), list(map(str, data.y))) == (cells(X), list(table.y)), seed
    model = om.Diagram.from_json(om.Problem(data.X, data.y).constant(0).to_json())
    assert cells(om.read_table(content, model=model)) == cells(X), seed
    return True


def test_a_mixture_of_conventions_makes_the_round_trip():
    assert sum(map(check, range(150))) > 120
