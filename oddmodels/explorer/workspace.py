"""
The one model of state: the runs that the server keeps.

A page owns nothing but a draft and the key of the run on show. Every request brings both, and no
request changes a run: it finds one, or makes another.
"""

from __future__ import annotations

import os
import threading
from collections.abc import Callable
from dataclasses import dataclass

from oddmodels.data import Dataset
from oddmodels.errors import InputError
from oddmodels.explorer.attempt import Attempt
from oddmodels.explorer.settings import Draft, Setup
from oddmodels.explorer.sources import Sources, Upload
from oddmodels.explorer.timeline import Timeline
from oddmodels.options.config import Config

#: So many plain constructions are kept, and as many runs that were searched, solved or pinned.
KEPT_RUNS = 30
#: The encoded training cells of all kept runs.
KEPT_CELLS = 50_000_000
MAX_RUNNING = 4
#: Seconds without a page after which a search or a solve gives way, if its place is needed.
UNWATCHED = 300


@dataclass(eq=False)
class Entry:
    """A kept run, with its number in the session and the search or solve that made it."""

    run: Timeline
    number: int
    attempt: Attempt | None = None
    pinned: bool = False

    @property
    def running(self) -> bool:
        """Whether more steps may come."""
        return self.attempt is not None and self.attempt.running

    @property
    def valued(self) -> bool:
        """Whether losing it would cost more than a construction."""
        return self.pinned or self.attempt is not None


class Workspace:
    """The data sources and the runs, those unused for longest first."""

    def __init__(self, folder: str | os.PathLike[str] | None) -> None:
        self.sources = Sources(folder)
        self._entries: dict[str, Entry] = {}
        self._lock = threading.RLock()
        self._closed = False

    def find(self, key: str | None) -> Entry | None:
        """The run of this key, if it is still kept."""
        with self._lock:
            if entry := self._entries.pop(key or "", None):
                self._entries[entry.run.key] = entry
            return entry

    def listed(self, session: str) -> list[Entry]:
        """The runs of a session, the newest first."""
        with self._lock:
            own = [entry for entry in self._entries.values() if entry.run.session == session]
        return sorted(own, key=lambda entry: -entry.number)

    def upload(self, upload: Upload) -> str:
        """Keep a file, and give its key."""
        with self._lock:
            return self.sources.add(upload, {e.run.setup.data for e in self._entries.values()})

    def run_for(
        self,
        session: str,
        draft: Draft,
        shown: Entry | None = None,
        overtaken: Callable[[], bool] = bool,
        plain: bool = False,
    ) -> Entry | None:
        """
        The run that a draft describes: the one on show, the newest like it, or else a new one.

        With `plain`, only a construction will do. None if a later edit overtook the construction.
        """
        setup = Setup.parse(draft)
        version = self.sources.version(setup.data)
        for entry in self._on_source(session, setup.data, shown):
            if entry.run.setup == setup and not (plain and entry.attempt):
                return entry
        dataset = self.dataset(session, setup.data, setup.reading, shown)
        run = Timeline.construct(
            session, draft, dataset, version, lambda: self._closed or overtaken()
        )
        return None if self._closed or overtaken() else self._keep(run)

    def dataset(self, session: str, data: str, reading: Config, shown: Entry | None) -> Dataset:
        """The data of a source, from a run that holds it or else by reading it."""
        for entry in self._on_source(session, data, shown):
            if entry.run.setup.reading == reading:
                return entry.run.dataset
        return self.sources.load(data, reading)

    def _on_source(self, session: str, data: str, shown: Entry | None) -> list[Entry]:
        # A run outlives its source, but a file that has changed is read again.
        version, entries = self.sources.version(data), filter(None, [shown, *self.listed(session)])
        return [e for e in entries if e.run.setup.data == data and version in (None, e.run.version)]

    def start(self, base: Entry, phase: str, draft: Draft) -> Entry:
        """A new run that continues the construction of `base` with a search or a solve."""
        with self._lock:
            if self._closed:
                return base
            busy = [e.attempt for e in self._entries.values() if e.attempt and e.running]
            if len(busy := [attempt for attempt in busy if not attempt.cancelled]) >= MAX_RUNNING:
                idle = max(busy, key=lambda attempt: attempt.watched.elapsed())
                if idle.watched.elapsed() < UNWATCHED:
                    raise InputError(
                        f"At most {MAX_RUNNING} searches and solves run at once. Cancel one, or "
                        "wait for it to end."
                    )
                idle.cancel()
            base.run.setup.config(phase, draft)  # a refusal must leave no empty run
            entry = self._keep(base.run.fork(draft), valued=True)
            entry.attempt = Attempt(entry.run, phase, lambda run: setattr(entry, "run", run))
            return entry

    def _keep(self, run: Timeline, valued: bool = False) -> Entry:
        with self._lock:
            alike = [e for e in self._entries.values() if e.valued == valued and not e.running]
            for old in alike[: max(len(alike) + 1 - KEPT_RUNS, 0)]:
                del self._entries[old.run.key]
            cells = run.problem.X.size + sum(e.run.problem.X.size for e in self._entries.values())
            for old in sorted(self._entries.values(), key=lambda entry: entry.valued):
                if cells > KEPT_CELLS and not old.running:
                    cells -= self._entries.pop(old.run.key).run.problem.X.size
            number = max((entry.number for entry in self.listed(run.session)), default=0) + 1
            entry = self._entries[run.key] = Entry(run, number)
            return entry

    def close(self) -> None:
        """Cancel every search and solve, and wait until no solver is left."""
        with self._lock:
            self._closed = True
            attempts = [entry.attempt for entry in self._entries.values() if entry.attempt]
        for attempt in attempts:
            attempt.cancel()
        for attempt in attempts:
            attempt.join()
