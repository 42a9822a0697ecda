"""The geometry of pictures: nothing overlaps or is cut off, and arcs keep clear of boxes."""

from itertools import combinations, pairwise, permutations, product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.backends.backend_agg import FigureCanvasAgg

from oddmodels.core import Leaf, Node, Skeleton, Split
from oddmodels.plotting.figure import figure_of
from oddmodels.plotting.layout.ordering import order_layers
from oddmodels.plotting.layout.places import lay_out, lay_out_together
from oddmodels.plotting.lettering import width_of, wrap
from oddmodels.plotting.painting.scene import compose, scene_of
from oddmodels.plotting.painting.shapes import Curve, Label, Rect
from tests.plotting.samples import AWKWARD, LONG, random_diagram

HARD = {
    "ten classes, long names": {"classes": [f"{n} {k}" for n in LONG for k in "ab"], "names": LONG},
    "oblique": {"classes": 10, "names": LONG + AWKWARD, "terms": 3},
    "dense oblique": {"classes": 10, "names": 64, "terms": 64},
    "thirty classes": {"classes": 30},
    "pass-through": {"passing": 0.5},
    "deep": {"skeleton": "1-2" + "-3" * 25, "leaf_share": 0.1},
    "tree": {"skeleton": Skeleton.tree(4), "leaf_share": 0.1},
}


def extent(rect):
    return rect.x, rect.y, rect.x + rect.width, rect.y + rect.height


def boxes(scene):
    return [group for group in scene.groups if group.key]


def meet(a, b):
    return a[0] < b[2] and b[0] < a[2] and a[1] < b[3] and b[1] < a[3]


def within(a, b):
    return b[0] <= a[0] and b[1] <= a[1] and a[2] <= b[2] and a[3] <= b[3]


