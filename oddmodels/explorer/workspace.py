"""What the server remembers. Each browser tab has its own runs, job and log."""

from __future__ import annotations

import os
import secrets
import threading
import time
from collections import OrderedDict, deque

from formulations.errors import InputError
from oddmodels.config import Config
from oddmodels.explorer.jobs import Job
from oddmodels.explorer.settings import Setup
from oddmodels.explorer.sources import Sources
from oddmodels.explorer.timeline import Run

_KEPT_TABS, _KEPT_RUNS = 24, 4
_FORGOTTEN = "The server no longer holds this run. Reload the page to build it again."


class Tab:
    """The state of one open page."""

    def __init__(self) -> None:
        self.lines: deque[str] = deque(maxlen=300)
        self.job: Job | None = None
        #: Counts changes of the settings, so that work on older ones can give way.
        self.edition = 0
        self._runs: dict[str, Run] = {}

    def log(self, text: str) -> None:
        """Add a line to the log panel."""
        self.lines.append(f"{time.strftime('%H:%M:%S')}  {text}")

    def keep(self, run: Run) -> str:
        """Remember a run, and give its key. A few older ones stay, for requests under way."""
        key = secrets.token_hex(8)
        self._runs = dict([*self._runs.items(), (key, run)][-_KEPT_RUNS:])
        return key

    def run(self, key: str) -> Run:
        """The run of this key."""
        if (run := self._runs.get(key)) is None:
            raise InputError(_FORGOTTEN)
        return run

    def abandon(self) -> None:
        """Cancel whatever is running."""
        self.edition += 1
        job, self.job = self.job, None
        if job:
            job.cancel()


class Workspace:
    """The data sources and the open tabs."""

    def __init__(self, folder: str | os.PathLike[str] | None) -> None:
        self.sources = Sources(folder)
        self._tabs: OrderedDict[str, Tab] = OrderedDict()
        self._jobs: list[Job] = []
        self._lock = threading.Lock()
        self._closed = False

    def tab(self, key: str) -> Tab:
        """The tab of this key. The one unused for longest makes way for a new one."""
        with self._lock:
            tab = self._tabs.setdefault(key, Tab())
            self._tabs.move_to_end(key)
            if len(self._tabs) > _KEPT_TABS:
                self._tabs.popitem(last=False)[1].abandon()
            return tab

    def construct(self, tab: Tab, setup: Setup) -> Run | None:
        """Run the construction; None if newer settings overtook these."""
        edition = tab.edition
        title, dataset = self.sources.title(setup.data), self.sources.load(setup.data, setup.target)
        began = time.perf_counter()

        def overtaken() -> bool:
            # Two quick requests can arrive in the wrong order, so a short run is always finished.
            return self._closed or (tab.edition != edition and time.perf_counter() > began + 2)

        run = Run.construct(setup, title, dataset, tab.log, overtaken)
        if overtaken():
            return None
        for note in dataset.notes:
            tab.log(f"{title}: {note}")
        tab.log(
            f"Constructed on {title}, {setup.skeleton}, alpha {setup.alpha:g}, seed {setup.seed}: "
            f"{len(run.moments)} steps in {time.perf_counter() - began:.2f} s"
        )
        return run

    def start(self, tab: Tab, run: Run, phase: str, config: Config) -> None:
        """Start a search or a solve, unless the tab has one running."""
        with self._lock:
            if self._closed or (tab.job and tab.job.running):
                return
            tab.log(f"Starting the {phase}")
            tab.job = Job(run, phase, config, tab.log)
            self._jobs = [*(job for job in self._jobs if job.running), tab.job]

    def close(self) -> None:
        """Cancel every job, and wait until no solver is left."""
        with self._lock:
            self._closed = True
            for tab in self._tabs.values():
                tab.abandon()
        for job in self._jobs:
            job.cancel()
            job.join()
