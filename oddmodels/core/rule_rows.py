"""A problem's rules as sparse linear constraints, which the MILP, search and check all read."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from oddmodels.core.diagram import Routing
from oddmodels.core.forms import Forms
from oddmodels.core.instance import Instance

#: How far a constraint may be missed, to allow for rounding in products such as 0.99 * 100.
TOLERANCE = 1e-9


@dataclass(frozen=True, eq=False)
class RuleRows:
    """
    The constraints ``sum(matrices[term] @ values[term].ravel() for term in matrices) <= upper``.

    `matrices` holds only the terms that some constraint uses. `rule` gives each constraint's index
    in `names`.
    """

    matrices: Mapping[str, sparse.csr_array]
    upper: np.ndarray
    rule: np.ndarray
    names: tuple[str, ...]

    @classmethod
    def at_most_zero(cls, forms: Forms, name: str) -> RuleRows:
        """One rule, which says that no form is positive."""
        return cls(forms.matrices, 0.0 - forms.constant, np.zeros(len(forms), dtype=int), (name,))

    @classmethod
    def stack(cls, parts: Sequence[RuleRows]) -> RuleRows:
        """The constraints of all the parts, one after another."""
        forms = Forms.stack([part.forms for part in parts])
        offsets = np.cumsum([0, *(len(part.names) for part in parts)])
        return cls(
            forms.matrices,
            0.0 - forms.constant,
            np.concatenate([[], *(part.rule + at for part, at in zip(parts, offsets))]).astype(int),
            tuple(name for part in parts for name in part.names),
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
        """By how much each constraint is exceeded."""
        return Forms(self.matrices, 0.0 - self.upper)

    def compile(self, problem: Instance) -> RuleRows:
        """Constraints are a rule of the problem that they were made for, and need no compiling."""
        return self

    def slack(self, routing: Routing, problem: Instance) -> np.ndarray:
        """How much room each constraint has on a routed diagram; negative where it is broken."""
        return 0.0 - self.forms.values(routing, problem)

    def hold(self, routing: Routing, problem: Instance) -> bool:
        """Whether a routed diagram meets every constraint."""
        return bool((self.slack(routing, problem) >= -TOLERANCE).all())

    def using(self, *terms: str) -> list[str]:
        """The names of the rules that use any of these terms."""
        rows = [self.matrices[term].nonzero()[0] for term in terms if term in self.matrices]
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
