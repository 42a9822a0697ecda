"""Kernels that bring the rows to a layer, check it against the rules and list its options."""

from __future__ import annotations

from typing import Any

from oddmodels.exact.ruled.bounds import admit, exceeds, walk
from oddmodels.exact.ruled.workspace import (
    ENDLESS,
    FEATURE,
    FOUND,
    LEAVES,
    PASS_THROUGH,
    THRESHOLD,
    RuledWorkspace,
    notify,
    work,
)
from warmstart.kernels import inner
from warmstart.native.lanes import LANES, load, splat, store

#: In place of a node: the row's way depends on a threshold that is still open.
_UNSURE = ENDLESS


@inner
def route(s: RuledWorkspace, above: int, v: int) -> Any:
    """Send the rows from the layer of `above` to that of `v`, and give the cost at the leaves."""
    source, to, cost = s.at[above], s.at[v], splat(0)
    for row in range(s.rows):
        to[row] = source[row]
    for u in range(above, v):
        rank, least, most = s.rank[s.chosen[u, FEATURE]], s.chosen[u, THRESHOLD], s.highest[u]
        low = s.child[u, 0] if s.child[u, 0] >= 0 else ~s.chosen[u, LEAVES]
        high = s.child[u, 1] if s.child[u, 1] >= 0 else ~s.chosen[u, LEAVES + 1]
        for row in range(s.rows):
            target = low if rank[row] < least else high if rank[row] >= most else _UNSURE
            to[row] = target if source[row] == u else to[row]
    for row in range(s.rows):
        if to[row] < 0:
            cost = cost + load(s.cost, LANES * (row * s.classes + ~to[row]))
    work(s, s.rows * (2 + v - above))
    return cost


@inner
def charge(s: RuledWorkspace, into: int, choice: int) -> Any:
    """Add a choice to one of the loads, and give its vector."""
    for r in range(len(s.slack)):
        s.load[into, r] += s.choice_excess[choice, r]
    return load(s.choice, LANES * choice)


@inner
def overloaded(s: RuledWorkspace, which: int) -> bool:
    """Whether one of the loads breaks a row."""
    work(s, 10 + 2 * len(s.slack))
    over = False
    for r in range(len(s.slack)):
        over |= s.load[which, r] > s.slack[r]
    return over


@inner
def charge_visits(s: RuledWorkspace, v: int) -> Any:
    """Add who surely does and does not visit the layer that starts at `v`."""
    vector, at = splat(0), s.at[v]
    for u in range(v, s.layer_end[v]):
        first = 2 * u * s.rows
        for j in range(len(s.visit_rows)):
            if s.reads_visits[u, j]:
                excess, total = s.visit_excess[j, first:], 0.0
                for row in range(s.rows):
                    total += excess[2 * row + (at[row] == u)] * (at[row] != _UNSURE)
                s.load[v, s.visit_rows[j]] += total
                work(s, s.rows)
        for row in range(s.rows if len(s.visit) else 0):
            if at[row] != _UNSURE:
                vector = vector + load(s.visit, LANES * (first + 2 * row + (at[row] == u)))
    return vector


@inner
def _mix(mark: int, word: int, factor: int) -> int:
    mark = (mark ^ word ^ word >> 32) * factor
    return mark ^ (mark >> 29 & 2**35 - 1)


@inner
def is_repeat(s: RuledWorkspace, v: int) -> bool:
    """Whether node `v` was reached before with the same places of rows, load and features."""
    one = other = s.shape_key + v
    for row in range(s.rows):
        one, other = one + s.at[v, row] * s.mark[row, 0], other + s.at[v, row] * s.mark[row, 1]
    for f in range(s.features if s.reads_uses else 0):
        key = s.feature_key[f] if s.tested[f] else 0
        one, other = one + key, other + key
    for bits in s.load_bits[v]:
        one, other = _mix(one, bits, 0x2545F4914F6CDD1D), _mix(other, bits, 0x5851F42D4C957F2D)
    seen = s.seen[one & (len(s.seen) - 1)]
    known = seen[0] == one and seen[1] == other
    seen[0], seen[1] = one, other
    work(s, 50 + s.rows + 3 * len(s.slack))
    return known


@inner
def finish(s: RuledWorkspace, v: int) -> None:
    """Check a whole diagram against every row, and report it if it meets them."""
    for f in range(s.features):
        if not s.tested[f]:
            charge(s, v, s.first_use + 2 * f)
    for row in range(s.rows):
        choice = row * s.classes + ~s.at[v, row]
        for j in range(len(s.cost_rows)):
            s.load[v, s.cost_rows[j]] += s.cost_excess[choice, j]
    work(s, s.rows * len(s.cost_rows) + s.features * len(s.slack))
    if not overloaded(s, v) and not is_repeat(s, v):
        notify(s, FOUND)


@inner
def _gather(s: RuledWorkspace, v: int, u: int) -> tuple[int, int, int, int]:
    """The rows at node `u` of the layer that starts at `v`, as `walk` takes them."""
    start, count, one, other = len(s.order) - s.rows - 1, 0, 0, 0
    into, at, mark = s.order[start:], s.at[v], s.mark
    for row in range(s.rows):
        here = at[row] == u
        into[count] = row
        count, one, other = count + here, one + here * mark[row, 0], other + here * mark[row, 1]
    work(s, s.rows)
    return start, count, one, other


@inner
def bound_layer(s: RuledWorkspace, v: int, first: int, room: Any) -> Any:
    """Set the floors of the layer that starts at `v`, from node `first` on. Gives the room left."""
    admit(s, v, s.features, 1)
    store(s.floor, LANES * v, splat(0))
    for u in range(first, s.layer_end[v]):
        if not exceeds(splat(0), room):
            floor = walk(s, 1, u, _gather(s, v, u), room, -1)
            store(s.floor, LANES * u, floor)
            room = room - floor
    return room


@inner
def list_layer(s: RuledWorkspace, v: int, room: Any) -> bool:
    """List the options of a layer's nodes, given the room above their floors. False if none."""
    admit(s, v, s.features, 0)
    for u in range(v, s.layer_end[v]):
        rows, room = _gather(s, v, u), room + load(s.floor, LANES * u)
        if rows[1] == 0 and s.idle <= PASS_THROUGH:
            return False
        s.listed[u] = 0
        floor = walk(s, 1, u, rows, room, v)
        if s.listed[u] == 0:
            return False
        store(s.floor, LANES * u, floor)
        room = room - floor
    return True
