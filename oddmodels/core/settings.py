"""Checking what a user gives for each setting of a problem."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from oddmodels.core.costs import by_pairs
from oddmodels.core.families import FAMILIES
from oddmodels.core.instance import Instance
from oddmodels.core.pieces import Pieces
from oddmodels.core.skeleton import Skeleton
from oddmodels.core.tables.containers import named_columns
from oddmodels.core.tables.labels import listed_order
from oddmodels.errors import InputError, unknown


def given_skeleton(skeleton: Any) -> Skeleton:
    """A skeleton, from itself or from its widths."""
    if not isinstance(skeleton, Skeleton | str | list | tuple):
        raise InputError(f"Give a Skeleton or widths such as '1-2-4-4-4', not {skeleton!r}.")
    if isinstance(skeleton, str):
        return Skeleton.from_text(skeleton)
    return skeleton if isinstance(skeleton, Skeleton) else Skeleton.layered(skeleton)


def given_splits(splits: Any, problem: Instance) -> str:
    """A kind of split that the problem's features allow."""
    if not isinstance(splits, str) or splits not in FAMILIES:
        raise InputError(unknown("kind of split", splits, FAMILIES))
    FAMILIES[splits].check(problem)
    return splits


def given_attributes(attributes: Any, problem: Instance) -> dict[str, np.ndarray]:
    """A copy of each column of a mapping or a table."""
    columns = {} if attributes is None else named_columns(attributes)
    return {name: problem.per_sample(v, f"Attribute {name!r}") for name, v in columns.items()}


def question_order(cost_matrix: Any, y: Any, classes: tuple[Any, ...]) -> None:
    """Warn if an array of costs may have been written in the order of a categorical's list."""
    if cost_matrix is None or isinstance(by_pairs(cost_matrix, classes), Mapping):
        return
    listed = [label for label in listed_order(y) or classes if label in classes]
    if listed != list(classes):
        warnings.warn(
            f"cost_matrix is read in the sorted order {list(classes)}, but y lists its categories "
            f"as {listed}. To leave no doubt, give a mapping from (true, predicted) to the cost.",
            stacklevel=3,
        )


def given_rules(rules: Any) -> tuple[Any, ...]:
    """The rules, from none, one or several."""
    rules = rules or ()
    several = tuple(rules) if isinstance(rules, Iterable) else (rules,)
    for rule in several:
        if not hasattr(rule, "compile") or hasattr(rule, "expressions"):
            raise InputError(
                f"{getattr(rule, '__name__', rule)!r} is not a rule. Decorate its function "
                "with @rule, and call it with its parameters: rules=[my_rule(...)]."
            )
    return several


def given_objective(objective: Any, problem: Instance) -> Pieces:
    """An objective, compiled for the problem."""
    pieces = objective.compile(problem) if hasattr(objective, "compile") else None
    if not isinstance(pieces, Pieces):
        raise InputError(
            f"{getattr(objective, '__name__', objective)!r} is not an objective. Decorate its "
            "function with @objective, and call it: objective=my_objective(...)."
        )
    return pieces
