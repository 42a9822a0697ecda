"""
Rule rows as a penalty, and the pieces of an objective, from the terms that a search charges.

A row's weight rises while it is broken and falls while it holds; so does a piece's while it is the
largest. The weights also price the forms' coefficients into the costs by which splits are proposed,
as Lagrange multipliers would.
"""

from __future__ import annotations

import math

from formulations.core.rule_rows import TOLERANCE
from warmstart.kernels import inner
from warmstart.native.lanes import popcount
from warmstart.native.struct import Floats, Ints, Ints2, Struct

TERMS = ("predicts", "visits", "used", "tests", "uses", "arc")
PREDICTS, VISITS, USED, TESTS, USES, ARC = range(len(TERMS))
FORM, WORD, MASK = range(3)


class Evaluator(Struct):
    """
    The *forms* are the rule rows' excesses, then the pieces' numerators, then their denominators.

    Coefficients are grouped by *slot*: a term's column, or for the terms on samples a class or node
    and a word of 64 samples. An entry adds its value to a form for each bit that its mask shares
    with the bits charged. A search extends this struct by its own fields.
    """

    rules: int
    pieces: int
    words: int
    offset: Ints  # each term's first slot, or -1 if no form uses it
    ends: int  # slots for each arc: one for each leaf, then for the nodes that it may point at
    first_child: Ints  # by arc, less the number of leaves
    start: Ints  # of each slot's entries
    entries: Ints2
    value: Floats
    constant: Floats
    scale: Floats  # the cost of breaking a row by 1, at weight 1
    margin: Floats  # what any breach counts as at least

    load: Floats  # each form's value
    weight: Floats  # by row, then by piece
    pull: Floats  # each form's price in proposals


@inner
def clear(f: Evaluator) -> None:
    """Forget what was charged."""
    for form in range(len(f.load)):
        f.load[form] = f.constant[form]


@inner
def fine(f: Evaluator, form: int) -> float:
    """What a form costs, if it is a broken row."""
    if form >= f.rules or f.load[form] <= TOLERANCE:
        return 0.0
    return f.weight[form] * f.scale[form] * (f.load[form] + f.margin[form])


@inner
def charge(f: Evaluator, term: int, index: int, bits: int, sign: float) -> float:
    """Add one of a term's slots to the forms, or take it off. Returns the change in fines."""
    change = 0.0
    if f.offset[term] >= 0:
        slot = f.offset[term] + index
        for e in range(f.start[slot], f.start[slot + 1]):
            shared = f.entries[e, MASK] & bits
            if shared:
                form = f.entries[e, FORM]
                change -= fine(f, form)
                f.load[form] += sign * f.value[e] * popcount(shared)
                change += fine(f, form)
    return change


@inner
def charge_set(f: Evaluator, term: int, index: int, sets: Ints2, which: int) -> int:
    """Add a whole bitset of samples at one class or node. Returns the effort."""
    if f.offset[term] < 0:
        return 0
    slot, entries = f.offset[term] + index * f.words, f.entries
    for e in range(f.start[slot], f.start[slot + f.words]):
        shared = popcount(sets[which, entries[e, WORD]] & entries[e, MASK])
        f.load[entries[e, FORM]] += f.value[e] * shared
    return 4 + 2 * (f.start[slot + f.words] - f.start[slot])


@inner
def charge_arc(f: Evaluator, arc: int, target: int) -> None:
    """Add arc 2u + side, which ends at a node's place, or at ~k for the leaf of class k."""
    charge(f, ARC, arc * f.ends + (~target if target < 0 else target - f.first_child[arc]), 1, 1.0)


@inner
def pulled(f: Evaluator, term: int, index: int, bits: int) -> float:
    """The price in proposals of one of a term's slots, for one bit."""
    price = 0.0
    if f.offset[term] >= 0:
        slot = f.offset[term] + index
        for e in range(f.start[slot], f.start[slot + 1]):
            if f.entries[e, MASK] & bits:
                price += f.pull[f.entries[e, FORM]] * f.value[e]
    return price


@inner
def fines(f: Evaluator) -> float:
    """What the broken rows cost; 0 if there are none."""
    cost = 0.0
    for row in range(f.rules):
        cost += fine(f, row)
    return cost


@inner
def largest_piece(f: Evaluator) -> float:
    """The value of the objective, without the node costs."""
    most = -math.inf
    for piece in range(f.rules, f.rules + f.pieces):
        value = f.load[piece] / f.load[piece + f.pieces]
        most = value if value > most else most
    return most


@inner
def lead(f: Evaluator) -> float:
    """By how much the largest piece exceeds the mean of the pieces, by their weights."""
    level, excess = largest_piece(f), 0.0
    for piece in range(f.rules, f.rules + f.pieces):
        excess += f.weight[piece] * (level - f.load[piece] / f.load[piece + f.pieces])
    return excess


@inner
def reweigh(f: Evaluator, rise: float, fall: float, least: float, most: float) -> None:
    """Update the weights by these factors, and keep the rows' within these limits."""
    for row in range(f.rules):
        weight = f.weight[row] * (rise if f.load[row] > TOLERANCE else fall)
        f.weight[row] = least if weight < least else most if weight > most else weight
    level, total = largest_piece(f), 0.0
    for piece in range(f.rules, f.rules + f.pieces):
        leads = f.load[piece] / f.load[piece + f.pieces] >= level
        f.weight[piece] = (f.weight[piece] + 1e-3) * (rise if leads else 1.0)
        total += f.weight[piece]
    for piece in range(f.rules, f.rules + f.pieces):
        f.weight[piece] /= total


@inner
def pull_piece(f: Evaluator, piece: int, factor: float) -> None:
    """Price a piece by its weighted gradient, as a step of Dinkelbach's method would."""
    below = piece + f.pieces
    f.pull[piece] = factor * f.weight[piece] / f.load[below]
    f.pull[below] = -f.pull[piece] * f.load[piece] / f.load[below]
