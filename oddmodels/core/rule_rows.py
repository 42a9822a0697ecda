"""A problem's rules as sparse linear constraints, which the MILP, search and check all read."""

from __future__ import annotations

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

from oddmodels.core.diagram import Routing
from oddmodels.core.forms import Forms
from oddmodels.core.instance import Instance
from oddmodels.core.monotone import Monotone, reversals

#: How far a constraint may be missed, to allow for rounding in products such as 0.99 * 100.
TOLERANCE = 1e-9
#: The name of the term for thresholds. It has no matrix, as any number may be a threshold.
THRESHOLD_TERM = "threshold_at_most"


class ThresholdEntry(NamedTuple):
    """A positive weight in a row, if a node tests a feature `above` a threshold, or else not."""

    row: int
    node: int
    feature: int
    threshold: float
    above: bool
    weight: float

    def counts(self, threshold: float) -> bool:
        """Whether the weight is added if the node tests the feature at this threshold."""
        return (threshold > self.threshold) == self.above

    @property
    def free_range(self) -> tuple[float, float]:
        """The least and the greatest threshold at which it does not count."""
        if self.above:
            return -math.inf, self.threshold
        return math.nextafter(self.threshold, math.inf), math.inf


@dataclass(frozen=True, eq=False)
class RuleRows:
    """
    The constraints ``sum(matrices[term] @ values[term].ravel() for term in matrices) <= upper``.

    `matrices` holds only the terms that some constraint uses. `rule` gives each constraint's index
    in `names`.

    Two things depend on more than the way of each sample, and add to a row's left side: the entries
    of `thresholds`, and 1 for each demand of `monotone` that is broken. As they only ever add, the
    matrices alone are a relaxation, whose bounds are valid.
    """

    matrices: Mapping[str, sparse.csr_array]
    upper: np.ndarray
    rule: np.ndarray
    names: tuple[str, ...]
    thresholds: tuple[ThresholdEntry, ...] = ()
    monotone: tuple[tuple[int, Monotone], ...] = ()

    @classmethod
    def at_most_zero(cls, forms: Forms, name: str) -> RuleRows:
        """One rule, which says that no form is positive."""
        return cls(forms.matrices, 0.0 - forms.constant, np.zeros(len(forms), dtype=int), (name,))

    @classmethod
    def stack(cls, parts: Sequence[RuleRows]) -> RuleRows:
        """The constraints of all the parts, one after another."""
        if not parts:
            return cls({}, np.empty(0), np.empty(0, int), ())
        forms = Forms.stack([part.forms for part in parts])
        offsets = np.cumsum([0, *(len(part.names) for part in parts)])
        starts = list(zip(parts, itertools.accumulate(map(len, parts), initial=0)))
        return cls(
            forms.matrices,
            0.0 - forms.constant,
            np.concatenate([[], *(part.rule + at for part, at in zip(parts, offsets))]).astype(int),
            tuple(name for part in parts for name in part.names),
            tuple(e._replace(row=e.row + at) for part, at in starts for e in part.thresholds),
            tuple((row + at, demand) for part, at in starts for row, demand in part.monotone),
        )

    def __len__(self) -> int:
        return len(self.upper)

    @property
    def labels(self) -> list[str]:
        """The names, with a number after each that repeats an earlier one."""
        names = enumerate(self.names)
        return [f"{name} #{r + 1}" if name in self.names[:r] else name for r, name in names]

    @property
    def forms(self) -> Forms:
        """By how much each constraint is exceeded, as far as the matrices say."""
        return Forms(self.matrices, 0.0 - self.upper)

    @property
    def read_thresholds(self) -> bool:
        """Whether two diagrams that send every sample the same way may differ to these rules."""
        return bool(self.thresholds or self.monotone)

    def compile(self, problem: Instance) -> RuleRows:
        """Constraints are a rule of the problem that they were made for, and need no compiling."""
        return self

    def slack(self, routing: Routing, problem: Instance) -> np.ndarray:
        """How much room each constraint has on a routed diagram; negative where it is broken."""
        slack, diagram = 0.0 - self.forms.values(routing, problem), routing.diagram
        for entry in self.thresholds:
            node = diagram.nodes.get(entry.node)
            if node and node.split.features == (entry.feature,):
                slack[entry.row] -= entry.weight * entry.counts(node.split.threshold)
        for row, demand in self.monotone:
            slack[row] -= next(reversals(diagram, demand), None) is not None
        return slack

    def hold(self, routing: Routing, problem: Instance) -> bool:
        """Whether a routed diagram meets every constraint."""
        return not len(self) or bool((self.slack(routing, problem) >= -TOLERANCE).all())

    def using(self, *terms: str) -> list[str]:
        """The names of the rules that use any of these terms."""
        rows = [self.matrices[term].nonzero()[0] for term in terms if term in self.matrices]
        if THRESHOLD_TERM in terms:
            rows.append([entry[0] for entry in (*self.thresholds, *self.monotone)])
        return [self.names[r] for r in sorted({r for some in rows for r in self.rule[some]})]

    def most_nodes(self, nodes: int) -> int:
        """How many of so many nodes the constraints ``sum(used) <= k`` allow; -1 if none."""
        if "used" not in self.matrices:
            return nodes
        others = sum(np.diff(m.indptr) for term, m in self.matrices.items() if term != "used")
        used, most = self.matrices["used"], nodes
        for r in np.flatnonzero((np.diff(used.indptr) == nodes) & (others == 0)):
            least = used.data[used.indptr[r] : used.indptr[r + 1]].min()
            if least > 0:
                most = int(min(most, np.floor((self.upper[r] + TOLERANCE) / least + 1e-6)))
        return max(most, -1)
