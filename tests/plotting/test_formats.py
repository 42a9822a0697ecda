"""What the pictures say, in each format."""

import colorsys
import shutil
import subprocess
from dataclasses import replace
from xml.etree import ElementTree

import pandas as pd
import pytest
from matplotlib.colors import to_rgb
from matplotlib.image import imread

from oddmodels.core import Leaf, Node, Problem, Skeleton, Split
from oddmodels.errors import InputError
from oddmodels.plotting import save_picture, to_dot, to_svg, to_text
from oddmodels.plotting.painting import colours
from tests.needs import need
from tests.plotting.samples import AWKWARD, random_diagram

SVG = "{http://www.w3.org/2000/svg}"


def texts(svg):
    return [element.text or "" for element in ElementTree.fromstring(svg).iter(f"{SVG}text")]


def squeezed(parts):
    return "".join(parts).replace(" ", "").replace("\xa0", "")


@pytest.fixture(scope="module")
def awkward():
    """A chain that tests each awkward name, and has a leaf of that name."""
    _, problem = random_diagram(0, names=AWKWARD, classes=AWKWARD)
    nodes = {u: Node(Split.axis(u, -1), Leaf(u), u + 1 if u < 4 else Leaf(0)) for u in range(5)}
    return problem.with_counts(problem.diagram(nodes))


@pytest.fixture
def stump():
    problem = Problem([[0], [1], [2], [3], [4]], list("aabab"))
    return problem.with_counts(problem.diagram({0: Node(Split.axis(0, 1.5), Leaf(0), Leaf(1))}))


def test_text_and_svg_give_the_test_and_the_counts(stump):
    assert to_text(stump).splitlines() == [
        "node 0: x0 >= 1.5  5 [3, 2]",
        "  no  -> class a  2 [2, 0]",
        "  yes -> class b  3 [1, 2]",
        "counts: samples [a, b]",
    ]
    assert {"x0 ≥ 1.5", "5 [3, 2]", "2 [2, 0]", "3 [1, 2]", "no", "yes"} <= {*texts(to_svg(stump))}
    assert stump._repr_svg_() == to_svg(stump)


def test_arc_width_follows_the_flow(stump):
    paths = ElementTree.fromstring(to_svg(stump)).iter(f"{SVG}path")
    widths = {path.get("stroke"): float(path.get("stroke-width")) for path in paths}
    assert widths[colours.class_colour(0)] < widths[colours.class_colour(1)]


def test_hue_is_the_majority_and_saturation_the_purity():
    def hsv(colour):
        return colorsys.rgb_to_hsv(*to_rgb(colour))

    assert colours.node_colour([5, 5, 5]) == colours.node_colour([0, 0]) == "#ffffff"
    shades = [hsv(colours.node_colour([n, 12, n])) for n in (6, 3, 0)]
    assert [s[0] for s in shades] == pytest.approx([hsv(colours.class_colour(1))[0]] * 3, abs=0.01)
    assert shades[0][1] < shades[1][1] < shades[2][1]
    assert len({colours.class_colour(k) for k in range(100)}) == 100


def test_names_stay_text_in_svg(awkward):
    svg = to_svg(awkward)
    tags = {element.tag.removeprefix(SVG) for element in ElementTree.fromstring(svg).iter()}
    assert tags == {"svg", "g", "rect", "path", "text", "title"}
    for name in AWKWARD:
        assert squeezed([name, "≥-1"]) in squeezed(texts(svg))


def test_names_stay_text_for_graphviz(awkward):
    need(shutil.which("dot"), "Graphviz")
    drawn = subprocess.run(
        ["dot", "-Tsvg"], input=to_dot(awkward).encode(), capture_output=True, check=True
    )
    for name in AWKWARD:
        assert squeezed([name, "≥-1"]) in squeezed(texts(drawn.stdout))


def test_control_characters_reach_neither_xml_nor_a_terminal():
    diagram, _ = random_diagram(0, names=["a\x00b\x1b[2J\nc"], classes=["x\x07", "y\ufffe"])
    assert "a\ufffdb\ufffd[2J c" in " ".join(texts(to_svg(diagram)))
    assert to_text(diagram).replace("\n", "").isprintable()


