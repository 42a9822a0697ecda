"""
Check a certificate of oddmodels: that no tree or diagram beats a bound, and that one attains it.

    python checker.py CERTIFICATE DATA.csv

The data has a header, then one line for each sample: its features as numbers, and its label last.
This file stands alone. It needs Python 3.10 and NumPy, and it runs no code from a certificate.

A proof is a list of claims "this state costs at least b". A claim may cite only earlier claims.
Costs are exact fractions until `Counts` rounds them down to whole numbers, and a set of samples is
the bits of an integer. The manual's page on certificates says why each rule is sound.
"""

from __future__ import annotations

import gzip
import hashlib
import json
import math
import sys
import zlib
from collections import Counter
from collections.abc import Iterator
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

FORMAT, VERSION = "oddmodels-certificate", 1
#: By how much a diagram may miss a constraint.
SLACK = Fraction(1, 10**9)
#: "Optimal" allows this share of the avoidable cost for rounding.
TOLERANCE = Fraction(1, 10**7)
#: All costs together are at most this, so that floats hold every sum of them exactly.
WHOLE = 2**50
MOST_BYTES, MOST_PAIRED_SPLITS = 2**31, 4000
#: Where an arc may end, apart from a node that already waits in the next layer.
LEAF, NEW = -1, -2

exact: Any = np.frompyfunc(Fraction, 1, 1)


class CertificateError(ValueError):
    """The certificate is damaged, is for other data, or proves less than it says."""


def require(condition: object, fault: str) -> None:
    if not condition:
        raise CertificateError(f"The certificate is not valid: {fault}.")


class Report(NamedTuple):
    """What a certificate proves: the diagram's `objective`, and a `bound` on every diagram's."""

    optimal: bool
    objective: float
    bound: float
    problem: str

    def __str__(self) -> str:
        verdict = "is optimal" if self.optimal else "is feasible, but not proven optimal"
        figures = f"Its objective is {self.objective:.6g}, and none is below {self.bound:.6g}."
        return f"Verified: the diagram {verdict}. {figures}\n{self.problem}"


def fingerprint(X: np.ndarray, y: np.ndarray) -> str:
    """Notices other data. No proof rests on it, as everything is counted on the data given."""
    with np.errstate(over="ignore"):  # 32 bits forgive a last digit lost in a text file
        values = X.astype("<f4") + np.float32(0)
    return hashlib.sha256(values.tobytes() + y.astype("<i8").tobytes()).hexdigest()


def class_numbers(y: Any, classes: list[str]) -> np.ndarray:
    """The position of each label among the classes, or -1. 1, 1.0 and "1" are one label."""

    def key(label: object) -> object:
        try:
            return Fraction(str(label))
        except (ValueError, ZeroDivisionError):
            return str(label)

    numbers = {key(name): k for k, name in enumerate(classes)} | {
        name: k for k, name in enumerate(classes)
    }
    return np.array([numbers.get(str(label), numbers.get(key(label), -1)) for label in y], int)


