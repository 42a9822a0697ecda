"""
A problem as plain data, and the meaning of one diagram in it, spelt out row by row.

Nodes are 0 to I-1, and I+k is the leaf of class k. An entry of a term is a tuple such as
``("predicts", row, k)`` or ``("arc", u, side, v)``.
"""

import itertools
from dataclasses import dataclass, field

import numpy as np

TERMS = ("predicts", "used", "visits", "tests", "uses", "arc")


@dataclass(frozen=True)
class Form:
    """A constant plus (entry, weight) pairs. All are whole numbers, so the truth is not rounded."""

    weights: tuple = ()
    constant: int = 0

    @classmethod
    def of(cls, weights, constant=0):
        return cls(tuple(sorted((e, int(w)) for e, w in weights.items() if w)), int(constant))

    def on(self, ones):
        return self.constant + sum(weight for entry, weight in self.weights if entry in ones)


@dataclass(frozen=True)
class Row:
    """``form <sense> limit``. The product sees both sides times `scale`."""

    form: Form
    sense: str
    limit: int
    scale: float = 1.0

    def holds(self, value):
        gap = value(self.form) - self.limit
        return {"<=": gap <= 0, ">=": gap >= 0, "==": gap == 0}[self.sense]


@dataclass(frozen=True)
class Demand:
    """Rows of which at most `spare` may be broken. Only a block with variables can spare any."""

    rows: tuple
    spare: int = 0

    def holds(self, value):
        return sum(row.holds(value) for row in self.rows) >= len(self.rows) - self.spare


@dataclass(frozen=True)
class Piece:
    """``(mismatch * the default cost + top) / bottom``, where `bottom` is always positive."""

    top: Form
    bottom: Form = Form((), 1)
    mismatch: int = 0


@dataclass(frozen=True)
class Drawing:
    """
    A diagram: ``nodes[u] = (split, negative, positive)``, and a root that is 0 or a leaf.

    A split is ``(((feature, weight), ...), threshold)``.
    """

    nodes: dict
    root: int = 0


@dataclass(frozen=True)
class Shape:
    """All that decides which diagrams exist."""

    X: tuple
    classes: int
    widths: tuple
    tree: bool = False
    oblique: bool = False

    @property
    def size(self):
        return sum(self.widths)

    @property
    def leaves(self):
        return range(self.size, self.size + self.classes)

    def targets(self, u, side):
        """Where this side of node u may lead."""
        ends = list(itertools.accumulate(self.widths))
        layer = sum(end <= u for end in ends)
        if layer + 1 == len(ends):
            return list(self.leaves)
        below = [2 * u + 1 + side] if self.tree else range(ends[layer], ends[layer + 1])
        return [*below, *self.leaves]

    def entries(self, term):
        """The entries of a term that some diagram can set to 1."""
        rows, nodes, features = range(len(self.X)), range(self.size), range(len(self.X[0]))
        if term == "arc":
            return [(term, u, s, v) for u in nodes for s in (0, 1) for v in self.targets(u, s)]
        ranges = {
            "predicts": (rows, range(self.classes)),
            "used": (nodes,),
            "visits": (rows, nodes),
            "tests": (nodes, features),
            "uses": (features,),
        }
        return list(itertools.product([term], *ranges[term]))

    def is_legal(self, drawing):
        if not drawing.nodes:
            return drawing.root in self.leaves
        reached = {0} | {v for _, *targets in drawing.nodes.values() for v in targets}
        return (
            drawing.root == 0
            and reached - set(self.leaves) == set(drawing.nodes)
            and all(
                negative != positive
                and negative in self.targets(u, 0)
                and positive in self.targets(u, 1)
                and (self.oblique or [weight for _, weight in split[0]] in ([], [1]))
                for u, (split, negative, positive) in drawing.nodes.items()
            )
        )

    def ones(self, drawing):
        """The entries that are 1 on a diagram."""
        ones = set()
        for u, (split, *targets) in drawing.nodes.items():
            ones |= {("used", u), ("arc", u, 0, targets[0]), ("arc", u, 1, targets[1])}
            for j, _ in split[0]:
                ones |= {("tests", u, j), ("uses", j)}
        for i, x in enumerate(self.X):
            at = drawing.root
            while at < self.size:
                ones.add(("visits", i, at))
                split, *targets = drawing.nodes[at]
                at = targets[side_of(split, x)]
            ones.add(("predicts", i, at - self.size))
        return ones


def side_of(split, x):
    weights, threshold = split
    score = 0.0
    for j, weight in weights:
        score += weight * x[j]
    return int(score >= threshold)


@dataclass(frozen=True, eq=False)
class Case:
    """
    A problem. `settings` are keywords of `Problem`, with classes by number.

    The largest piece of `objective` replaces the mismatch cost. `rules` and `blocks` are demands,
    which differ only in how the product is told of them.
    """

    shape: Shape
    y: tuple
    settings: dict = field(default_factory=dict)
    rules: tuple = ()
    objective: tuple = ()
    blocks: tuple = ()

    @property
    def forms(self):
        rows = [row.form for demand in self.rules + self.blocks for row in demand.rows]
        return rows + [form for piece in self.objective for form in (piece.top, piece.bottom)]

    @property
    def terms(self):
        return {entry[0] for form in self.forms for entry, _ in form.weights}

    def costs(self):
        """The default cost of predicting each class for each row."""
        classes = range(self.shape.classes)
        weights = self.settings.get("sample_weight", [1] * len(self.y))
        matrix = self.settings.get("cost_matrix", [[a != b for b in classes] for a in classes])
        factor = self.settings.get("class_weight", {})
        return np.array(
            [
                [weight * factor.get(true, 1) * matrix[true][k] / sum(weights) for k in classes]
                for true, weight in zip(self.y, weights)
            ]
        )

    def node_cost(self, nodes):
        """The cost of a diagram's nodes, from their number."""
        if "split_cost" in self.settings:
            return self.settings["split_cost"] * nodes
        return self.settings["alpha"] * np.maximum(nodes - 1, 0) / max(self.shape.size - 1, 1)

    def loss(self, mismatch, value):
        """The objective without node costs, where `value` evaluates a form."""
        pieces = [(p.mismatch * mismatch + value(p.top)) / value(p.bottom) for p in self.objective]
        return np.max(pieces or [mismatch], axis=0)

    def value(self, drawing):
        """The objective of one diagram."""
        ones, costs = self.shape.ones(drawing), self.costs()
        mismatch = sum(costs[entry[1:]] for entry in sorted(ones) if entry[0] == "predicts")
        loss = self.loss(mismatch, lambda form: form.on(ones))
        return float(loss + self.node_cost(len(drawing.nodes)))

    def allows(self, drawing):
        """Whether one diagram is legal and meets every demand."""
        if not self.shape.is_legal(drawing):
            return False
        ones = self.shape.ones(drawing)
        return all(d.holds(lambda form: form.on(ones)) for d in self.rules + self.blocks)
