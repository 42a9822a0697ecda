"""Charging a diagram's terms to the evaluator, and letting its weights steer the proposals."""

from __future__ import annotations

from warmstart.kernels import inner
from warmstart.native.lanes import lowest_bit, popcount
from warmstart.native.stream import below, uniform
from warmstart.native.struct import Ints, Ints2
from warmstart.scoring.evaluator import (
    ARC,
    FORM,
    MASK,
    PREDICTS,
    TESTS,
    USED,
    USES,
    VISITS,
    WORD,
    Evaluator,
    charge,
    charge_arc,
    charge_set,
    clear,
    largest_piece,
    pull_piece,
    reweigh,
)
from warmstart.search.graph import flow_down, mismatch
from warmstart.search.moves import shake
from warmstart.search.state import BITS, FEATURE, SEAT, TARGET, Annealing

_RISE, _FALL = 1.12, 0.95


class Rules(Evaluator):
    """The evaluator, with the places in the skeleton that the free graph's nodes take."""

    layer_start: Ints
    placed: int  # whether any form names a place
    tested: Ints
    place_of: Ints
    holder: Ints  # the node at each place, or the one that it passes its rows to; 0 if empty
    best_holder: Ints
    passing: Ints2


@inner
def charge_visits(s: Annealing, r: Rules, place: int, at: int, level: int) -> None:
    """Charge the rows that the node at this position of the sequence has got by this layer."""
    nodes, v = s.nodes, s.sequence[at]
    real = level == s.layer[v]
    for w in range(s.words):
        r.passing[0, w] = s.reach[v, w] if real else 0
    for before in range(1, 1 if real else at):
        u = s.sequence[before]
        for side in range(2):
            if nodes[u, TARGET + side] == v and s.layer[u] < level:
                for w in range(s.words):
                    r.passing[0, w] |= s.reach[u, w] & (s.bits[nodes[u, BITS], w] ^ side - 1)
    s.work += charge_set(r, VISITS, place, r.passing, 0)


@inner
def charge_arcs(s: Annealing, r: Rules) -> None:
    """Charge the arcs of the seated nodes. A pass-through node is `Node.passing_to`."""
    for level in range(len(s.widths)):
        for place in range(r.layer_start[level], r.layer_start[level + 1]):
            v = r.holder[place]
            for side in range(2 if v else 0):
                end = s.nodes[v, TARGET + side] if s.layer[v] == level else v * (1 - side)
                if end < s.classes:
                    charge_arc(r, 2 * place + side, ~end)
                else:
                    child = r.first_child[2 * place + side] + s.classes
                    while r.holder[child] != end:
                        child += 1
                    charge_arc(r, 2 * place + side, child)
                s.work += 10


@inner
def charge_places(s: Annealing, r: Rules) -> None:
    """Seat the nodes, then the pass-through nodes, and charge each place."""
    nodes, holder = s.nodes, r.holder
    for place in range(len(holder)):
        holder[place] = 0
    for turn in range(2 * s.count):
        real, at = turn < s.count, turn % s.count
        v = s.sequence[at]
        for level in range(s.layer[v] if real else s.highest[v], (s.layer[v] + real) * (at > 0)):
            if level < 0:
                continue
            seat = nodes[v, SEAT] % s.widths[level]
            while holder[r.layer_start[level] + seat]:
                seat = (seat + 1) % s.widths[level]
            place = r.layer_start[level] + seat
            if s.is_tree:
                place = r.place_of[v] if level else 0
                for side in range(2):
                    r.place_of[nodes[v, TARGET + side]] = 2 * place + 1 + side
            holder[place] = v
            s.work += 30
            charge(r, USED, place, 1, 1.0)
            if real and nodes[v, FEATURE] >= 0:
                charge(r, TESTS, place * len(s.order) + nodes[v, FEATURE], 1, 1.0)
            if r.offset[VISITS] >= 0:
                charge_visits(s, r, place, at, level)
    if r.offset[ARC] >= 0:
        charge_arcs(s, r)


@inner
def charge_diagram(s: Annealing, r: Rules) -> float:
    """Bring the forms up to date, and return the objective without the node costs."""
    wrong = 0.0 if r.pieces else mismatch(s)
    if r.pieces or not s.weighted:
        flow_down(s, s.count)
    clear(r)
    for k in range(s.classes):
        s.work += charge_set(r, PREDICTS, k, s.reach, k)
    for at in range(1, s.count):
        r.tested[s.nodes[s.sequence[at], FEATURE]] = 0
    for at in range(1, s.count):
        j = s.nodes[s.sequence[at], FEATURE]
        if j >= 0 and not r.tested[j]:
            r.tested[j] = 1
            charge(r, USES, j, 1, 1.0)
    if r.placed:
        charge_places(s, r)
    s.work += 3 * len(r.load) + 6 * s.count
    return largest_piece(r) if r.pieces else wrong


@inner
def adapt(s: Annealing, r: Rules) -> None:
    """Update the weights from the diagram last charged, and draw new costs for the proposals."""
    reweigh(r, _RISE, _FALL, 0.02, 10.0 * s.rows)
    if not s.steered:
        return
    for row in range(r.rules):
        r.pull[row] = r.weight[row] * r.scale[row] * uniform(s.random) * 1.2
    for piece in range(r.rules, r.rules + r.pieces):
        pull_piece(r, piece, 0.7 + 0.6 * uniform(s.random))
    for k in range(s.classes):
        for i in range(s.rows):
            s.guide[i, k] = 0.0 if r.pieces else s.regret[i, k]
        slot = r.offset[PREDICTS] + k * s.words
        for e in range(r.start[slot], r.start[slot + s.words]):
            rest, price = r.entries[e, MASK], r.pull[r.entries[e, FORM]] * r.value[e]
            s.work += 2 * popcount(rest)
            while rest:
                s.guide[64 * r.entries[e, WORD] + lowest_bit(rest), k] += price
                rest &= rest - 1
    s.work += s.rows * s.classes


@inner
def unsettle(s: Annealing) -> None:
    """Add to a move what only a rule can make worthwhile: another seat, or a blind new node."""
    s.nodes[s.classes + 1 + below(s.random, s.top - s.classes), SEAT] = below(s.random, 4096)
    if s.todos and s.nodes[s.todo[0], FEATURE] < 0:
        shake(s, s.todo[0])
        s.todos = 0
