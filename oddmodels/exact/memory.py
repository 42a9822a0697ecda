"""How much memory the exact search takes for its cache and its sorted lists."""

from __future__ import annotations

from oddmodels.exact.table import Table
from oddmodels.native import exact as native

#: The cache starts with this many buckets of 64 bytes, and grows to that many.
FIRST_BUCKETS, MOST_BUCKETS = 2**10, 2**22
#: Sorted lists are kept for ever smaller sets while they are sure to fit in this many entries.
MOST_ENTRIES = 2**25
#: The probes that bisection has room for, besides those of one feature.
PROBES = 2**14


def new_cache() -> native.Cache:
    """A small cache, so that a small search starts at once."""
    return native.Cache(FIRST_BUCKETS)


def grow_if_full(cache: native.Cache) -> int:
    """Make more buckets if many have been written. Gives the work that this took."""
    buckets = cache.buckets
    if cache.stored <= buckets or buckets >= MOST_BUCKETS:
        return 0
    cache.grow(min(4 * buckets, MOST_BUCKETS))
    return 200 * buckets


def sorted_lists(table: Table) -> int:
    """How many sorted lists of smaller sets one thread may keep."""
    return 0 if table.by_pairs else max(3, min(MOST_ENTRIES // int(table.starts[-1]), 16))
