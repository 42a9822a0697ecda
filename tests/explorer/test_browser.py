"""The explorer as a user meets it, in Chromium."""

import json
import re
import tomllib
from pathlib import Path

import numpy as np
import pytest

from oddmodels.cli import main
from oddmodels.core import Diagram, Problem
from oddmodels.data import load_dataset, thesis_split
from oddmodels.explorer.sources import MAX_UPLOAD
from warmstart.budget import Budget
from warmstart.construction import Construction

pytestmark = pytest.mark.slow

#: A solve that goes on until it is cancelled.
HARD = {"data": "file:noise.csv", "formulation": "odd", "aids": "warm_start", "time_limit": 600}
HARD |= {"iterations": 50, "restarts": 1}
SMALL = {"data": "iris", "skeleton": "1-2", "iterations": 50}


def library_run(name, seed, alpha):
    data = load_dataset(name)
    parts = [(data.X.iloc[rows], data.y.iloc[rows]) for rows in thesis_split(len(data.y), seed)]
    problem = Problem(*parts[0], "1-2-4-4-4", alpha=alpha)
    return problem, parts, Construction().record(problem, Budget(iterations=20), seed)


def places(visitor):
    return visitor.page.evaluate(
        """() => Object.fromEntries([...document.querySelectorAll('#picture [data-key]')].map(g => {
            const box = g.querySelector('rect[stroke]').getBoundingClientRect();
            return [g.dataset.key, [box.x, box.y, box.width, box.height]];
        }))"""
    )


def config_of(visitor, folder):
    return tomllib.loads(visitor.download("config", folder).read_text())


def refit(visitor):
    """The model of the command that the downloaded config names, and the downloaded model."""
    _, config, model = (visitor.download(kind, Path()) for kind in ("rows", "config", "model"))
    command = config.read_text().splitlines()[1].split()[2:]
    assert main([*command, "--output", "again.json"]) == 0
    # The two come from different files, and each records how its own was read.
    paths = (Path("again.json"), model)
    return [json.loads(path.read_text()) | {"reading": None} for path in paths]


def test_a_released_address_fills_every_field(visit, tmp_path):
    texts = {"skeleton": "1-2-3", "depth": "2", "alpha": "0.05", "seed": "7", "purity": "0.9"}
    texts |= {"restarts": "3", "iterations": "12", "time_limit": "9"}
    menus = {"data": "file:noise.csv", "target": "y", "formulation": "soct", "solver": "glpk"}
    ticks = {"shape": "tree", "splits": "oblique", "switches": "bottom_up,random_merges"}
    ticks |= {"aids": "presolve"}
    visitor = visit(**texts, **menus, **ticks)
    page = visitor.page
    assert {key: page.input_value(f"#{key}") for key in texts} == texts
    for key, value in menus.items():
        assert visitor.text(f"#{key}").startswith(value.removeprefix("file:"))
    for key, value in ticks.items():
        ticked = page.locator(f"#{key} input:checked").evaluate_all("all => all.map(i => i.value)")
        assert ",".join(ticked) == value
    assert (page.is_visible("#depth"), page.is_visible("#skeleton")) == (True, False)
    config = config_of(visitor, tmp_path)
    assert (config["depth"], config["alpha"], config["seed"]) == (2, 0.05, 7)

    # Only formulations that fit are offered, and the page drops one that no longer does.
    with visitor.redrawing():
        page.click("#shape >> text=Diagram")
    visitor.wait_for("#notice", "soct cannot express this problem")
    page.click("#formulation")
    offered = page.locator("[role=dialog] [role=option]")
    offered.first.wait_for()
    assert {"auto", "odd"} <= set(offered.all_text_contents())
    assert not {"soct", "oct", "oct-h", "flowoct", "odd-threshold"} & {*offered.all_text_contents()}
    assert "formulation=auto" in page.url


