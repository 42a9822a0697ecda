"""
Moving thresholds, without moving a sample, until a diagram meets the rules that read them.

The searches know a split only by the samples that it divides. Any threshold between the two sides
does that, and a pinned split or a monotone rule may need a certain one.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Mapping
from dataclasses import replace

from oddmodels.core.diagram import Diagram, Routing
from oddmodels.core.instance import Instance
from oddmodels.core.monotone import reversals
from oddmodels.core.node import Node, Split, between
from oddmodels.core.rule_rows import TOLERANCE, RuleRows
from oddmodels.core.thresholds import breakpoints


class ThresholdChoice:
    """
    A complete backtracking search over the thresholds that matter.

    Parameters
    ----------
    routing
        A placed diagram with its samples.
    goes_on
        Asked before each try. The search gives up if it says no.
    """

    def __init__(
        self, problem: Instance, rules: RuleRows, routing: Routing, goes_on: Callable[[], object]
    ) -> None:
        self._problem, self._rules, self._goes_on = problem, rules, goes_on
        self._diagram = diagram = routing.diagram
        self._room = TOLERANCE - rules.forms.values(routing, problem)
        self._feature = {u: j for u, n in diagram.nodes.items() for j in n.split.features}
        #: By node: the highest value that goes to the negative side, and the lowest that does not.
        self._gaps = {
            u: (
                float(problem.X[routing.rows[u, 0], j].max(initial=-math.inf)),
                float(problem.X[routing.rows[u, 1], j].min(initial=math.inf)),
            )
            for u, j in self._feature.items()
        }

    def best(self) -> Diagram | None:
        """The diagram with thresholds that meet the rules, near its own; None if there are none."""
        found = self._search({}) if (self._room >= 0).all() else None
        return found if isinstance(found, Diagram) else None

    def _search(self, chosen: Mapping[int, float]) -> Diagram | set[int]:
        """Complete a choice. If that is impossible, give the chosen nodes that are to blame."""
        diagram = self._with(chosen)
        if not self._goes_on():
            return set()
        if (clashing := self._clash(diagram, {})) is None:
            return diagram
        unsure = {
            u: (low if math.isinf(low) else math.nextafter(low, math.inf), high)
            for u, (low, high) in self._gaps.items()
            if u not in chosen
        }
        if (certain := self._clash(diagram, unsure)) is not None:
            return certain & chosen.keys()
        u, blamed = min(clashing & unsure.keys()), set[int]()
        for threshold in self._candidates(u):
            found = self._search({**chosen, u: threshold})
            if isinstance(found, Diagram) or u not in found:
                return found
            blamed |= found
        return blamed - {u}

    def _clash(
        self, diagram: Diagram, unsure: Mapping[int, tuple[float, float]]
    ) -> set[int] | None:
        """The nodes involved in breaking a rule, whichever thresholds those in `unsure` get."""
        room, readers = self._room.copy(), set()
        for entry in self._rules.thresholds:
            if self._feature.get(entry.node) == entry.feature:
                own = diagram.nodes[entry.node].split.threshold
                if all(map(entry.counts, unsure.get(entry.node, (own,)))):
                    room[entry.row] -= entry.weight
                    readers.add((entry.row, entry.node))
                    if room[entry.row] < 0:
                        return {u for row, u in readers if row == entry.row}
        for _, demand in self._rules.monotone:
            for pair in reversals(diagram, demand, unsure):
                return {u for path in pair.paths for u, _ in path}
        return None

    def _candidates(self, u: int) -> list[float]:
        """One threshold of each kind that node `u` can have, the nearest to its own first."""
        j, (low, high) = self._feature[u], self._gaps[u]
        ends = {end for v, gap in self._gaps.items() if self._feature[v] == j for end in gap}
        points = ends | breakpoints(self._problem, self._rules, j)
        own, found = self._diagram.nodes[u].split.threshold, []
        for below, above in itertools.pairwise(sorted(p for p in points if low <= p <= high)):
            if below == -math.inf:
                found.append(own if above == math.inf else above)
            elif above == math.inf:
                found.append(math.nextafter(below, above))
            else:
                found.append(between(below, above))
        return sorted(found, key=lambda threshold: abs(threshold - own))

    def _with(self, chosen: Mapping[int, float]) -> Diagram:
        nodes = dict(self._diagram.nodes)
        for u, threshold in chosen.items():
            nodes[u] = Node(Split.axis(self._feature[u], threshold), *nodes[u].targets)
        return replace(self._diagram, nodes=nodes) if chosen else self._diagram
