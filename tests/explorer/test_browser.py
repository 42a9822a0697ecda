"""The explorer as a user meets it, in Chromium."""

import io
import threading
from urllib.parse import parse_qsl, urlsplit

import psutil
import pytest

from formulations.core import Diagram, Problem
from oddmodels.cli import main
from oddmodels.data import load_dataset, thesis_split
from oddmodels.explorer.sources import MAX_UPLOAD
from warmstart.budget import Budget
from warmstart.construction import Construction

HARD = {"data": "file:noise.csv", "formulation": "odd", "aids": "warm_start", "time_limit": 600}
LINES = "document.querySelector('#graph .js-plotly-plot')?.data"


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


def upload(visitor, name, content):
    file = {"name": name, "mimeType": "text/csv", "buffer": content}
    visitor.page.set_input_files("#upload input", file)


def test_a_changed_setting_gives_the_librarys_diagram_and_figures(visit, tmp_path):
    visitor = visit(data="wine")
    with visitor.redrawing():
        visitor.page.fill("#seed", "3")
    problem, parts, recording = library_run("wine", 3, 0.1)
    last, diagram = len(recording.steps) - 1, recording.diagram
    visitor.wait_for_step(last)
    assert Diagram.load(visitor.download("model", tmp_path)) == diagram
    assert {key for key in places(visitor) if "node" in key} == {f"node-{u}" for u in diagram.nodes}
    assert visitor.text("#objective") == f"{problem.objective(diagram):.5f}"
    for name, (X, y) in zip(("training", "validation", "test"), parts):
        assert visitor.text(f"#{name}") == f"{(diagram.predict(X) == y).mean():.1%}"

    visitor.page.click("#previous")
    visitor.wait_for_step(last - 1)
    assert visitor.text("#words") == recording.steps[-2].text
    assert "seed=3" in visitor.page.url


@pytest.mark.slow
def test_the_timeline_reruns_nothing_and_nodes_keep_their_places(visit, monkeypatch):
    visitor = visit(data="tic-tac-toe")
    page, (problem, _, recording) = visitor.page, library_run("tic-tac-toe", 1, 0.1)
    monkeypatch.setattr(Construction, "record", None)
    assert {"split", "merge", "prune", "pure_flow"} <= {step.kind for step in recording.steps}
    seen = {}
    page.click("#steps button >> nth=0")
    for i, step in enumerate(recording.steps):
        visitor.wait_for_step(i)
        assert visitor.text("#words") == step.text
        assert visitor.text("#objective") == f"{problem.objective(step.diagram):.5f}"
        for key in {"entropy_gain", "entropy_increase"} & step.figures.keys():
            assert f"{step.figures[key]:,.2f} bits" in visitor.text("#step")
        if step.kind == "prune":
            assert "Cost of errors" in visitor.text("#step")
            assert f"node {step.nodes[0]}" in visitor.text("#picture .removed")
        assert page.locator(".arcs.changed").count() > 0
        for u in set(step.nodes) & set(step.diagram.nodes):
            assert page.locator(f".changed[data-key=node-{u}]").count() == 1
        for key, place in places(visitor).items():
            assert seen.setdefault(key, place) == pytest.approx(place, abs=0.1)
        page.keyboard.press("ArrowRight")

    last = len(recording.steps) - 1
    for _ in range(4):
        page.keyboard.press("ArrowLeft")
    visitor.wait_for_step(last - 4)
    page.click("#next")
    visitor.wait_for_step(last - 3)
    page.click("#play")
    visitor.wait_for_step(last)
    page.wait_for_selector("#play[aria-pressed=false]")
    assert visitor.text("#message") == ""


@pytest.mark.slow
def test_a_click_shows_support_and_paths_and_a_pin_outlives_a_change(visit):
    visitor = visit(data="monks-1", alpha=0.01)
    problem, _, recording = library_run("monks-1", 1, 0.01)
    diagram = recording.diagram
    u = next(v for v in diagram.nodes[0].targets if isinstance(v, int))
    visitor.page.click(f"[data-key=node-{u}]")
    share = len(problem.route(diagram).rows_at(u)) / len(problem.X)
    assert visitor.text("#support").startswith(f"{share:.1%}")
    side = diagram.nodes[0].targets.index(u)
    assert diagram.schema.describe(diagram.nodes[0].split, side) in visitor.text("#paths")

    objective = visitor.text("#objective")
    visitor.page.click("#pin")
    visitor.page.wait_for_selector("#pinned-picture svg")
    with visitor.redrawing():
        visitor.page.click("#shape >> text=Tree")
    assert "tree of depth 3" in visitor.text("#caption")
    assert f"objective {objective}" in visitor.text("#pinned-caption")
    left, right = (
        visitor.page.locator(f"#{k} svg").bounding_box() for k in ("pinned-picture", "picture")
    )
    assert left["x"] + left["width"] <= right["x"]

    visitor.page.wait_for_url("**/*shape=tree*")
    again = visit(**dict(parse_qsl(urlsplit(visitor.page.url).query, keep_blank_values=True)))
    assert again.text("#picture") == visitor.text("#picture")
    visitor.page.click("#unpin")
    visitor.page.wait_for_selector("#pinned-pane", state="hidden")