def sampled(curve):
    t = np.linspace(0, 1, 30)[:, None]
    points = np.array(curve.points)
    basis = np.hstack([(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t**2 * (1 - t), t**3])
    return np.vstack([basis @ points[i : i + 4] for i in range(0, len(points) - 1, 3)])


def check_geometry(scene):
    x, y, width, height = scene.box
    frames = [extent(group.shapes[0]) for group in boxes(scene)]
    assert not any(meet(a, b) for a, b in combinations(frames, 2))
    for shape in (shape for group in scene.groups for shape in group.shapes):
        if isinstance(shape, Rect):
            assert within(extent(shape), (x, y, x + width, y + height))
        if isinstance(shape, Curve):
            across, down = sampled(shape).T
            half = shape.line_width / 2
            for left, top, right, bottom in frames:
                level = (down > top + 0.5) & (down < bottom - 0.5)
                assert not (level & (across + half > left) & (across - half < right)).any()


@settings(max_examples=25)
@given(
    seed=st.integers(0, 10**6),
    skeleton=st.sampled_from(["1", "1-1-1", "1-2-4-4-4", "1-2-4-8-4-2", Skeleton.tree(3)]),
    classes=st.integers(2, 14),
    passing=st.sampled_from([0, 0.3]),
    leaves=st.sampled_from(["shared", "separate"]),
)
def test_boxes_keep_apart_and_arcs_go_round_them(seed, skeleton, classes, passing, leaves):
    diagram, _ = random_diagram(seed, skeleton, classes, LONG, passing=passing)
    check_geometry(scene_of(diagram, leaves))
    check_geometry(scene_of(diagram.simplify(), leaves))  # no counts, and arcs that skip layers


@pytest.mark.parametrize("case", HARD)
def test_rendered_text_fits_its_box_and_touches_no_other(case):
    """The extents are the renderer's own, not the ones that the layout worked with."""
    scene = scene_of(random_diagram(2, **HARD[case])[0], "shared")
    check_geometry(scene)
    figure = figure_of(scene)
    figure.set_dpi(200 if case != "deep" else 150)
    FigureCanvasAgg(figure).draw()
    (ax,) = figure.axes
    drawn, extents = iter(ax.texts), []
    x, y, width, height = scene.box
    for group in scene.groups:
        frame = (x, y, x + width, y + height)
        for shape in group.shapes:
            if group.key and isinstance(shape, Rect):
                frame = extent(shape)  # the box, and later each tag on its border
            if isinstance(shape, Label):
                box = next(drawn).get_window_extent().transformed(ax.transData.inverted())
                extents.append((box.xmin, box.ymin + 1, box.xmax, box.ymax - 1))
                assert within(extents[-1], frame), shape.text
    assert len(extents) > 20
    assert not any(meet(a, b) for a, b in combinations(extents, 2))


def crossings(layers, links):
    place = {v: (depth, i) for depth, layer in enumerate(layers) for i, v in enumerate(layer)}
    return sum(
        place[a][0] == place[c][0] and (place[a][1] - place[c][1]) * (place[b][1] - place[d][1]) < 0
        for (a, b), (c, d) in combinations(links, 2)
    )


@pytest.mark.parametrize("seed", range(8))
def test_small_graphs_get_the_fewest_crossings_possible(seed):
    rng = np.random.default_rng(seed)
    layers = [[0, 1], [2, 3, 4, 5], [6, 7, 8, 9], [10, 11]]
    links = {
        (u, int(v)): 1.0
        for upper, lower in pairwise(layers)
        for u in upper
        for v in rng.choice(lower, 2)
    }
    ordered, counted = order_layers(layers, links, {})
    fewest = min(crossings(order, links) for order in product(*map(permutations, layers)))
    assert counted == crossings(ordered, links) == fewest


def test_a_tree_has_no_on_the_left_and_parents_between_their_children():
    layout = lay_out(random_diagram(0, Skeleton.tree(4), leaf_share=0)[0])
    assert not layout.shared_leaves
    for u in range(7):
        assert layout.x[2 * u + 1] < layout.x[u] < layout.x[2 * u + 2]


def test_each_side_is_named_where_its_arc_starts():
    diagram, _ = random_diagram(4, classes=5)
    scene = scene_of(diagram, "shared")
    curves = {s for g in scene.groups for s in g.shapes if isinstance(s, Curve)}
    frames = {group.key: extent(group.shapes[0]) for group in boxes(scene)}

    def follow(x, y):
        for key, (left, top, right, _) in frames.items():
            if left <= x <= right and abs(y - top) < 1e-6:
                return key
        onward = (c for c in curves if np.allclose(c.points[0], (x, y), atol=1.1))
        return follow(*next(onward).points[-1])

    for u, node in diagram.nodes.items():
        (group,) = (group for group in boxes(scene) if group.key == f"node-{u}")
        for name, target in zip(("no", "yes"), node.targets):
            (tag,) = (s for s in group.shapes if isinstance(s, Label) and s.text == name)
            wanted = f"leaf-{target.index}" if isinstance(target, Leaf) else f"node-{target}"
            assert follow(tag.x, frames[group.key][3]) == wanted


def test_diagrams_that_share_a_layout_keep_their_places():
    diagrams = [random_diagram(seed, classes=4)[0] for seed in range(5)]
    layout, places = lay_out_together(diagrams), {}
    for diagram in diagrams:
        scene = compose(diagram, layout)
        check_geometry(scene)
        for group in boxes(scene):
            assert places.setdefault(group.key, extent(group.shapes[0])) == extent(group.shapes[0])


def test_a_chain_longer_than_the_recursion_limit():
    _, problem = random_diagram(0)
    nodes = {
        u: Node(Split.axis(0, u), Leaf(0), u + 1 if u < 1199 else Leaf(1)) for u in range(1200)
    }
    assert len(lay_out(problem.diagram(nodes)).bands) == 1201


@given(st.text("aW_ é.1", max_size=120), st.integers(20, 200))
def test_wrapping_fits_and_loses_nothing(text, width):
    lines = wrap(text, 12, width)
    assert "".join(lines).replace(" ", "") == text.replace(" ", "")
    assert all(width_of(line, 12) <= width + 1e-9 for line in lines)
