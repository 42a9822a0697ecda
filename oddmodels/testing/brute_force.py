"""The true optimum of a tiny problem, by an enumeration that uses no model or search."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterator

import numpy as np
from scipy.optimize import linprog

from formulations.core import SIDES, Diagram, Leaf, Node, Problem, Split, Target
from formulations.core.forms import Forms
from formulations.core.rule_rows import TOLERANCE
from formulations.core.terms import vertex

#: A plain statement of which diagrams count.
Predicate = Callable[[Diagram, Problem], bool]


def all_splits(problem: Problem) -> list[Split]:
    """A split for every way in which the problem's kind of split can divide its rows."""
    X = problem.X
    splits = [Split.constant(0), Split.constant(1)]
    if problem.splits == "axis":
        for j in problem.features:
            values = np.unique(X[:, j])
            splits += [Split.axis(j, t) for t in (*values, np.nextafter(values[-1], np.inf))]
        return splits
    points = np.unique(X, axis=0)
    lifted = np.column_stack([points, -np.ones(len(points))])
    # A labelling is separable only if every prefix of it is, which prunes most of the 2**n.
    planes: dict[tuple[int, ...], np.ndarray] = {(1,): np.append(np.zeros(X.shape[1]), -1.0)}
    for count in range(2, len(points) + 1):
        shorter, planes = planes, {}
        for (prefix, plane), sign in itertools.product(shorter.items(), (-1, 1)):
            signs = (*prefix, sign)
            if sign * lifted[count - 1] @ plane >= 0.5:
                planes[signs] = plane
                continue
            rows = -np.array(signs)[:, None] * lifted[:count]
            lp = linprog(np.zeros(len(plane)), rows, -np.ones(count), bounds=(None, None))
            if lp.status == 0:
                planes[signs] = lp.x
    for signs, plane in planes.items():
        if -1 in signs:
            splits += [Split.oblique(sign * plane[:-1], sign * plane[-1]) for sign in (1, -1)]
    return splits


def brute_force(problem: Problem, allows: Predicate | None = None) -> tuple[float, Diagram | None]:
    """
    The least objective of any legal diagram that meets the rules, with such a diagram.

    Gives (inf, None) if there is none. Meant for about 8 rows and up to 4 or 5 nodes. With
    ``allows(diagram, problem)``, only the diagrams that it accepts count. It sees one split for
    each feature and each way of dividing a node's rows.
    """
    search = _Enumeration(problem, allows)
    everything = (1 << len(problem.X)) - 1
    for leaf in search.leaves:
        search.judge({}, {leaf: everything}, search.loss[everything][leaf.index], leaf)
    # Small diagrams first: their objectives prune the enumeration of the large ones.
    for most in range(1, len(problem.skeleton.nodes) + 1) if len(search.leaves) > 1 else ():
        search.extend(0, {}, {0: everything}, 0.0, most, set())
    return search.best, search.winner


