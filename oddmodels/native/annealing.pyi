"""The axis-parallel local search. `src/annealing/annealer.h` is the place to start reading."""

from collections.abc import Callable, Sequence
from typing import Any

NO_FEATURE: int
NOISE_LENGTH: int

class SplitTable:
    def __init__(self, data: Any, thresholds: int, spend: Callable[[int], object]) -> None: ...

class Node:
    feature: int
    cut: int
    targets: list[int]
    low: int
    high: int
    def __init__(self, feature: int, cut: int, targets: Sequence[int], seat: int) -> None: ...

class Snapshot:
    nodes: list[Node]
    occupants: list[int]
    def __init__(self, nodes: Sequence[Node]) -> None: ...

class Schedule:
    def __init__(
        self,
        temperature: float,
        cooling: float,
        discount: float,
        fading: float,
        evaluated_share: float,
    ) -> None: ...

class Record:
    objective: float
    score: float
    prediction_cost: float
    size: int
    step: int

class Annealer:
    work: int
    steps: int
    record: Record
    best: Snapshot
    round_score: float
    round_best: Snapshot
    def __init__(
        self, table: SplitTable, forms: Any, thresholds: Any | None, random_state: int
    ) -> None: ...
    def begin_round(self, origin: Snapshot, schedule: Schedule) -> None: ...
    def run(self, work: int, steps: int, target: float) -> None: ...
    def tidy(self, work: int) -> None: ...
