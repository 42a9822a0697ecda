"""
Every legal numbered diagram of a shape, built node by node with no bound or cutoff.

Two partial diagrams are followed as one only if nothing can tell them apart: their rows are in the
same places, they have as many nodes, and each form has the same value on them.
"""

import itertools

import numpy as np
from numba import njit

from tests.truth.case import Drawing, side_of

#: What a merge and a node that sends all its rows one way add to a diagram's oddity.
MERGE, PASS = 64, 1
REACHED = 1 << 30


class TooLarge(Exception):
    """The enumeration would hold more partial diagrams than it was allowed."""


def all_splits(shape):
    """Splits that divide the rows in every possible way, with every feature that can do so."""
    X = np.array(shape.X)
    if not shape.oblique:
        cuts = [(j, t) for j, x in enumerate(X.T.tolist()) for t in [*sorted(set(x)), max(x) + 1]]
        return [((), 0), ((), 1), *((((j, 1),), t) for j, t in cuts)]
    # Whole weights up to twice the grid's extent suffice in the plane and on the unit cube.
    extent = int(np.ptp(X, axis=0).max())
    assert X.shape[1] <= 2 or (X.shape[1] == 3 and extent <= 1)
    found = {(True,) * len(X): ((), 0), (False,) * len(X): ((), 1)}
    for weights in itertools.product(range(-2 * extent, 2 * extent + 1), repeat=X.shape[1]):
        scores, kept = X @ weights, tuple((j, w) for j, w in enumerate(weights) if w)
        for score in sorted(set(scores.tolist())):
            found.setdefault(tuple((scores >= score).tolist()), (kept, score - 0.5))
    return list(found.values())


@njit(cache=True)
def _choose(states, oddity, u, size, splits, pairs, used, visits, tests, arcs, most):
    """
    Give node u each split and each pair of targets, in each state that reaches it.

    A state holds the set of rows at each node and leaf, then the features used, the number of
    nodes, and the forms' values. A split is (positive rows, feature bits, kind).
    """
    width, forms = states.shape[1], len(used)
    first = width - forms
    out = np.empty((most, width), np.int32)
    trail = np.empty((most, 4), np.int32)
    slots = 64
    while slots < 2 * min(most, len(states) * len(splits) * len(pairs)):
        slots *= 2
    table, count = np.full(slots, -1, np.int32), 0
    base, new = np.empty(width, np.int32), np.empty(width, np.int32)
    for s in range(len(states)):
        reached, rows = states[s, u] != 0, states[s, u] & ~REACHED
        for c in range(width):
            base[c] = states[s, c]
        if reached:
            base[u] = 0
            base[first - 1] += 1
            for f in range(forms):
                base[first + f] += used[f]
                for i in range(len(visits)):
                    base[first + f] += visits[i, f] * (rows >> i & 1)
        for t in range(len(splits) if reached else 1):
            positive, repeated = rows & splits[t, 0], False
            for earlier in range(t):
                if rows & splits[earlier, 0] == positive and splits[earlier, 2] == splits[t, 2]:
                    repeated = True
            for p in range(0 if repeated else len(pairs) if reached else 1):
                odd = oddity[s]
                for c in range(width):
                    new[c] = base[c]
                if reached:
                    odd += PASS * (positive in (0, rows))
                    for side in range(2):
                        v = pairs[p, side]
                        odd += MERGE * (v < size and new[v] != 0)
                        new[v] |= (positive if side else rows ^ positive) | REACHED * (v < size)
                    new[first - 2] |= splits[t, 1]
                    for f in range(forms):
                        new[first + f] += tests[t, f] + arcs[p, f]
                key = 0
                for c in range(width):
                    key = (key + new[c]) * 0x2545F4914F6CDD1D
                slot = (key >> 36) & (slots - 1)
                while table[slot] >= 0:
                    c = 0
                    while c < width and out[table[slot], c] == new[c]:
                        c += 1
                    if c == width:
                        break
                    slot = (slot + 1) & (slots - 1)
                if table[slot] < 0:
                    if count == most:
                        return out[:0], trail[:0]
                    for c in range(width):
                        out[count, c] = new[c]
                    table[slot], trail[count, 3] = count, odd + 1
                    count += 1
                at = table[slot]
                if odd < trail[at, 3]:
                    trail[at, 0], trail[at, 1] = s, t if reached else -1
                    trail[at, 2], trail[at, 3] = p, odd
    return out[:count].copy(), trail[:count].copy()


