"""Iterated descent: kick, descend, and accept or go back; with restarts and adaptive penalties."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterator

import numpy as np

from warmstart.oblique import kicks
from warmstart.oblique.descent import TIE
from warmstart.oblique.evaluation import SLACK
from warmstart.oblique.walker import Snapshot, Walker

#: Scales how much worse a diagram may be and still be accepted.
HEAT = 0.06
#: Scales the iterations without a gain after which the search starts again.
PATIENCE = 50


def wander(
    walker: Walker, start: Callable[[], bool], note: Callable[[], None], sweeps: int = 30
) -> Iterator[None]:
    """
    Search for ever, yielding after each iteration.

    Before each, `start` may put a diagram into the walker and return true, in place of a kick.
    `note` is called whenever the walker holds a diagram that may be worth keeping. A descent
    takes at most `sweeps` sweeps after its first.
    """
    moves, lengths = kicks.repertoire(walker), _luby()
    current: Snapshot | None = None
    record, idle, patience = math.inf, 0, PATIENCE * next(lengths)
    while True:
        if current is not None and idle > patience * math.sqrt(len(current.nodes)):
            current, record, idle, patience = None, math.inf, 0, PATIENCE * next(lengths)
        bar, spare = math.inf, -1
        if current is not None:
            walker.restore(current)
            # Errors vary between local optima roughly as their square root.
            heat = HEAT * math.sqrt(max(1.0, walker.state.totals[0]))
            bar = walker.score + TIE + heat * walker.random.expovariate(1)
        if start():
            _descend(walker, note, spare, math.inf, sweeps)
        else:
            spare = (kicks.rebuild if current is None else walker.random.choice(moves))(walker)
            _descend(walker, note, spare, bar, sweeps)
        idle += 1
        if current is None or walker.score <= bar:
            current = walker.save()
            if walker.score < record - TIE and walker.feasible:
                record, idle = walker.score, 0
        _adapt_penalties(walker)
        yield


def _descend(walker: Walker, note: Callable[[], None], spare: int, bar: float, sweeps: int) -> None:
    """Sweep until nothing improves, or the pace is too slow to get below `bar`."""
    note()
    # New nodes get one sweep in which to earn their cost.
    walker.sweep(False, spare)
    for _ in range(sweeps):
        before = walker.score
        note()
        walker.sweep(True)
        gained = before - walker.score
        if gained < TIE + 1e-3 * before or walker.score - 2 * gained > bar:
            break
    note()


def _adapt_penalties(walker: Walker) -> None:
    """Make the rule rows that a descent broke dearer, and the others slowly cheaper."""
    state = walker.state
    if len(state.penalty):
        state.penalty[:] *= np.where(state.load > SLACK, 1.3, 0.93)
        state.penalty.clip(0.2, 1e4 * len(walker.data.Z), out=state.penalty)


def _luby() -> Iterator[int]:
    """The restart lengths 1, 1, 2, 1, 1, 2, 4, ... of Luby, Sinclair and Zuckerman."""
    for count in itertools.count(1):
        yield from (2**power for power in range((count & -count).bit_length()))
