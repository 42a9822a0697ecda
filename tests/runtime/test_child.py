"""Child processes: messages, endings, and that none is ever left behind."""

import os
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from oddmodels.runtime.child import Child, Ended

posix = pytest.mark.skipif(os.name != "posix", reason="uses signals and process groups")


def eventually(condition):
    for _ in range(6000):
        if condition():
            return True
        time.sleep(0.01)
    return False


def gone(process):
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_messages_go_both_ways_and_the_standard_streams_are_not_their_channel(tmp_path):
    def echo(parent, factor):
        print("noise", flush=True)
        parent.send(sys.stdin.read())  # a thread that waits on it would hang Windows
        parent.send(parent.receive()(factor))
        parent.stop.wait()
        os._exit(3)

    with open(tmp_path / "log", "wb") as log, Child.function(echo, 6, output=log) as child:
        child.send(lambda factor: factor * 7)
        assert (child.receive(), child.receive()) == ("", 42)
        with pytest.raises(TimeoutError):
            child.receive(0.01)
        child.ask_to_stop()
        for _ in range(2):
            with pytest.raises(Ended):
                child.receive()
        assert child.failure() == "exit code 3"
    assert (tmp_path / "log").read_text() == "noise\n"


def test_a_function_that_returns_ends_well():
    with Child.function(lambda parent: parent.send(None)) as child:
        assert child.receive() is None
        with pytest.raises(Ended):
            child.receive()
        assert child.failure() is None


@posix
def test_closing_ends_grandchildren_and_removes_temporary_files():
    def litter(parent):
        import tempfile

        parent.send((subprocess.Popen(["sleep", "600"]).pid, tempfile.mkdtemp()))
        parent.receive()

    with Child.function(litter) as child:
        pid, folder = child.receive()
        grandchild = psutil.Process(pid)
        assert os.getpgid(child.pid) != os.getpgid(0)  # so Ctrl-C does not reach it
        assert Path(folder).is_dir() and child.memory() > 0
        with child.paused():
            assert eventually(lambda: grandchild.status() == psutil.STATUS_STOPPED)
        assert eventually(lambda: grandchild.status() != psutil.STATUS_STOPPED)
    assert not child.alive and not Path(folder).exists()
    assert eventually(lambda: gone(grandchild))


@posix
def test_killing_the_parent_leaves_nothing_even_of_a_paused_child(tmp_path):
    (tmp_path / "scratch").mkdir()
    code = f"""
from oddmodels.runtime.child import Child
stubborn = "trap '' HUP; sleep 600 & echo ready; wait"
child = Child.program(["sh", "-c", stubborn], {str(tmp_path / "scratch")!r})
child.receive()
with child.paused():
    input("paused\\n")
"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", code], **pipes) as parent:
        assert parent.stdout.readline() == b"paused\n"
        family = psutil.Process(parent.pid).children(recursive=True)
        parent.kill()
    assert len(family) >= 2
    assert eventually(lambda: all(map(gone, family)))
    assert not (tmp_path / "scratch").exists()


def test_a_program_that_cannot_start_leaves_no_process():
    before = set(psutil.Process().children())
    with pytest.raises(OSError):
        Child.program(["no-such-program"])
    assert set(psutil.Process().children()) <= before