def test_broken_mathematics_in_a_name_is_drawn_as_it_is(tmp_path):
    diagram, _ = random_diagram(0, "1", names=["$\\nosuch{$"], classes=["$_^$", "b"])
    save_picture(diagram, tmp_path / "picture.png")
    assert imread(tmp_path / "picture.png").std() > 0.05


def test_a_long_test_is_written_out_in_a_note():
    diagram, _ = random_diagram(0, "1", names=40, terms=40)
    shown = texts(to_svg(diagram))
    test = diagram.schema.describe(diagram.nodes[0].split).replace(">=", "≥")
    assert "(see note 0)" in shown
    assert squeezed([test]) in squeezed(shown)


def test_a_pass_through_node_hides_its_spare_leaf():
    problem = Problem([[0], [1]], ["a", "b"])
    diagram = problem.diagram({0: Node.passing_to(Leaf(1))})
    assert sorted(texts(to_svg(diagram))) == ["0", "all", "b", "pass through"]
    assert to_text(diagram) == "node 0: pass through\n  all -> class b"


def test_a_row_lights_its_path(stump):
    groups = ElementTree.fromstring(to_svg(stump, row=[4])).iter(f"{SVG}g")
    lit = {group.get("data-key") for group in groups if "faded" not in group.get("class")}
    assert lit - {None} == {"node-0", "leaf-1"}


@pytest.mark.parametrize(
    ("suffix", "start"),
    [("svg", b"<svg"), ("PNG", b"\x89PNG"), ("pdf", b"%PDF"), ("dot", b"digraph"), ("txt", b"")],
)
def test_every_format_takes_every_kind_of_diagram(suffix, start, stump, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", "")
    problem = Problem([[0], [1]], ["a", "a"])
    double = stump.with_nodes({0: Node(Split.axis(0, 1), Leaf(1), Leaf(1))})
    bare = problem.constant(0)
    contents = set()
    for diagram in (stump, replace(stump, counts=None), double, bare, problem.with_counts(bare)):
        save_picture(diagram, path := tmp_path / f"picture.{suffix}")
        assert path.read_bytes().startswith(start)
        contents.add(path.read_bytes())
    assert len(contents) == 5


def test_a_pdf_has_no_type_3_font_and_never_varies(stump, tmp_path):
    for name in "ab":
        save_picture(stump, tmp_path / f"{name}.pdf")
    content = (tmp_path / "a.pdf").read_bytes()
    assert b"/FontFile2" in content
    assert b"/Type3" not in content
    assert content == (tmp_path / "b.pdf").read_bytes()


def test_bad_requests_are_refused_and_lose_nothing(stump, tmp_path):
    with pytest.raises(InputError, match=r"'\.jpg'.*\.svg"):
        save_picture(stump, tmp_path / "picture.jpg")
    with pytest.raises(InputError, match="Cannot write"):
        save_picture(stump, tmp_path / "absent" / "picture.svg")
    with pytest.raises(InputError, match="Did you mean 'shared'"):
        to_svg(stump, leaves="share")
    with pytest.raises(InputError, match="Give a Diagram"):
        to_svg("model.json")
    (path := tmp_path / "picture.png").write_text("kept")
    with pytest.raises(InputError, match="too large"):
        save_picture(random_diagram(0, Skeleton.tree(10), leaf_share=0)[0], path)
    assert path.read_text() == "kept"


def test_names_that_look_like_numbers_or_tests_stay_readable():
    X = pd.DataFrame({"21": [0, 1], "age >= 50": [0, 1], "band": ["<= 5", ">= 6"]})
    problem = Problem(X, [0, 1])
    splits = [Split.axis(0, 0.5), Split.axis(1, 0.5), Split.axis(problem.X.shape[1] - 1, 0.5)]
    nodes = {u: Node(split, Leaf(0), u + 1 if u < 2 else Leaf(1)) for u, split in enumerate(splits)}
    shown = texts(to_svg(problem.diagram(nodes)))
    assert {"column 21 ≥ 0.5", "age >= 50 ≥ 0.5", "band is >= 6", "class 1"} <= set(shown)
