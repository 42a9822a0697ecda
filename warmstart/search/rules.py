"""
A problem's rules as a penalty, whose weights rise while a row is broken and fall while it holds.

The weights also price the rows' `predicts` coefficients into the costs by which splits are
proposed, as Lagrange multipliers would, so proposals lean towards meeting the rules.
"""

from __future__ import annotations

from formulations.core.rule_rows import TOLERANCE
from warmstart.kernels import inner
from warmstart.native.lanes import lowest_bit, popcount
from warmstart.native.stream import below, uniform
from warmstart.native.struct import Floats, Ints, Ints2, Struct
from warmstart.search.graph import flow_down
from warmstart.search.moves import shake
from warmstart.search.state import BITS, FEATURE, SEAT, TARGET, State

ROW, WORD, MASK = range(3)
_RISE, _FALL = 1.12, 0.95


class Rules(Struct):
    """
    Coefficients are grouped by *key*: a class, then for each place its visits and its use, then a
    feature, then a place and a feature. An entry adds its value to a row for each bit that its
    mask shares with one word of the key's set of rows.
    """

    start: Ints  # of each key's entries
    entries: Ints2
    value: Floats
    upper: Floats
    scale: Floats  # the cost of breaking a row by 1, at weight 1
    margin: Floats  # what any breach counts as at least
    layer_start: Ints
    placed: int  # whether any rule names a place

    weight: Floats
    excess: Floats
    pull: Floats
    tested: Ints
    place_of: Ints
    holder: Ints  # the node at each place, or the one that it passes its rows to; 0 if empty
    best_holder: Ints
    passing: Ints2


@inner
def charge(r: Rules, key: int, sets: Ints2, which: int) -> int:
    """Add a key's entries to the rows, and count them."""
    entries = r.entries
    for e in range(r.start[key], r.start[key + 1]):
        shared = popcount(sets[which, entries[e, WORD]] & entries[e, MASK])
        r.excess[entries[e, ROW]] += r.value[e] * shared
    return 4 + 2 * (r.start[key + 1] - r.start[key])


@inner
def charge_places(s: State, r: Rules) -> None:
    """Seat the nodes, then the pass-through nodes, and charge each place."""
    nodes, holder, places = s.nodes, r.holder, len(r.holder)
    features = len(s.order)
    for place in range(places):
        holder[place] = 0
    r.place_of[s.classes] = -1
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
            for w in range(s.words):
                r.passing[0, w] = s.reach[v, w] if real else 0
            for before in range(1, 1 if real else at):
                u = s.sequence[before]
                for side in range(2):
                    if nodes[u, TARGET + side] == v and s.layer[u] < level:
                        for w in range(s.words):
                            r.passing[0, w] |= s.reach[u, w] & (
                                s.bits[nodes[u, BITS], w] ^ side - 1
                            )
            s.work += charge(r, s.classes + 2 * place, r.passing, 0) + 20
            s.work += charge(r, s.classes + 2 * place + 1, s.reach, s.classes)
            key = s.classes + 2 * places + (place + 1) * features + nodes[v, FEATURE]
            if real and nodes[v, FEATURE] >= 0 and key + 1 < len(r.start):
                s.work += charge(r, key, s.reach, s.classes)


@inner
def penalty(s: State, r: Rules) -> float:
    """What the broken rows cost; 0 if there are none."""
    if not s.weighted:
        flow_down(s, s.count)
    for row in range(len(r.upper)):
        r.excess[row] = -r.upper[row]
    for k in range(s.classes):
        s.work += charge(r, k, s.reach, k)
    for at in range(1, s.count):
        r.tested[s.nodes[s.sequence[at], FEATURE]] = 0
    for at in range(1, s.count):
        j = s.nodes[s.sequence[at], FEATURE]
        if j >= 0 and not r.tested[j]:
            r.tested[j] = 1
            s.work += charge(r, s.classes + 2 * len(r.holder) + j, s.reach, s.classes)
    if r.placed:
        charge_places(s, r)
    cost = 0.0
    for row in range(len(r.upper)):
        if r.excess[row] > TOLERANCE:
            cost += r.weight[row] * r.scale[row] * (r.excess[row] + r.margin[row])
    s.work += 2 * len(r.upper)
    return cost


@inner
def adapt(s: State, r: Rules) -> None:
    """Update the weights from the diagram last charged, and draw new costs for the proposals."""
    for row in range(len(r.upper)):
        factor = _RISE if r.excess[row] > TOLERANCE else _FALL
        r.weight[row] = min(max(r.weight[row] * factor, 0.02), 10.0 * s.rows)
        r.pull[row] = r.weight[row] * r.scale[row] * uniform(s.random) * 1.2
    if r.start[s.classes] == 0:
        return
    for k in range(s.classes):
        for i in range(s.rows):
            s.guide[i, k] = s.regret[i, k]
        for e in range(r.start[k], r.start[k + 1]):
            rest, price = r.entries[e, MASK], r.pull[r.entries[e, ROW]] * r.value[e]
            s.work += 2 * popcount(rest)
            while rest:
                s.guide[64 * r.entries[e, WORD] + lowest_bit(rest), k] += price
                rest &= rest - 1
    s.work += s.rows * s.classes


@inner
def unsettle(s: State) -> None:
    """Add to a move what only a rule can make worthwhile: another seat, or a blind new node."""
    s.nodes[s.classes + 1 + below(s.random, s.top - s.classes), SEAT] = below(s.random, 4096)
    if s.todos and s.nodes[s.todo[0], FEATURE] < 0:
        shake(s, s.todo[0])
        s.todos = 0
