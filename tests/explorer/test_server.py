"""The server and its state, without a browser."""

import json
import os
import re
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from http.client import HTTPConnection
from urllib.parse import urlencode, urlsplit

import psutil
import pytest

from oddmodels import explore, odd
from oddmodels.cli import main
from oddmodels.core import Diagram
from oddmodels.errors import InputError, OddError
from oddmodels.explorer import workspace as limits
from oddmodels.explorer.actions import act
from oddmodels.explorer.downloads import file_for
from oddmodels.explorer.settings import DEFAULTS, from_query, to_query
from oddmodels.explorer.sources import KEPT_UPLOADS, MAX_UPLOAD, Sources, Upload
from oddmodels.explorer.wording import for_the_page
from oddmodels.explorer.workspace import Workspace
from oddmodels.options.config import Config
from oddmodels.options.registry import FORMULATIONS
from tests.explorer.browser import PATIENCE
from tests.explorer.test_browser import HARD
from tests.needs import need_module

ENDLESS = "data=file:noise.csv&restarts=1&iterations=9999999999"


def ask(workspace, query, action="edit", shown=None, session="mine"):
    """The reply to a draft, and the run that it leads to."""
    request = {"action": action, "session": session, "run": shown and shown.run.key}
    reply = act(workspace, request | {"draft": from_query(query), "query": query}, bool)
    return reply, workspace.find(reply["run"])


def uploaded(workspace, table):
    return "data=" + workspace.upload(Upload("table.csv", table.encode(), "mine"))


def get(explorer, path, **headers):
    connection = HTTPConnection(urlsplit(explorer.url).netloc, timeout=120)
    connection.request("GET", f"{path}?token={explorer.token}", headers=headers)
    response = connection.getresponse()
    status, text = response.status, response.read().decode()
    connection.close()
    return status, text


def test_two_marks_typed_as_one_number_get_advice_that_works():
    workspace = Workspace(None)
    data = uploaded(workspace, "x,y\n" + "1,a\n2,b\n98,a\n99,b\n" * 3)
    assert "put a semicolon" in ask(workspace, f"{data}&missing=98,99")[0]["message"]
    assert ask(workspace, f"{data}&missing=98;99")[1].run.dataset.X["x"].max() == 2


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
        "file:packed.CSV.xz",
        "file:weighted.arff",
    ]
    assert len(sources.load("file:noise.csv", Config()).y) == 240
    outside = ["../private.csv", "link.csv", "up/private.csv", str(private), "uci/iris", "\0"]
    for key in [*outside, *(f"file:{name}" for name in outside)]:
        with pytest.raises(InputError, match="not on offer"):
            sources.load(key, Config())
    assert "confidential" not in get(explorer, f"/assets/{'../' * 12}{private}")[1]


def test_the_server_refuses_an_upload_over_the_limit(explorer):
    connection = HTTPConnection(urlsplit(explorer.url).netloc, timeout=120)
    connection.request(
        "PUT",
        f"/upload?name=a&session=b&token={explorer.token}",
        headers={"Content-Length": MAX_UPLOAD + 1},
    )
    response = connection.getresponse()
    assert (response.status, b"upload limit of 20 MB" in response.read()) == (413, True)
    connection.close()


def test_an_edited_file_makes_a_new_run_and_leaves_the_old(tmp_path):
    workspace, entries = Workspace(tmp_path), [None]
    for rows in (2, 3):
        (tmp_path / "a.csv").write_text("x,y\n" + "1,a\n2,b\n" * rows)
        entries.append(ask(workspace, "data=file:a.csv", shown=entries[-1])[1])
    assert [len(entry.run.dataset.y) for entry in entries[1:]] == [4, 6]
    assert ask(workspace, "", "open", shown=entries[1])[1] is entries[1]


def test_uploads_are_private_and_unused_ones_are_evicted_first():
    workspace = Workspace(None)
    good = uploaded(workspace, "x,y\n" + "1,a\n2,b\n" * 3)
    ask(workspace, good)
    broken = [uploaded(workspace, "") for _ in range(KEPT_UPLOADS)]
    own = [key for key in workspace.sources.choices("mine") if ":" in key]
    assert {f"data={key}" for key in own} == {good, *broken[1:]}
    assert len({workspace.sources.title(key) for key in own}) == KEPT_UPLOADS
    assert not set(own) & set(workspace.sources.choices("another"))
    assert "Upload the file again" in ask(workspace, broken[0])[0]["message"]


