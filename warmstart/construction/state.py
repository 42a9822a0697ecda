"""The memory of one thread's constructions."""

from __future__ import annotations

from warmstart.native.struct import Floats, Floats2, Ints, Ints2, SmallInts, SmallInts2, Struct

# Columns of `nodes`. LOW and HIGH are the two rows between whose values the threshold lies.
# A target is a node's place, or ~k for the leaf of class k. Arc 2u + side leaves node u.
FEATURE, LOW, HIGH, TARGET = range(4)
# Kinds of row in `log`, each followed by what it concerns and a value.
SPLIT, PURE, MERGE, LINK, PRUNE = range(5)
#: Entropies are whole multiples of 1 / UNIT bits, so that ties are exact.
UNIT = 2**20


class Building(Struct):
    """Arrays indexed by *slot* concern the current layer, whose nodes are numbered from 0."""

    X: Floats2
    order: SmallInts2
    first: SmallInts2
    y: SmallInts
    weight: SmallInts
    xlogx: Ints
    cost: Floats2
    node_cost: Floats
    layer_start: Ints
    is_tree: int

    purity: float  # above 1 when pure flows are not pruned
    bottom_up: int
    random_splits: int
    random_merges: int
    least_ratio: float
    most_ratio: float
    random: Ints

    restarts: int
    work: int
    layer: int
    feature: int  # the next one to scan; -1 between restarts
    width: int  # slots in use
    ratio: float
    slot_of: SmallInts  # by row; rows that are at a leaf already share the slot `width`
    arc_of: SmallInts2  # by layer and row
    predicted: SmallInts
    total: Ints2  # by slot and class, with the sum last
    above: Ints2  # like `total`, for the rows that the scan has passed
    last: Ints  # the cut that the scan last passed, by slot
    wanted: Ints  # features that a slot has yet to draw
    drawn: Ints
    entropy: Ints  # of the best split so far, by slot
    cut: Ints

    flow: Ints2  # like `total`, by arc of the layer
    group: Ints  # the arc into which an arc was merged; -1 if it ends at a leaf
    partner: Ints
    increase: Ints
    arc_cost: Floats2  # by arc of the skeleton, and class
    majority: Ints
    saving: Floats
    used: Ints

    nodes: Ints2
    log: Ints2
    logged: int
    objective: float
    to_beat: float
