"""A problem's rules as sparse linear rows: the form that the MILP, search and check all read."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from scipy import sparse

from formulations.core.routing import Routing

if TYPE_CHECKING:
    from formulations.core.problem import Problem

#: How far a row may be missed, to allow for rounding in products such as 0.99 * 100.
TOLERANCE = 1e-9


def term_shapes(problem: Problem) -> dict[str, tuple[int, ...]]:
    """The index ranges of each term. A term's columns are its indices, flattened row-major."""
    rows, features = problem.X.shape
    nodes = len(problem.skeleton.nodes)
    return {
        "predicts": (rows, len(problem.classes)),
        "used": (nodes,),
        "visits": (rows, nodes),
        "tests": (nodes, features),
        "uses": (features,),
    }


def term_values(term: str, routing: Routing, problem: Problem) -> np.ndarray:
    """The definition of each term: its 0/1 values on a diagram that sits in the skeleton."""
    values = np.zeros(term_shapes(problem)[term])
    if term == "predicts":
        values[np.arange(len(values)), routing.predicted] = 1
    for v, node in routing.diagram.nodes.items():
        if term == "used":
            values[v] = 1
        elif term == "visits":
            values[routing.rows_at(v), v] = 1
        elif term == "tests":
            values[v, list(node.split.features)] = 1
        elif term == "uses":
            values[list(node.split.features)] = 1
    return values


@dataclass(frozen=True, eq=False)
class RuleRows:
    """
    The rows ``sum(matrices[term] @ values[term].ravel() for term in matrices) <= upper``.

    `matrices` holds only the terms that some row uses. `rule` gives each row's index in `names`.
    """

    matrices: Mapping[str, sparse.csr_array]
    upper: np.ndarray
    rule: np.ndarray
    names: tuple[str, ...]

    @classmethod
    def stack(cls, parts: Sequence[RuleRows]) -> RuleRows:
        """The rows of all the parts, one after another."""
        widths = {term: m.shape[1] for part in parts for term, m in part.matrices.items()}
        matrices = {
            term: sparse.vstack(
                [part.matrices.get(term, sparse.csr_array((len(part), width))) for part in parts],
                format="csr",
            )
            for term, width in widths.items()
        }
        offsets = np.cumsum([0, *(len(part.names) for part in parts)])
        return cls(
            matrices,
            np.concatenate([[], *(part.upper for part in parts)]),
            np.concatenate([[], *(part.rule + at for part, at in zip(parts, offsets))]).astype(int),
            tuple(name for part in parts for name in part.names),
        )

    def __len__(self) -> int:
        return len(self.upper)

    def slack(self, routing: Routing, problem: Problem) -> np.ndarray:
        """How much room each row has on a routed diagram; negative where it is broken."""
        slack = self.upper.copy()
        for term, matrix in self.matrices.items():
            slack -= matrix @ term_values(term, routing, problem).ravel()
        return slack

    def using(self, *terms: str) -> list[str]:
        """The names of the rules that use any of these terms."""
        rows = [self.matrices[term].nonzero()[0] for term in terms if term in self.matrices]
        return [self.names[r] for r in sorted({r for some in rows for r in self.rule[some]})]
