"""
The kernel that goes through the diagrams of one shape, layer by layer and best first.

The bounds of a layer's options ignore that their rows merge in the next layer. Where they do, each
node first takes a whole *run* of options that differ only in the threshold. The rows between its
thresholds are left out, and the runs are halved until the merged nodes rule them out.
"""

from __future__ import annotations

from typing import Any

from oddmodels.exact.ruled.bounds import OPTION, exceeds, first_lane, use_of
from oddmodels.exact.ruled.layers import (
    bound_layer,
    charge,
    charge_visits,
    finish,
    is_repeat,
    list_layer,
    overloaded,
    route,
)
from oddmodels.exact.ruled.workspace import (
    ENDLESS,
    FEATURE,
    LEAVES,
    LOW_ROWS,
    THRESHOLD,
    RuledWorkspace,
    work,
)
from warmstart.kernels import inner, kernel
from warmstart.native.lanes import LANES, load, smaller, splat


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
def _option(s: RuledWorkspace, v: int, position: int) -> int:
    return v * s.sequence.shape[1] + (s.sequence[v, position] & OPTION)


@inner
def _take(s: RuledWorkspace, v: int, first: int, last: int) -> Any:
    """Give node `v` the options between two positions, and return their least bound."""
    bound, one, other = splat(ENDLESS), _option(s, v, first), _option(s, v, last)
    for position in range(first, last + 1):
        bound = smaller(bound, load(s.option_bounds, LANES * _option(s, v, position)))
    for j in range(LOW_ROWS):
        s.chosen[v, j] = s.options[one, j]
    s.chosen[v, LOW_ROWS] = s.options[other, LOW_ROWS] - s.options[one, LOW_ROWS]
    s.highest[v], s.span[v, 0], s.span[v, 1] = s.options[other, THRESHOLD], first, last
    work(s, 10 + 2 * (last - first))
    return bound


@inner
def _form_runs(s: RuledWorkspace, v: int) -> None:
    """Divide a node's options into runs, and rank those by their bounds."""
    count, sequence, runs = s.listed[v], s.sequence[v], 0
    if s.joins[v]:
        _sort(sequence[:count])
    first = 0
    for last in range(count):
        ends = last + 1 == count or not s.joins[v]
        if ends or (sequence[last] >> 24) // (s.rows + 1) != (sequence[last + 1] >> 24) // (
            s.rows + 1
        ):
            s.ranking[v, runs] = first_lane(_take(s, v, first, last)) & ~OPTION | first
            s.run_end[v, first] = last
            runs, first = runs + 1, last + 1
    s.listed[v] = runs
    _sort(s.ranking[v, :runs])
    work(s, 50 * count)


@inner
def _charge_option(s: RuledWorkspace, v: int, into: int) -> Any:
    """Set a load to that of node `v` with what it has chosen, and give that choice's vector."""
    for r in range(len(s.slack)):
        s.load[into, r] = s.load[v, r]
    f = s.chosen[v, FEATURE]
    added = charge(s, into, v * (s.features + 1) + f)
    if use_of(s, f) >= 0:
        added = added + charge(s, into, use_of(s, f))
    for side in range(2):
        if s.child[v, side] < 0:
            arc = s.first_arc + (2 * v + side) * s.classes + s.chosen[v, LEAVES + side]
            added = added + charge(s, into, arc)
    return added


@inner
def _descend(s: RuledWorkspace, v: int, layer: int, fixed: Any, placed: Any) -> int:
    """
    Decide node `v` and all after it. `layer` is the first node of the layer of the one before.

    `fixed` is the vector of all choices but the predictions. `placed` bounds what the rows cost
    that have reached a leaf or a decided node of the layer.
    """
    size = len(s.child)
    for r in range(len(s.slack)):
        s.load[v, r] = s.load[size + 1 + v, r]
    if v == 0 or v == s.layer_end[layer]:
        at_leaves = route(s, layer, v) if v else placed
        if v == size:
            finish(s, v)
            return 0
        widest = layer
        for u in range(layer, v):
            widest = u if s.chosen[u, LOW_ROWS] > s.chosen[widest, LOW_ROWS] else widest
        is_open = v > 0 and s.chosen[widest, LOW_ROWS] > 0
        visited = fixed + charge_visits(s, v)
        if overloaded(s, v):
            return 0
        first = v if is_open or s.merged[v] or s.layer_end[v] > v + 1 else v + 1
        room = bound_layer(s, v, first, load(s.room, 0) - visited - at_leaves)
        if exceeds(splat(0), room):
            return 0
        if is_open:
            first, last = s.span[widest, 0], s.span[widest, 1]
            others, middle = placed - _take(s, widest, first, last), (first + last) // 2
            for a, b in ((first, middle), (middle + 1, last)):
                placed = others + _take(s, widest, a, b)
                if not s.halted and not exceeds(fixed + placed, load(s.room, 0)):
                    _descend(s, v, layer, fixed, placed)
            _take(s, widest, first, last)
            return 0
        if is_repeat(s, v) or not list_layer(s, v, room):
            return 0
        for u in range(v, s.layer_end[v]):
            _form_runs(s, u)
        layer, fixed, placed = v, visited, at_leaves

    others = fixed + placed
    for u in range(v + 1, s.layer_end[v]):
        others = others + load(s.floor, LANES * u)
    for entry in s.ranking[v, : s.listed[v]]:
        room = load(s.room, 0) - others
        if s.halted or entry & ~OPTION > first_lane(room):
            break
        bound = _take(s, v, entry & OPTION, s.run_end[v, entry & OPTION])
        if exceeds(bound, room):
            continue
        added, f = _charge_option(s, v, size + 2 + v), s.chosen[v, FEATURE]
        if not overloaded(s, size + 2 + v) and not exceeds(bound + added, room):
            s.tested[f] += 1
            _descend(s, v + 1, layer, fixed + added, placed + bound)
            s.tested[f] -= 1
    return 0


@kernel
def descend(s: RuledWorkspace) -> None:
    """Tell the listener of every diagram of the shape that meets all rows."""
    _descend(s, 0, 0, splat(0), splat(0))
