"""
Brute force for monotone rules, pinned splits and subsets. It shares no code with the library.

"All inputs" is a grid with a point between any two thresholds that a diagram may have, and beyond
them. A set of grid points is the bits of an integer.
"""

import itertools
import math
from dataclasses import dataclass, field

UNSEEN = "unseen"


@dataclass
class Case:
    """
    Attributes
    ----------
    columns
        By name, the value in each sample. None is missing.
    monotone
        Of (column, sign, label or None).
    pins
        By node, the (column, threshold) that it must have.
    caps
        Of (column, value, most): at most so many nodes test the column at or below the value.
    fine
        Whether there are two thresholds between any two values, in place of one.
    """

    columns: dict
    y: list
    widths: tuple
    is_tree: bool
    split_cost: float
    subsets: bool = False
    monotone: list = field(default_factory=list)
    pins: dict = field(default_factory=dict)
    caps: list = field(default_factory=list)
    fine: bool = False

    @property
    def classes(self):
        return sorted(set(self.y))

    def is_category(self, name):
        return any(isinstance(value, str) for value in self.columns[name])

    def thresholds(self, name):
        values = sorted({v for v in self.columns[name] if v is not None})
        shares = (0.3, 0.7) if self.fine else (0.5,)
        found = {a + s * (b - a) for a, b in itertools.pairwise(values) for s in shares}
        found |= {t for column, t in self.pins.values() if column == name}
        found |= {t + d for column, t, _ in self.caps if column == name for d in (0, 0.01)}
        if self.fine or self.caps:
            found |= {values[0] - 1, values[-1] + 1}
        return sorted(found)

    def domain(self, name):
        """The values of a column in the grid. Numbers rise."""
        own = self.columns[name]
        missing = [None] * (None in own)
        if self.is_category(name):
            known = sorted({v for v in own if v is not None})
            return known + missing + [UNSEEN] * (len(known) != 2 or bool(missing))
        cuts = self.thresholds(name)
        numbers = {v for v in own if v is not None} | set(cuts) | {min(cuts, default=0) - 1}
        return sorted(numbers) + missing

    def tests(self):
        """Each (column, threshold or None, function of the column's value)."""
        for name, own in self.columns.items():
            if self.is_category(name):
                values = [v for v in self.domain(name) if v != UNSEEN]
                sizes = range(1, len(values) // 2 + 1 if self.subsets else 2)
                for some in (s for k in sizes for s in itertools.combinations(values, k)):
                    # Of a set and the rest, the smaller is tested, or that with the first value.
                    if len(some) == 1 or 2 * len(some) < len(values) or values[0] in some:
                        yield name, None, lambda v, some=some: v in some
                continue
            known = sorted(v for v in own if v is not None)
            fill = known[(len(known) - 1) // 2]
            for t in self.thresholds(name):
                yield name, t, lambda v, t=t, fill=fill: (fill if v is None else v) >= t
            if None in own:
                yield name, None, lambda v: v is None


class Grid:
    def __init__(self, case):
        self.case, self.names = case, list(case.columns)
        domains = [case.domain(name) for name in self.names]
        self.points = list(itertools.product(*domains))
        self.everything = 2 ** len(self.points) - 1
        self.samples = [self.points.index(row) for row in zip(*case.columns.values())]
        #: By column: how far the next higher value is, and the points that have one.
        self.steps = {}
        for at, name in enumerate(self.names):
            numbers = [v for v in domains[at] if v is not None]
            stride = math.prod(map(len, domains[at + 1 :]))
            self.steps[name] = stride, self.where(name, lambda v, n=numbers: v in n[:-1])

    def where(self, name, test):
        at = self.names.index(name)
        return sum(2**k for k, point in enumerate(self.points) if test(point[at]))

    def errors(self, leaves):
        classes = self.case.classes
        return sum(
            leaf >> point & 1
            for point, label in zip(self.samples, self.case.y)
            for other, leaf in zip(classes, leaves)
            if other != label
        )

    def breaks(self, leaves, rule):
        """Whether two neighbours that have both reached a leaf are in the wrong order."""
        name, sign, label = rule
        classes, (stride, has_next) = self.case.classes, self.steps[name]
        ranks = [sign * (k if label is None else c == label) for k, c in enumerate(classes)]
        return any(
            (low & has_next) << stride & high
            for (a, low), (b, high) in itertools.permutations(zip(ranks, leaves), 2)
            if a > b
        )


def optimum(case, above=math.inf):
    """The least objective of any diagram that meets the rules, if it is below `above`."""
    grid, count = Grid(case), len(case.classes)
    tests = [(name, t, grid.where(name, test)) for name, t, test in case.tests()]
    tests += [(None, None, 0), (None, None, grid.everything)]
    starts = [0, *itertools.accumulate(case.widths)]
    best, seen = above, set()

    def go(waiting, leaves, nodes, capped, pins):
        nonlocal best
        cost = grid.errors(leaves) / len(case.y) + case.split_cost * (nodes + len(waiting))
        state = (tuple(sorted(waiting.items())), leaves, nodes, capped, pins)
        if cost >= best - 1e-12 or state in seen:
            return
        seen.add(state)
        if any(grid.breaks(leaves, rule) for rule in case.monotone):
            return
        if any(n > most for n, (_, _, most) in zip(capped, case.caps)):
            return
        if not waiting:
            best = best if pins else cost
            return
        u = min(waiting)
        if pins and min(pins) < u:
            return
        layer = next(k for k, start in enumerate(starts) if start > u)
        below = range(starts[layer], starts[layer + 1]) if layer < len(case.widths) else []
        ends = [
            [
                *(~k for k in range(count)),
                *(v for v in below if not case.is_tree or v == 2 * u + 1 + s),
            ]
            for s in (0, 1)
        ]
        for name, t, positive in tests:
            if case.pins.get(u, (name, t)) != (name, t):
                continue
            counted = tuple(
                n + (name == column and t is not None and t <= value)
                for n, (column, value, _) in zip(capped, case.caps)
            )
            for targets in itertools.product(*ends):
                if targets[0] == targets[1]:
                    continue
                later, reached = {v: s for v, s in waiting.items() if v != u}, list(leaves)
                for target, points in zip(targets, (waiting[u] & ~positive, waiting[u] & positive)):
                    if target < 0:
                        reached[~target] |= points
                    else:
                        later[target] = later.get(target, 0) | points
                go(later, tuple(reached), nodes + 1, counted, pins - {u})

    none, pins = (0,) * len(case.caps), frozenset(case.pins)
    for k in range(count):
        go({}, tuple(grid.everything * (c == k) for c in range(count)), 0, none, pins)
    go({0: grid.everything}, (0,) * count, 0, none, pins)
    return best
