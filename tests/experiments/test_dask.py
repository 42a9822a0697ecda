"""A real scheduler on this machine, with two worker processes."""

import json
import os
import re
import shutil
import signal
import socket
import ssl
import sys
from pathlib import Path

import pandas as pd
import pytest

from oddmodels import OddError, rule
from oddmodels.experiments import Grid, load_results, run_grid
from oddmodels.options import registry
from tests.experiments.lab import is_gone, sizes, timeless, until
from tests.needs import need, need_module

pytestmark = pytest.mark.slow

GATE = {"name": "logged", "wait_at": [2]}

BLOCK = """
import pyomo.environ as pyo
from oddmodels import odd
from beside import LAST


def cap(b, model, problem):
    b.cap = pyo.Constraint(expr=model.topology.used[LAST()] == 0)


capped = odd().remove("symmetry").add(cap=cap)
"""


@pytest.fixture
def cluster(lab):
    distributed = need_module("distributed")
    file, local = lab.folder / "scheduler.json", ["--host", "127.0.0.1", "--no-dashboard"]
    local += ["--dashboard-address", "127.0.0.1:0", "--scheduler-file", file]
    lab.spawn("dask", "scheduler", "--port", 0, *local)
    until(lambda: file.exists() and file.read_text().rstrip().endswith("}"))
    for _ in range(2):
        lab.spawn("dask", "worker", "--nthreads", 1, "--no-nanny", *local)
    address = json.loads(file.read_text())["address"]
    with distributed.Client(address, set_as_default=False) as client:
        client.wait_for_workers(2, timeout=240)
    return address


def test_dask_gives_the_local_table_also_when_a_worker_is_killed(lab, cluster):
    gate = {"heuristic": {"name": "logged", "wait_at": [1, 2]}, "skeleton": sizes(1, 2, 3, 4)}
    gate |= {"data": "iris", "seed": 1}
    config = lab.config(
        data=["iris", "wine"],
        partition="thesis",
        seed=[1, 2],
        methods={"gate": gate, "real": {"heuristic": ["complete", "search"], "iterations": 20}},
    )
    runner = lab.runner(config, "--scheduler", cluster)
    until(lambda: any(size < 3 for size in lab.called()))
    size, sandbox, worker = next(call for call in lab.calls() if call[0] < 3)
    os.kill(worker, signal.SIGKILL)  # started by the fixture, and now in the middle of a run
    until(lambda: is_gone(sandbox))
    (lab.folder / "go").touch()
    assert runner.wait(240) == 0
    assert lab.called() == sorted([1, 2, 3, 4, size])
    until(lambda: all(is_gone(call[1]) for call in lab.calls()))

    remote = load_results(lab.out)
    assert len(remote) == len(lab.stored()) == 12 and (remote["status"] != "failed").all()
    local = run_grid(config, lab.folder / "local", jobs=1, progress=False)
    pd.testing.assert_frame_equal(timeless(remote), timeless(local))


def test_users_code_reaches_the_workers_and_faults_stay_there(lab, cluster):
    @rule
    def only_the_root(t, problem):
        yield sum(t.used[v] for v in problem.skeleton.nodes) <= 1

    (lab.folder / "block.py").write_text(BLOCK)
    (lab.folder / "beside.py").write_text("def LAST():\n    return 2\n")
    xor = {"name": "xor", "X": [[0, 0], [0, 1], [1, 0], [1, 1]], "y": [0, 1, 1, 0]}
    crash = {"name": "faulty", "fault": "crash"}
    config = {"data": xor, "skeleton": "1-2", "alpha": 0, "warm_start": False, "presolve": False}
    config["python"] = ["block.py", "mine.py"]
    config["methods"] = {
        "plain": {},
        "crash": {"heuristic": crash, "warm_start": True, "solver": "none", "skeleton": "1-1"},
        "block": {"formulation": "capped"},
        "rule": {"rules": [{"name": "registered_for_dask"}]},
    }
    registry.register_rule("registered_for_dask", only_the_root)
    grid = Grid(config, lab.folder)
    for name in ("block.py", "beside.py", "mine.py"):
        (lab.folder / name).unlink()
    table = run_grid(grid, lab.out, scheduler=cluster, progress=False).set_index("method")
    assert table["errors"].dropna().to_dict() == {"plain": 0, "block": 1, "rule": 2}
    assert table["stop_reason"]["crash"] == "crash"


