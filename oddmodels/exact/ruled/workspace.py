"""The memory that the enumeration's kernels share with Python."""

from __future__ import annotations

from typing import Any

from llvmlite import ir
from numba.core import types

from warmstart.kernels import inner
from warmstart.native.stream import intrinsic
from warmstart.native.struct import Floats, Floats2, Ints, Ints2, Struct

#: More than any lane can hold.
ENDLESS = 2**60
#: A cut's vectors in `Workspace.sums`. From COSTS on, the cost of its low side in each class.
BELOW, TOLL, COSTS = 0, 2, 4
#: The columns of an option. LEAVES is two: the class on each side, if it is a leaf.
FEATURE, THRESHOLD, LEAVES, LOW_ROWS = 0, 1, 2, 4
#: Which splits may send all rows one way: each value allows what the one before it does.
NO_IDLE, PASS_THROUGH, ANY_CONSTANT, ANY_IDLE = range(4)
#: Why the kernels call Python.
TICK, FOUND = range(2)
#: The effort between two ticks.
_QUANTUM = 1_000_000


class RuledWorkspace(Struct):
    """
    One shape's enumeration. Its m nodes are numbered by layer, and it has n distinct rows.

    A *vector* holds one whole number for each of eight inequalities that every wanted diagram
    meets, its *lanes*. Lane 0 is the strongest. Every choice adds a non-negative *excess* to the
    rows and to the lanes. Feature F, one past the last, stands for a constant split.
    """

    rows: int
    features: int  # F
    classes: int
    rank: Ints2  # by feature and row
    mark: Ints2  # two random words per row; their sums identify a set of rows

    child: Ints2  # by node and side; -1 for a leaf
    layer_end: Ints  # by node, the first node of the next layer
    kind: Ints  # by node, a random word for all that its bound depends on but the rows
    merged: Ints  # by node, whether it has several parents
    joins: Ints  # by node, whether some node of the next layer has several parents
    idle: int

    slack: Floats  # the excess that each row allows
    room: Ints2  # the same for the lanes
    cost: Ints2  # vectors by row and class
    cost_excess: Floats2
    cost_rows: Ints  # the rows that the columns of `cost_excess` belong to
    visit: Ints2  # vectors by node, row and whether it visits; empty if no lane reads that
    visit_excess: Floats2  # transposed
    visit_rows: Ints
    reads_visits: Ints2  # by node, for each of those rows
    choice: Ints2  # vectors for what a node tests, where its arcs end, and what is used
    choice_excess: Floats2
    first_arc: int
    first_use: int
    usable: Ints  # by feature
    limits_features: int  # whether using one feature can rule out another

    order: Ints  # by depth and feature, the rows at hand, each with its rank in the high half
    count: Ints  # by depth
    sums: Ints2  # vectors by depth and cut
    cuts: Ints2  # by depth and cut: the rows below it, and the sums of their marks
    stack: Ints2
    allowed: Ints2  # the features for the node being listed, and for the nodes below it
    allowed_key: int
    feature_key: Ints
    member: Ints
    gain: Ints2
    totals: Ints2
    keys: Ints2  # the cache of bounds
    values: Ints2

    options: Ints2  # by node and option
    option_bounds: Ints2
    sequence: Ints2  # by node, its options in the order of feature, leaves and threshold
    ranking: Ints2  # by node, the first positions of its runs, best first
    run_end: Ints2  # by node and first position, the last
    listed: Ints  # by node, the number of its options, and then of its runs
    floor: Ints2  # vectors by node

    span: Ints2  # by node, the first and last position of the options that it has taken
    chosen: Ints2  # the first of those, but with the rows between the two as LOW_ROWS
    highest: Ints  # the threshold of the last
    at: Ints2  # by the first node of a layer and by row: a node, or ~k for the leaf of class k
    load: Floats2  # by node, the rows' excess before it; then that without its layer's visits
    load_bits: Ints2  # the same memory
    tested: Ints  # by feature, how many decided nodes test it
    reads_uses: int
    seen: Ints2  # fingerprints of the ways in which layers have been reached
    shape_key: int

    effort: int
    event: int
    halted: int
    listener: int  # the address of a C function with no arguments


@intrinsic
def _call(typing: Any, address: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer = ir.FunctionType(ir.VoidType(), []).as_pointer()
        builder.call(builder.inttoptr(arguments[0], pointer), [])
        return context.get_dummy_value()

    return types.none(types.int64), generate


@inner
def notify(s: RuledWorkspace, event: int) -> None:
    """Call Python, which must clear `halted` for the search to go on."""
    if not s.halted:
        s.event, s.halted = event, 1
        _call(s.listener)


@inner
def work(s: RuledWorkspace, effort: int) -> None:
    """Count effort, and report it now and then."""
    s.effort += effort
    if s.effort > _QUANTUM:
        notify(s, TICK)
