"""
Whether the convex hulls of two sets of points meet, decided without rounding.

Every float is a fraction, so the points can be scaled to whole numbers, on which Python computes
exactly. `signs` is -1 for the points of one set and 1 for the other. The hulls meet exactly if::

    sum(share[i] * signs[i] * (points[i], 1)) == 0,  sum(share) == 1,  share >= 0

has a solution. Otherwise a plane divides the sets. Floats only ever make guesses here.
"""

from __future__ import annotations

from dataclasses import dataclass
from fractions import Fraction

import numpy as np

#: The most work for one question, in products of machine words: a few seconds.
_MOST_WORK = 2e9
#: What Python spends on any operation, however short the numbers are, in the same unit.
_OVERHEAD = 40
#: Up to this many points, elimination is quicker than checking an approximate inverse.
_FEW = 10


@dataclass(frozen=True, eq=False)
class Verdict:
    """
    What is certain about two sets. Both fields are None if deciding would take too long.

    Attributes
    ----------
    overlap
        The indices of at most p + 2 points whose hulls meet.
    normal
        The direction of a plane that divides the sets, rounded to floats.
    """

    overlap: np.ndarray | None = None
    normal: np.ndarray | None = None


def hulls_meet(points: np.ndarray, signs: np.ndarray) -> bool:
    """
    Whether the hulls certainly meet. This is the quick test for the few points of an LP's vertex.

    It may miss an overlap if the points have more than one affine dependence. `decide` does not.
    """
    if abs(signs.sum()) == len(signs) or len(points) > points.shape[1] + 2:
        return False
    system = _equations(points, signs)[0]
    is_square = len(system) == len(points)
    return (is_square and len(points) > _FEW and _is_enclosed(system)) or _eliminates(system[:-1])


def decide(points: np.ndarray, signs: np.ndarray, likely: np.ndarray) -> Verdict:
    """
    Find an overlap or the widest plane, by the simplex method in whole numbers.

    It minimises the weighted amounts by which the equations are missed. If some amount remains,
    the dual solution is the plane. The points with the indices `likely` are tried first.
    """
    system, units = _equations(points, signs)
    height, count = system.shape
    lengths = _bit_lengths(system)
    penalty = np.array([1 << max(lengths) - length for length in lengths], dtype=object)
    identity = np.eye(height, dtype=int).astype(object)
    columns = np.hstack([identity, -identity, system])
    cost = np.concatenate([penalty, penalty, np.zeros(count, dtype=object)])
    first = np.concatenate([np.arange(2 * height), 2 * height + likely])

    # The inverse of the basis is `inverse / scale`. Its last column is the basic solution.
    basis, inverse, scale, work = np.arange(height), identity, 1, 0.0
    while work < _MOST_WORK:
        dual = cost[basis] @ inverse
        if dual[-1] == 0:
            return Verdict(overlap=np.sort(basis[inverse[:, -1] > 0]) - 2 * height)
        for among in (first, np.arange(len(cost))):
            reduced = cost[among] * scale - dual @ columns[:, among]
            work += height * len(among) * _work(scale.bit_length(), max(lengths))
            if reduced.min() < 0:
                break
        else:
            return Verdict(normal=_normal(dual, units, points.shape[1]))
        entering = among[reduced.argmin()]
        step = inverse @ columns[:, entering]
        leaving = _leaving(inverse, step)
        pivoted = (inverse * step[leaving] - np.outer(step, inverse[leaving])) // scale
        pivoted[leaving], basis[leaving] = inverse[leaving], entering
        inverse, scale = pivoted, step[leaving]
        work += 4 * height**2 * _work(scale.bit_length(), scale.bit_length())
    return Verdict()