@pytest.mark.slow
def test_a_solve_plots_live_spares_other_tabs_and_can_be_cancelled(visit):
    solving, other = visit(**HARD), visit(**HARD)
    before = set(psutil.Process().children(recursive=True))
    solving.page.click("#solve")
    solving.wait_for("#status", "running: solve")
    solving.page.wait_for_function(f"{LINES}?.[0].y.some(y => y > 0)")
    solving.page.click("#steps button >> nth=1")
    solving.wait_for_step(1)

    with other.redrawing():
        other.page.fill("#alpha", "0.5")
    assert other.page.is_hidden("#progress")
    assert other.page.is_enabled("#solve")
    assert (solving.step, solving.page.input_value("#alpha")) == (1, "0.1")
    assert "running" in solving.text("#status")

    with solving.redrawing():
        solving.page.click("#cancel")
    solving.wait_for("#status", "cancelled")
    assert "result" in solving.text("#words")
    assert solving.page.is_enabled("#solve")
    new = set(psutil.Process().children(recursive=True)) - before
    assert [process for process in new if "python" in process.name().lower()] == []

    # Presolve has a bound at once, where the solver needs its first LP.
    solving.page.click("#aids >> text=Presolve")
    solving.page.click("#solve")
    solving.wait_for("#status", "running")
    solving.page.wait_for_function(f"{LINES}?.every(line => line.y.some(y => y > 0))")
    with solving.redrawing():
        solving.page.fill("#seed", "2")
    solving.page.wait_for_selector("#progress", state="hidden")


@pytest.mark.slow
def test_leaving_the_page_cancels_its_solve(visit):
    visitor, before = visit(**HARD), set(threading.enumerate())
    visitor.page.click("#solve")
    visitor.wait_for("#status", "running")
    (job,) = (t for t in set(threading.enumerate()) - before if t.name == "explorer solve")
    visitor.page.goto("about:blank")
    job.join(120)
    assert not job.is_alive()


@pytest.mark.slow
def test_the_downloads_reproduce_each_phase(visit, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    visitor = visit(data="monks-2", skeleton="1-2-2", alpha=0.01, restarts=1, time_limit=200)
    rows, objectives = visitor.download("rows", tmp_path), []
    for button in (None, "#search", "#solve"):
        if button:
            with visitor.redrawing():
                visitor.page.click(button)
        config, shown = (visitor.download(kind, tmp_path) for kind in ("config", "model"))
        command = config.read_text().splitlines()[1].split()[2:]
        assert command == ["fit", rows.name, "--config", config.name]
        assert main([*command, "--output", "again.json"]) == 0
        assert Diagram.load("again.json") == Diagram.load(shown)
        objectives.append(float(visitor.text("#objective")))
    assert objectives[0] > objectives[1] >= objectives[2]
    assert visitor.page.locator("#steps .better").count() > 0
    visitor.wait_for("#status", "optimal")
    for kind, start in [("svg", b"<svg"), ("png", b"\x89PNG"), ("pdf", b"%PDF")]:
        assert visitor.download(kind, tmp_path).read_bytes().startswith(start)


@pytest.mark.slow
def test_an_upload_trains_and_its_html_stays_text(visit):
    visitor, name, label = visit(data="iris"), "<img src=x onerror=alert(1)>", "<b>$yes$</b>"
    dialogs = []
    visitor.page.on("dialog", lambda dialog: dialogs.append(dialog.message))
    table = io.StringIO()
    print(f"{name},even,<i>y</i>", file=table)
    for i in range(40):
        print(f"{i / 2},{'ab'[i % 2]},{label if i > 20 else 'no'}", file=table)
    with visitor.redrawing():
        upload(visitor, "<u>mine.csv", table.getvalue().encode())
    assert name.replace(" ", "") in "".join(visitor.text("#picture").split())
    assert visitor.text("#target").startswith("<i>y</i>")
    visitor.page.click("[data-key=leaf-0]")
    assert name in visitor.text("#paths")
    assert label in visitor.text("#node")
    assert visitor.page.locator("img, u, #picture b, #node b, #target i").count() == 0
    assert dialogs == []
    with visitor.redrawing():
        visitor.choose("target", "even")
    assert "target=even" in visitor.page.url

    stranger = visit(data="iris")
    stranger.page.click("#data")
    stranger.page.get_by_role("option", name="noise.csv").wait_for()
    assert "mine.csv" not in stranger.text("body")


@pytest.mark.slow
def test_bad_input_gets_a_message_and_the_page_recovers(visit, tmp_path):
    visitor = visit(data="file:../private.csv")
    visitor.wait_for("#message", "not on offer")
    assert "confidential" not in visitor.page.content()
    visitor.choose("data", "broken.csv")
    visitor.wait_for("#message", "broken.csv: This is not a readable")
    (tmp_path / "large.csv").write_bytes(bytes(MAX_UPLOAD + 1))
    visitor.page.set_input_files("#upload input", tmp_path / "large.csv")
    visitor.wait_for("#message", "over the upload limit of 20 MB")
    upload(visitor, "empty.csv", b"")
    visitor.wait_for("#message", "empty.csv")
    with visitor.redrawing():
        visitor.choose("data", "iris")
    visitor.page.fill("#skeleton", "1-two")
    visitor.wait_for("#message", "Malformed skeleton '1-two'")
    visitor.page.wait_for_selector("#picture svg", state="detached")
    with visitor.redrawing():
        visitor.page.fill("#skeleton", "1-2")
    assert visitor.text("#message") == ""
    visitor.choose("formulation", "soct")
    visitor.page.click("#solve")
    visitor.wait_for("#message", "tree")
    visitor.page.wait_for_selector("#solve:enabled")
