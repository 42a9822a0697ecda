"""The server and its state, without a browser."""

import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from http.client import HTTPConnection
from urllib.parse import urlsplit

import psutil
import pytest

from formulations.core import Diagram
from formulations.errors import InputError, OddError
from oddmodels import explore, odd
from oddmodels.cli import main
from oddmodels.explorer.downloads import file_for
from oddmodels.explorer.settings import Setup, from_query, to_query
from oddmodels.explorer.sources import MAX_UPLOAD, Sources
from oddmodels.explorer.workspace import Workspace
from oddmodels.registry import FORMULATIONS
from tests.explorer.browser import PATIENCE, Visitor
from tests.explorer.test_browser import HARD
from tests.needs import need_module


def get(explorer, path, **headers):
    connection = HTTPConnection(urlsplit(explorer.url).netloc, timeout=120)
    connection.request("GET", path, headers=headers)
    response = connection.getresponse()
    status, text = response.status, response.read().decode()
    connection.close()
    return status, text


def test_it_listens_on_localhost_only_and_stops_when_closed(monkeypatch):
    need_module("dash")
    monkeypatch.setenv("HOST", "127.0.0.2")  # which Dash's own runner would obey
    monkeypatch.setenv("DASH_DEBUG", "true")

    def listening():
        connections = psutil.Process().net_connections()
        return {c.laddr for c in connections if c.status == psutil.CONN_LISTEN}

    before = listening()
    with explore(port=0) as explorer:
        assert listening() - before == {("127.0.0.1", urlsplit(explorer.url).port)}
        status, page = get(explorer, "/")
        assert status == 200
        assert '"ui":false' in page.replace(" ", "")
        assert "werkzeug" not in get(explorer, "/console")[1].lower()
        assert f'<iframe src="{explorer.url}"' in explorer._repr_html_()
    assert listening() == before
    explorer.close()


def test_it_answers_only_under_a_local_name(explorer):
    assert get(explorer, "/", Host="localhost:1234")[0] == 200
    assert get(explorer, "/", Host="elsewhere.invalid")[0] == 403


def test_only_the_folders_own_files_are_on_offer(folder, explorer):
    sources, private = Sources(folder), folder.parent / "private.csv"
    assert [key for key in sources.choices("") if ":" in key] == [
        "file:broken.csv",
        "file:noise.csv",
    ]
    assert len(sources.load("file:noise.csv", None).y) == 240
    outside = ["../private.csv", "link.csv", "up/private.csv", str(private), "uci/iris", "\0"]
    for key in [*outside, *(f"file:{name}" for name in outside)]:
        with pytest.raises(InputError, match="not on offer"):
            sources.load(key, None)
    assert "confidential" not in get(explorer, f"/assets/{'../' * 12}{private}")[1]
    with pytest.raises(InputError, match="upload limit"):
        sources.add_upload("large.csv", bytes(MAX_UPLOAD + 1))


def test_an_edited_file_is_read_again(tmp_path):
    sources = Sources(tmp_path)
    for rows in (2, 3):
        (tmp_path / "a.csv").write_text("x,y\n" + "1,a\n2,b\n" * rows)
        assert len(sources.load("file:a.csv", None).y) == 2 * rows


def test_a_bad_start_names_its_cause(explorer, tmp_path, monkeypatch, capsys):
    assert main(["explore", "--port", str(urlsplit(explorer.url).port)]) == 2
    assert "Choose another port" in capsys.readouterr().err
    with pytest.raises(InputError, match="not a folder"):
        explore(tmp_path / "absent", port=0)
    with pytest.raises(InputError, match="0 to 65535"):
        explore(port=70000)
    monkeypatch.setitem(sys.modules, "dash", None)
    with pytest.raises(OddError, match=r"\.\[explorer\]"):
        explore(port=0)


def test_settings_survive_the_url():
    values = from_query("") | {"target": "a&b=c,d #é", "switches": [], "data": "file:x y/z+.csv"}
    assert from_query(to_query(values)) == values


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("skeleton=2-2", "must start with 1"),
        ("skeleton=1-200", "at most 127"),
        ("shape=tree&depth=8", "Depth must be a whole number from 1 to 7"),
        ("alpha=nan", "Alpha must be a number"),
        ("alpha=", "Alpha must be a number"),
        ("seed=1.5", "Seed must be a whole number"),
        ("purity=2", "at most 1"),
        ("switches=bottomup", "Did you mean 'bottom_up'"),
    ],
)
def test_a_bad_setting_is_named(query, message):
    with pytest.raises(InputError, match=message):
        Setup.parse(from_query(query))


