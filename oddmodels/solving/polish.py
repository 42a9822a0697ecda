"""Small improvements to a diagram that need no search."""

from __future__ import annotations

import contextlib

from oddmodels.core import Diagram, Leaf, Node, Problem
from oddmodels.core.simplify import simplify
from oddmodels.errors import InputError
from oddmodels.ledger import Ledger
from oddmodels.ledger.ledger import size_of
from oddmodels.runtime.deadline import Deadline
from oddmodels.runtime.interruption import Tripped, tripwire
from oddmodels.solving.margins import widest_axis_splits, widest_planes

#: How long after the deadline polishing may go on.
GRACE = 0.7
#: Below this many samples times nodes it takes less time than watching the clock would.
_QUICK = 100_000


def polish(ledger: Ledger, all_features: bool) -> None:
    """Remove idle splits, and widen the margins of the others, where rules allow."""
    if ledger.diagram is None or not ledger.diagram.nodes:
        return
    if ledger.problem.family.tests_one_feature:
        _polish_axis_splits(ledger, ledger.diagram)
        return
    _remove_idle_splits(ledger, ledger.diagram)
    for everything in (True, False) if all_features else (False,):
        with contextlib.suppress(Tripped):
            with _in_time(ledger):
                wider = widest_planes(ledger.problem, ledger.diagram, everything)
            if wider.nodes == ledger.diagram.nodes or ledger.offer(wider, ties=True):
                return


def _polish_axis_splits(ledger: Ledger, diagram: Diagram) -> None:
    problem = ledger.problem
    # Each new routing would have to be checked against a user's blocks, by a solver.
    keep_routing = ledger.feasibility is not None
    wider, may_be_idle = widest_axis_splits(problem, diagram, keep_routing)
    has_twins = not problem.skeleton.is_tree and len({*diagram.nodes.values()}) < len(diagram.nodes)
    if (may_be_idle or has_twins) and any(_remove_idle_splits(ledger, d) for d in (diagram, wider)):
        polish(ledger, False)
    elif wider is not diagram and not ledger.offer(wider, ties=True):
        ledger.offer(widest_axis_splits(problem, diagram, keep_routing=True).diagram, ties=True)


def _remove_idle_splits(ledger: Ledger, diagram: Diagram) -> bool:
    """Offer a diagram without them. True if that is taken, and is smaller."""
    problem = ledger.problem
    with contextlib.suppress(Tripped, InputError):  # the shorter diagram may not fit a layer
        with _in_time(ledger):
            smaller = problem.place(simplify(diagram, problem.X))
        return size_of(smaller) < size_of(diagram) and ledger.offer(smaller, ties=True)
    return False


def _in_time(ledger: Ledger) -> contextlib.AbstractContextManager[None]:
    problem, deadline = ledger.problem, ledger.deadline
    is_small = len(problem.X) * len(problem.node_cost) < _QUICK
    if is_small and problem.family.tests_one_feature:
        return contextlib.nullcontext()
    return tripwire(Deadline(GRACE + (0 if deadline.cancelled() else deadline.remaining())).expired)


def relabelled(problem: Problem, diagram: Diagram) -> Diagram:
    """The same splits, with each arc into a leaf ending at its cheapest class."""
    routing = problem.route(diagram)
    nodes = {}
    for u, node in routing.diagram.nodes.items():
        targets = [
            Leaf(int(problem.cost[routing.rows[u, side]].sum(axis=0).argmin()))
            if isinstance(target, Leaf) and len(routing.rows[u, side])
            else target
            for side, target in enumerate(node.targets)
        ]
        nodes[u] = Node(node.split, *targets)
    return problem.diagram(nodes, routing.diagram.root)