def _equations(points: np.ndarray, signs: np.ndarray) -> tuple[np.ndarray, dict[int, Fraction]]:
    """The system in small whole numbers, and the unit of each feature that is not constant."""
    equations, units = [], {}
    for j in np.flatnonzero((points != points[0]).any(axis=0)).tolist():
        ratios = [value.as_integer_ratio() for value in points[:, j].tolist()]
        common = max(below for _, below in ratios)  # all are powers of two
        whole = np.array([above * (common // below) for above, below in ratios], dtype=object)
        whole -= whole[0]
        divisor = np.gcd.reduce(whole)
        equations.append(whole // divisor)
        units[j] = Fraction(divisor, common)
    ones = np.ones(len(points), dtype=object)
    return np.vstack([np.vstack([*equations, ones]) * signs.astype(int), ones]), units


def _eliminates(homogeneous: np.ndarray) -> bool:
    """Whether Bareiss's elimination leads to a solution that is not zero and nowhere negative."""
    rest = homogeneous[np.argsort(_bit_lengths(homogeneous), kind="stable")]
    pivots, scale, work = [], 1, 0.0
    while len(candidates := np.flatnonzero(rest[:, 0])):
        work += 4 * rest.size * _work(scale.bit_length(), scale.bit_length())
        if rest.shape[1] == 1 or work > _MOST_WORK:
            return False
        pivot, rest = rest[candidates[0]], np.delete(rest, candidates[0], axis=0)
        rest = (rest[:, 1:] * pivot[0] - np.outer(rest[:, 0], pivot[1:])) // scale
        pivots.append(pivot)
        scale = pivot[0]
    shares = [abs(scale)]  # by Cramer's rule, this makes the others whole
    for pivot in reversed(pivots):
        shares.insert(0, -sum(a * share for a, share in zip(pivot[1:], shares)) // pivot[0])
    return min(shares) >= 0


def _is_enclosed(system: np.ndarray) -> bool:
    """
    Whether an approximate inverse R proves that the solution x of a square system A is positive.

    If ``RA = I - E`` and ``|E| < 1`` in the maximum norm, then x differs from R's last column r by
    at most ``|r| |E| / (1 - |E|)``. The numbers stay short, which in elimination they do not.
    """
    lengths = _bit_lengths(system)
    longest, size = max(lengths), len(system)
    if size**3 * _work(128, longest) > _MOST_WORK:
        return False
    level = system * np.array([[1 << longest - length] for length in lengths], dtype=object)
    try:
        guess = np.linalg.inv((level / (1 << longest)).astype(float))
    except np.linalg.LinAlgError:
        return False
    if not np.abs(guess).max() < 1e18:
        return False
    inverse = np.array([list(map(int, row)) for row in (guess * 2.0**60).tolist()], dtype=object)
    one = 1 << longest + 60
    error = np.abs(inverse @ level - np.eye(size, dtype=int).astype(object) * one).sum(axis=1).max()
    shares = inverse[:, -1]
    return bool(error < one and shares.min() * (one - error) > np.abs(shares).max() * error)


def _leaving(inverse: np.ndarray, step: np.ndarray) -> int:
    """The ratio test. Ties are broken lexicographically, which rules out cycling."""
    tied = np.flatnonzero(step > 0).tolist()
    for column in inverse.T[::-1]:
        least = tied[0]
        for i in tied:
            least = i if column[i] * step[least] < column[least] * step[i] else least
        tied = [i for i in tied if column[i] * step[least] == column[least] * step[i]]
        if len(tied) == 1:
            break
    return tied[0]


def _normal(dual: np.ndarray, units: dict[int, Fraction], width: int) -> np.ndarray:
    """The dual solution as weights on the raw features, the largest of size 1."""
    weights = [-value / unit for value, unit in zip(dual, units.values())]
    largest, normal = max(map(abs, weights), default=0) or 1, np.zeros(width)
    normal[list(units)] = [float(weight / largest) for weight in weights]
    return normal


def _bit_lengths(system: np.ndarray) -> list[int]:
    return [largest.bit_length() for largest in np.abs(system).max(axis=1)]


def _work(bits: int, other_bits: int) -> float:
    """That of one product. Python's words have 30 bits."""
    return _OVERHEAD + bits * other_bits / 900
