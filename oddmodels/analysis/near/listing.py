"""Listing the diagrams whose objective is close to the optimum."""

from __future__ import annotations

import math
import threading
from numbers import Integral

import numpy as np

from oddmodels.analysis.near.answer import NearOptimal
from oddmodels.analysis.near.shortlist import Shortlist
from oddmodels.core import Problem
from oddmodels.core.conditioning import conditioned
from oddmodels.core.costs import non_negative
from oddmodels.errors import InputError
from oddmodels.options import OPTIONS
from oddmodels.runtime.deadline import Deadline
from oddmodels.runtime.effort import Stopped, until
from oddmodels.runtime.interruption import ctrl_c_sets
from oddmodels.runtime.memory import (
    is_out_of_memory,
    require_libraries,
    set_aside,
    watching_memory,
)
from oddmodels.solving.solve import solve

#: The most of the time limit that goes to finding a good diagram first.
_FIRST_SHARE = 0.3


def near_optimal(
    problem: Problem,
    within: float = 0.01,
    limit: int = 1000,
    time_limit: float = OPTIONS["time_limit"].default,
    *,
    seed: int = 0,
    stop: threading.Event | None = None,
) -> NearOptimal:
    """
    List the diagrams that meet the rules and are nearly as good as the best, best first.

    Two diagrams count as one if they predict the same on every training sample, and the cheaper is
    kept. Ctrl-C returns the list so far.

    Parameters
    ----------
    problem
        A problem with axis-parallel splits, and any rules and objective.
    within
        How far above the optimum an objective may be, in its own units. With the default costs,
        0.01 is an error rate of one more in a hundred. With ``math.inf`` the list has the `limit`
        best diagrams.
    limit
        The most diagrams to list. If there are more, the best are kept.
    time_limit
        Wall seconds for the whole call; may be ``math.inf``.
    seed
        For the search that finds the first diagram.
    stop
        Setting it ends the call as Ctrl-C does.
    """
    if not isinstance(problem, Problem):
        raise InputError(f"near_optimal needs a Problem, not a {type(problem).__name__}.")
    if problem.loss:
        raise InputError(
            "With free leaf values, endlessly many diagrams are near the best. Fix the values "
            "with Problem.from_costs(task='values')."
        )
    if not problem.family.has_complete_chains:
        raise InputError(
            "Only diagrams with axis-parallel splits, or with subsets of a few categories, can be "
            "listed. Pass splits='axis'."
        )
    problem.skeleton.require_depth("A list of near-optimal diagrams")
    if isinstance(limit, bool) or not isinstance(limit, Integral) or limit < 1:
        raise InputError(f"limit must be a whole number of at least 1, not {limit!r}.")
    within = within if within == math.inf else non_negative("within", within)
    searched = conditioned(problem)
    shortlist = Shortlist(searched, within / searched.units.scale, limit)
    for name, value in (("time_limit", time_limit), ("seed", seed), ("stop", stop)):
        OPTIONS[name].check(value)

    stop = stop or threading.Event()
    with ctrl_c_sets(stop):
        try:
            with set_aside(2**21 + 48 * len(problem.X)):  # to route the samples for the list
                reason = _fill(shortlist, searched, time_limit, seed, stop)
        except Stopped as stopped:
            reason = str(stopped)
        except Exception as error:
            if not is_out_of_memory(error):
                raise
            reason = "too_large"
    members = shortlist.members
    if reason == "finished" and len(members) > limit:
        reason = "limit"
    diagrams = [problem.with_counts(member.diagram) for member in members[:limit]]
    objectives = np.array([searched.units.stated(member.objective) for member in members[:limit]])
    return NearOptimal(problem, diagrams, objectives, within, reason)


def _fill(
    shortlist: Shortlist, problem: Problem, seconds: float, seed: int, stop: threading.Event
) -> str:
    """Solve, and then go through all that is close. Raises `Stopped` if it does not get done."""
    deadline = Deadline(seconds, stop.is_set)
    result = solve(problem, time_limit=_FIRST_SHARE * seconds, seed=seed, stop=stop)
    if result.status == "infeasible":
        return "finished"
    if result.diagram is not None:
        shortlist.offer(result.diagram)

    require_libraries("scipy.linalg")
    from oddmodels.exact.ruled.search import RuledSearch

    search, spend = RuledSearch(problem, shortlist), watching_memory(until(deadline))
    if result.diagram is not None:
        search.lagrangian.remember(result.diagram)
    search.begin(spend)
    return "finished" if search.finish(spend) else "too_large"
