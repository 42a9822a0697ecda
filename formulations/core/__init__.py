"""The values that everything else works on. No Pyomo, no solver."""

from formulations.core.diagram import Diagram
from formulations.core.node import NEGATIVE, POSITIVE, SIDES, Leaf, Node, Split, Target
from formulations.core.problem import Problem
from formulations.core.schema import Schema
from formulations.core.skeleton import Skeleton

__all__ = [
    "NEGATIVE",
    "POSITIVE",
    "SIDES",
    "Diagram",
    "Leaf",
    "Node",
    "Problem",
    "Schema",
    "Skeleton",
    "Split",
    "Target",
]