class Outcomes:
    """
    One entry for each class of diagrams that the forms cannot tell apart. Bare leaves come last.

    Attributes: `nodes`, the least `oddity` in the class, and `prediction`, which indexes the
    distinct rows of `predictions`.
    """

    def __init__(self, shape, parts, most):
        self.shape, self._parts, self._splits = shape, parts, all_splits(shape)
        size, rows, weights = shape.size, range(len(shape.X)), [dict(part) for part in parts]

        def table(groups):
            sums = [[sum(w.get(e, 0) for e in entries) for w in weights] for entries in groups]
            return np.array(sums, np.int32).reshape(len(sums), len(parts))

        watched = {entry[1] for w in weights for entry in w if entry[0] == "uses"}
        sides = [sum(side_of(s, x) << i for i, x in enumerate(shape.X)) for s in self._splits]
        bits = [sum(1 << j for j, _ in s[0] if j in watched) for s in self._splits]
        self._first = size + shape.classes + 2
        states = np.zeros((1, self._first + len(parts)), np.int32)
        states[0, 0], oddity = REACHED | (1 << len(rows)) - 1, np.zeros(1, np.int32)
        self._trails = []
        for u in range(size):
            pairs = [(a, b) for a in shape.targets(u, 0) for b in shape.targets(u, 1) if a != b]
            tests = table([[("tests", u, j) for j, _ in s[0]] for s in self._splits])
            effects = list(zip(bits, tests.tolist()))
            states, trail = _choose(
                states,
                oddity,
                u,
                size,
                np.array([*zip(sides, bits, map(effects.index, effects))]),
                np.array(pairs),
                table([[("used", u)]])[0],
                table([[("visits", i, u)] for i in rows]),
                tests,
                table([[("arc", u, 0, a), ("arc", u, 1, b)] for a, b in pairs]),
                min(most, len(states) * len(sides) * len(pairs)),
            )
            if not len(states):
                raise TooLarge
            oddity = trail[:, 3].copy()
            self._trails.append((trail, pairs))

        bare = np.zeros((shape.classes, states.shape[1]), np.int32)
        bare[range(shape.classes), shape.leaves] = (1 << len(rows)) - 1
        self._states = states = np.vstack([states, bare])
        self.oddity = np.append(oddity, [0] * shape.classes)
        self.nodes = states[:, self._first - 1]
        at_leaves = states[:, shape.leaves]
        codes = np.ravel_multi_index(at_leaves.T[1:], [1 << len(rows)] * (shape.classes - 1))
        _, firsts, self.prediction = np.unique(codes, return_index=True, return_inverse=True)
        self.predictions = (at_leaves[firsts, :, None] >> np.array(rows) & 1).argmax(axis=1)

    def value(self, form):
        """The value of a form on each entry."""
        total, by_prediction = np.full(len(self.nodes), form.constant), 0 * self.predictions[:, 0]
        if part := structure(form):
            total += self._states[:, self._first + self._parts.index(part)]
        for (term, *index), weight in form.weights:
            if term == "uses":
                total += weight * (self._states[:, self._first - 2] >> index[0] & 1)
            elif term == "predicts":
                by_prediction += weight * (self.predictions[:, index[0]] == index[1])
        return total + by_prediction[self.prediction]

    def drawing(self, at):
        """The least odd diagram of an entry."""
        if not self.nodes[at]:
            return Drawing({}, self.shape.size + int(self.predictions[self.prediction[at], 0]))
        nodes = {}
        for u, (trail, pairs) in reversed(list(enumerate(self._trails))):
            at, split, pair, _ = trail[at]
            if split >= 0:
                nodes[u] = (self._splits[split], *pairs[pair])
        return Drawing(dict(sorted(nodes.items())))


def structure(form):
    """The part of a form that the predictions alone do not settle."""
    return tuple(pair for pair in form.weights if pair[0][0] != "predicts")


_recent = {}


def outcomes(shape, forms=(), most=3_000_000):
    """The outcomes of a shape, on which any of these forms can be evaluated."""
    key = shape, tuple(sorted(set(filter(None, map(structure, forms)))))
    if key not in _recent:
        _recent[key] = Outcomes(*key, most)
        if len(_recent) > 8:
            del _recent[next(iter(_recent))]
    return _recent[key]