def test_the_timeline_is_the_librarys_and_nodes_keep_their_places(visit, monkeypatch, tmp_path):
    visitor = visit(data="tic-tac-toe", seed=2)
    with visitor.redrawing():
        visitor.page.fill("#seed", "1")
    page, (problem, parts, recording) = visitor.page, library_run("tic-tac-toe", 1, 0.1)
    monkeypatch.setattr(Construction, "record", None)  # looking reruns nothing
    diagram, last = recording.diagram, len(recording.steps) - 1
    assert Diagram.load(visitor.download("model", tmp_path)).nodes == diagram.nodes
    for name, (X, y) in zip(("training", "validation", "test"), parts):
        assert visitor.text(f"#{name}") == f"{(diagram.predict(X) == y).mean():.1%}"
    u = next(v for v in diagram.nodes[0].targets if isinstance(v, int))
    page.click(f"[data-key=node-{u}]")
    share = len(problem.route(diagram).rows_at(u)) / len(problem.X)
    assert visitor.text("#support").startswith(f"{share:.1%}")
    side = diagram.nodes[0].targets.index(u)
    assert diagram.schema.describe(diagram.nodes[0].split, side) in visitor.text("#paths")

    latest = {step.kind: i for i, step in enumerate(recording.steps)}
    assert {"split", "merge", "prune", "pure_flow"} <= latest.keys()
    seen = {}
    for i in sorted({0, *latest.values()}):
        step = recording.steps[i]
        page.click(f"#steps button >> nth={i}")
        visitor.wait_for_step(i)
        assert visitor.text("#words") == step.text
        assert not re.search("(positive|negative) arc", step.text)  # the picture says yes and no
        assert visitor.text("#objective") == f"{problem.objective(step.diagram):.5f}"
        for key in {"entropy_gain", "entropy_increase"} & step.figures.keys():
            assert f"{step.figures[key]:,.2f} bits" in visitor.text("#step")
        if step.kind == "prune":
            assert f"node {step.nodes[0]}" in visitor.text("#picture .removed")
        assert page.locator(".arcs.changed").count() > 0
        for key, place in places(visitor).items():
            assert seen.setdefault(key, place) == pytest.approx(place, abs=0.1)
    for key in ("End", *["ArrowLeft"] * 4, "ArrowRight"):
        page.keyboard.press(key)
    visitor.wait_for_step(last - 3)
    page.click("#next")
    visitor.wait_for_step(last - 2)
    page.click("#play")
    visitor.wait_for_step(last)
    page.wait_for_selector("#play[aria-pressed=false]")
    for kind, start in [("svg", b"<svg"), ("png", b"\x89PNG"), ("pdf", b"%PDF")]:
        assert visitor.download(kind, tmp_path).read_bytes().startswith(start)


