import math
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from oddmodels import InputError, Leaf, Node, Problem, Skeleton, Split
from oddmodels.runtime.files import replacing
from oddmodels.testing import random_diagram, tiny_problem
from tests.cases import line, xor

A, B = Leaf(0), Leaf(1)


def test_alpha_spares_the_root_and_split_cost_does_not():
    assert list(line(2, alpha=0.5).node_cost) == [0, 0.25, 0.25]
    assert list(line(1, alpha=0.5).node_cost) == [0]
    assert list(line(2, split_cost=0.5).node_cost) == [0.5] * 3
    assert list(line(2, alpha=0.5).replace(split_cost=1).node_cost) == [1] * 3


def test_weights_and_cost_matrix_multiply():
    problem = line(sample_weight=[1, 3, 2, 2], class_weight={"a": 2}, cost_matrix={("a", "b"): 5})
    assert problem.objective(problem.constant(1)) == pytest.approx((1 + 3) * 2 * 5 / 8)
    assert problem.objective(problem.constant(0)) == pytest.approx(4 / 8)


def test_balanced_weights_make_constants_equal():
    problem = Problem([[0], [1], [2], [3]], list("aaab"), "1", class_weight="balanced")
    assert [problem.objective(problem.constant(k)) for k in (0, 1)] == pytest.approx([0.5, 0.5])


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"alpha": -1}, "alpha must be"),
        ({"alpha": math.nan}, "alpha must be"),
        ({"alpha": 1, "split_cost": 1}, "not both"),
        ({"splits": "obliqe"}, "Did you mean 'oblique'"),
        ({"sample_weight": [1]}, "shape"),
        ({"sample_weight": [0, 0]}, "zero"),
        ({"cost_matrix": [[0, -1], [1, 0]]}, "at least 0"),
        ({"class_weight": {"c": 1}}, "Unknown label"),
        ({"X": [[0], [math.nan]]}, "NaN"),
        ({"X": [[0], [math.inf]]}, "(?i)infinit"),
        ({"X": np.empty((0, 1)), "y": []}, "no samples"),
        ({"y": ["a"]}, "must match"),
        ({"y": ["a", None]}, "missing"),
        ({"rules": [print]}, "not a rule"),
    ],
)
def test_bad_input_names_its_cause(changes, message):
    with pytest.raises(InputError, match=message):
        Problem(**{"X": [[0], [1]], "y": ["a", "b"]} | changes)


def test_the_problem_keeps_its_own_copy_of_the_data():
    X = np.array([[0.0], [1.0]])
    problem = Problem(X, [0, 1])
    X[0] = 5
    assert pickle.loads(pickle.dumps(problem)).X[0, 0] == 0


def test_an_arc_that_skips_a_layer_gets_a_pass_through_node():
    problem = xor("1-2-2", alpha=0.4)
    nodes = {
        10: Node(Split.axis(0, 0.5), 20, 30),
        20: Node(Split.axis(1, 0.5), A, 30),
        30: Node(Split.axis(1, 0.5), B, A),
    }
    diagram = problem.diagram(nodes, root=10)
    placed = problem.place(diagram)
    assert [node.split.is_constant for node in placed.nodes.values()] == [False, False, True, False]
    assert list(placed.predict(problem.X)) == list(diagram.predict(problem.X))
    with pytest.raises(InputError, match="wider skeleton"):
        xor("1-1-1").place(diagram)
    with pytest.raises(InputError, match="deeper skeleton"):
        xor("1-2").place(diagram)


def test_a_double_arc_is_repaired():
    problem = line()
    placed = problem.place(problem.diagram({0: Node(Split.axis(0, 1), B, B)}))
    assert placed.nodes[0].negative != placed.nodes[0].positive
    assert set(placed.predict([[-9], [9]])) == {"b"}


GRID = np.array([[i / 2, j / 2] for i in range(-2, 7) for j in range(-2, 7)])


@given(st.integers(0, 10**6), st.sampled_from(["axis", "oblique"]))
def test_placing_and_simplifying_keep_predictions(seed, splits):
    problem = tiny_problem(seed, "1-2-3-2", splits=splits)
    diagram = random_diagram(problem, seed)
    assert problem.place(diagram) == diagram
    simple, on_rows = diagram.simplify(), diagram.simplify(problem.X)
    as_tree = problem.replace(skeleton=Skeleton.tree(4)).place(simple)
    for same in (simple, as_tree):
        assert list(same.predict(GRID)) == list(diagram.predict(GRID))
    assert list(on_rows.predict(problem.X)) == list(diagram.predict(problem.X))
    assert max(len(on_rows.nodes), len(simple.nodes)) <= len(diagram.nodes)


def test_simplify_removes_splits_that_change_nothing():
    nodes = {
        0: Node(Split.axis(0, 1.5), 1, 2),
        1: Node(Split.axis(0, 2.5), A, B),
        2: Node(Split.axis(0, 2.5), 5, B),
        5: Node(Split.axis(0, 2.0), B, B),
    }
    assert dict(line(3).diagram(nodes).simplify().nodes) == {0: Node(Split.axis(0, 1.5), A, B)}


@given(st.floats(-1e9, 1e9))
def test_a_flipped_split_sends_ties_the_other_way(t):
    X = np.array([[math.nextafter(t, -math.inf)], [t], [math.nextafter(t, math.inf)]])
    assert list(Split.axis(0, t).flipped().is_positive(X)) == [True, False, False]


def test_networkx_export():
    graph = line().diagram({0: Node(Split.axis(0, 1.5), A, B)}).to_networkx()
    assert set(graph.edges) == {(0, A, 0), (0, B, 1)}
    assert graph.nodes[B]["label"] == "b"


@pytest.mark.parametrize("error", [KeyboardInterrupt, OSError])
def test_a_failed_write_leaves_the_old_file(tmp_path, error):
    path = tmp_path / "model.json"
    path.write_text("old")
    with pytest.raises((KeyboardInterrupt, InputError)), replacing(path) as scratch:
        scratch.write_text("half")
        raise error
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]
