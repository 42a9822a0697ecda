"""Iterated descent: kick, descend, and accept or go back; with restarts and adaptive fines."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterator

from warmstart.oblique import kicks
from warmstart.oblique.descent import TIE
from warmstart.oblique.draft import Draft, Snapshot
from warmstart.oblique.evaluation import adapt

#: Scales how much worse a diagram may be and still be accepted.
HEAT = 0.06
#: Scales the iterations without a gain after which the search starts again.
PATIENCE = 50


def wander(
    draft: Draft, start: Callable[[], bool], note: Callable[[], None], sweeps: int = 30
) -> Iterator[None]:
    """
    Search for ever, yielding after each iteration.

    Before each, `start` may put a diagram into the draft and return true, in place of a kick.
    `note` is called whenever the draft holds a diagram that may be worth keeping. A descent
    takes at most `sweeps` sweeps after its first.
    """
    moves, lengths = kicks.repertoire(draft), _luby()
    current: Snapshot | None = None
    record, idle, patience = math.inf, 0, PATIENCE * next(lengths)
    while True:
        if current is not None and idle > patience * math.sqrt(len(current.nodes)):
            current, record, idle, patience = None, math.inf, 0, PATIENCE * next(lengths)
        bar, spare = math.inf, -1
        if current is not None:
            draft.restore(current)
            # Errors vary between local optima roughly as their square root.
            heat = HEAT * math.sqrt(max(1.0, draft.state.objective))
            bar = draft.score + TIE + heat * draft.random.expovariate(1)
        if start():
            _descend(draft, note, spare, math.inf, sweeps)
        else:
            spare = (kicks.rebuild if current is None else draft.random.choice(moves))(draft)
            _descend(draft, note, spare, bar, sweeps)
        idle += 1
        if current is None or draft.score <= bar:
            current = draft.save()
            if draft.score < record - TIE and draft.feasible:
                record, idle = draft.score, 0
        if len(draft.state.load):
            adapt(draft.data, draft.state)
        yield


def _descend(draft: Draft, note: Callable[[], None], spare: int, bar: float, sweeps: int) -> None:
    """Sweep until nothing improves, or the pace is too slow to get below `bar`."""
    note()
    # New nodes get one sweep in which to earn their cost.
    draft.sweep(False, spare)
    for _ in range(sweeps):
        before = draft.score
        note()
        draft.sweep(True)
        gained = before - draft.score
        if gained < TIE + 1e-3 * abs(before) or draft.score - 2 * gained > bar:
            break
    note()


def _luby() -> Iterator[int]:
    """The restart lengths 1, 1, 2, 1, 1, 2, 4, ... of Luby, Sinclair and Zuckerman."""
    for count in itertools.count(1):
        yield from (2**power for power in range((count & -count).bit_length()))
