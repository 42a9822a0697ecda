"""The arrays behind a `Machine`: those that all threads share, and each thread's own."""

from __future__ import annotations

import itertools
import threading
from typing import Any

import numpy as np

from formulations.core import Skeleton
from formulations.runtime.effort import Spend
from formulations.runtime.memory import cache_allowance
from oddmodels.exact.compiled.branching import INTERVALS, WIRING
from oddmodels.exact.compiled.cache import RINGS
from oddmodels.exact.compiled.fronts import SIZES
from oddmodels.exact.compiled.machine import HEADER, Machine
from oddmodels.exact.compiled.pairs import LINES
from oddmodels.exact.compiled.sweep import PROBE, SPAN
from oddmodels.exact.compiled.vectors import LANES
from oddmodels.exact.linking import addresses
from oddmodels.exact.rooms import rooms
from oddmodels.exact.table import Table

#: Layered diagrams of more nodes are never searched: no such search would end.
MOST_LAYERED_NODES = SIZES - 1
#: The cache starts with this many buckets of 64 bytes, and grows to that many.
FIRST_BUCKETS, MOST_BUCKETS = 2**10, 2**22
#: Up to this many buckets, the free memory is not worth a look.
_ALWAYS_BUCKETS = 2**14
#: Sorted lists are kept for ever smaller sets while they are sure to fit in this many entries.
MOST_ENTRIES = 2**25
#: The probes that `sweep` has room for, besides those of one feature.
PROBES = 2**14
_MOVED = 2**13  # buckets at a time


def _aligned(size: int, dtype: Any) -> np.ndarray:
    """Memory that starts on a cache line. It is not cleared, so it costs nothing until used."""
    raw = np.empty(size * np.dtype(dtype).itemsize + 64, np.uint8)
    skip = -raw.ctypes.data % 64
    return raw[skip : skip - 64].view(dtype)


class Cache:
    """The buckets of `compiled.cache`. They grow with use, so a small search starts at once."""

    def __init__(self) -> None:
        self._entries = self._cleared(FIRST_BUCKETS)
        self._stored, self._most, self._lock = 0, MOST_BUCKETS, threading.Lock()

    @staticmethod
    def _cleared(buckets: int) -> np.ndarray:
        raw = np.zeros(8 * buckets + 8, np.int64)
        skip = -raw.ctypes.data % 64 // 8
        return raw[skip : skip - 8].reshape(buckets, 2, 4)

    def attach(self, machine: Machine, spend: Spend) -> None:
        """Point a machine at the present buckets, after making more if it has filled many."""
        with self._lock:
            self._stored, machine.stored = self._stored + machine.stored, 0
            old = self._entries
            if self._stored > len(old) and (buckets := self._next_size()) > len(old):
                new = self._cleared(buckets)
                for begin, way in itertools.product(range(0, len(old), _MOVED), (0, 1)):
                    entries = old[begin : begin + _MOVED, way]
                    spend(100 * len(entries))
                    entries = entries[entries[:, 0] != 0]
                    new[(entries[:, 0] ^ entries[:, 2]) & len(new) - 1, way] = entries
                self._entries = new
            if machine.buckets != len(self._entries):
                machine.cache, machine.buckets = self._entries, len(self._entries)

    def _next_size(self) -> int:
        """Four times the buckets, or what memory allows. A full cache only forgets sooner."""
        buckets = len(self._entries)
        wanted = min(4 * buckets, self._most)
        while wanted > max(buckets, _ALWAYS_BUCKETS) and 64 * wanted > cache_allowance():
            wanted = self._most = wanted // 2
        return wanted


