import datetime
import enum
import json
import math
import pickle
from decimal import Decimal
from fractions import Fraction
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from oddmodels.core import Diagram, Leaf, Node, Problem, Schema, Split
from oddmodels.errors import InputError

VERSION_1 = Path(__file__).with_name("model-version-1.json")


def stump(split, classes=("a", "b"), width=1):
    return Diagram({0: Node(split, Leaf(0), Leaf(1))}, classes, Schema.numeric(width))


def test_a_version_1_file_still_loads_and_predicts():
    diagram = Diagram.load(VERSION_1)
    rows = pd.DataFrame({"kg": [3, 9, None, 9], "colour": ["red", "red", "red", "pink"]})
    with pytest.warns(UserWarning, match="'pink'"):
        assert diagram.predict(rows).tolist() == ["cat", "dog", "dog", "eel"]
    assert diagram.schema.target == "pet"
    assert diagram.counts[0, 1] == (1, 2, 0)


def test_everything_survives_a_round_trip(tmp_path):
    diagram = Diagram.load(VERSION_1)
    diagram.save(tmp_path / "copy.json")
    for copy in (Diagram.load(tmp_path / "copy.json"), pickle.loads(pickle.dumps(diagram))):
        assert copy == diagram and copy.counts == diagram.counts
        assert copy.to_json() == diagram.to_json()


def test_a_bare_leaf_survives():
    problem = Problem([[0], [1]], [5, 5])
    loaded = Diagram.from_json(problem.with_counts(problem.constant(0)).to_json())
    assert loaded.predict([[3]]).tolist() == [5] and loaded.counts == {(-1, 0): (2,)}


@given(st.floats(-1e308, 1e308))
def test_values_on_and_beside_a_threshold_keep_their_side(t):
    X = [[math.nextafter(t, -math.inf)], [t], [math.nextafter(t, math.inf)]]
    loaded = Diagram.from_json(stump(Split.axis(0, t)).to_json())
    assert loaded.predict(X).tolist() == ["a", "b", "b"]


def test_a_row_on_an_oblique_split_keeps_its_side():
    rng = np.random.default_rng(0)
    weights, X = rng.normal(size=5), rng.normal(size=(1, 5))
    score = Split.oblique(weights, 0).score(X)[0]
    for threshold, label in [(score, "b"), (math.nextafter(score, math.inf), "a")]:
        text = stump(Split.oblique(weights, threshold), width=5).to_json()
        assert Diagram.from_json(text).predict(X)[0] == label


@pytest.mark.parametrize(
    "classes",
    [
        (False, True),
        (1, "1"),
        (0.5, math.inf),
        ('"</script>\\', "né \ud800"),
        (b"\xff", (1, ("a", 2.5))),
        (datetime.date(2020, 1, 1), datetime.datetime(2020, 1, 1, 12)),
        (datetime.timedelta(3, 4), datetime.time(5)),
        (Decimal("0.10"), Fraction(1, 3)),
        (pd.Interval(0, 1), pd.Interval(1.5, math.inf)),
    ],
    ids=ascii,
)
def test_classes_keep_their_type(classes):
    loaded = Diagram.from_json(stump(Split.axis(0, 0), classes).to_json()).classes
    assert loaded == classes and list(map(type, loaded)) == list(map(type, classes))


def test_objects_are_saved_as_text_with_a_warning():
    with pytest.warns(UserWarning, match="saved as text"):
        text = stump(Split.axis(0, 0), tuple(enum.Enum("Pet", "CAT DOG"))).to_json()
    assert Diagram.from_json(text).classes == ("Pet.CAT", "Pet.DOG")


def edited(*path, to):
    document = parent = json.loads(VERSION_1.read_text())
    for key in path[:-1]:
        parent = parent[key]
    parent[path[-1]] = to
    return json.dumps(document)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (VERSION_1.read_text()[:400], "cut short"),
        ("", "not an oddmodels model"),
        ('{"nodes": []}', "not an oddmodels model"),
        ("[" * 100_000, "not an oddmodels model"),
        (pickle.dumps(print), "not an oddmodels model"),
        (edited("version", to=4), "version 4.*Upgrade"),
        (edited("nodes", 1, "positive", to=0), "cycle"),
        (edited("nodes", 1, "positive", to=9), "node 9"),
        (edited("nodes", 1, "features", to=[99]), "feature outside"),
        (edited("nodes", 1, "threshold", to=math.nan), "'threshold'"),
        (edited("classes", 0, to={"eval": "1"}), "'classes'"),
    ],
    ids=range(11),
)
def test_a_bad_file_gets_a_clear_error(content, message, tmp_path):
    path = tmp_path / "bad.json"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    with pytest.raises(InputError, match=f"bad.json.*{message}"):
        Diagram.load(path)


def test_no_wrong_value_anywhere_escapes_as_another_exception():
    def paths(value, path=()):
        if isinstance(value, dict | list):
            for key in value if isinstance(value, dict) else range(len(value)):
                yield (*path, key)
                yield from paths(value[key], (*path, key))

    refused = 0
    for path in paths(json.loads(VERSION_1.read_text())):
        for wrong in (None, "x", -1, 10**400, 1.5, [], [[]], {}, True):
            try:
                diagram = Diagram.from_json(edited(*path, to=wrong))
                diagram.to_json()
                diagram.predict(pd.DataFrame({"kg": [3], "colour": ["red"]}))
            except InputError:
                refused += 1
    assert refused > 500
