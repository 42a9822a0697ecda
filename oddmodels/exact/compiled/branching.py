"""
The choices of a front's first node: two targets, which are its wiring, and a split.

Taking atoms away never raises the least cost of what lies below, and lowers it by at most their
weight. So most splits are ruled out by their neighbours.
"""

from __future__ import annotations

from oddmodels.exact.compiled.machine import (
    ALL,
    BEST,
    FOUND,
    HEADER,
    HIGH_LEAF,
    HUGE,
    LATER,
    LAYER,
    LEAF,
    LEAST,
    LOW_LEAF,
    MOVE,
    NO_LEAF,
    NO_MOVE,
    NOW,
    SPARE,
    Machine,
    charge,
)
from oddmodels.exact.compiled.pointers import Words, call
from oddmodels.exact.compiled.rows import GAINS, HIGH_COST, LEVEL, LOW_COST, LOW_WEIGHT, WEIGHT
from oddmodels.exact.compiled.vectors import LANES, at_most, least, most
from warmstart.kernels import inner

# A wiring: its targets, and a bound on the cost if the one that is no leaf took all the atoms.
_LOW, _HIGH, _WHOLE, WIRING = range(4)
#: The words that `walk` needs to bisect 2**32 splits.
INTERVALS = 3 * 64
#: An interval that holds more 64ths of a node's weight is halved without a try. One of few splits
#: gains less from a try.
_WIDE, _WIDE_OF_FEW, _MANY = 42, 30, 12


@inner
def _note(front: Words, cost: int, move: int) -> None:
    """Take in the answer for some choices. `move` must attain it if it is the best so far."""
    front[LEAST] = least(front[LEAST], cost)
    if cost < front[BEST]:
        front[BEST], front[FOUND], front[MOVE] = cost, cost, move


@inner
def send(
    s: Machine, front: Words, child: Words, wiring: Words, f: int, up_to: int, above: int
) -> int:
    """Write the front after the first node sends ranks `up_to` one level low, `above` one high."""
    words, low, high = s.words, wiring[_LOW], wiring[_HIGH]
    waiting, later = front[NOW] - 1, most(front[LATER], most(low, high) + 1)
    child[NOW], child[LATER], child[LAYER] = waiting, later, front[LAYER]
    child[SPARE] = front[SPARE] - later + front[LATER]
    kept = (waiting + front[LATER]) * words
    for w in range((waiting + later) * words):
        child[HEADER + w] = front[HEADER + words + w] if w < kept else 0
    targets, rank = child + HEADER + waiting * words, s.rank + f * 64 * words
    for w in range(words):
        rows, first, second = front[HEADER + w], rank + 64 * w, rank + 64 * w + LANES
        if low != LEAF:
            targets[low * words + w] |= rows & (
                at_most(first, up_to) | at_most(second, up_to) << 32
            )
        if high != LEAF:
            targets[high * words + w] |= rows & ~(
                at_most(first, above) | at_most(second, above) << 32
            )
    charge(s, 30 + 4 * words)
    return 0


