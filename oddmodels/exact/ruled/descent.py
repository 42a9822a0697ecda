"""The kernel that goes through the diagrams of one shape, layer by layer and best first."""

from __future__ import annotations

from typing import Any

from oddmodels.exact.ruled.bounds import OPTION, admit, exceeds, first_lane, use_of, walk
from oddmodels.exact.ruled.workspace import FOUND, NO_IDLE, PASS_THROUGH, Workspace, notify, work
from warmstart.kernels import inner, kernel
from warmstart.native.lanes import LANES, load, splat, store


@inner
def _route(s: Workspace, above: int, v: int) -> Any:
    """Send the rows from the layer of `above` to that of `v`, and give the cost at the leaves."""
    cost = splat(0)
    for row in range(s.rows):
        u = s.at[above, row]
        if u >= 0:
            side = int(s.rank[s.chosen[u, 0], row] >= s.chosen[u, 1])
            u = s.child[u, side] if s.child[u, side] >= 0 else ~s.chosen[u, 2 + side]
        s.at[v, row] = u
        if u < 0:
            cost = cost + load(s.cost, LANES * (row * s.classes + ~u))
    work(s, 3 * s.rows)
    return cost


@inner
def _charge(s: Workspace, v: int, choice: int) -> Any:
    """Add a choice to the rows' load at node `v`, and give its vector."""
    for r in range(len(s.slack)):
        s.load[v, r] += s.choice_excess[choice, r]
    return load(s.choice, LANES * choice)


@inner
def _overloaded(s: Workspace, v: int) -> bool:
    work(s, 10 + 2 * len(s.slack))
    over = False
    for r in range(len(s.slack)):
        over |= s.load[v, r] > s.slack[r]
    return over


@inner
def _charge_visits(s: Workspace, v: int) -> Any:
    """Add who does and who does not visit the layer that starts at `v`."""
    vector = splat(0)
    for u in range(v, s.layer_end[v]):
        for row in range(s.rows):
            choice = 2 * (u * s.rows + row) + (s.at[v, row] == u)
            vector = vector + load(s.visit, LANES * choice)
            for j in range(len(s.visit_rows)):
                s.load[v, s.visit_rows[j]] += s.visit_excess[choice, j]
        work(s, s.rows * (2 + len(s.visit_rows)))
    return vector


@inner
def _finish(s: Workspace, v: int) -> None:
    """Check a whole diagram against every row."""
    for f in range(s.features):
        if not s.tested[f]:
            _charge(s, v, s.first_use + 2 * f)
    for row in range(s.rows):
        choice = row * s.classes + ~s.at[v, row]
        for j in range(len(s.cost_rows)):
            s.load[v, s.cost_rows[j]] += s.cost_excess[choice, j]
    work(s, s.rows * len(s.cost_rows) + s.features * len(s.slack))
    if not _overloaded(s, v):
        notify(s, FOUND)


@inner
def _gather(s: Workspace, v: int, u: int) -> tuple[int, int, int, int]:
    """The rows at node `u` of the layer that starts at `v`, as `walk` takes them."""
    start, count, one, other = len(s.order) - s.rows - 1, 0, 0, 0
    for row in range(s.rows):
        here = s.at[v, row] == u
        s.order[start + count] = row
        count, one, other = count + here, one + here * s.mark[row, 0], other + here * s.mark[row, 1]
    work(s, s.rows)
    return start, count, one, other


@inner
def _sort(values: Any) -> None:
    """Shell's sort, which needs no memory."""
    gap = 1
    while 9 * gap < len(values):
        gap = 3 * gap + 1
    while gap:
        for i in range(gap, len(values)):
            value, j = values[i], i
            while j >= gap and values[j - gap] > value:
                values[j] = values[j - gap]
                j -= gap
            values[j] = value
        gap //= 3


@inner
def _open_layer(s: Workspace, v: int, room: Any) -> bool:
    """List the options of each node of the layer that starts at `v`. False if one has none."""
    end = s.layer_end[v]
    admit(s, v, s.features, 0)
    admit(s, v, s.features, 1)
    store(s.floor, LANES * v, splat(0))
    for u in range(end - 1, v - 1 if end - v > 1 else v, -1):
        floor = walk(s, 1, u, _gather(s, v, u), room, -1)
        store(s.floor, LANES * u, floor)
        room = room - floor
        if exceeds(splat(0), room):
            return False
    for u in range(v, end):
        rows, room = _gather(s, v, u), room + load(s.floor, LANES * u)
        if rows[1] == 0 and (s.idle == NO_IDLE or s.idle == PASS_THROUGH):
            return False
        s.listed[u] = 0
        floor = walk(s, 1, u, rows, room, v)
        if s.listed[u] == 0:
            return False
        store(s.floor, LANES * u, floor)
        room = room - floor
    for u in range(v, end):
        _sort(s.ranking[u, : s.listed[u]])
        work(s, 50 * s.listed[u])
    return True


@inner
def _descend(s: Workspace, v: int, layer: int, fixed: Any, placed: Any) -> int:
    """
    Decide node `v` and all after it. `layer` is the first node of the layer of the one before.

    `fixed` is the vector of all choices but the predictions. `placed` bounds what the rows cost
    that have reached a leaf or a decided node of the layer.
    """
    if v == 0 or v == s.layer_end[layer]:
        placed, layer = _route(s, layer, v) if v else placed, v
        if v == len(s.child):
            _finish(s, v)
            return 0
        if len(s.visit):
            fixed = fixed + _charge_visits(s, v)
        if _overloaded(s, v) or not _open_layer(s, v, load(s.room, 0) - fixed - placed):
            return 0
    others = fixed + placed
    for u in range(v + 1, s.layer_end[v]):
        others = others + load(s.floor, LANES * u)

    for entry in s.ranking[v, : s.listed[v]]:
        room = load(s.room, 0) - others
        work(s, 3)
        if s.halted or entry & ~OPTION > first_lane(room):
            break
        option = v * s.ranking.shape[1] + (entry & OPTION)
        bound = load(s.option_bounds, LANES * option)
        if exceeds(bound, room):
            continue
        for j in range(4):
            s.chosen[v, j] = s.options[option, j]
        for r in range(len(s.slack)):
            s.load[v + 1, r] = s.load[v, r]
        f = s.chosen[v, 0]
        added = _charge(s, v + 1, v * (s.features + 1) + f)
        if use_of(s, f) >= 0:
            added = added + _charge(s, v + 1, use_of(s, f))
        for side in range(2):
            if s.child[v, side] < 0:
                arc = s.first_arc + (2 * v + side) * s.classes + s.chosen[v, 2 + side]
                added = added + _charge(s, v + 1, arc)
        if not _overloaded(s, v + 1) and not exceeds(bound + added, room):
            s.tested[f] += 1
            _descend(s, v + 1, layer, fixed + added, placed + bound)
            s.tested[f] -= 1
    return 0


@kernel
def descend(s: Workspace) -> None:
    """Tell the listener of every diagram of the shape that meets all rows."""
    s.load[0] = 0.0
    _descend(s, 0, 0, splat(0), splat(0))
