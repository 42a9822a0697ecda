"""What the kernels of one thread share, and the records that they pass each other."""

from __future__ import annotations

from oddmodels.exact.compiled.pointers import Halves, Quarters, Words, call_python
from warmstart.kernels import inner
from warmstart.native.struct import Struct

#: Above every cost, and safe to add a few times.
HUGE = 1 << 60
#: Above every rank.
ALL = (1 << 31) - 1

# A front is the open nodes of a diagram that is being built layer by layer: NOW nodes of LAYER
# that have no split yet, and LATER nodes opened so far in the next. SPARE more may be opened.
# Their sets of atoms follow the header, and all memory after those is free.
NOW, LATER, LAYER, SPARE = range(4)
# While its first node is searched: the cost to beat, the least bound of the choices tried, and
# the cheapest choice with its cost. The two words of KEY name the front in the cache.
BEST, LEAST, FOUND, MOVE, KEY = range(4, 9)
HEADER = 10

# A move is ``split << 16 | low + 1 << 8 | high + 1``. A target is a node of the next layer, or
# LEAF. Split 0 sends everything low, so move 0 is no node at all.
LEAF, NO_MOVE = -1, -1

# Forms of two layers: the side that ends in a leaf, if any. The others end in a stump.
# Without a form, both are leaves.
LOW_LEAF, HIGH_LEAF, NO_LEAF = 1, 2, 4


class Abandoned(Exception):
    """Unwinds the kernels. What the caches hold stays valid."""


class Machine(Struct):
    """
    One thread's view of a `Table`, its working memory, and the addresses of its kernels.

    A set of atoms is `words` words of bits. Costs are those of the table times `scale`, plus
    `price` for each node. A kernel that takes a cutoff returns the least cost if that is under
    the cutoff, and leaves the choice in `move`. Otherwise it gives a bound no less than that.
    """

    # The table
    words: int
    features: int
    classes: int
    scale: int
    price: int
    typical: int  # about the least that an atom weighs
    label: Halves
    gain: Words
    weight: Words
    rank: Halves
    order: Halves
    numbering: Words  # level r of feature f is split numbering[f] + r

    # The skeleton
    is_tree: int
    depth: int
    widths: Words
    reach: Words  # by layer, the most nodes that one node there can lead to, itself included
    rooms: Words  # by layer and number of nodes, equal where the same diagrams fit

    # The search
    stack: Words
    move: int
    is_unrolled: int  # whether parts are solved as if nothing merged, which gives only a bound
    first_feature: int
    feature_step: int
    effort: int
    due: int
    report: int

    # The cache, which all threads share, and this thread's recent sets
    cache: Words
    buckets: int
    stored: int
    recent: Words
    recent_count: Words
    recent_size: int

    # Sorted lists of ever smaller sets
    level: int
    levels: int
    covered: Words
    starts: Words
    entries: Halves
    scratch: Halves
    tallies: Words

    # `sweep`. The numbers behind `lane_gain` and `sides` are as wide as its lanes.
    lane_gain: Words
    sides: Words
    lane_bits: Halves
    probes: Words
    spans: Words
    most_probes: int
    sweep_effort: int

    # `pairs`. The numbers behind `sums` are as wide as its lanes.
    splits: int
    blocks: int
    low_bits: Halves
    packed: Quarters
    sums: Words

    # Kernels
    single: int
    apart: int
    joint: int
    expand: int
    wire: int
    walk: int
    send: int
    recall: int
    remember: int
    resemble: int
    tally: int
    focus: int
    list_splits: int
    stump: int
    two_layers: int
    sweep: int
    count: int


@inner
def charge(s: Machine, effort: int) -> None:
    """Count about `effort` nanoseconds, and now and then ask Python whether to go on."""
    s.effort += effort
    if s.effort >= s.due and call_python(s.report):
        raise Abandoned