class Problem:
    """The problem that a certificate states, on the data given, in exact fractions."""

    def __init__(self, stated: dict, X: Any, y: Any) -> None:
        self.stated, self.X = stated, np.asarray(X, float)
        self.widths, self.is_tree = tuple(stated["widths"]), stated["is_tree"] is True
        self.max_nodes = min(stated["max_nodes"], sum(self.widths))
        self.root_cost, self.node_cost = exact([stated["root_cost"], stated["node_cost"]])
        self.constraints, classes = stated["constraints"], stated["classes"]
        self.features = [j for j in range(self.X.shape[1]) if j not in stated["banned"]]
        require(all(type(w) is int and w > 0 for w in self.widths), "a width is wrong")
        require(self.widths[0] == 1 and type(self.max_nodes) is int, "the skeleton is wrong")
        doubling = all(width == 2**layer for layer, width in enumerate(self.widths))
        require(doubling or not self.is_tree, "the layers of a tree must double")

        weights, by_class = exact(stated["weights"] or [1] * len(self.X)), "cost_matrix" in stated
        other = "This is not the certificate's data. Give the samples and columns of the training."
        if len(weights) != len(self.X) or (by_class and (y is None or len(y) != len(self.X))):
            raise CertificateError(other)
        y = np.where(weights > 0, class_numbers(y, classes), 0) if by_class else np.empty(0)
        if fingerprint(self.X, y) != stated["fingerprint"] or (y < 0).any():
            raise CertificateError(other)
        costs = exact(stated["cost_matrix"])[y] if by_class else exact(stated["sample_costs"])
        require(costs.shape == (len(self.X), len(classes)), "the costs have the wrong shape")
        require(min(*weights, self.root_cost, self.node_cost) >= 0, "a weight or price is negative")
        require(np.isfinite(self.X).all(), "the data holds a value that is no finite number")
        self.cost = costs * (weights / weights.sum())[:, None]

    def price(self, nodes: int) -> Fraction:
        return self.root_cost + self.node_cost * (nodes - 1) if nodes else Fraction(0)

    def terms(self, diagram: dict) -> dict[str, np.ndarray]:
        """The 0/1 facts about a diagram, which must fit the skeleton."""
        (n, classes), size, features = self.cost.shape, sum(self.widths), self.X.shape[1]
        layer = [depth for depth, width in enumerate(self.widths) for _ in range(width)]
        shapes = {"predicts": [n, classes], "visits": [n, size], "tests": [size, features]}
        columns = dict(enumerate(self.stated.get("columns", []), features))
        shapes |= {"used": [size], "uses": [features + len(columns)]}
        shapes |= {"arc": [size, 2, size + classes]}
        terms = {name: np.zeros(shape, bool) for name, shape in shapes.items()}

        def send(samples: np.ndarray, target: Any) -> int:
            """Send samples to a node or leaf, and return its number. Leaves follow the nodes."""
            number = target["class"] if isinstance(target, dict) else target
            require(type(number) is int and number >= 0, "an arc has no target")
            if isinstance(target, dict):
                terms["predicts"][samples, number] = True
                return size + number
            terms["used"][number] = terms["visits"][samples, number] = True
            return number

        require(isinstance(diagram["root"], dict) or diagram["root"] == 0, "the root is not 0")
        send(np.ones(n, bool), diagram["root"])
        nodes = {node["node"]: node for node in diagram["nodes"]}
        for u in (u for u in range(size) if terms["used"][u]):
            node, score = nodes[u], np.zeros(n)
            require(node["features"] in [[], *([j] for j in self.features)], "a split is barred")
            for j, weight in zip(map(int, node["features"]), node["weights"], strict=True):
                terms["tests"][u, j] = terms["uses"][j] = True
                score = float(Fraction(weight)) * self.X[:, j]
            for side, target in enumerate([node["negative"], node["positive"]]):
                below = [v for v in range(size) if layer[v] == layer[u] + 1]
                fits = target in below and (target == 2 * u + 1 + side or not self.is_tree)
                require(fits or isinstance(target, dict), "an arc does not fit the skeleton")
                taking = terms["visits"][:, u] & ((score >= float(node["threshold"])) == side)
                terms["arc"][u, side, send(taking, target)] = True
            require(node["negative"] != node["positive"], "two arcs of a node have one target")
        for number, own in columns.items():
            terms["uses"][number] = terms["uses"][own].any()
        return terms

    def objective(self, diagram: dict) -> Fraction:
        """The objective of a diagram, which must meet every constraint."""
        terms = self.terms(diagram)
        for constraint in self.constraints:
            entries = ((terms[term].flat[at], weight) for term, at, weight in constraint["entries"])
            total = sum(Fraction(weight) for is_one, weight in entries if is_one)
            require(total <= Fraction(constraint["limit"]) + SLACK, "the diagram breaks a rule")
        nodes = int(terms["used"].sum())
        require(nodes <= self.max_nodes, "the diagram has too many nodes")
        return self.cost[terms["predicts"]].sum() + self.price(nodes)

    def lagrangian(self, multipliers: list[float]) -> tuple[np.ndarray, Fraction]:
        """Costs and a constant whose total is at most the objective, on any feasible diagram."""
        cost, constant = self.cost.copy(), Fraction(0)
        for constraint, multiplier in zip(self.constraints, exact(multipliers), strict=True):
            require(multiplier >= 0, "a multiplier is negative")
            constant -= multiplier * (Fraction(constraint["limit"]) + SLACK)
            for term, at, weight in constraint["entries"] if multiplier else ():
                if term == "predicts":
                    cost.flat[at] += multiplier * Fraction(weight)
                else:
                    constant += multiplier * min(Fraction(weight), 0)
        return cost, constant

    def __str__(self) -> str:
        stated, (n, classes), matrix = self.stated, self.cost.shape, self.stated.get("cost_matrix")
        layers = f"diagrams in layers of at most {'-'.join(map(str, self.widths))} nodes"
        shape = f"trees of depth at most {len(self.widths)}" if self.is_tree else layers
        loss = "the mean of the costs that the certificate lists for each sample"
        if matrix is not None:
            is_plain = np.array_equal(matrix, 1 - np.eye(classes))
            loss = "the error rate" if is_plain else f"the mean cost (true by predicted: {matrix})"
        lines = [
            f"The problem: among {shape}, with a threshold on one feature in each node,",
            f"minimise {loss}, plus {float(self.root_cost):.6g} for the root and "
            f"{float(self.node_cost):.6g} for each other node.",
            f"The data has {n} samples, {self.X.shape[1]} features and the labels "
            f"{stated['classes']!a}.",
        ]
        if stated["weights"]:
            lines.append("The samples are counted with weights that come from the certificate.")
        if self.max_nodes < sum(self.widths):
            lines.append(f"At most {self.max_nodes} nodes may be used.")
        if banned := sorted(set(range(self.X.shape[1])) - set(self.features)):
            lines.append(f"No node may test the features {banned}, counted from 0.")
        for name, count in Counter(ascii(each["rule"]) for each in self.constraints).items():
            lines.append(f"The rule {name} holds. Its linear constraints in the file: {count}.")
        return "\n".join(lines)


