"""The enumeration under rules. `src/ruled/descent.h` is the place to start reading."""

from collections.abc import Callable
from typing import Any

LANES: int

class Workspace:
    def __init__(self, samples: Any, bound_slots: int, state_slots: int, interval: int) -> None: ...
    def descend(
        self,
        shape: Any,
        constraints: Any,
        solution: Any,
        announce: Callable[[], None],
        spend: Callable[[int], None],
    ) -> None: ...