@pytest.mark.parametrize(
    "query",
    [
        "data=tic-tac-toe",
        "data=wine&switches=&alpha=0.5",
        "data=iris&shape=tree&splits=oblique",
        "data=monks-2&switches=pure_flow,random_merges&purity=0.8&seed=7",
        "data=file:noise.csv&alpha=50",
    ],
)
def test_the_config_repeats_the_construction(query, folder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    workspace = Workspace(folder)
    run = workspace.construct(workspace.tab("tab"), Setup.parse(from_query(query)))
    files = [file_for(kind, run, -1) for kind in ("rows", "config")]
    for name, content in files:
        (tmp_path / name).write_bytes(content)
    (rows, _), (config, _) = files
    assert main(["fit", rows, "--config", config, "--output", "model.json"]) == 0
    assert Diagram.load("model.json") == run.moments[-1].diagram


@pytest.mark.parametrize(
    "table",
    [
        "x,y\n1,a\n2,b\n",
        "x,y\n" + "1,a\n2,a\n" * 5,
        "x,y\n" + "1,a\n1,b\n" * 5,
        "x,c,y\n" + "".join(f"{i % 7 or ''},c{i % 13},{i % 19 > 9}\n" for i in range(30)),
    ],
    ids=["two rows", "one class", "nothing to split", "missing values and unseen categories"],
)
def test_every_step_of_an_odd_table_can_be_shown(table):
    need_module("dash")
    from oddmodels.explorer import panels

    workspace = Workspace(None)
    values = from_query("") | {"data": workspace.sources.add_upload("odd.csv", table.encode())}
    run = workspace.construct(workspace.tab("tab"), Setup.parse(values))
    assert run.moments
    for step, moment in enumerate(run.moments):
        diagram = moment.diagram
        assert "data-key" in panels.picture(run, step, None)
        assert f"{run.problem.objective(diagram):.5f}" in str(panels.report(run, step))
        assert moment.text in str(panels.step_panel(run, step))
        assert "100.0%" in str(panels.node_panel(diagram, diagram.root))


@pytest.mark.slow
def test_it_opens_inside_a_notebook(browser):
    need_module("dash")
    nbclient, nbformat = need_module("nbclient"), need_module("nbformat")
    cell = nbformat.v4.new_code_cell("import oddmodels\noddmodels.explore(port=0)")
    client = nbclient.NotebookClient(nbformat.v4.new_notebook(cells=[cell]), timeout=240)
    # The kernel's event loop and Playwright's cannot share a thread.
    with ThreadPoolExecutor(1) as thread, ExitStack() as stack:
        kernel = client.setup_kernel()
        thread.submit(kernel.__enter__).result()
        stack.callback(lambda: thread.submit(kernel.__exit__, None, None, None).result())
        (output,) = thread.submit(client.execute_cell, cell, 0).result().outputs
        page = browser.new_page()
        page.set_content(output.data["text/html"])
        frame = page.frame_locator("iframe")
        frame.locator("#picture [data-key=node-0]").click(timeout=PATIENCE)
        assert frame.locator("#support").text_content(timeout=PATIENCE).startswith("100.0%")
        page.close()


def test_closing_ends_a_search_that_would_go_on(folder):
    workspace, values = Workspace(folder), from_query("data=file:noise.csv&iterations=9999999999")
    tab = workspace.tab("tab")
    run = workspace.construct(tab, Setup.parse(values))
    workspace.start(tab, run, "search", run.setup.search_config(values))
    job = tab.job
    while job.running and not any(point.diagram for point in job.points):
        time.sleep(0.02)
    workspace.close()
    assert job.result.stop_reason == "interrupt"
    assert "explorer search" not in {thread.name for thread in threading.enumerate()}


@pytest.mark.slow
def test_a_solve_takes_registered_formulations_along_and_survives_their_faults(folder, monkeypatch):
    def faulty():
        raise ZeroDivisionError("my own fault")

    mine = {
        "lean": lambda: odd().remove("symmetry"),
        "faulty": faulty,
        "fatal": lambda: os._exit(1),
    }
    monkeypatch.setattr(FORMULATIONS, "registered", mine)
    workspace, jobs = Workspace(folder), {}
    for name in mine:
        values = from_query(f"data=iris&skeleton=1&aids=warm_start&formulation={name}")
        tab = workspace.tab(name)
        run = workspace.construct(tab, Setup.parse(values))
        workspace.start(tab, run, "solve", run.setup.solve_config(values))
        jobs[name] = tab.job
    for job in jobs.values():
        job.join()
    assert (jobs["lean"].result.status, jobs["lean"].result.start) == ("optimal", "accepted")
    assert "ZeroDivisionError: my own fault" in jobs["faulty"].error
    assert "process died" in jobs["fatal"].error


@pytest.mark.slow
@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM])
def test_ending_the_command_leaves_no_solver(ending, folder, browser):
    need_module("dash")
    command = [sys.executable, "-m", "oddmodels", "explore", folder, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            (url,) = (word for word in server.stdout.readline().split() if "://" in word)
            visitor = Visitor(browser, url, **HARD)
            visitor.page.click("#solve")
            visitor.wait_for("#status", "running: solve")
            solvers = psutil.Process(server.pid).children(recursive=True)
            assert solvers
            server.send_signal(ending)
            assert server.wait(120) == 0
            assert [solver for solver in solvers if solver.is_running()] == []
            visitor.page.close()
        finally:
            server.kill()
