"""The thesis's constructions. `src/construction/builder.h` is the place to start reading."""

from enum import Enum
from typing import Any

class Node:
    feature: int
    low: int
    high: int
    targets: list[int]

class Kind(Enum):
    SPLIT = 0
    PURE_FLOW = 1
    MERGE = 2
    LINK = 3
    PRUNE = 4

class Decision:
    kind: Kind
    subject: int
    other: int
    entropy: int

class Builder:
    to_beat: float
    work: int
    restarts: int
    objective: float
    nodes: list[Node]
    used_places: list[int]
    log: list[Decision]
    def __init__(self, data: Any, options: Any, random_state: int) -> None: ...
    def run(self, work: int, restarts: int) -> bool: ...
    def finish_early(self) -> bool: ...