def shared_fields(table: Table, skeleton: Skeleton, classes: int, spend: Spend) -> dict[str, Any]:
    """The fields of a `Machine` that no kernel changes, but for its scale and price."""
    widths = skeleton.widths[:MOST_LAYERED_NODES]
    features, padded = table.rank.shape
    fields = {name: getattr(table, name) for name in ("label", "gain", "weight", "rank", "order")}
    fields |= addresses(table.method)
    fields |= dict(zip(("reach", "rooms"), rooms(widths)))
    fields |= {"is_tree": skeleton.is_tree, "depth": len(widths), "widths": [*widths, 0]}
    fields |= {"words": padded // 64, "features": features, "classes": classes}
    fields["numbering"], splits = table.numbering, int(table.numbering[-1]) - 1
    if table.method.by_pairs:
        low_bits = _low_bits(table, spend)
        return fields | {"splits": splits, "blocks": low_bits.shape[1], "low_bits": low_bits}
    lanes = np.zeros((2, padded), np.int16 if table.method.is_narrow else np.int64)
    signs = 1 - 2 * table.label if classes == 2 else 1
    lanes[:, : len(table.gain)] = signs * table.gain, table.weight
    effort = (1 if classes == 2 else 2 + classes // 4) * (1 if table.method.is_narrow else 4)
    return fields | {"lane_gain": lanes.view(np.int64), "sweep_effort": effort}


def _low_bits(table: Table, spend: Spend) -> np.ndarray:
    """By atom and block, the mask of the splits that send it low."""
    counts, padded = np.diff(table.numbering), table.rank.shape[1]
    splits = int(counts.sum())
    levels = (np.arange(splits) - np.repeat(table.numbering[:-1] - 1, counts)).astype(np.int32)
    bits = np.zeros((padded, -(-splits // LANES) * LANES // 8), np.uint8)
    step = 1 + 200_000 // splits
    for begin in range(0, padded, step):
        ranks = np.repeat(table.rank[:, begin : begin + step], counts, axis=0)
        spend(3 * ranks.size)
        is_low = np.ascontiguousarray((ranks <= levels[:, None]).T)
        bits[begin : begin + step, : -(-splits // 8)] = np.packbits(is_low, 1, bitorder="little")
    return bits.view(np.int32)


def new_machine(table: Table, fields: dict[str, Any]) -> Machine:
    """A machine with the shared `fields` and working memory of its own. Call `reserve` next."""
    s = Machine()
    for name, value in fields.items():
        setattr(s, name, value)
    words, classes, features = s.words, s.classes, s.features
    s.scratch, s.tallies = np.empty(64 * words + 1, np.int32), np.empty(2 * classes, np.int64)
    # Looking through the recent sets should cost a small part of solving two layers.
    cells = int(table.starts[-1])
    solving = cells * (1 if table.method.is_narrow else 4)
    if table.method.by_pairs:
        solving = s.splits * s.blocks * (words + 2) * (1 if table.method.is_narrow else 8)
    recent = min(max(solving // (words + 8), 16), 32 if s.is_tree else 256, 4 + 2**15 // words)
    s.recent_size = 2 ** (recent.bit_length() - 1)
    s.recent = np.empty(RINGS * s.recent_size * (words + 2), np.int64)
    s.recent_count = np.zeros(RINGS, np.int64)

    entries = MOST_ENTRIES if cells < _ALWAYS_BUCKETS else min(MOST_ENTRIES, cache_allowance() / 8)
    s.levels = 0 if table.method.by_pairs else max(3, min(int(entries) // cells, 16))
    s.entries = np.empty(s.levels * cells + 1, np.int32)
    s.covered = np.empty((s.levels + 1, words), np.int64)
    s.starts = np.empty((s.levels + 1, features + 1), np.int64)
    s.covered[0], s.starts[0] = as_words(np.ones(len(table.rows), bool)), table.starts
    if table.method.by_pairs:
        width = s.blocks * LANES
        s.sums = _aligned(width * (LINES * classes + 2), np.int64)
        if table.method.is_narrow:
            s.packed = _aligned(2 * width * (4 * words + classes), np.int16)
    else:
        s.most_probes = PROBES + int(np.diff(table.numbering).max())
        s.probes = np.empty(PROBE * (s.most_probes + 1), np.int64)
        s.spans = np.empty(SPAN * (2 * s.most_probes + features + 2), np.int64)
        s.sides = _aligned(LANES * (6 + 4 * classes), np.int64)
        s.lane_bits = _aligned(64 * words, np.int32)
    s.stack = np.empty(0, np.int64)
    return s


def reserve(s: Machine, nodes: int) -> None:
    """Make the stack deep enough for a front with this many open and spare nodes."""
    frames, sets = (min(nodes, s.depth), 2) if s.is_tree else (nodes, nodes)
    fronts = 4 * (HEADER + (sets + 4) * s.words + sets + 2 * s.classes)
    walks = 4 * int(np.diff(s.numbering).max()) + INTERVALS + WIRING * (sets + 3) ** 2
    if len(s.stack) < (size := (frames + 2) * (fronts + walks)):
        s.stack = np.empty(size, np.int64)


def as_words(inside: np.ndarray) -> np.ndarray:
    """The set of the atoms in a mask."""
    packed = np.zeros(8 * -(-len(inside) // 64), np.uint8)
    packed[: -(-len(inside) // 8)] = np.packbits(inside, bitorder="little")
    return packed.view(np.int64)
