"""The exact search without rules. `src/exact/search.h` is the place to start reading."""

from collections.abc import Callable
from typing import Any

import numpy as np

LEAF: int
INFINITE: int
SIZES: int
ANY: int

def spare(nodes: int) -> int: ...

class Move:
    split: int
    low: int
    high: int

class Answer:
    cost: int
    move: Move
    share: int

class Cache:
    buckets: int
    stored: int
    def __init__(self, buckets: int) -> None: ...
    def grow(self, buckets: int) -> None: ...

class Costs: ...

def class_pairs(
    table: Any, scale: int, price: int, by_counting: bool, spend: Callable[[int], object]
) -> Costs: ...
def class_sweep(table: Any, scale: int, price: int, is_narrow: bool, probes: int) -> Costs: ...
def squared_pairs(table: Any, scale: int, price: int, spend: Callable[[int], object]) -> Costs: ...
def squared_sweep(table: Any, scale: int, price: int, probes: int) -> Costs: ...

class Search:
    found: Answer
    work: int
    def __init__(self, costs: Costs, layers: Any, cache: Cache, settings: Any) -> None: ...
    def solve_root(
        self,
        items: np.ndarray,
        layer: int,
        nodes: int,
        cutoff: int,
        enough: int,
        spend: Callable[[int], None],
    ) -> int: ...
    def solve(
        self,
        sets: np.ndarray,
        now: int,
        later: int,
        layer: int,
        spare: int,
        cutoff: int,
        spend: Callable[[int], None],
    ) -> Answer: ...
    def look_ahead(
        self, items: np.ndarray, layer: int, width: int, spend: Callable[[int], None]
    ) -> Answer: ...
    def leaf_cost(self, items: np.ndarray) -> int: ...
    def lower_cutoff(self, cutoff: int) -> None: ...

class ErrorFreeTrees:
    def __init__(self, table: Any, cache: Cache, interval: int) -> None: ...
    def find(self, items: np.ndarray, nodes: int, spend: Callable[[int], object]) -> list[int]: ...

class ItemRanks:
    columns: list[int]
    descending: list[bool]
    starts: list[int]
    numbering: list[int]
    def __init__(
        self,
        sample_order: np.ndarray,
        first: np.ndarray,
        sample_count: int,
        samples: np.ndarray,
        rank: np.ndarray,
        order: np.ndarray,
        /,
    ) -> None: ...
    def add(self, columns: list[int]) -> None: ...
