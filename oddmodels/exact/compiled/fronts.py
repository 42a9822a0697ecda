"""The least cost of the atoms at a front, with all that can be known before branching."""

from __future__ import annotations

from oddmodels.exact.compiled.machine import (
    FOUND,
    HEADER,
    HUGE,
    LATER,
    LAYER,
    MOVE,
    NOW,
    SPARE,
    Machine,
)
from oddmodels.exact.compiled.pointers import Words, call
from oddmodels.exact.compiled.rows import GAINS, WEIGHT
from oddmodels.exact.compiled.vectors import least, most
from warmstart.kernels import inner, kernel
from warmstart.native.lanes import popcount

#: `Machine.rooms` tells this many sizes apart.
SIZES = 65
#: Ruling out fewer splits than this at once is not worth going through the wirings. If unrolling
#: comes near the cutoff, it will probably reach it on narrower intervals.
_WORTHWHILE, _WORTHWHILE_IF_NEAR = 10, 64
#: No arcs can merge among this many nodes below one.
_UNMERGED = 3


@kernel
def enter(s: Machine, target: int, cutoff: int, last: int) -> int:
    """Call `joint` or `expand` on the front at the bottom of the stack."""
    s.level = s.is_unrolled = 0
    return call(target, s, s.stack, cutoff, last)


@inner
def single(s: Machine, rows: Words, front: Words, layer: int, nodes: int, cutoff: int) -> int:
    """One open node with up to `nodes` nodes, itself included. Memory from `front` on is free."""
    nodes, price = least(nodes, s.reach[layer]), s.price
    front[NOW], front[LATER], front[LAYER], front[SPARE] = 1, 0, layer, nodes - 1
    for w in range(s.words):
        front[HEADER + w] = rows[w]
    room, before = s.rooms[layer * SIZES + least(nodes, SIZES - 1)], s.effort
    room = 2 * room + (s.is_unrolled != 0 and nodes > _UNMERGED)
    known = call(s.recall, s, front, room)
    bound, room = known >> 1, room << 12 | nodes
    if known & 1 or 0 < cutoff <= bound:
        return bound
    if nodes > 1:
        bound = call(s.resemble, s, rows, room, bound, 0)
    if bound >= cutoff:
        if bound > known >> 1:
            call(s.remember, s, front, 2 * bound, 1)
        return bound

    totals = front + HEADER + s.words
    leaf = call(s.tally, s, rows, totals)
    if s.classes > nodes + 1:
        # The diagram has at most nodes + 1 leaves.
        rest = totals[WEIGHT]
        for _ in range(nodes + 1):
            top = GAINS
            for k in range(GAINS, GAINS + s.classes):
                top = k if totals[k] > totals[top] else top
            rest, totals[top] = rest - totals[top], 0
        bound = most(bound, rest * s.scale)
    cutoff, ceiling, front[FOUND] = least(cutoff, leaf), HUGE, HUGE
    if cutoff <= 3 * price:
        # So few nodes can pay for themselves that the last two layers hold them.
        affordable = (cutoff > price) + (cutoff > 2 * price)
        nodes, ceiling = least(nodes, affordable), (affordable + 1) * price
        front[SPARE] = nodes - 1
    if nodes == 0:
        bound = most(bound, price)
    elif bound < cutoff:
        bound = most(bound, least(ceiling, call(s.expand, s, front, cutoff, bound)))
    bound = least(bound, leaf)
    s.move = 0 if bound == leaf else front[MOVE]
    is_exact = bound == leaf or bound == front[FOUND]
    call(s.remember, s, front, 2 * bound + is_exact, s.effort - before)
    if room & 4095 > 1:
        call(s.resemble, s, rows, room, bound, 1)
    return bound