def test_a_scheduler_without_workers_ends_the_wait_and_loses_no_run(lab):
    distributed = need_module("distributed")
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "protocol": "tcp"}
    with distributed.LocalCluster(n_workers=0, threads_per_worker=1, **local) as empty:
        options = {"scheduler": empty.scheduler_address, "worker_wait": 0.5, "progress": False}
        with pytest.raises(OddError, match=r"no worker for 0\.5 seconds.*dask worker tcp://"):
            run_grid(lab.config(solver="highs"), lab.out, **options)

        # The last worker leaves in the second run.
        worker = ["--nthreads", 1, "--no-nanny", "--no-dashboard", "--host", "127.0.0.1"]
        worker += ["--dashboard-address", "127.0.0.1:0"]
        only = lab.spawn("dask", "worker", empty.scheduler_address, *worker)
        until(lambda: empty.scheduler.workers)
        run_grid(lab.config(heuristic=GATE, skeleton=sizes(1)), lab.out, **options)
        config = lab.config(heuristic=GATE, skeleton=sizes(1, 2))
        runner = lab.runner(config, "--scheduler", empty.scheduler_address, "--worker-wait", 0.5)
        until(lambda: 2 in lab.called())
        only.kill()
        assert runner.wait(240) != 0 and len(lab.stored()) == 1

        # A finished grid needs no worker.
        finished = lab.config(heuristic=GATE, skeleton=sizes(1))
        assert len(run_grid(finished, lab.out, **options)) == 1


def test_the_slurm_script_of_the_manual_runs_and_admits_only_its_own_key(lab):
    need_module("distributed")
    need(shutil.which("openssl"), "OpenSSL")
    manual = (Path(__file__).parents[2] / "docs" / "reference" / "grids.md").read_text()
    script = re.search(r"```bash\n(#!/bin/bash\n#SBATCH --ntasks.*?)```", manual, re.DOTALL)[1]
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    script = script.replace("$(hostname):8786", f"127.0.0.1:{port}").replace("srun ", "")
    (lab.folder / "data").mkdir()
    lab.config(heuristic=GATE, skeleton=sizes(1, 2))
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"HOME": str(lab.folder), "PATH": path}
    job = lab.start(["bash", "-c", script], cwd=lab.folder, env=environment)
    until(lambda: 2 in lab.called() or job.poll() is not None)

    (keys,) = lab.folder.glob(".dask-keys-*")
    assert keys.stat().st_mode & 0o077 == 0
    client = ssl.create_default_context(cafile=keys / "cert.pem")
    client.check_hostname = False

    def greeting():
        with client.wrap_socket(socket.create_connection(("127.0.0.1", port), 120)) as connection:
            return connection.recv(8)

    with pytest.raises(ssl.SSLError):
        greeting()
    client.load_cert_chain(keys / "cert.pem", keys / "key.pem")
    assert greeting()

    (lab.folder / "go").touch()
    assert job.wait(240) == 0 and not keys.exists()
    assert list(load_results(lab.folder / "runs" / "grid")["status"]) == ["feasible"] * 2


def test_an_address_that_is_none_is_reported(lab):
    need_module("distributed")
    with pytest.raises(OddError, match="Cannot reach a Dask scheduler"):
        run_grid(lab.config(), lab.out, scheduler="nonsense://127.0.0.1:0")
    assert not lab.out.exists()
