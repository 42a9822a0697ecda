"""The constructive heuristics of Martins 2023, chapter 3."""

from warmstart.construction.heuristic import Construction
from warmstart.construction.steps import Recording, Step

__all__ = ["Construction", "Recording", "Step"]