@inner
def walk(
    s: Machine, front: Words, wiring: Words, f: int, splits: Words, count: int, weight: int
) -> int:
    """Try one wiring with the `count` listed splits of one feature, on atoms of this weight."""
    low, high, price = wiring[_LOW], wiring[_HIGH], s.price
    intervals, targets = splits + 4 * count, low + 1 << 8 | high + 1
    child = intervals + INTERVALS

    if low == LEAF or high == LEAF:
        # From the largest leaf down the other side only grows, so each bounds the next. A split
        # whose neighbour gives the leaf more atoms at no more cost is no better.
        side = LOW_COST if low == LEAF else HIGH_COST
        cheapest, known = HUGE, 0
        for step in range(2 * count):
            j = step if step < count else step - count
            split = splits + 4 * (count - 1 - j if low == LEAF else j)
            leaf = split[side] + price
            if j and split[side] == split[side + (4 if low == LEAF else -4)]:
                continue
            taken = split[LOW_WEIGHT] if low == LEAF else weight - split[LOW_WEIGHT]
            cost = leaf + most(known, wiring[_WHOLE] - taken)
            if step < count:
                cheapest = leaf if cost < front[BEST] else cheapest
                continue
            if cost < front[BEST]:
                # Solving past this split's own cutoff is what rules out the following ones.
                call(s.send, s, front, child, wiring, f, split[LEVEL], split[LEVEL])
                known = call(s.joint, s, child, front[BEST] - cheapest, 1)
                cost = leaf + known
            _note(front, cost, s.numbering[f] + split[LEVEL] << 16 | targets)
        s.effort += 2 * count
        return 0

    # Bisect. Leaving out the atoms within an interval bounds all its splits.
    intervals[0], intervals[1], intervals[2], top = 0, count - 1, 0, 3
    while top:
        top -= 3
        a, b, cost = intervals[top], intervals[top + 1], intervals[top + 2]
        first, last = splits + 4 * a, splits + 4 * b
        widest = weight * (_WIDE if b - a >= _MANY else _WIDE_OF_FEW) >> 6
        if cost < front[BEST] and last[LOW_WEIGHT] - first[LOW_WEIGHT] <= widest:
            call(s.send, s, front, child, wiring, f, first[LEVEL], last[LEVEL])
            cost = most(cost, price + call(s.joint, s, child, front[BEST] - price, b - a + 1))
        if a == b or cost >= front[BEST]:
            _note(front, cost, s.numbering[f] + first[LEVEL] << 16 | targets)
            continue
        middle, overlap = a + b >> 1, 0
        if b - a >= _MANY:
            # Halve at a level that other sets would choose too, so that the same parts come up.
            margin = (b - a) * 3 >> 3
            below, above, middle = 0, s.numbering[f + 1] - s.numbering[f], a + margin
            while True:
                level = below + above >> 1
                if level < splits[4 * middle + LEVEL]:
                    below = level + 1
                elif level > splits[4 * (b - margin) + LEVEL]:
                    above = level
                else:
                    break
            while splits[4 * (middle + 1) + LEVEL] <= level:
                middle += 1
            overlap = 1
        intervals[top], intervals[top + 2], intervals[top + 5] = middle + 1 - overlap, cost, cost
        intervals[top + 3], intervals[top + 4] = a, middle
        top += 6
    return 0


@inner
def wire(s: Machine, front: Words, wiring: Words, free: Words) -> int:
    """
    Try a wiring after which only stumps can follow. Gives whether its splits must still be walked.

    For the last node of a layer this is exact. Otherwise it is a bound, by unrolling the others.
    """
    words, now, later, low, high = s.words, front[NOW], front[LATER], wiring[_LOW], wiring[_HIGH]
    opened, floors, joins = most(later, most(low, high) + 1), free, free + 2
    for w in range(2 + 2 * words):
        free[w] = 0
    others = 0
    for j in range(1, now + later):
        rows, layer = front + HEADER + j * words, front[LAYER] + (j >= now)
        nodes = 1 if j >= now else 1 + least(opened, 2) + front[SPARE] - (opened - later)
        cost = call(s.single, s, rows, joins + 2 * words, layer, nodes, front[BEST] - others)
        if j >= now and (j - now == low or j - now == high):
            side = 0 if j - now == low else 1
            floors[side] = cost
            for w in range(words):
                joins[side * words + w] = rows[w]
        else:
            others += cost
    cost = others + floors[0] + floors[1]
    if cost < front[BEST]:
        form = LOW_LEAF if low == LEAF else HIGH_LEAF if high == LEAF else NO_LEAF
        others += s.price
        cost = others + call(
            s.two_layers, s, front + HEADER, joins, form, front[BEST] - others, floors, s.sums
        )
    if now > 1 and cost < front[BEST]:
        return 1
    _note(front, cost, s.move & ~0xFFFF | low + 1 << 8 | high + 1)
    return 0


