"""A user's folder, with heuristics that log, wait or fail on cue, and runners as real processes."""

import contextlib
import json
import subprocess
import sys
import time

import psutil
import tomli_w

USER_CODE = '''
import ctypes, os, pathlib, time

HERE = pathlib.Path(__file__).parent


def size(problem):
    return len(problem.skeleton.nodes)


def logged(problem, wait_at=()):
    """Notes each call. At the given sizes, it waits until the file `go` exists."""
    with open(HERE / "calls", "a") as calls:
        calls.write(f"{size(problem)} {os.getpid()} {os.getppid()}\\n")
    while size(problem) in wait_at and not (HERE / "go").exists():
        time.sleep(0.02)
    return problem.constant(0)


def faulty(problem, fault):
    print("noise on stdout", flush=True)
    if size(problem) == 2 and not (HERE / "mended").exists():
        if fault == "crash":
            ctypes.string_at(0)
        if fault == "hang":
            ctypes.PyDLL(None).sleep(600)  # holds the GIL
        if fault == "memory":
            hoard = b"x" * 900_000_000
            time.sleep(600)
        raise ZeroDivisionError("my bug")
    return problem.constant(0)
'''

SEARCH_ONLY = {"data": "iris", "solver": "none", "presolve": False, "time_limit": float("inf")}


def sizes(*nodes):
    """Skeletons with these numbers of nodes, by which the heuristics above tell runs apart."""
    return ["-".join("1" * n) for n in nodes]


def until(condition, seconds=240):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def timeless(table):
    return table[
        [column for column in table if not column.endswith(("seconds", "_integral", "_best"))]
    ]


class Lab:
    def __init__(self, folder):
        self.folder, self.out = folder, folder / "out"
        self.code = folder / "mine.py"
        self.code.write_text(USER_CODE)
        self._processes = []

    def config(self, **keys):
        path = self.folder / "grid.toml"
        path.write_text(tomli_w.dumps(SEARCH_ONLY | {"python": "mine.py"} | keys))
        return path

    def calls(self):
        """(size, process, its parent) of each call so far."""
        path = self.folder / "calls"
        lines = path.read_text().splitlines() if path.exists() else []
        return [tuple(map(int, line.split())) for line in lines]

    def called(self):
        return sorted(call[0] for call in self.calls())

    def stored(self):
        """The key of each complete line in the run folder."""
        texts = [path.read_text() for path in self.out.glob("runs/*.jsonl")]
        return [json.loads(line)["key"] for text in texts for line in text.split("\n")[:-1]]

    def spawn(self, *args):
        return self.start([sys.executable, "-m", *map(str, args)])

    def start(self, command, **options):
        process = subprocess.Popen(
            command, stdout=subprocess.PIPE, text=True, start_new_session=True, **options
        )
        self._processes.append(process)
        return process

    def runner(self, config, *options):
        return self.spawn("oddmodels", "run", config, "--output", self.out, *options)

    def close(self):
        (self.folder / "go").touch()
        for process in self._processes:
            with contextlib.suppress(psutil.Error):
                if process.poll() is None:
                    for child in psutil.Process(process.pid).children(recursive=True):
                        child.kill()
            process.kill()
            process.communicate()