def test_edits_evict_only_constructions_and_an_address_outlives_its_run(monkeypatch):
    monkeypatch.setattr(limits, "KEPT_RUNS", 2)
    workspace = Workspace(None)
    _, searched = ask(workspace, "data=iris&iterations=5", "search")
    searched.attempt.join()
    plain = [ask(workspace, f"data=iris&seed={seed}")[1] for seed in (2, 3, 4)]
    assert workspace.listed("mine") == [plain[2], plain[1], searched]
    reply, again = ask(workspace, to_query(plain[0].run.draft), "open", shown=plain[0])
    assert "no longer held that run" in reply["notice"]
    assert again.run.moments[-1].diagram == plain[0].run.moments[-1].diagram
    assert ask(workspace, "data=iris", shown=again)[1] is searched

    monkeypatch.setattr(limits, "KEPT_CELLS", 2 * searched.run.problem.X.size)
    _, newest = ask(workspace, "data=iris&seed=5")
    assert workspace.listed("mine") == [newest, searched]


def test_searches_are_limited_in_number_and_end_with_the_server(folder, monkeypatch):
    monkeypatch.setattr(limits, "MAX_RUNNING", 1)
    release = threading.Event()
    see = limits.Attempt._see
    monkeypatch.setattr(limits.Attempt, "_see", lambda *given: release.wait() and see(*given))
    workspace = Workspace(folder)
    try:
        _, first = ask(workspace, ENDLESS, "search")
        assert "At most 1" in ask(workspace, ENDLESS, "search", session="other")[0]["message"]
        monkeypatch.setattr(limits, "UNWATCHED", 0)
        _, second = ask(workspace, ENDLESS, "search", session="other")
        assert (first.attempt.cancelled, second.attempt.cancelled) == (True, False)
    finally:
        release.set()
        workspace.close()
    assert second.attempt.result.stop_reason == "interrupt"
    assert not (first.running or second.running)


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
    draft = DEFAULTS | {"target": "a&b=c,d #é", "switches": [], "data": "file:x y/z+.csv"}
    draft |= {"drop": ["a,b", "c"], "rules": '[["node_budget", {"nodes": "2"}]]'}
    assert from_query(to_query(draft)) == draft


@pytest.mark.parametrize(
    ("said", "shown"),
    [
        ("An id. Leave it out with --drop.", "An id. Leave it out with “Leave out”."),
        (
            "Unclear. Give --header yes or --header no.",
            "Unclear. Give 'yes' as “Header” or 'no' as “Header”.",
        ),
        ("Too large. Pass threads=2. Use binarise(X). Try --gap. Or wait.", "Too large. Or wait."),
        ("Column '--drop' is empty.", "Column '--drop' is empty."),
    ],
)
def test_messages_name_fields_and_no_code(said, shown):
    assert for_the_page(said) == shown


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
        ("time_limit=0", "Time limit must be"),
        ("iterations=many", "Iterations must be"),
        ("header=maybe", "yes, no"),
        ("drop=nowhere", "nowhere"),
        ("rules=[1]", "address is damaged"),
        ('rules=[["node_budgit",{}]]', "node_budget"),
        ('class_weight=[["by class",{"setosa":"x"}]]', "[Cc]lass.weight"),
        ("data=file:../private.csv", "not on offer"),
        ("switches=bottomup", "Did you mean 'bottom_up'"),
    ],
)
def test_a_bad_setting_is_named(query, message):
    workspace = Workspace(None)
    reply, _ = ask(workspace, f"data=iris&restarts=1&{query}", "solve")
    assert re.search(message, reply["message"])
    assert not any(entry.attempt for entry in workspace.listed("mine"))


