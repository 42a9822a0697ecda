"""The true optimum of a tiny problem, by an enumeration that uses no model or search."""

from __future__ import annotations

import functools
import itertools
import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.optimize import linprog

from oddmodels.core import SIDES, Diagram, Leaf, Node, Problem, Split, Target
from oddmodels.core.families import AXIS
from oddmodels.core.forms import Forms
from oddmodels.core.rule_rows import THRESHOLD_TERM, TOLERANCE
from oddmodels.core.terms import sources_of, term_shapes, vertex
from oddmodels.errors import InputError

#: A plain statement of which diagrams count.
Predicate = Callable[[Diagram, Problem], bool]


def all_splits(problem: Problem) -> list[Split]:
    """A split for every way in which the problem's kind of split can divide its samples."""
    X = problem.X
    splits = [Split.constant(0), Split.constant(1)]
    if problem.family is AXIS:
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

    Gives (inf, None) if there is none. Meant for about 8 samples and up to 4 or 5 nodes. With
    ``allows(diagram, problem)``, only the diagrams that it accepts count. It sees one split for
    each feature and each way of dividing a node's samples.
    """
    if names := problem.rule_rows.using(THRESHOLD_TERM):
        raise InputError(
            f"This brute force tries each way to divide the samples only once, so it cannot judge "
            f"{names[0]}, which reads thresholds. Test that rule with problem.meets_rules."
        )
    problem.skeleton.require_depth("This brute force")
    search = _Enumeration(problem, allows)
    everything = (1 << len(problem.X)) - 1
    for leaf in search.leaves:
        exits = search.exits[leaf.index][everything]
        search.judge(_Partial({}, {}, search.loss[everything][leaf.index], exits), leaf)
    # Small diagrams first: their objectives prune the enumeration of the large ones.
    for most in range(1, len(problem.skeleton.nodes) + 1) if len(search.leaves) > 1 else ():
        search.extend(_Partial({}, {0: everything}, 0.0, 0 * search.constant), most, set())
    return search.best, search.winner


class _Partial(NamedTuple):
    """The nodes so far, the samples that wait at later nodes, and what cost and forms have got."""

    nodes: dict[int, Node]
    waiting: dict[int, int]
    spent: float
    values: np.ndarray


class _Enumeration:
    """Sets of samples are bit masks. The forms are those of the rules, then the objective's."""

    def __init__(self, problem: Problem, allows: Predicate | None) -> None:
        self.problem, self.allows = problem, allows
        self.best = math.inf
        self.winner: Diagram | None = None
        self.leaves = [Leaf(k) for k in range(len(problem.classes))]
        self.splits = [
            (split, sum(1 << i for i in np.flatnonzero(split.is_positive(problem.X)).tolist()))
            for split in all_splits(problem)
        ]
        members = np.arange(1 << len(problem.X))[:, None] >> np.array(problem.rows) & 1
        # Costs may be negative, so each sample pays its least at the outset.
        least = problem.cost.min(axis=1, keepdims=True)
        self.floor, self.node_cost = float(least.sum()), problem.node_cost.tolist()
        self.loss = (members @ (problem.cost - least)).tolist()

        parts = [problem.rule_rows.forms]
        if problem.pieces:
            parts += [problem.pieces.numerators, problem.pieces.denominators]
        forms = Forms.stack(parts)
        self.constant = forms.constant
        self.weights = {
            term: np.zeros((*shape, len(forms))) for term, shape in term_shapes(problem).items()
        }
        for term, matrix in forms.matrices.items():
            self.weights[term] += matrix.toarray().T.reshape(self.weights[term].shape)
        self.exits = members @ self.weights["predicts"].swapaxes(0, 1)
        self.visits = members @ self.weights["visits"].swapaxes(0, 1)
        self.by_use = "uses" in forms.matrices
        self.by_feature = self.by_use or "tests" in forms.matrices
        self.by_feature |= allows is not None and problem.family.tests_one_feature
        self.choices = functools.cache(self._choices)

    def _choices(self, u: int, mask: int) -> list[_Partial]:
        """Each way to fill node `u` for these samples, as a partial diagram of its own."""
        distinct = {(mask & p, s.features * self.by_feature): s for s, p in reversed(self.splits)}
        sides: list[list[Target]] = [
            [*self.leaves, *self.problem.skeleton.children(u, side)] for side in SIDES
        ]
        weights, found = self.weights, []
        pairs = [(left, right) for left, right in itertools.product(*sides) if left != right]
        for ((positive, _), split), targets in itertools.product(distinct.items(), pairs):
            waiting, spent = {}, self.node_cost[u]
            values = weights["used"][u] + self.visits[u][mask]
            values += weights["tests"][u, list(split.features)].sum(axis=0)
            for side, target, rows in zip(SIDES, targets, (mask & ~positive, positive)):
                values += weights["arc"][u, side, vertex(target, self.problem)]
                if isinstance(target, Leaf):
                    spent += self.loss[rows][target.index]
                    values += self.exits[target.index][rows]
                else:
                    waiting[target] = rows
            found.append(_Partial({u: Node(split, *targets)}, waiting, spent, values))
        return found

    def judge(self, whole: _Partial, root: Target = 0) -> None:
        """Keep a finished diagram if it is allowed and the best so far."""
        problem, total, rules = self.problem, self.floor + whole.spent, len(self.problem.rule_rows)
        values = self.constant + whole.values
        if self.by_use:
            values += self.weights["uses"][sources_of(_features(whole), problem)].sum(axis=0)
        if problem.pieces:
            above, below = values[rules:].reshape(2, -1)
            total = float((above / below).max()) + sum(self.node_cost[v] for v in whole.nodes)
        if total < self.best - 1e-12 and (values[:rules] <= TOLERANCE).all():
            diagram = problem.diagram(whole.nodes, root)
            if self.allows is None or self.allows(diagram, problem):
                self.best, self.winner = total, diagram

    def extend(self, now: _Partial, most: int, done: set[object]) -> None:
        """Try every way to go on that ends with `most` nodes."""
        if self.allows is None:
            # All that the cost, the rules and the later nodes can see of the nodes chosen so far.
            state = (len(now.nodes), frozenset(now.waiting.items()), round(now.spent, 13))
            seen = (state, now.values.round(12).tobytes(), self.by_use and _features(now))
            if seen in done:
                return
            done.add(seen)
        if not now.waiting:
            if len(now.nodes) == most:
                self.judge(now)
            return
        rest = dict(now.waiting)
        for choice in self.choices(u := min(rest), rest.pop(u)):
            owed, spent = rest.keys() | choice.waiting.keys(), now.spent + choice.spent
            least = self.floor + spent + sum(self.node_cost[v] for v in owed)
            if len(now.nodes) + len(owed) < most and least < self.best - 1e-12:
                waiting = {v: rest.get(v, 0) | choice.waiting.get(v, 0) for v in owed}
                nodes, values = now.nodes | choice.nodes, now.values + choice.values
                self.extend(_Partial(nodes, waiting, spent, values), most, done)


def _features(partial: _Partial) -> frozenset[int]:
    return frozenset(j for node in partial.nodes.values() for j in node.split.features)
