"""
The memory of one search.

The diagram is held as a free acyclic graph. Layers and pass-through nodes follow from it, so a
node can be inserted or bypassed anywhere and the rest shifts to fit. With K classes, *targets*
0 to K - 1 are the leaves, K is the entry (whose negative arc leads to the root), and the rest
are nodes. A set of rows is a bitset of `stride` words.
"""

from __future__ import annotations

from warmstart.native.struct import Floats, Floats2, Ints, Ints2, SmallInts2, Struct

# The eight columns of `nodes`. FEATURE is -1 for a constant split. TARGET + side is an arc's end.
# BITS is the row of `bits` with the split's positive rows. SEAT is the place that the node would
# like within its layer. LOW and HIGH, the positions around the cut, are set only in `best`.
FEATURE, CUT, TARGET, BITS, SEAT, LOW, HIGH = 0, 1, 2, 4, 5, 6, 7
COLUMNS = 8
#: Bits to which unequal costs are rounded when splits are proposed. Moves are judged exactly.
PRECISION = 4
NOISE = 4096
#: What a node costs at least, so that the smaller of two equal diagrams wins.
TIE = 1e-13


class Annealing(Struct):
    """The fields down to `noise` never change, and threads share their arrays."""

    rows: int
    classes: int
    words: int  # that hold rows
    stride: int  # `words`, rounded up to whole vectors
    order: SmallInts2
    first: SmallInts2
    widths: Ints
    layer_cost: Floats
    is_tree: int
    regret: Floats2  # a class's cost over the row's least
    right: Ints2  # by class, the rows without regret
    floor: float  # the sum of the rows' least costs
    error_cost: float  # the one regret that occurs, unless `weighted`
    weighted: int
    steered: int  # whether the evaluator's weights change `guide`
    focus: float  # the chance that a fit keeps to a feature in use
    thoroughness: float  # the chance that a move's nodes are fitted by `audition`

    usable: Ints  # features that may be tested
    bins: int
    candidates: int
    table: Ints  # positive rows by block of eight candidates, word and candidate
    feature_of: Ints
    cut_of: Ints
    span: Ints2  # each feature's first candidate, the one after its last, and if it is thinned
    noise: Ints

    random: Ints
    nodes: Ints2
    top: int  # no node lies at or beyond it
    kept: Ints2  # `nodes` before the move
    kept_top: int
    bits: Ints2  # two rows for each node: one kept, one on trial

    count: int  # this and the next five are set by `arrange`
    sequence: Ints  # the entry, then the nodes, parents first
    layer: Ints  # -1 if out of use
    highest: Ints  # the first layer from which pass-through nodes lead to a node
    size: int  # nodes, with the pass-through ones
    node_cost: float
    waiting: Ints
    load: Ints
    kept_sequence: Ints
    kept_layer: Ints
    kept_count: int

    reach: Ints2
    planes: int
    outcome: Ints2  # by target and plane: who ends up right, or if `weighted` their labels' bits
    guide: Floats2  # the costs by which splits are proposed
    care: Ints2  # who the node under repair matters to, then their rounded stakes by bit
    want: Ints  # who of them is better off on its positive side
    stake: Floats
    todo: Ints  # nodes whose splits the move wants fitted
    todos: int
    open_arc: int  # 2u + side of an arc whose leaf is yet to be chosen, or 0

    temperature: float
    cooling: float
    discount: float  # the share of the node cost that is waived, so that growth has a chance
    fading: float
    kept_node_cost: float
    energy: float
    steps: int
    work: int
    tidying: int
    round_best: Ints2
    round_top: int
    round_score: float
    best: Ints2
    best_top: int
    best_score: float  # the objective with the TIE costs, like `round_score`
    best_objective: float
    best_mismatch: float
    best_size: int
    best_step: int
    target: float
