"""The widest of equally good splits. `src/margins/widening.h` is the place to start reading."""

from typing import Any

NO_FEATURE: int

class Node:
    feature: int
    threshold: float
    targets: list[int]
    def __init__(self, feature: int, threshold: float, targets: list[int]) -> None: ...

class Widening:
    nodes: list[Node]
    has_idle_node: bool
    def __init__(self, data: Any, nodes: list[Node]) -> None: ...
    def run(self) -> None: ...