@inner
def apart(s: Machine, front: Words, first: int, others: int, cutoff: int) -> int:
    """
    The total if no open node shares anything with another.

    The first gets `first` nodes, the rest of its layer `others`, and the later ones what is spare.
    """
    now, count = front[NOW], front[NOW] + front[LATER]
    bounds = front + HEADER + count * s.words
    shares = bounds + count
    total = rest = 0
    for j in range(count):
        size = 0
        for w in range(s.words):
            size += popcount(front[HEADER + j * s.words + w])
        bounds[j], shares[j] = 0, size * size + 1
        rest += shares[j]
    # What is known of all comes first. Then each tries for its share of what is missing, as low
    # cutoffs are far easier. Last, the cheap ones are solved and lower the cutoff of the dear.
    for turn in range(3):
        for j in range(count - 1, -1, -1):
            layer = front[LAYER] + (j >= now)
            nodes = 1 + front[SPARE] if j >= now else others if j else first
            missing = cutoff - total
            if turn == 1:
                if least(nodes, s.reach[layer]) > _UNMERGED:
                    missing = least(missing, 1 + int(missing * (shares[j] / rest)))
                rest -= shares[j]
            limit = bounds[j] + missing if turn else 0
            rows = front + HEADER + j * s.words
            cost = call(s.single, s, rows, shares + count, layer, nodes, limit)
            total += most(cost - bounds[j], 0)
            bounds[j] = most(cost, bounds[j])
            if total >= cutoff:
                return total
    return total


@inner
def joint(s: Machine, front: Words, cutoff: int, splits: int) -> int:
    """Any front. If it stands for an interval of several `splits`, the result is only a bound."""
    words, sets = s.words, front + HEADER
    if front[NOW] == 0:
        if front[LATER] == 0:
            return 0
        front[NOW], front[LATER], front[LAYER] = front[LATER], 0, front[LAYER] + 1
        # The largest set goes first: its choices cost more, so fewer of them survive.
        largest = chosen = 0
        for j in range(front[NOW]):
            size = 0
            for w in range(words):
                size += popcount(sets[j * words + w])
            if size > largest:
                largest, chosen = size, j * words
        for w in range(words):
            sets[w], sets[chosen + w] = sets[chosen + w], sets[w]
    now, later, layer, spare = front[NOW], front[LATER], front[LAYER], front[SPARE]
    if now + later == 1:
        return call(s.single, s, sets, sets + words, layer, 1 + spare, cutoff)

    if later == 0 and (s.is_tree or spare == 0 or layer + 1 == s.depth):
        # Nothing can be shared but the budget. The move is the first node's part of it.
        nodes = least(1 + spare, s.reach[layer])
        best, move = HUGE, nodes
        for share in range(least(most(1, 2 + spare - nodes), nodes), nodes + 1):
            cost = call(s.apart, s, front, share, 2 + spare - share, least(best, cutoff))
            if cost < best:
                best, move = cost, share
        s.move = move
        return best

    # Unrolling: let each open node have a copy of all the nodes that it could reach. Doing so at
    # every node below as well is weaker, but as cheap as searching a tree, so that goes first.
    nodes, before = 1 + least(later, 2) + spare, s.effort
    if s.is_unrolled:
        return call(s.apart, s, front, nodes, nodes, cutoff)
    known = call(s.recall, s, front, layer)
    bound = known >> 1
    if known & 1 or bound >= cutoff:
        return bound
    if later == 0 and least(nodes, s.reach[layer]) > _UNMERGED:
        s.is_unrolled = 1
        bound = most(bound, call(s.apart, s, front, nodes, nodes, cutoff))
        s.is_unrolled = 0
    if bound < cutoff:
        bound = most(bound, call(s.apart, s, front, nodes, nodes, cutoff))
    worthwhile = _WORTHWHILE_IF_NEAR if 4 * bound >= 3 * cutoff else _WORTHWHILE
    if bound >= cutoff or 1 < splits < worthwhile:
        return bound
    cost = call(s.expand, s, front, cutoff, bound if splits == 1 else cutoff - 1)
    if bound < cost < cutoff and splits > 1:
        return bound
    s.move = front[MOVE]
    call(s.remember, s, front, 2 * cost + (cost < cutoff), s.effort - before)
    return cost
