"""Small improvements to a diagram that need no search."""

from __future__ import annotations

import contextlib

from oddmodels.core import Diagram, Leaf, Node, Problem, Split
from oddmodels.core.node import between
from oddmodels.core.simplify import simplify
from oddmodels.errors import InputError
from oddmodels.ledger import Ledger
from oddmodels.runtime.deadline import Deadline
from oddmodels.runtime.interruption import Tripped, tripwire
from oddmodels.runtime.memory import require_libraries

#: How long after the deadline polishing may go on.
GRACE = 0.7
#: Below this many samples times nodes it takes less time than watching the clock would.
_QUICK = 100_000


def polish(ledger: Ledger, all_features: bool) -> None:
    """Remove idle splits, then move the others to the middle of their gaps, where rules allow."""
    if ledger.diagram is None or not ledger.diagram.nodes:
        return
    problem, deadline = ledger.problem, ledger.deadline
    late = Deadline(GRACE + (0 if deadline.cancelled() else deadline.remaining())).expired

    def guarded() -> contextlib.AbstractContextManager[None]:
        is_small = len(problem.X) * len(problem.node_cost) < _QUICK
        is_quick = is_small and problem.family.tests_one_feature
        return contextlib.nullcontext() if is_quick else tripwire(late)

    with contextlib.suppress(Tripped, InputError):  # the shorter diagram may not fit a layer
        with guarded():
            smaller = problem.place(simplify(ledger.diagram, problem.X))
        if smaller is not ledger.diagram:
            ledger.offer(smaller, ties=True)
    for everything in (True, False) if all_features else (False,):
        with contextlib.suppress(Tripped):
            with guarded():
                wider = widened(problem, ledger.diagram, everything)
            if wider.nodes == ledger.diagram.nodes or ledger.offer(wider, ties=True):
                return


def widened(problem: Problem, diagram: Diagram, all_features: bool) -> Diagram:
    """The same routing with each split at its maximum margin, on its own features or on all."""
    routing, nodes = problem.route(diagram), dict(diagram.nodes)
    for u, node in diagram.nodes.items():
        sides = routing.rows[u, 0], routing.rows[u, 1]
        negative, positive = (some[problem.sample_weight[some] > 0] for some in sides)
        split: Split | None = None
        if not len(negative) or not len(positive):
            continue
        if node.split.is_axis and not all_features:
            column = problem.X[:, (j := node.split.features[0])]
            split = Split.axis(j, between(column[negative].max(), column[positive].min()))
        else:
            require_libraries("scipy.linalg")
            from oddmodels.core.geometry.hyperplanes import widest_split

            features = None if all_features else node.split.features
            split = widest_split(problem.X, negative, positive, features)
        nodes[u] = Node(split or node.split, *node.targets)
    return diagram.with_nodes(nodes, diagram.root)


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
