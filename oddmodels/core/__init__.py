"""The values that everything else works on. No Pyomo, no solver."""

from oddmodels.core.diagram import Diagram
from oddmodels.core.node import NEGATIVE, POSITIVE, SIDES, Leaf, Node, Split, Target
from oddmodels.core.problem import Problem
from oddmodels.core.schema import Schema
from oddmodels.core.skeleton import Skeleton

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
