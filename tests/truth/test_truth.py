"""The truth itself, held to a listing of diagrams one by one and to cases worked by hand."""

import itertools
import math
import re
from collections import Counter
from pathlib import Path

import pytest

from tests.truth import Case, Demand, Drawing, Form, Row, random_case, truth
from tests.truth.case import Shape
from tests.truth.enumeration import all_splits

CUBE = tuple(itertools.product((0, 1), repeat=3))


def one_by_one(shape, nodes=None, u=0):
    if nodes is None:
        yield from (Drawing({}, leaf) for leaf in shape.leaves)
        nodes = {}
    if u == shape.size:
        yield Drawing(nodes)
    elif u and not any(u in node[1:] for node in nodes.values()):
        yield from one_by_one(shape, nodes, u + 1)
    else:
        for node in itertools.product(all_splits(shape), shape.targets(u, 0), shape.targets(u, 1)):
            if node[1] != node[2]:
                yield from one_by_one(shape, nodes | {u: node}, u + 1)


@pytest.mark.parametrize("seed", range(3))
def test_following_diagrams_as_one_loses_nothing(seed):
    case = random_case(seed, skeletons=["1-1"], rules=1, blocks=1, objective=True, rows=(4, 4))
    least = {}
    for drawing in filter(case.allows, one_by_one(case.shape)):
        ones = sorted(case.shape.ones(drawing))
        prediction = tuple(entry[2] for entry in ones if entry[0] == "predicts")
        least[prediction] = min(least.get(prediction, math.inf), case.value(drawing))
    assert truth(case).by_prediction() == pytest.approx(least)


def test_parity_of_three_needs_five_nodes_that_merge():
    y = tuple(sum(x) % 2 for x in CUBE)
    diagram = truth(Case(Shape(CUBE, 2, (1, 2, 2)), y, {"split_cost": 0.01}))
    tree = truth(Case(Shape(CUBE, 2, (1, 2, 4), tree=True), y, {"split_cost": 0.01}))
    assert (diagram.optimum, diagram.merges) == (pytest.approx(0.05), True)
    assert (tree.optimum, tree.merges) == (pytest.approx(0.07), False)


def test_a_node_without_rows_and_a_split_that_divides_nothing_count():
    wanted = {("tests", 1, 0): 1} | {("visits", i, 1): -1 for i in range(2)}
    demand = Demand((Row(Form.of(wanted), ">=", 1),))
    known = truth(Case(Shape(((0,), (1,)), 2, (1, 1)), (0, 1), {"alpha": 0.1}, (demand,)))
    assert (known.optimum, known.binds, known.passes) == (pytest.approx(0.6), True, True)
    assert known.by_size() == [math.inf, math.inf, 0.5]


def test_the_cube_has_104_threshold_functions():
    assert len(all_splits(Shape(CUBE, 2, (1,), oblique=True))) == 104


def test_drawn_optima_are_real_and_often_merge_pass_or_bind():
    seen = Counter()
    for seed in range(100):
        case = random_case(seed, rules=seed % 3, objective=seed % 4 == 0)
        known = truth(case)
        if known.drawing:
            assert case.allows(known.drawing)
            assert case.value(known.drawing) == pytest.approx(known.optimum)
        seen.update(name for name in ("merges", "passes", "binds") if getattr(known, name))
    assert min(seen[name] for name in ("merges", "passes", "binds")) >= 5


def test_only_the_translation_imports_the_product():
    product = re.compile(r"^\s*(from|import) (oddmodels|formulations|warmstart)", re.MULTILINE)
    for name in ("case", "enumeration", "generate", "verdict"):
        assert not product.search(Path(__file__).with_name(f"{name}.py").read_text())