def test_downloads_reproduce_the_page_however_an_upload_is_laid_out(
    visit, tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    X = rng.integers(4, size=(120, 3))
    y = np.where(rng.random(120) < 0.1, 3, (X[:, 0] > 1) * (1 + (X[:, 2] > 0)))
    visitor = visit(**SMALL, alpha=0.01)
    for first, header in [(True, False), (True, True), (False, False), (False, True)]:
        rows = [["a", "b", "c", "label"]] * header + np.c_[X, y].astype(str).tolist()
        lines = [",".join(row[-1:] + row[:-1] if first else row) for row in rows]
        (source := Path(f"{first}-{header}.csv")).write_text("\n".join(lines))
        with visitor.redrawing():
            visitor.upload(source.name, source.read_text())
        if first:
            with visitor.redrawing():
                visitor.choose("target", "label" if header else "x0")
        if header:
            with visitor.redrawing():
                visitor.page.click("#search")
        again, model = refit(visitor)
        assert again == model
        capsys.readouterr()
        assert main(["predict", f"{source.stem}-model.json", source.name]) == 0
        right = np.array(capsys.readouterr().out.split()[1:], dtype=int) == y
        assert 0.8 < right.mean() < 1
        for name, part in zip(("training", "validation", "test"), thesis_split(120, 1)):
            assert visitor.text(f"#{name}") == f"{right[part].mean():.1%}"
        assert (
            main(
                [
                    "fit",
                    source.name,
                    "--config",
                    next(map(str, Path().glob(f"{source.stem}*.toml"))),
                ]
            )
            == 0
        )


def test_a_running_solve_survives_a_typo_a_reload_an_edit_and_a_failed_poll(visit, tmp_path):
    visitor = visit(**HARD)
    page = visitor.page
    page.click("#pin")
    with visitor.redrawing(running=True):
        page.click("#solve")
    solving = visitor.run
    page.click("#steps button >> nth=1")
    visitor.wait_for_step(1)
    page.fill("#skeleton", "1-two")
    visitor.wait_for("#message", "Malformed skeleton '1-two'")
    assert Diagram.load(visitor.download("model", tmp_path)).nodes  # although a message shows

    pinned = visitor.text("#pinned-caption")
    visitor.reload()
    visitor.wait_for("#message", "Malformed skeleton '1-two'")
    assert (visitor.run, visitor.step, visitor.text("#pinned-caption")) == (solving, 1, pinned)
    visitor.wait_for("#status", "running")

    with visitor.redrawing():
        page.fill("#skeleton", "1-2")
    assert page.is_enabled("#solve")
    visitor.wait_for(f"#runs [data-run='{solving}']", "running")
    with visitor.redrawing(running=True):
        page.go_back()
    assert (visitor.run, page.input_value("#skeleton")) == (solving, "1-2-4-4-4")

    page.route("**/look", lambda route: route.abort())
    visitor.wait_for("#silence", "does not answer")
    page.unroute("**/look")
    page.wait_for_selector("#chart .incumbent path", state="attached")
    page.click("#cancel")
    visitor.wait_for("#status", "cancelled")
    assert (visitor.text("#silence"), page.is_enabled("#solve")) == ("", True)
    assert all("ERR_FAILED" in error for error in visitor.errors)
    visitor.errors.clear()


def test_a_search_survives_a_typo_a_reload_and_a_worse_solve(visit, tmp_path):
    visitor = visit(data="file:noise.csv", restarts=1, iterations=5000, solver="none", alpha=0)
    page, constructed = visitor.page, float(visitor.text("#objective"))
    with visitor.redrawing():
        page.click("#search")
    searched, objective, steps = visitor.run, visitor.text("#objective"), visitor.text("#steps")
    model = visitor.download("model", tmp_path).read_text()
    assert float(objective) < constructed
    page.fill("#skeleton", "1-2-4-4-4x")
    visitor.wait_for("#message", "Malformed")
    page.click("#revert")
    page.wait_for_selector("#message", state="hidden")
    assert page.input_value("#skeleton") == "1-2-4-4-4"
    visitor.reload()
    assert (visitor.run, visitor.text("#steps")) == (searched, steps)

    page.fill("#iterations", "1")
    page.click("#aids >> text=Presolve")
    with visitor.redrawing():
        page.click("#solve")
    assert float(visitor.text("#objective")) > float(objective)
    with visitor.redrawing():
        page.click(f"#runs [data-run='{searched}']")
    assert visitor.text("#objective") == objective
    assert visitor.download("model", tmp_path).read_text() == model
    with visitor.redrawing():
        page.click("#runs button >> nth=-1")
    assert float(visitor.text("#objective")) == constructed


def test_a_button_acts_on_what_the_fields_show(visit, tmp_path):
    visitor = visit(**SMALL)
    page, held = visitor.page, []

    def hold_edits(route):
        """As if the pause after a keystroke, or the loading of a data set, never ended."""
        if route.request.post_data_json["action"] != "edit":
            route.continue_()

    def last_config():
        page.click("#steps button >> nth=-1")
        visitor.wait_for("#words", "The search's result")
        return visitor.download("config", tmp_path)

    page.route("**/act", hold_edits)
    with visitor.redrawing():
        page.fill("#iterations", "7")
        page.fill("#alpha", "0.25")
        page.click("#search")
    config = tomllib.loads(last_config().read_text())
    assert (config["iterations"], config["alpha"]) == (7, 0.25)
    with visitor.redrawing():
        visitor.choose("data", "wine")
        page.click("#search")
    assert last_config().name == "wine-search.toml"

    page.route("**/upload?*", lambda route: held.append(route))
    with visitor.redrawing():
        with page.expect_request("**/upload?*"):
            visitor.upload("late.csv", "x,y\n" + "1,a\n2,b\n" * 9)
        page.click("#search")
        held[0].continue_()
    assert last_config().name == "late-search.toml"


def test_awkward_uploads_lose_nothing_and_lead_somewhere(visit, tmp_path):
    visitor = visit(**SMALL)
    page = visitor.page
    rows = [f"{i},0{i % 9 + 1}/03/2020,{'ab'[i % 9 > 4] if i else ''},{i * 1.5}" for i in range(48)]
    visitor.upload("good.csv", "\n".join(["id,day,kind,price", *rows]))
    visitor.wait_for("#message", "Give 'dmy' as “Dates”")
    page.fill("#dates", "dmy")  # the message has opened the fields of the file format
    visitor.wait_for("#message", "Choose the target with “Target”")
    with visitor.redrawing():
        visitor.choose("target", "price")  # the last column, which the reader doubts
    visitor.wait_for("#warnings", "'price'")
    assert "regression" in visitor.text("#warnings")  # a Python warning
    with visitor.redrawing():
        visitor.choose("target", "kind")
    for warning in ("'id' looks like an id", "left out line 2"):
        assert warning in page.inner_text("#warnings")
    assert "--" not in visitor.text("#warnings")
    with visitor.redrawing():
        visitor.choose("drop", "id")
    assert "2020-03" in visitor.text("#picture")
    assert "an id" not in visitor.text("#warnings")
    good = visitor.run

    (tmp_path / "large.csv").write_bytes(bytes(MAX_UPLOAD + 1))
    page.set_input_files("#upload input", tmp_path / "large.csv")
    visitor.wait_for("#message", "over the upload limit of 20 MB")
    visitor.upload("empty.csv", "")
    visitor.wait_for("#message", "empty.csv")
    assert visitor.run == good

    name, label = "<img src=x onerror=alert(1)>", "<b>$yes$</b>"
    rows = [f"{i / 2},{label if i > 20 else 'no'}" for i in range(40)]
    with visitor.redrawing():
        visitor.upload("<u>second.csv", "\n".join([f"{name},<i>y</i>", *rows]))
    visitor.add("class_weight", "by class")
    page.click("[data-key=leaf-0]")
    assert name in visitor.text("#paths")
    assert label in visitor.text("#node")
    assert label in visitor.text("#class_weight-calls")
    assert visitor.text("#target").startswith("<i>y</i>")
    assert page.locator("img, u, #picture b, #node b, #target i, .call label b").count() == 0

    visitor.choose("data", "good.csv")
    visitor.wait_for_run(f"[data-run='{good}']")
    assert page.input_value("#dates") == "dmy"


def test_weights_rules_and_objectives_reach_the_solve(visit, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    visitor = visit(**SMALL, time_limit=200)
    visitor.add("rules", "node_budget")
    visitor.wait_for("#message", "Fill in nodes for the rule node_budget")
    visitor.page.fill("#rules-calls input[name=nodes]", "1")
    visitor.add("class_weight", "by class", setosa="3")
    visitor.add("objective", "f_score", label="virginica")
    visitor.add("rules", "banned_features", features="petal width (cm), petal length (cm)")
    visitor.page.click("#solve")
    visitor.wait_for("#status", "optimal")
    visitor.wait_for_run()
    again, model = refit(visitor)
    assert again == model
    assert config_of(visitor, tmp_path)["class-weight"] == {"setosa": 3}

    data, rows = load_dataset("iris"), thesis_split(150, 1)[0]
    X, wanted = data.X.iloc[rows, :2].to_numpy(), (data.y.iloc[rows] == "virginica").to_numpy()
    sides = [side for x in X.T for cut in x for side in (x >= cut, x < cut)]
    best = max(2 * (side & wanted).sum() / (side.sum() + wanted.sum()) for side in sides)
    assert visitor.text("#objective") == f"{1 - best:.5f}"


def test_a_comparison_can_be_read(visit):
    visitor = visit(data="tic-tac-toe", alpha=0.01)
    page = visitor.page
    page.click("#pin")
    with visitor.redrawing():
        page.click("#switches >> text=Random merges")
    visitor.wait_for("#pinned-caption mark", "random merges off")
    assert page.locator("#caption mark").all_text_contents() == ["random merges on"]
    left, right = (page.locator(f"#{k}").bounding_box() for k in ("pinned-picture", "picture"))
    assert left["x"] + left["width"] <= right["x"]
    for key in ("pinned-picture", "picture"):
        size = "text => text.getAttribute('font-size') * text.getScreenCTM().a"
        assert page.locator(f"#{key} [data-key=node-0] text").first.evaluate(size) >= 9
    page.click("#unpin")
    page.wait_for_selector("#pinned-pane", state="hidden")


def test_the_note_that_an_oblique_node_cites_is_there(visit):
    visitor = visit(data="breast-cancer", skeleton="1", splits="oblique", iterations=3)
    with visitor.redrawing():
        visitor.page.click("#search")
    assert "(see note 0)" in visitor.text("#picture")
    assert visitor.text("#picture .notes").startswith("Note 0")
