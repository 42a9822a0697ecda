"""How much memory the exact search takes for its cache and its sorted lists."""

from __future__ import annotations

from oddmodels.exact.table import Table
from oddmodels.native import exact as native
from oddmodels.runtime.memory import cache_allowance

#: The cache starts with this many buckets of 64 bytes, and grows to that many.
FIRST_BUCKETS, MOST_BUCKETS = 2**10, 2**22
#: Up to this many buckets or entries, the free memory is not worth a look.
_SMALL = 2**14
#: Sorted lists are kept for ever smaller sets while they are sure to fit in this many entries.
MOST_ENTRIES = 2**25
#: The probes that bisection has room for, besides those of one feature.
PROBES = 2**14


class Cache(native.Cache):
    """It grows with use, so a small search starts at once. A full cache only forgets sooner."""

    def __init__(self) -> None:
        super().__init__(FIRST_BUCKETS)
        self._most = MOST_BUCKETS

    def grow_if_full(self) -> int:
        """Make more buckets if many have been written and memory allows. Gives the work done."""
        buckets = self.buckets
        wanted = min(4 * buckets, self._most) if self.stored > buckets else buckets
        while wanted > max(buckets, _SMALL) and 64 * wanted > cache_allowance():
            wanted = self._most = wanted // 2
        if wanted <= buckets:
            return 0
        self.grow(wanted)
        return 200 * buckets


def sorted_lists(table: Table) -> int:
    """How many sorted lists of smaller sets one thread may keep."""
    cells = int(table.starts[-1])
    entries = MOST_ENTRIES if cells < _SMALL else min(MOST_ENTRIES, cache_allowance() / 8)
    return 0 if table.by_pairs else max(3, min(int(entries) // cells, 16))
