"""The reason for "infeasible": a smallest set of rules and blocks that cannot hold together."""

from __future__ import annotations

import dataclasses
import itertools
import threading
from collections.abc import Callable, Collection
from typing import Any

from oddmodels.core import Problem
from oddmodels.errors import OddError
from oddmodels.ledger.result import Progress, Result
from oddmodels.runtime.deadline import Deadline
from oddmodels.solving.options import Options

#: Solves a problem or a built model, without looking for a conflict.
Run = Callable[[Any, Options, Deadline], Result]
#: The search may take so many seconds, or so many times the proof if that is longer.
_SECONDS, _PROOFS = 5.0, 10


class _Demands:
    """
    The rules of a problem, then the user's blocks, then constraints added to a built model.

    Attributes
    ----------
    names
        As in `Result.slack` and `Result.blocks`.
    """

    def __init__(self, problem: Problem, formulation: Any, model: Any) -> None:
        self._problem, self._formulation, self._model = problem, formulation, model
        self.names = list(problem.rule_rows.labels)
        self._rules = len(self.names)
        if formulation is not None:
            self.names += [slot for slot in formulation.own if slot != "objective"]
        if model is not None:
            from pyomo.environ import Constraint

            added = model.component_objects(Constraint, active=True, descend_into=False)
            self.names += [constraint.local_name for constraint in added]

    def only(self, kept: Collection[int], options: Options) -> tuple[Any, Options]:
        """What to solve, and how, if only these demands are made."""
        dropped = [at for at in range(len(self.names)) if at not in kept]
        parts = [self.names[at] for at in dropped if at >= self._rules]
        if self._model is not None:
            model = self._model.clone()
            for r, rule in enumerate(self._problem.rule_rows.rule):
                if rule in dropped:
                    model.rules.row[r].deactivate()
            for part in parts:
                model.component(part).deactivate()
            return model, options
        if parts:
            options = dataclasses.replace(options, formulation=self._without(parts))
        rules = [rule for at, rule in enumerate(self._problem.rules) if at in kept]
        return self._problem.replace(rules=rules), options

    def _without(self, slots: list[str]) -> Any:
        """A subclass of a stock block gives way to that block."""
        from formulations.building.stock import stock_core

        cores = {slot: stock_core(self._formulation.blocks[slot]) for slot in slots}
        plain = self._formulation.replace(**{s: core for s, core in cores.items() if core})
        return plain.remove(*(slot for slot, core in cores.items() if not core))

    def met_by(self, result: Result) -> set[int]:
        """The rules that a result's diagram meets, whether or not they were demanded."""
        slack = self._problem.slack(result.require_diagram()).values()
        return {at for at, room in enumerate(slack) if room >= 0}


def with_conflict(
    result: Result,
    problem: Problem,
    formulation: Any,
    model: Any,
    options: Options,
    deadline: Deadline,
    run: Run,
) -> Result:
    """
    An infeasible result with its `conflict`.

    Sets of demands are tried from the smallest up. A diagram that meets one set often meets many
    more, and those need no solve.
    """
    demands = _Demands(problem, formulation, model)
    until = deadline.within(max(_SECONDS, _PROOFS * result.seconds))
    everything = range(len(demands.names))
    conflict: Collection[int] = everything
    feasible: list[set[int]] = [] if model is not None else [set()]
    is_smallest = True
    for kept in (s for size in everything for s in itertools.combinations(everything, size)):
        if until.expired():
            is_smallest = False
            break
        if any(known.issuperset(kept) for known in feasible):
            continue
        try:
            answer = _first_diagram(*demands.only(kept, options), until, run)
        except (OddError, AttributeError):  # a block that is kept needs one that is not
            continue
        if answer.status == "infeasible":
            conflict = kept
            break
        if answer.diagram is not None:
            feasible.append({*kept, *demands.met_by(answer)})
        else:
            is_smallest = False

    notes = [] if is_smallest else ["A smaller conflict may exist: time ran out while seeking it."]
    if not conflict:
        notes.append("The model is infeasible even without any rule, block or added constraint.")
    return dataclasses.replace(
        result,
        conflict=tuple(demands.names[at] for at in conflict),
        notes=(*result.notes, *notes),
        times={**result.times, "conflict": until.elapsed()},
        seconds=deadline.elapsed(),
    )


def _first_diagram(what: Any, options: Options, until: Deadline, run: Run) -> Result:
    """Solve until there is any diagram, for at most half of the time that is left."""
    found = threading.Event()

    def watch(progress: Progress) -> None:
        if progress.objective is not None:
            found.set()

    seconds = max(until.remaining() / 2, 0.001)
    start = "search" if options.solver is None or options.start is not None else None
    limits = {"time_limit": seconds, "work_limit": None}
    quiet = dataclasses.replace(options, **limits, progress=watch, log=False, start=start)
    return run(what, quiet, Deadline(seconds, lambda: found.is_set() or until.cancelled()))
