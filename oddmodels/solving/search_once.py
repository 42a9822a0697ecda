"""A heuristic that runs once, before the other steps of a solve, within a budget."""

from __future__ import annotations

from oddmodels.core import Diagram
from oddmodels.ledger import Ledger
from oddmodels.runtime.memory import watching_memory
from oddmodels.solving.options import Options
from oddmodels.solving.progress import Display
from warmstart.budget import Budget, Heuristic

#: Importing the libraries can eat a short limit, so a search that runs once gets this in any case.
_LEAST_SECONDS = 0.2


def search_once(
    heuristic: Heuristic, ledger: Ledger, options: Options, share: float, display: Display
) -> None:
    """Run any heuristic for at most a share of the time. No-goods make it start again."""
    ledger.enter("search")
    heuristic.prepare(ledger.problem, display.say)
    least = min(_LEAST_SECONDS, share * options.time_limit)
    end = ledger.deadline.elapsed() + max(share * ledger.deadline.remaining(), least)
    problem, watch = None, watching_memory(lambda _: display.follow(ledger))

    def offer(diagram: Diagram, _: float) -> None:
        ledger.offer(diagram)

    def cancelled() -> bool:
        watch(0)
        return bool(ledger.deadline.cancelled()) or ledger.problem is not problem

    while ledger.problem is not problem and (seconds := end - ledger.deadline.elapsed()) > 0:
        problem, bound = ledger.problem, ledger.bound
        target = ledger.granularity.floor if bound is None else bound
        target += options.gap * abs(target) / (1 + options.gap * (-1 if target > 0 else 1)) + 1e-12
        found = heuristic.run(
            problem,
            Budget(seconds, options.iterations, True, target, cancelled),
            seed=options.seed,
            threads=options.threads,
            starts=[],
            on_improve=offer,
        )
        ledger.figures.search_iterations += found.iterations
        if found.diagram is not None:
            ledger.offer(found.diagram, ties=True)
