"""From a problem to the arrays that the kernels read."""

from __future__ import annotations

import functools

import numpy as np

from formulations.core import Problem
from formulations.core.ranks import Ranks
from formulations.runtime.effort import Spend
from warmstart.native.lanes import LANES, aligned
from warmstart.native.stream import stream
from warmstart.scoring.tables import equip
from warmstart.search.rules import Rules
from warmstart.search.state import COLUMNS, NOISE, PRECISION, Annealing
from warmstart.search.table import tabulate
from warmstart.steering import regrets, steering_costs

_SHARED = ("table", "feature_of", "cut_of", "span", "candidates")
_BLOCK = 200_000  # values tabulated between two calls of `spend`


@functools.cache
def _noise() -> np.ndarray:
    """Gumbel noise in units of 1/256, to be added to a loss."""
    quantiles = np.random.default_rng(0).permutation(NOISE + LANES) + 0.5
    return np.rint(256 * (10 + np.log(-np.log(quantiles / len(quantiles))))).astype(np.int64)


def _bitsets(members: np.ndarray, stride: int) -> np.ndarray:
    sets = aligned(len(members), stride)
    packed = np.packbits(members, axis=1, bitorder="little")
    sets.view(np.uint8)[:, : packed.shape[1]] = packed
    return sets


def make_states(
    problem: Problem,
    ranks: Ranks,
    usable: np.ndarray,
    bins: int,
    seed: int,
    count: int,
    spend: Spend,
) -> list[Annealing]:
    """The states of `count` searches that share one table."""
    regret, floor = regrets(steering_costs(problem))
    states = [_state(problem, ranks, regret, floor) for _ in range(count)]
    for index, s in enumerate(states):
        s.usable, s.random = usable, stream(seed, index)

    s, (rows, features) = states[0], problem.X.shape
    s.bins = min(rows, bins)
    room = (len(usable) * (s.bins + 2) // LANES + 1) * LANES
    s.table = aligned(room * s.words)
    # What pads the last block reads as a constant split, whose feature -1 has the spare span.
    s.feature_of, s.cut_of = np.full(room, -1), np.full(room, rows)
    s.span = np.zeros((features + 1, 3), dtype=np.int64)
    step = max(1, _BLOCK // rows)
    for begin in range(0, len(usable), step):
        spend(8 * rows * min(step, len(usable)))
        tabulate(s, begin, min(begin + step, len(usable)))
    s.candidates = max(s.candidates, 1)
    for other in states[1:]:
        for name in _SHARED:
            setattr(other, name, getattr(s, name))
    return states


def make_rules(problem: Problem, states: list[Annealing]) -> list[Rules]:
    """The evaluator of each search."""
    made, places = [Rules() for _ in states], len(problem.skeleton.nodes)
    equip(made, problem, states[0].error_cost)
    for r, s in zip(made, states):
        r.layer_start = np.array([*(layer.start for layer in problem.skeleton.layers), places])
        r.placed = bool(problem.terms - {"predicts", "uses"})
        r.tested, r.place_of = np.zeros(len(problem.features) + 1), np.zeros(len(s.nodes))
        r.holder, r.best_holder = np.zeros((2, places), dtype=np.int64)
        r.passing = np.zeros((1, s.words))
    return made


def _state(problem: Problem, ranks: Ranks, regret: np.ndarray, floor: float) -> Annealing:
    skeleton, (rows, classes) = problem.skeleton, regret.shape
    s = Annealing()
    s.rows, s.classes, s.words = rows, classes, -(-rows // 64)
    s.stride = stride = -(-s.words // LANES) * LANES
    s.order, s.first, s.noise = ranks.order, ranks.first, _noise()
    s.widths, s.is_tree = np.array(skeleton.widths), skeleton.is_tree
    s.layer_cost = problem.node_cost[[layer.start for layer in skeleton.layers]]

    # Sums of coefficients leave rounding errors, which must not pass for unequal costs.
    most, pieces = regret.max(), problem.pieces
    wrong = regret > 1e-14 * most * bool(pieces)
    s.regret, s.right, s.floor = regret, _bitsets(~wrong.T, stride), floor
    mistakes = np.count_nonzero(wrong)
    s.error_cost = regret.sum() / mistakes if mistakes else 1 / rows
    fixed = pieces is None or (len(pieces) == 1 and pieces.is_linear)
    s.steered = "predicts" in (problem.rule_rows.matrices if fixed else problem.terms)
    s.weighted = bool(s.steered or np.count_nonzero(regret >= most * (1 - 1e-13)) < mistakes)
    s.focus = 0.4 if problem.terms & {"tests", "uses"} else 0.0
    s.guide = regret.copy() if s.steered else regret

    targets = classes + len(skeleton.nodes) + 3
    s.nodes, s.kept, s.round_best, s.best = aligned(4, targets, COLUMNS)
    s.bits, s.reach = aligned(2 * targets, stride), aligned(targets, stride)
    s.reach[classes] = everyone = _bitsets(np.ones((1, rows), dtype=bool), stride)[0]
    s.planes = planes = (classes - 1).bit_length() if s.weighted else 1
    s.outcome = aligned(targets * planes, stride)
    if s.weighted:
        digits = np.arange(classes)[:, None] >> np.arange(planes) & 1
        s.outcome[: classes * planes] = digits.reshape(-1, 1) * everyone
    else:
        s.outcome[:classes] = s.right
    s.care, s.want, s.stake = aligned(PRECISION + 1, stride), aligned(stride), np.zeros(rows)
    s.sequence, s.kept_sequence = np.full((2, targets), classes)
    s.layer, s.kept_layer, s.highest, s.waiting = np.full((4, targets), -1)
    s.load, s.todo = np.zeros(skeleton.depth, dtype=np.int64), np.zeros(8, dtype=np.int64)
    return s
