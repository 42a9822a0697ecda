"""The columns of a table that are no features: what is to be learnt, and from what."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from oddmodels.data.files.options import listed, position, positions
from oddmodels.data.files.table import Table
from oddmodels.errors import InputError
from oddmodels.leaf_kinds import known_task


@dataclass(frozen=True)
class Roles:
    """The arguments of `load_dataset` that give columns a part, as the user wrote them."""

    target: str | int | None = None
    drop: Any = None
    task: str | None = None
    treatment: str | int | None = None
    propensity: str | int | None = None
    costs: Any = None
    weights: str | int | None = None

    def __post_init__(self) -> None:
        observed, priced = self.treatment is not None, bool(listed(self.costs))
        task = self.task or ("decisions" if observed or priced else "classes")
        object.__setattr__(self, "task", known_task(task))
        if self.propensity is not None and not observed:
            raise InputError("A propensity is the chance of a treatment. Give --treatment too.")
        if priced and (observed or self.target is not None):
            raise InputError(
                "--costs stands in place of --treatment and --target. Give one or the other."
            )
        if (observed or priced) and task != "decisions":
            raise InputError(f"--treatment and --costs are for decisions, but the task is {task}.")
        if task == "decisions" and not (observed or priced):
            raise InputError(
                "Decisions are learnt from --treatment with the outcome as --target, or from "
                "--costs with a column for each decision. Give one of them."
            )

    def places(self, table: Table) -> dict[str, list[int]]:
        """The positions of the columns in each role. The default target is the last one left."""
        names = table.names
        found = {
            "dropped": sorted(dropped(self.drop, table)),
            "a cost": sorted(positions(self.costs, names)),
            "the treatment": [position(c, names) for c in listed(self.treatment)],
            "the propensity": [position(c, names) for c in listed(self.propensity)],
            "the weight": [position(c, names) for c in listed(self.weights)],
            "the target": [position(c, names) for c in listed(self.target)],
        }
        role_of: dict[int, str] = {}
        for role, columns in found.items():
            for j in columns:
                if role_of.setdefault(j, role) != role:
                    raise InputError(f"Column {names[j]!r} cannot be both {role} and {role_of[j]}.")
        free = [j for j in range(len(names)) if j not in role_of]
        if self.target is None and not found["a cost"] and free:
            found["the target"] = [free.pop()]
        given = [self.target, self.treatment, self.propensity, self.weights]
        copies = _copies(table, {*role_of, *found["the target"]}, found["dropped"], given)
        found["dropped"] += copies
        if not set(free) - set(copies):
            raise InputError(
                "The table needs a target and at least one other column. "
                + ("Drop fewer columns." if found["dropped"] else "If it has them, give --sep.")
            )
        if len(found["a cost"]) == 1:
            raise InputError("--costs needs a column for each decision, so at least two.")
        return found


def dropped(drop: Any, table: Table) -> set[int]:
    """The columns to leave out. A name stands for every column that has it."""
    found = positions(drop, table.names)
    named = {
        p.strip()
        for item in listed(drop)
        if isinstance(item, str)
        for p in [item, *item.split(",")]
    }
    return found.union(*(some for some in table.repeats if table.names[some[0]] in named))


def _copies(
    table: Table, taken: Collection[int], gone: Collection[int], given: list[Any]
) -> list[int]:
    """The features that repeat another column, name and cells. One might give the target away."""
    copies: list[int] = []
    for same_name in table.repeats:
        name, kept = table.names[same_name[0]], list[int]()
        for j in sorted((j for j in same_name if j not in gone), key=lambda j: j not in taken):
            is_copy = j not in taken and any(table.are_equal(j, k) for k in kept)
            (copies if is_copy else kept).append(j)
        if len(kept) > 1 and name in given:
            raise InputError(
                f"Two different columns are named {name!r}. Choose one by its position, "
                f"{min(kept)} or {max(kept)}."
            )
        if len(kept) > 1:
            names = ", ".join(repr(table.names[j]) for j in sorted(kept))
            table.notes.append(f"Several columns are named {name!r}, so they are read as {names}.")
        elif set(copies) & set(same_name):
            table.notes.append(f"Left out the copy of column {name!r}.")
    return copies
