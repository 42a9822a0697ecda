"""
The table of engines: what finds diagrams and bounds without a solver, and for which problems.

An engine keeps no clock. It offers and claims to the ledger as it goes, reports its effort to
`spend`, and returns when it has nothing more to give. Its claims speak of the problem alone, so it
counts on its own best diagram even when the ledger refuses that.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

from oddmodels import exact
from oddmodels.core import Problem
from oddmodels.core.families import OBLIQUE
from oddmodels.core.plural import counted
from oddmodels.exact import fewest_nodes, ruled
from oddmodels.ledger import Ledger
from oddmodels.presolve.single_split import bound_single_split
from oddmodels.regression import proof as regression
from oddmodels.regression.alternation import Alternation
from oddmodels.regression.bounds import claim_clusters
from oddmodels.runtime.effort import Spend, Stopped
from oddmodels.solving.options import Options
from oddmodels.solving.size_search import search_by_prices
from warmstart.driver import Driver

#: A quick lower bound, a search that can end in a proof, or a search for good diagrams.
Role = Literal["bound", "proof", "search"]
#: Beyond this many values a proof takes long even to begin, and the search works on samples.
_LARGE = 2_000_000


@dataclass(frozen=True)
class Engine:
    """
    Attributes
    ----------
    run
        Takes (problem, ledger, spend). A search also takes the heuristic and the options.
    weights
        Its share of the work: when it has long left the gap as it was, and when it has just
        narrowed it. A proof shows little until it ends, so its weight hardly falls.
    waits
        The work that the proof has to itself before this joins.
    """

    role: Role
    applies: Callable[[Any], object]
    run: Callable[..., object]
    weights: Callable[[Problem], tuple[float, float]] = lambda problem: (0.9, 1.0)
    waits: Callable[[Problem], float] = lambda problem: 0.0


def _as_engine(heuristic: Driver, ledger: Ledger, options: Options) -> Callable[..., None]:
    """The heuristic's search with the settings of a solve. It takes (problem, sink, spend)."""

    def tally(iterations: int) -> None:
        ledger.figures.search_iterations += iterations

    return partial(
        heuristic.search,
        seed=options.seed,
        threads=options.threads,
        # It gives up for lack of gains only if the time is not to be used up.
        stagnation=math.isinf(options.time_limit) or ledger.deadline.counts_work,
        iterations=options.iterations if ledger.deadline.counts_work else None,
        reproducible=ledger.deadline.counts_work,
        tally=tally,
    )


def _local_search(
    problem: Problem, ledger: Ledger, spend: Spend, heuristic: Driver, options: Options
) -> None:
    _as_engine(heuristic, ledger, options)(problem, ledger, spend)


def _size_search(
    problem: Problem, ledger: Ledger, spend: Spend, heuristic: Driver, options: Options
) -> None:
    search_by_prices(problem, ledger, spend, _as_engine(heuristic, ledger, options), options.seed)


def _alternation(
    problem: Problem, ledger: Ledger, spend: Spend, heuristic: Driver, options: Options
) -> None:
    Alternation(heuristic, ledger, options.seed, options.iterations).run(problem, ledger, spend)


def _reporting_sizes(prove: Callable[[Problem, Ledger, Spend], object]) -> Callable[..., None]:
    def run(problem: Problem, ledger: Ledger, spend: Spend) -> None:
        try:
            prove(problem, ledger, spend)
        finally:
            settled = min(ledger.open_sizes(), default=ledger.most_nodes + 1) - 1
            if settled > 0:
                sizes = (
                    "any size"
                    if settled == ledger.most_nodes
                    else f"up to {counted(settled, 'node')}"
                )
                ledger.report("exact", f"the exact search ruled out better diagrams of {sizes}")

    return run


def _is_enumerable(problem: Problem) -> bool:
    return not problem.loss and problem.family.has_complete_chains


def _has_rules(problem: Problem) -> bool:
    return bool(len(problem.rule_rows) or problem.pieces)


def _head_start_of_proof(problem: Problem) -> float:
    """The exact search finds its own diagrams, and often its proof, at once. Rules slow it."""
    if not problem.family.has_complete_chains or problem.X.size > _LARGE:
        return 0.0
    is_shallow = problem.skeleton.is_tree and problem.skeleton.depth <= 4
    if problem.terms:
        return 1e8 if is_shallow and problem.terms == {"predicts"} else 0.0
    return 1e9 if is_shallow else 2e8


#: For each role, the first engine that applies is the one that runs.
ENGINES = (
    Engine("bound", lambda p: p.loss, claim_clusters, lambda p: (1.0, 1.0), lambda p: 3e7),
    Engine(
        "proof",
        lambda p: p.loss and regression.is_searchable(p),
        regression.prove,
        lambda p: (1.0, 1.0) if p.skeleton.is_tree else (0.4, 0.4),
    ),
    Engine("proof", lambda p: not p.loss and p.family is OBLIQUE, bound_single_split),
    Engine("proof", fewest_nodes.counts_only_nodes, fewest_nodes.prove),
    Engine("proof", lambda p: _is_enumerable(p) and _has_rules(p), _reporting_sizes(ruled.prove)),
    Engine("proof", _is_enumerable, _reporting_sizes(exact.prove)),
    Engine(
        "search",
        lambda p: p.loss,
        _alternation,
        lambda p: (0.3, 1.0),
        lambda p: 1e9 if p.skeleton.is_tree else 5e7,
    ),
    Engine(
        "search", fewest_nodes.counts_only_nodes, _size_search, lambda p: (0.1, 0.3), lambda p: 5e7
    ),
    Engine(
        "search",
        lambda p: not p.loss,
        _local_search,
        lambda p: (1.5, 4.0) if p.X.size > _LARGE else (0.15, 1.0),
        _head_start_of_proof,
    ),
)


def engine_for(role: Role, problem: Problem) -> Engine | None:
    """The engine of this role for a problem, if there is one."""
    return next((e for e in ENGINES if e.role == role and e.applies(problem)), None)


def run_engine(role: Role, ledger: Ledger, spend: Spend, *arguments: Any) -> None:
    """Run an engine to its end. It starts again whenever a user's block adds to the rules."""
    problem = ledger.problem

    def watched(effort: float) -> None:
        spend(effort)
        if ledger.problem is not problem:
            raise Stopped

    while engine := engine_for(role, problem):
        spend(0)
        try:
            engine.run(problem, ledger, watched, *arguments)
        except Stopped:
            if ledger.problem is problem:
                raise
        if role == "proof" and ledger.problem is problem:
            ledger.after_proof()
        if ledger.problem is problem:
            return
        problem = ledger.problem
