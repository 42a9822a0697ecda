"""
Fitting a node on the true objective and fines, which is many times slower than `refit`.

`refit` sees rules only through prices. So it never proposes a split that is best at no price: one
that fills what room a rule leaves, or gives the wrong label to just enough rows. Nor does it see
what a feature or a longer path costs.
"""

from __future__ import annotations

import math

from warmstart.kernels import inner
from warmstart.native.stream import below, uniform
from warmstart.scoring.evaluator import fines
from warmstart.search.rules import Rules, charge_diagram
from warmstart.search.state import TARGET, Annealing
from warmstart.search.table import set_split

_TRIALS = 16


@inner
def turn_round(s: Annealing, u: int) -> None:
    """Exchange the node's arcs."""
    s.nodes[u, TARGET], s.nodes[u, TARGET + 1] = s.nodes[u, TARGET + 1], s.nodes[u, TARGET]


@inner
def audition(s: Annealing, r: Rules, u: int) -> None:
    """Give node `u` the best of a constant split and some tabulated ones, each either way round."""
    stride = (s.candidates + _TRIALS - 1) // _TRIALS
    least, feature, cut, flips, chosen_at = math.inf, -1, 0, 0, 0
    first = below(s.random, stride)
    for c in range(first - stride, s.candidates, stride):
        j, at = (s.feature_of[c], s.cut_of[c]) if c >= 0 else (-1, s.rows * below(s.random, 2))
        set_split(s, u, j, at)
        for _ in range(2):
            turn_round(s, u)
            flips += 1
            noise = s.temperature * math.log(-math.log(uniform(s.random)))
            score = charge_diagram(s, r) + fines(r) + noise
            if score < least:
                least, feature, cut, chosen_at = score, j, at, flips
    set_split(s, u, feature, cut)
    if chosen_at & 1:
        turn_round(s, u)