class State(NamedTuple):
    """
    The unfinished part of a diagram. Its cost is the least that any way of finishing it pays.

    `waiting` has the samples at each node of one layer that has no split yet, and `below` those at
    each node of the next layer so far. `spare` more nodes may be added, within the `widths` of the
    layers from the next one on. In a tree, each added node pays the node cost.
    """

    waiting: tuple[int, ...]
    below: tuple[int, ...]
    spare: int
    widths: tuple[int, ...]


def state_of(waiting: tuple, below: tuple, spare: int, widths: tuple) -> State:
    """A state, without the room that no diagram could fill."""
    if not waiting:
        waiting, below, widths = below, (), widths[1:]
    usable: list[int] = []
    for width in widths[: spare + bool(below)]:
        most = 2 * usable[-1] if usable else 2 * len(waiting) + len(below)
        usable.append(min(width, most, spare if usable else spare + len(below)))
    return State(waiting, below, min(spare, sum(usable) - len(below)), tuple(usable))


def as_set(mask: np.ndarray) -> int:
    return int.from_bytes(np.packbits(mask, bitorder="little").tobytes(), "little")


def bit_planes(values: np.ndarray) -> list[tuple[int, int]]:
    """Pairs of a set and a number. Each sample's value is the sum of its sets' numbers."""
    planes: Counter[int] = Counter()
    for bit in range(int(values.max()).bit_length()):
        planes[as_set(values >> bit & 1 == 1)] += 1 << bit
    return [(samples, number) for samples, number in planes.items() if samples]


def total(planes: list[tuple[int, int]], samples: int) -> int:
    return sum([number * (samples & plane).bit_count() for plane, number in planes])


