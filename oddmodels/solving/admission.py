"""Asking the whole model about diagrams, where no less will do."""

from __future__ import annotations

import contextlib

from formulations.core import Diagram, Leaf, Node
from formulations.runtime.deadline import Deadline
from formulations.runtime.effort import Spend
from oddmodels.extension.gate import Gate
from oddmodels.ledger import Ledger
from oddmodels.solving.built import Built, in_time
from oddmodels.solving.interruption import Tripped
from warmstart.greedy import greedy
from warmstart.inject import Injection

#: A block may accept one numbering of a diagram and refuse another. So many are tried.
NUMBERINGS = 8
#: The effort before neighbourhoods are tried, and the nonzeros below which they wait longer.
_CHANCE, _SMALL = 3e8, 20_000


class OtherObjective(Exception):
    """The model values a diagram otherwise than the problem does."""


class Admission:
    """
    Takes the diagrams that wait at the gate through the model, the best first.

    Attributes
    ----------
    refused
        The diagrams that the model has refused, which are starts for a repair.
    """

    def __init__(self, gate: Gate, built: Built, ledger: Ledger) -> None:
        self._gate, self._built, self._ledger = gate, built, ledger
        self.refused: list[Diagram] = []

    def work(self, spend: Spend) -> None:
        """As a step, which ends its turn whenever nothing waits."""
        while True:
            clock = Deadline()
            if self._gate.waiting():
                self.admit(self._gate.next())
            spend(max(1e9 * clock.elapsed(), 1e6))

    def has_work(self, effort: float) -> bool:
        """Whether a diagram waits."""
        return self._gate.waiting()

    def is_stuck(self, effort: float) -> bool:
        """Whether the searches have had their chance, and cannot see what the model wants."""
        small = self._built.compiled.milp.rows.matrix.nnz < _SMALL  # the solver may well finish it
        return effort > _CHANCE * (10 if small else 1) and (
            bool(self.refused) or not self._ledger.valued
        )

    def drain(self, most: int) -> None:
        """Judge up to so many waiting diagrams now."""
        for _ in range(most):
            if self._gate.waiting():
                self.admit(self._gate.next())

    def admit(self, diagram: Diagram, numberings: int = NUMBERINGS) -> Injection:
        """Hand a diagram in if the model accepts it."""
        found = Injection(None, "the model", "time ran out before it could be checked")
        with contextlib.suppress(Tripped), in_time(self._ledger, "check", grace=0.5):
            found = self._valued(diagram, numberings)
            if found.diagram is not None and found.objective is not None:
                self._built.hand_in(found.diagram, found.objective)
            elif diagram.nodes:
                self.refused.append(diagram)
            else:
                self._gate.exclude(diagram)
        return found

    def probe(self) -> None:
        """Have a model of another make value diagrams that are good, and bad in every class."""
        problem = self._ledger.problem
        good = greedy(problem, self._ledger.deadline)

        def turned(target: int | Leaf) -> int | Leaf:
            if isinstance(target, Leaf):
                return Leaf((target.index + 1) % len(problem.classes))
            return target

        bad = {u: Node(node.split, *map(turned, node.targets)) for u, node in good.nodes.items()}
        for diagram in (good, problem.diagram(bad, turned(good.root))):
            self.admit(diagram, 1)
        self.refused.clear()

    def _valued(self, diagram: Diagram, numberings: int) -> Injection:
        ledger = self._ledger
        built = self._built
        bare = ledger.valued and not diagram.nodes
        found = built.inject(diagram, numberings, built.without_rules if bare else None)
        if ledger.valued and found.diagram is not None and found.objective is not None:
            excess = found.objective - ledger.problem.objective(found.diagram)
            # A model that always uses its root charges a bare leaf for that.
            root = 0.0 if found.diagram.nodes else ledger.problem.node_cost[0]
            # Completion may have made it a better diagram than the model gives it credit for.
            same = ledger.problem.objective(found.diagram) == ledger.problem.objective(diagram)
            comparable = same and (found.diagram.nodes or not ledger.problem.pieces)
            if comparable and min(abs(excess), abs(excess - root)) > 10 * ledger.lattice.tolerance:
                raise OtherObjective
        return found