@inner
def expand(s: Machine, front: Words, cutoff: int, enough: int) -> int:
    """Search the first node's choices, or until one costs no more than `enough`."""
    words, now, later, layer, spare = s.words, front[NOW], front[LATER], front[LAYER], front[SPARE]
    rows, free = front + HEADER, front + HEADER + (now + later) * words
    fresh, price = least(least(spare, 2), s.widths[layer + 1] - later), s.price
    front[BEST], front[LEAST], front[FOUND], front[MOVE] = cutoff, HUGE, HUGE, NO_MOVE
    is_alone, is_shallow = now + later == 1, layer + 2 == s.depth

    if is_alone and (fresh == 0 or spare == 1 or is_shallow):
        for w in range(2 * words):
            free[w] = 0
        if fresh == 0:
            cost = price + call(s.stump, s, rows, free)
        else:
            forms = NO_LEAF if fresh == 2 else LOW_LEAF | HIGH_LEAF
            cost = price + call(s.two_layers, s, rows, free, forms, cutoff - price, free, s.sums)
        if s.move != NO_MOVE and cost < HUGE:
            form = s.move & 7
            targets = 1 if form == LOW_LEAF else 256 if form == HIGH_LEAF else 258 if form else 0
            front[FOUND], front[MOVE] = cost, s.move - form + targets
        return cost

    outer, count = s.level, later + least(fresh, 1)
    level = call(s.focus, s, rows, outer + 3 < s.levels)
    totals, wholes = free, free + GAINS + s.classes
    wirings = wholes + count + 1
    free = wirings + WIRING * (count + 2) * (count + 1)
    leaf = call(s.tally, s, rows, totals)

    # In a tree with nodes to spare, a child that turns out a leaf covers all the wirings but one.
    is_roomy = s.is_tree and s.reach[layer + 1] < spare
    for target in range(count if is_roomy else 0 if is_alone else LEAF, count):
        # End in a stump, or pass all on. Solved past the cutoff, that rules out small leaves.
        cost, move, limit = price, target + 1 << 8, front[BEST]
        if target == LEAF:
            cost = call(s.single, s, rows, free, layer, 1, HUGE)
            move = s.move
        elif is_alone:
            limit = most(limit, leaf + price) if spare <= 2 else limit + (limit * 5 >> 3)
        wirings[_LOW], wirings[_HIGH] = target, LEAF
        call(s.send, s, front, free, wirings, 0, ALL, ALL)
        wholes[target + 1] = call(s.joint, s, free, limit - cost, 1)
        _note(front, cost + wholes[target + 1], move)

    listed = 0
    for low in range(0 if is_roomy else LEAF, count):
        for high in range(0 if is_roomy else LEAF, count + (low == later and fresh == 2)):
            if low == high or front[FOUND] <= enough:
                continue
            wiring, new = wirings + WIRING * listed, (low >= later) + (high >= later)
            wiring[_LOW], wiring[_HIGH], wiring[_WHOLE] = low, high, wholes[most(low, high) + 1]
            if now == 1 and is_shallow and new < fresh and least(low, high) == LEAF:
                continue  # one more stump is free, and no worse than the leaf
            listed += call(s.wire, s, front, wiring, free) if new == spare or is_shallow else 1

    f, weight = s.first_feature, totals[WEIGHT] * s.scale
    for _ in range(s.features if listed else 0):
        if front[FOUND] <= enough:
            break
        count = call(s.list_splits, s, rows, level, f, totals, free)
        for j in range(listed if count else 0):
            call(s.walk, s, front, wirings + WIRING * j, f, free, count, weight)
        f += s.feature_step
        f -= s.features if f >= s.features else 0
    s.level = outer
    return front[LEAST]