class Counts:
    """
    The samples with whole costs, and all that is found by counting them.

    Identical samples are merged, and each one's least cost is set aside in `forced`. What is left
    is its regret for each class. A sample *weighs* its largest regret, and a class *saves* it the
    weight less the regret. A diagram of cost c here has an objective of at least forced + unit * c.
    """

    def __init__(self, problem: Problem, multipliers: list[float], objective: Fraction) -> None:
        ranks = [np.unique(problem.X[:, j], return_inverse=True)[1] for j in problem.features]
        table = np.column_stack(ranks or [np.zeros(len(problem.X), int)])
        self.rank, group = np.unique(table, axis=0, return_inverse=True)
        cost, constant = problem.lagrangian(multipliers)
        merged = np.zeros((len(self.rank), cost.shape[1]), object)
        np.add.at(merged, group.ravel(), cost)
        regret = merged - merged.min(axis=1)[:, None]
        self.forced = constant + merged.min(axis=1).sum()

        # Use the regrets' common unit if there is one. Otherwise lower them to whole numbers.
        values = set(regret.flat)
        numerator = math.gcd(*(value.numerator for value in values)) or 1
        step = Fraction(numerator, math.lcm(*(value.denominator for value in values)))
        if regret.max(axis=1).sum() > step * WHOLE:
            regret = np.minimum(regret, objective - self.forced)
            step = regret.max(axis=1).sum() / WHOLE or step
        whole = (regret // step).astype(np.int64)
        weight = whole.max(axis=1)
        self.scale = max(1, WHOLE // (int(weight.sum()) + 1))  # a finer unit, for the node cost
        self.unit = step / self.scale
        self.is_tree = problem.is_tree
        self.price = min(problem.node_cost // self.unit, 2 * WHOLE) if self.is_tree else 0

        self.saving = (weight[:, None] - whole).T.astype("f4" if weight.sum() < 2**22 else "f8")
        self.weights = bit_planes(weight * self.scale)
        self.regrets = [bit_planes(column * self.scale) for column in whole.T]
        self.everyone, self.top = (1 << len(self.rank)) - 1, self.rank.max(axis=0).tolist()
        self.start = np.cumsum([0, *(top + 1 for top in self.top)])
        self._low: dict[tuple[int, int], int] = {}
        self._splits: np.ndarray | None = None

    def low(self, feature: int, threshold: int) -> int:
        """The samples whose rank on a feature is below a threshold."""
        if (feature, threshold) not in self._low:
            self._low[feature, threshold] = as_set(self.rank[:, feature] < threshold)
        return self._low[feature, threshold]

    def members(self, samples: int) -> np.ndarray:
        packed = np.frombuffer(samples.to_bytes(len(self.rank) // 8 + 1, "little"), np.uint8)
        return np.flatnonzero(np.unpackbits(packed, bitorder="little"))

    def leaf(self, samples: int) -> int:
        """The cost of the best leaf."""
        return min([total(planes, samples) for planes in self.regrets])

    def few_leaves(self, samples: int, nodes: int) -> int:
        """A bound from the fact that so many nodes predict at most one class more."""
        if nodes + 1 >= len(self.regrets):
            return 0
        weight = total(self.weights, samples)
        saved = sorted(weight - total(planes, samples) for planes in self.regrets)
        return max(0, weight - sum(saved[-nodes - 1 :]))

    def one_node(self, samples: int) -> int:
        """The least cost of one split. Each class's savings are added up along each feature."""
        members, best_low, best_high = self.members(samples), np.zeros(1), np.zeros(1)
        for saving in self.saving[:, members]:
            places = self.rank[members[saving > 0]] + self.start[:-1]
            amounts = np.repeat(saving[saving > 0], len(self.top))
            low = np.bincount(places.ravel(), amounts, self.start[-1]).astype(float)
            low[self.start[1:-1]] -= saving.sum()  # each feature starts again from 0
            low = low.cumsum()
            best_low, best_high = np.maximum(best_low, low), np.maximum(best_high, low[-1] - low)
        return total(self.weights, samples) - self.scale * int((best_low + best_high).max())

    def two_layers(self, samples: int, spare: int) -> int:
        """The least cost of a split with 1 or 2 `spare` nodes under it, by pairs of splits."""
        if self._splits is None:
            require(sum(self.top) <= MOST_PAIRED_SPLITS, "there are too many splits to count")
            sides = [x < t for x, top in zip(self.rank.T, self.top) for t in range(1, top + 1)]
            sides = [np.zeros(len(self.rank), bool), *(side ^ side[0] for side in sides)]
            self._splits = np.array(list({s.tobytes(): s for s in sides}.values())).T.copy()
        members, pairs = self.members(samples), []
        for saving in self.saving[:, members]:
            inside = self._splits[members[saving > 0]].astype(saving.dtype)
            pairs.append((inside.T * saving[saving > 0]) @ inside)
        # By class, first split and second split: the savings in each of the four parts.
        both, everything = np.array(pairs), self.saving[:, members].sum(axis=1)[:, None]
        first = np.diagonal(both, axis1=1, axis2=2)
        only_first = first[:, :, None] - both
        neither = (everything - first)[:, None, :] - only_first
        mixed, saved = only_first.max(axis=0), []
        for leaf, parts in [
            (first, both.max(axis=0) + mixed),
            (everything - first, mixed.T + neither.max(axis=0)),
        ]:
            by_leaf, by_split = (a.astype(np.int64) for a in (leaf.max(axis=0), parts.max(axis=1)))
            saved.append([self.scale * by_leaf, self.scale * by_split - self.price])
        sums = [saved[0][a] + saved[1][b] for a in (0, 1) for b in (0, 1) if a + b <= spare]
        return total(self.weights, samples) - int(np.max(sums))

    def count(self, state: State) -> int:
        """The exact cost of a single node with at most one layer under it."""
        require(is_single(state) and len(state.widths) <= 1, "a state is too large to count")
        (samples,) = state.waiting
        return self.two_layers(samples, state.spare) if state.spare else self.one_node(samples)

    def wirings(self, state: State) -> list[tuple[int, int]]:
        """
        What may follow the low and the high side of the first waiting node.

        In a tree that is a number of nodes for each side, and in a diagram a target for each.
        """
        if self.is_tree:
            most = min(state.spare, 2 ** len(state.widths) - 1)
            return [(low, state.spare - low) for low in range(state.spare - most, most + 1)]
        room = min(state.spare, state.widths[0] - len(state.below)) if state.widths else 0
        targets = [LEAF, *range(len(state.below)), NEW]
        pairs = [(low, high) for low in targets for high in targets if low != high or low == NEW]
        return [pair for pair in pairs if pair.count(NEW) <= room]

    def after(self, state: State, wiring: tuple, low: int, high: int) -> tuple[int, list[State]]:
        """What leaves cost, and the independent states that remain, after the first node."""
        paid, below, spare, remaining = 0, list(state.below), state.spare, []
        for samples, target in zip((low, high), wiring):
            if target == (0 if self.is_tree else LEAF):
                paid += self.leaf(samples)
            elif self.is_tree:
                remaining.append(state_of((samples,), (), target - 1, state.widths[1:]))
            elif target == NEW:
                below, spare = [*below, samples], spare - 1
            else:
                below[target] |= samples
        if state.waiting[1:] or below:
            remaining.append(state_of(state.waiting[1:], tuple(below), spare, state.widths))
        return paid, remaining

    def with_price(self, state: State, bound: int) -> int:
        """In a tree, a state that remains either pays for its node or becomes a leaf."""
        return min(self.leaf(state.waiting[0]), self.price + bound) if self.is_tree else bound


def is_single(state: State) -> bool:
    return len(state.waiting) == 1 and not state.below


def unrolled(state: State) -> list[State]:
    """Each waiting node on its own, with a private copy of all the nodes that it could reach."""
    reach = state.spare + min(2, len(state.below))
    upper = [state_of((samples,), (), reach, state.widths) for samples in state.waiting]
    return upper + [state_of((s,), (), state.spare, state.widths[1:]) for s in state.below]


def roots(problem: Problem, counts: Counts) -> Iterator[tuple[Fraction, State]]:
    """Cases that cover every diagram with a root: what its nodes pay at least, and its state."""
    sizes = range(1, problem.max_nodes + 1)
    for nodes in sizes[-1:] if problem.is_tree else sizes:
        paid = problem.root_cost if problem.is_tree else problem.price(nodes)
        yield paid, state_of((counts.everyone,), (), nodes - 1, problem.widths[1:])


class Proof:
    """The claims that have been checked so far, and the rules of inference."""

    def __init__(self, counts: Counts, sets: list) -> None:
        self.counts, self.sets = counts, [counts.everyone]
        self.claims: list[tuple[State, int]] = []
        for recipe in sets:  # a union of two sets, or one side of a threshold within a set
            if len(recipe) == 2:
                self.sets.append(self.sets[recipe[0]] | self.sets[recipe[1]])
            else:
                parent, low = self.sets[recipe[0]], counts.low(recipe[1], recipe[2])
                self.sets.append(parent & ~low if recipe[3] else parent & low)

    def add(
        self, waiting: list, below: list, spare: int, widths: list, bound: int, why: Any
    ) -> None:
        """Check one claim. It is counted if `why` is None, and otherwise branched on."""
        require(all(type(x) is int and x >= 0 for x in [spare, bound, *widths]), "a bad number")
        sets = [tuple(self.sets[at] for at in some) for some in (waiting, below)]
        state = state_of(sets[0], sets[1], spare, tuple(widths))
        require(state.spare >= 0 and (is_single(state) or not self.counts.is_tree), "a bad state")
        least = self.counts.count(state) if why is None else min(self.branch(state, *why))
        require(least >= bound, f"claim {len(self.claims)} does not follow")
        self.claims.append((state, bound))

    def branch(self, state: State, to_leaves: list, passing: list, splits: list) -> Iterator[int]:
        """A bound for each thing that the first waiting node can do."""
        counts, samples = self.counts, state.waiting[0]
        wirings = counts.wirings(state)
        rest = [] if counts.is_tree else counts.after(state, (LEAF, LEAF), 0, 0)[1]
        yield counts.one_node(samples) + self.cited_sum(rest, to_leaves)
        passes = [] if counts.is_tree else [wiring for wiring in wirings if wiring[0] == LEAF]
        for wiring, citations in zip(passes, passing, strict=True):
            yield self.cited_sum(counts.after(state, wiring, 0, samples)[1], citations)
        for wiring, features in zip(wirings, splits, strict=True):
            for feature, (top, intervals) in enumerate(zip(counts.top, features, strict=True)):
                first = 1
                for last, *citations in intervals:
                    require(type(last) is int and last >= first, "an interval is empty")
                    low = samples & counts.low(feature, first)
                    high = samples & ~counts.low(feature, last)
                    paid, remaining = counts.after(state, wiring, low, high)
                    yield paid + self.cited_sum(remaining, citations)
                    first = last + 1
                require(first > top, "some thresholds are not covered")

    def cited_sum(self, states: list[State], citations: list) -> int:
        pairs = zip(states, citations, strict=True)
        return sum([self.counts.with_price(state, self.cited(state, c)) for state, c in pairs])

    def cited(self, state: State, citation: Any) -> int:
        """A bound on a state: by few leaves, by unrolling, or from a claim on similar samples."""
        if citation is None:
            nodes = 1 + state.spare
            return self.counts.few_leaves(state.waiting[0], nodes) if is_single(state) else 0
        if isinstance(citation, list):
            parts = zip(unrolled(state), citation, strict=True)
            return sum([self.cited(part, each) for part, each in parts])
        known, bound = self.claims[citation]
        is_alike = known[2:] == state[2:] and len(known.waiting) == len(state.waiting)
        require(is_alike, "a cited claim has other room")
        pairs = zip(known.waiting + known.below, state.waiting + state.below, strict=True)
        lost = sum([total(self.counts.weights, theirs & ~ours) for theirs, ours in pairs])
        return max(0, bound - lost)


def lower_bound(problem: Problem, counts: Counts, bounds: list[int]) -> Fraction:
    """A bound on every diagram's objective, given one on the state of each of the `roots`."""
    cases = [counts.unit * counts.leaf(counts.everyone)]
    for (paid, _), bound in zip(roots(problem, counts), bounds, strict=True):
        cases.append(paid + counts.unit * bound)
    return counts.forced + min(cases)


def report(problem: Problem, objective: Fraction, bound: Fraction) -> Report:
    optimal = objective - bound <= allowance(problem, objective)
    return Report(optimal, float(objective), float(bound), str(problem))


def allowance(problem: Problem, objective: Fraction) -> Fraction:
    return TOLERANCE * (objective - problem.cost.min(axis=1).sum())


def read(path: Any) -> dict:
    """The content of a certificate file."""
    try:
        with gzip.open(path) as file:
            certificate = json.loads(file.read(MOST_BYTES))
    except (gzip.BadGzipFile, EOFError, zlib.error, ValueError, RecursionError) as error:
        raise CertificateError(
            f"{path} is cut short, damaged or no certificate: {error}."
        ) from None
    require(isinstance(certificate, dict) and certificate.get("format") == FORMAT, "a wrong format")
    if certificate.get("version") != VERSION:
        raise CertificateError(f"{path} is not of version {VERSION}. Use a newer checker.")
    return certificate


def check(certificate: dict, X: Any, y: Any = None) -> Report:
    """What a certificate proves about this data, or else a `CertificateError`."""
    try:
        problem = Problem(certificate["problem"], X, y)
        objective = problem.objective(certificate["diagram"])
        counts = Counts(problem, certificate["multipliers"], objective)
        proof = Proof(counts, certificate["sets"])
        for claim in certificate["claims"]:
            proof.add(*claim)
        cases = zip(roots(problem, counts), certificate["roots"], strict=True)
        bounds = [proof.cited(state, citation) for (_, state), citation in cases]
        return report(problem, objective, lower_bound(problem, counts, bounds))
    except CertificateError:
        raise
    except (LookupError, TypeError, ValueError, ArithmeticError, AttributeError) as error:
        raise CertificateError(f"The certificate is malformed: {error!r}.") from error


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    try:
        rows = np.loadtxt(sys.argv[2], str, None, ",", skiprows=1, ndmin=2, quotechar='"')
        print(check(read(sys.argv[1]), rows[:, :-1].astype(float), rows[:, -1]))
    except (OSError, ValueError) as error:
        sys.exit(str(error))
