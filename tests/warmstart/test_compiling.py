"""The first run: compiling in child processes, and a cache that nothing can spoil."""

import importlib
import os
import signal
import subprocess
import sys
import time

import numpy as np
import psutil
import pytest

from formulations.core import Problem, Skeleton
from formulations.runtime.effort import Stopped
from oddmodels import objectives
from oddmodels.cli import main
from oddmodels.presolve.presolve import exact_engine
from oddmodels.solving.foresight import every_kernel
from tests.warmstart.problems import noisy_problem, recall
from warmstart import kernels
from warmstart.budget import Budget
from warmstart.compiling import Compilation, typed
from warmstart.native.sources import file_digest
from warmstart.search import LocalSearch

CALLER = """
from trial_callee import shift
from trial_constant import FACTOR
from warmstart.kernels import kernel

@kernel
def scaled(x):
    return FACTOR * shift(x)
"""
CALLEE = "from warmstart.kernels import inner\n@inner\ndef shift(x):\n    return x + {}\n"
posix = pytest.mark.skipif(os.name != "posix", reason="needs signals and resource limits")


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def install(tmp_path, monkeypatch, cache):
    """Write three modules, and import their kernel as a new process would."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def write(shift=1, factor=10):
        texts = {"caller": CALLER, "callee": CALLEE.format(shift), "constant": f"FACTOR = {factor}"}
        for name, text in texts.items():
            (tmp_path / f"trial_{name}.py").write_text(text)
            sys.modules.pop(f"trial_{name}", None)
        file_digest.cache_clear()
        importlib.invalidate_caches()
        return importlib.import_module("trial_caller").scaled

    return write


def compiles_to(function, value):
    """Whether the call, which must give this value, had to be compiled."""
    assert function(1) == value
    return bool(function.stats.cache_misses)


def test_the_cache_follows_a_callee_and_a_constant_in_other_files(install):
    assert compiles_to(install(), 20)
    assert compiles_to(install(shift=2), 30)
    assert compiles_to(install(factor=7), 14)
    assert not compiles_to(install(), 20)


@pytest.mark.parametrize(
    "damage",
    [lambda data: b"", lambda data: data[:500], lambda data: data[:900] + b"?!" + data[902:]],
)
def test_a_damaged_file_is_compiled_again_and_mended(install, cache, damage):
    assert compiles_to(install(), 20)
    (file,) = cache.iterdir()
    file.write_bytes(damage(file.read_bytes()))
    assert compiles_to(install(), 20)
    assert not compiles_to(install(), 20)


@posix
def test_a_full_disk_costs_only_the_cache(install, cache):
    import resource

    function, limits = install(), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1]))
    try:
        value = function(1)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert value == 20 and not list(cache.iterdir())


@pytest.mark.slow
@pytest.mark.parametrize("writable", [True, False])
def test_a_child_compiles_and_the_message_says_whether_that_lasts(install, cache, writable):
    if not writable:
        cache.write_text("a file in the folder's place, which even root cannot write into")
    function, said, before = install(), [], psutil.Process().children()
    kernels.prepare([(function, (1,))], said.append)
    assert not compiles_to(function, 20)
    assert psutil.Process().children() == before
    (message,) = said
    assert ("only once" in message) == writable
    assert ("every run" in message and "NUMBA_CACHE_DIR" in message) != writable
    with Compilation([(install(), (1,))], said.append):
        assert len(said) == (1 if writable else 2)


def test_a_wait_that_is_stopped_leaves_no_child(install):
    def stop(effort):
        raise Stopped

    before = psutil.Process().children()
    with pytest.raises(Stopped), Compilation([(install(), (1,))], print) as compilation:
        assert not compilation.ready() and psutil.Process().children() != before
        compilation.wait(stop)
    assert psutil.Process().children() == before


@posix
@pytest.mark.slow
@pytest.mark.parametrize("name", ["SIGINT", "SIGKILL"])
def test_a_signal_during_the_first_compile_ends_it_with_all_its_children(cache, name):
    command = [sys.executable, "-m", "oddmodels", "fit", "iris"]
    with psutil.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as run:
        assert any("Compiling" in line for line in run.stderr)
        family = run.children(recursive=True)
        run.send_signal(getattr(signal, name))
        output = run.communicate()[0]
    assert family
    for _ in range(600):
        if not (family := [p for p in family if p.is_running() and not is_zombie(p)]):
            break
        time.sleep(0.05)
    assert not family
    assert not list(cache.glob("two_layers-*"))
    assert name == "SIGKILL" or (run.returncode == 130 and "feasible" in output)


def is_zombie(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def problems():
    plain = noisy_problem(100, 3, skeleton="1-2")
    return [
        plain,
        Problem(plain.X > 0, plain.y),
        plain.replace(sample_weight=np.exp(plain.X[:, 0])),
        plain.replace(skeleton=Skeleton.tree(6)),
        plain.replace(rules=[recall(1, 0.9)]),
        plain.replace(objective=objectives.f_score(1)),
        plain.replace(splits="oblique", rules=[recall(1, 0.9)]),
    ]


def test_warmup_lists_all_that_a_search_or_a_proof_calls():
    listed = set(map(typed, every_kernel()))
    for problem in problems():
        engines = filter(None, (exact_engine(problem), LocalSearch()))
        assert {typed(c) for engine in engines for c in engine.kernel_calls(problem)} <= listed
        LocalSearch().run(problem, Budget(iterations=20))
    assert {(f, types) for f, _ in listed for types in f.overloads} <= listed


def test_warmup_refuses_a_cache_that_cannot_be_written(cache):
    cache.write_text("")
    done = subprocess.run(
        [sys.executable, "-m", "oddmodels", "warmup"], capture_output=True, text=True, check=False
    )
    assert done.returncode == 2 and "NUMBA_CACHE_DIR" in done.stderr


@pytest.mark.slow
def test_after_warmup_nothing_is_left_to_compile(capsys):
    assert main(["warmup"]) == main(["warmup"]) == 0
    assert capsys.readouterr().out.endswith("Every kernel is compiled already.\n")