@pytest.mark.parametrize(
    "query",
    [
        "data=tic-tac-toe",
        "data=wine&switches=&alpha=0.5",
        "data=iris&shape=tree&splits=oblique",
        "data=monks-2&switches=pure_flow,random_merges&purity=0.8&seed=7",
        "data=file:noise.csv&alpha=50",
        "data=file:weighted.arff&drop=id&alpha=0.01",
        'data=iris&class_weight=[["balanced",{}]]&objective=[["path_length",{"cost":"0.1"}]]',
        "data=file:noise.csv&drop=b&drop=c&attributes=a&sep=comma&header=yes&missing=0&decimal=."
        '&rules=[["statistical_parity",{"group":"a","limit":"0.5","label":"1","threshold":"0"}]]',
    ],
)
def test_the_config_repeats_the_construction(query, folder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run = ask(Workspace(folder), query)[1].run
    assert (run.dataset.weights is not None) == ("arff" in query)
    files = [file_for(kind, run, -1) for kind in ("rows", "config", "model")]
    for name, content in files:
        (tmp_path / name).write_bytes(content)
    (rows, _), (config, _), (model, _) = files
    assert main(["fit", rows, "--config", config, "--output", "model.json"]) == 0
    assert Diagram.load("model.json") == Diagram.load(model)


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
    from oddmodels.explorer.view import look

    workspace = Workspace(None)
    run = ask(workspace, uploaded(workspace, table))[1].run
    assert run.moments
    for step, moment in enumerate(run.moments):
        root = "node-0" if moment.diagram.nodes else f"leaf-{moment.diagram.root.index}"
        request = {"run": run.key, "step": step, "selected": root, "draft": DEFAULTS}
        seen = look(workspace, request | {"pin": f"{run.key}.0"})
        assert all("data-key" in seen["pictures"][key] for key in ("picture", "pinned-picture"))
        assert f"{run.problem.objective(moment.diagram):.5f}" in str(seen["props"]["scores"])
        assert "100.0%" in str(seen["props"]["node"])


@pytest.mark.slow
def test_it_opens_inside_a_notebook(context):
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
        page = context.new_page()
        page.set_content(output.data["text/html"])
        frame = page.frame_locator("iframe")
        frame.locator("#picture [data-key=node-0]").click(timeout=PATIENCE)
        assert frame.locator("#support").text_content(timeout=PATIENCE).startswith("100.0%")
        page.close()


@pytest.mark.slow
def test_a_solve_takes_registered_formulations_along_and_survives_their_faults(monkeypatch):
    server = os.getpid()

    def faulty():
        if os.getpid() != server:
            os._exit(1)
        return odd()

    mine = {"lean": lambda: odd().remove("symmetry"), "fatal": faulty}
    monkeypatch.setattr(FORMULATIONS, "registered", mine)
    workspace, attempts = Workspace(None), {}
    for name in mine:
        query = f"data=iris&skeleton=1&aids=&time_limit=200&formulation={name}"
        attempts[name] = ask(workspace, query, "solve")[1].attempt
        attempts[name].join()
    assert (attempts["lean"].result.status, attempts["lean"].result.formulation) == (
        "optimal",
        "lean",
    )
    assert "process died" in attempts["fatal"].error


@pytest.mark.slow
def test_ending_the_command_leaves_no_solver(folder):
    need_module("dash")
    command = [sys.executable, "-m", "oddmodels", "explore", folder, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            (url,) = (word for word in server.stdout.readline().split() if "://" in word)
            request = {"action": "solve", "tab": "a", "serial": 1, "session": "a", "run": None}
            body = json.dumps(request | {"draft": from_query(urlencode(HARD))})
            connection = HTTPConnection(urlsplit(url).netloc, timeout=PATIENCE / 1000)
            connection.request(
                "POST", f"/act?{urlsplit(url).query}", body, {"Content-Type": "application/json"}
            )
            assert json.load(connection.getresponse())["message"] == ""
            connection.close()
            while not (solvers := psutil.Process(server.pid).children(recursive=True)):
                time.sleep(0.02)
            server.send_signal(signal.SIGTERM)  # which the command treats as Ctrl-C
            assert server.wait(120) == 0
            assert [solver for solver in solvers if solver.is_running()] == []
        finally:
            server.kill()