class _Enumeration:
    """Sets of rows are bit masks, and `reach` holds the set at each node and leaf."""

    def __init__(self, problem: Problem, allows: Predicate | None) -> None:
        self.problem, self.allows = problem, allows
        self.best = math.inf
        self.winner: Diagram | None = None
        self.leaves = [Leaf(k) for k in range(len(problem.classes))]
        self.splits = [
            (split, sum(1 << i for i in np.flatnonzero(split.is_positive(problem.X)).tolist()))
            for split in all_splits(problem)
        ]
        rows = problem.rows
        self.members = [[i for i in rows if mask >> i & 1] for mask in range(1 << len(rows))]
        # Costs may be negative, so each row pays its least at the outset.
        least = problem.cost.min(axis=1, keepdims=True)
        self.floor, self.node_cost = float(least.sum()), problem.node_cost.tolist()
        self.loss = [(problem.cost - least)[some].sum(axis=0).tolist() for some in self.members]

        parts = [problem.rule_rows.forms]
        if problem.pieces:
            parts += [problem.pieces.numerators, problem.pieces.denominators]
        forms = Forms.stack(parts)
        self.constant = forms.constant
        self.dense = {term: matrix.toarray().T for term, matrix in forms.matrices.items()}
        self.seen = {"tests", "visits", "arc"} if allows else set(self.dense)
        self.by_feature = bool(self.seen & {"tests", "uses"}) and (
            problem.splits == "axis" or bool(self.dense.keys() & {"tests", "uses"})
        )

    def choices(self, u: int, mask: int) -> Iterator[tuple[Node, tuple[int, int]]]:
        distinct = {(mask & p, s.features * self.by_feature): s for s, p in reversed(self.splits)}
        sides: list[list[Target]] = [
            [*self.leaves, *self.problem.skeleton.children(u, side)] for side in SIDES
        ]
        for (positive, _), split in distinct.items():
            for left, right in itertools.product(*sides):
                if left != right:
                    yield Node(split, left, right), (mask & ~positive, positive)

    def values(self, nodes: dict[int, Node], reach: dict[Target, int]) -> np.ndarray:
        """Each rule row's excess, then the objective's numerators and denominators."""
        problem, members, classes = self.problem, self.members, len(self.leaves)
        size, width = len(self.node_cost), len(problem.features)
        ones = {
            "predicts": (
                i * classes + f.index for f in self.leaves for i in members[reach.get(f, 0)]
            ),
            "used": iter(nodes),
            "visits": (i * size + v for v in nodes for i in members[reach[v]]),
            "tests": (v * width + j for v in nodes for j in nodes[v].split.features),
            "uses": iter({j for node in nodes.values() for j in node.split.features}),
            "arc": (
                (2 * u + side) * (size + classes) + vertex(v, problem)
                for u in nodes
                for side, v in enumerate(nodes[u].targets)
            ),
        }
        return sum((m[list(ones[term])].sum(0) for term, m in self.dense.items()), self.constant)

    def judge(
        self, nodes: dict[int, Node], reach: dict[Target, int], spent: float, root: Target = 0
    ) -> None:
        """Keep a whole diagram if it is allowed and the best so far."""
        problem, values, total = self.problem, self.values(nodes, reach), self.floor + spent
        rules = len(problem.rule_rows)
        if problem.pieces:
            above, below = values[rules:].reshape(2, -1)
            total = float((above / below).max()) + sum(self.node_cost[v] for v in nodes)
        if total < self.best - 1e-12 and (values[:rules] <= TOLERANCE).all():
            diagram = problem.diagram(nodes, root)
            if self.allows is None or self.allows(diagram, problem):
                self.best, self.winner = total, diagram

    def extend(
        self,
        u: int,
        nodes: dict[int, Node],
        reach: dict[Target, int],
        spent: float,
        most: int,
        done: set[object],
    ) -> None:
        """Try every way to go on from node `u` that ends with `most` nodes."""
        # All that the cost, the rules and the later nodes can see of the nodes chosen so far.
        state = (
            u,
            tuple(
                (v, node.split.features * self.by_feature, node.targets * ("arc" in self.seen))
                for v, node in nodes.items()
            ),
            frozenset(at for at in reach.items() if "visits" in self.seen or at[0] not in nodes),
        )
        if state in done:
            return
        done.add(state)
        if u == len(self.node_cost):
            if len(nodes) == most:
                self.judge(nodes, reach, spent)
        elif u not in reach:
            self.extend(u + 1, nodes, reach, spent, most, done)
        else:
            for node, masks in self.choices(u, reach[u]):
                total = spent + self.node_cost[u]
                for target, mask in zip(node.targets, masks):
                    total += self.loss[mask][target.index] if isinstance(target, Leaf) else 0
                owed = {v for v in (*reach, *node.targets) if isinstance(v, int) and v > u}
                least = self.floor + total + sum(self.node_cost[v] for v in owed)
                if len(nodes) + len(owed) < most and least < self.best - 1e-12:
                    below = {t: reach.get(t, 0) | mask for t, mask in zip(node.targets, masks)}
                    self.extend(u + 1, nodes | {u: node}, reach | below, total, most, done)
