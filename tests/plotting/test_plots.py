"""Explanations, paths, support, regions and traces, against what routing gives."""

from itertools import product

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

from oddmodels.core import Leaf, Node, Problem, Split
from oddmodels.errors import InputError
from oddmodels.ledger.result import Result
from oddmodels.plotting import (
    explain,
    node_support,
    plot_diagram,
    plot_regions,
    plot_support,
    plot_trace,
)
from oddmodels.plotting.words import arcs_to, count_paths, paths_to
from tests.plotting.samples import random_diagram


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


@pytest.fixture
def shop():
    X = pd.DataFrame(
        {"$a_^$": [0.0, 1, 2, 3], "size": [4, 0, 3, 1], "colour": ["red", "red", "red", "blue"]}
    )
    y = ["_cheap", "_cheap", "$\\dear{$", "_cheap"]
    problem = Problem(X, y)
    red = problem.schema.features_of("colour")[-1]
    cheap, dear = (Leaf(problem.class_index(label)) for label in y[1:3])
    sides = (cheap, dear) if problem.X[0, red] else (dear, cheap)
    nodes = {
        0: Node(Split.axis(0, 1.5), cheap, 1),
        1: Node(Split.axis(1, 2), cheap, 3),
        3: Node(Split.axis(red, 0.5), *sides),
    }
    return problem.with_counts(problem.diagram(nodes)), X, y


def test_an_explanation_reads_in_the_users_terms(shop):
    diagram, X, y = shop
    for row in (X.iloc[2], X.iloc[[2]], X.iloc[2].to_dict(), [2.0, 3, "red"], X.iloc[2, ::-1]):
        assert str(explain(diagram, row)).splitlines() == [
            "node 0: $a_^$ >= 1.5",
            "node 1: size >= 2",
            "node 3: colour is red",
            f"-> class {y[2]}",
        ]
    with pytest.raises(InputError, match="One sample"):
        explain(diagram, X)


@pytest.mark.parametrize("seed", range(4))
def test_explanations_and_support_agree_with_a_plain_walk(seed):
    diagram, problem = random_diagram(seed, passing=0.2)
    visits = dict.fromkeys(diagram.nodes, 0)
    for i, x in enumerate(problem.X):
        v, path = diagram.root, []
        while not isinstance(v, Leaf):
            split = diagram.nodes[v].split
            side = int(np.dot(split.weights, x[list(split.features)]) >= split.threshold)
            path.append((v, side))
            visits[v] += 1 / len(problem.X)
            v = diagram.nodes[v].targets[side]
        if i < 10:
            found = explain(diagram, x)
            assert (found.path, found.label) == (tuple(path), diagram.classes[v.index])
    assert node_support(diagram) == pytest.approx(visits)
    assert node_support(diagram, problem.X) == pytest.approx(visits)
    heights = [bar.get_height() for bar in plot_support(diagram).patches]
    assert heights == pytest.approx(list(visits.values()))


def test_support_needs_rows(shop):
    with pytest.raises(InputError, match="with_counts"):
        node_support(shop[0].simplify().with_nodes(shop[0].nodes))


@pytest.mark.parametrize("seed", range(4))
def test_paths_are_those_of_all_choices_of_sides(seed):
    diagram, _ = random_diagram(seed, passing=0.2)
    paths = {v: set() for v in [*diagram.nodes, *map(Leaf, range(3))]}
    for sides in product((0, 1), repeat=diagram.depth):
        v, path = diagram.root, ()
        paths[v].add(path)
        for side in sides:
            if not isinstance(v, Leaf):
                node = diagram.nodes[v]
                side = node.split.constant_side if node.split.is_constant else side
                v, path = node.targets[side], (*path, (v, side))
                paths[v].add(path)
    for v, wanted in paths.items():
        assert sorted(paths_to(diagram, v)) == sorted(wanted)
        assert count_paths(diagram, v) == len(wanted)
        assert arcs_to(diagram, v) == {arc for path in wanted for arc in path}


def test_regions_show_the_predictions_of_a_slice(shop):
    diagram, X, y = shop
    ax = plot_regions(diagram, X, y, ["$a_^$", "size"])
    ax.figure.canvas.draw()
    (image,) = ax.images
    left, right, low, high = image.get_extent()
    for a, size in product((0.2, 1.4, 1.6, 2.9), (0.1, 1.9, 2.1, 3.9)):
        cell = int((size - low) / (high - low) * 400), int((a - left) / (right - left) * 400)
        assert diagram.classes[image.get_array()[cell]] == y[2 if a > 1.5 and size > 2 else 0]
    assert ax.get_title() == "Slice at colour = red"
    assert {text.get_text() for text in ax.get_legend().get_texts()} == set(y)
    assert sum(len(points.get_offsets()) for points in ax.collections) == len(X)
    assert np.ptp(plot_regions(diagram, X, at={"colour": "blue"}).images[0].get_array()) == 0


def test_regions_take_arrays_and_positions():
    diagram, problem = random_diagram(0, names=2, terms=2)
    ax = plot_regions(diagram, problem.X, problem.y, (1, 0))
    assert (ax.get_xlabel(), ax.get_ylabel(), ax.get_title()) == ("x1", "x0", "")


@pytest.mark.parametrize(
    ("features", "message"),
    [(["size"], "two different"), (["size", "colour"], "not numeric"), ([0, "sise"], "'size'")],
)
def test_regions_refuse_other_columns(shop, features, message):
    with pytest.raises(InputError, match=message):
        plot_regions(*shop, features)


def test_text_scales_with_the_axes(shop):
    sizes = []
    for inches in (4, 8):
        figure, ax = plt.subplots(figsize=(inches, inches))
        plot_diagram(shop[0], ax)
        figure.canvas.draw()
        sizes.append(ax.texts[0].get_fontsize())
    assert sizes[1] == pytest.approx(2 * sizes[0])


def test_the_trace_runs_to_the_end_of_the_solve():
    trace = ((0.0, "start", 0.9, None), (0.1, "search", 0.5, None), (0.4, "solve", 0.3, 0.1))
    figures = (0.3, 0.2, "all", "solver", 10, 3, 1, 2.0, {}, "odd", "highs")
    result = Result(None, "feasible", "time_limit", *figures, _trace=trace)
    incumbent, bound = plot_trace(result).lines
    assert incumbent.get_xydata().tolist()[1:] == [[0.1, 0.5], [0.4, 0.3], [2.0, 0.3]]
    assert np.isnan(incumbent.get_xydata()[0, 1])
    assert bound.get_xydata().tolist()[2:] == [[0.4, 0.1], [2.0, 0.2]]

    ax = plot_trace(result, plot_trace(result, label="$one_^$"), label="two")
    ax.figure.canvas.draw()
    assert len({line.get_color() for line in ax.lines}) == 2
