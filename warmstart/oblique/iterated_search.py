"""Iterated local search: perturb, descend, and accept or go back; with restarts."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterator

from warmstart.oblique import perturbations
from warmstart.oblique.data import TIE
from warmstart.oblique.working_diagram import Snapshot, WorkingDiagram

#: Scales how much worse a diagram may be and still be accepted.
TEMPERATURE = 0.06
#: Scales the iterations without a gain after which the search starts again.
PATIENCE = 50


def iterated_local_search(
    working: WorkingDiagram, start: Callable[[], bool], note: Callable[[], None], sweeps: int = 30
) -> Iterator[None]:
    """
    Search for ever, yielding after each iteration.

    Before each, `start` may write a diagram to `working` and return true, in place of a
    perturbation. `note` is called whenever `working` may be worth keeping. A descent takes at most
    `sweeps` sweeps after its first.
    """
    moves, lengths = perturbations.suitable(working), _luby()
    current: Snapshot | None = None
    record, idle, patience = math.inf, 0, PATIENCE * next(lengths)
    while True:
        if current is not None and idle > patience * math.sqrt(len(current.nodes)):
            current, record, idle, patience = None, math.inf, 0, PATIENCE * next(lengths)
        bar, spare = math.inf, -1
        if current is not None:
            working.restore(current)
            # Errors vary between local optima roughly as their square root.
            temperature = TEMPERATURE * math.sqrt(max(1.0, working.objective))
            bar = working.score + TIE + temperature * working.random.expovariate(1)
        if start():
            _descend(working, note, spare, math.inf, sweeps)
        else:
            perturb = perturbations.restart if current is None else working.random.choice(moves)
            spare = perturb(working)
            _descend(working, note, spare, bar, sweeps)
        idle += 1
        if current is None or working.score <= bar:
            current = working.save()
            if working.score < record - TIE and working.feasible:
                record, idle = working.score, 0
        working.adapt_penalties()
        yield


def _descend(
    working: WorkingDiagram, note: Callable[[], None], spare: int, bar: float, sweeps: int
) -> None:
    """Sweep until nothing improves, or the pace is too slow to get below `bar`."""
    note()
    # New nodes get one sweep in which to earn their cost.
    working.sweep(False, spare)
    for _ in range(sweeps):
        before = working.score
        note()
        working.sweep(True)
        gained = before - working.score
        if gained < TIE + 1e-3 * abs(before) or working.score - 2 * gained > bar:
            break
    note()


def _luby() -> Iterator[int]:
    """The restart lengths 1, 1, 2, 1, 1, 2, 4, ... of Luby, Sinclair and Zuckerman."""
    for count in itertools.count(1):
        yield from (2**power for power in range((count & -count).bit_length()))
