"""Taking a draft to another data set or target: what still applies stays, and the rest is named."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from typing import Any

from oddmodels.core import Problem
from oddmodels.data import Dataset
from oddmodels.errors import OddError
from oddmodels.explorer.calls import CALLS, field_of, pairs_in
from oddmodels.explorer.settings import COLUMN_LISTS, READING, Draft, Setup, reading_of
from oddmodels.explorer.sources import Sources
from oddmodels.explorer.timeline import parts_of
from oddmodels.explorer.wording import call_in_words, setting_in_words
from oddmodels.tasks.fitting import build_problem

#: These settings decide where a file's columns are, and the others how its cells are written.
_LAYOUT = ("header", "sep", "sheet", "encoding")
_FORMAT = tuple(key for key in READING if key not in ("target", *COLUMN_LISTS))


@dataclass
class Adaptation:
    """A draft with the changes that were made to it, and in words what those took away."""

    draft: Draft
    changed: dict[str, Any] = field(default_factory=dict)
    removed: list[str] = field(default_factory=list)

    def set(self, key: str, value: Any) -> None:
        """Change a field."""
        if value != self.draft[key]:
            self.changed[key] = value
            self.draft = {**self.draft, key: value}

    def notice(self) -> str:
        """What the page says about it."""
        if not self.removed:
            return ""
        phrases = (phrase[0].upper() + phrase[1:] for phrase in self.removed)
        return f"What does not apply here was removed. {'. '.join(phrases)}."


def carry_reading(
    adapted: Adaptation, sources: Sources, before: Draft, columns: Sequence[str], own: Draft | None
) -> None:
    """
    Adapt the reader's settings to another data set.

    The settings of the file format stay only for a like table, such as a corrected file: in
    another, a missing mark or a decimal mark could change the numbers unseen.

    Parameters
    ----------
    before, columns
        The draft for the data set that was left, and that set's columns.
    own
        The draft that the new data set had last, if it was used before.
    """
    own_values = {key: own[key] for key in READING if own and own[key]}
    inherited = [key for key in READING if before[key] and adapted.draft[key] == before[key]]
    for key, value in own_values.items():
        if key in inherited and before[key] != value:
            adapted.removed.append(setting_in_words(key, before[key]))
        if adapted.draft[key] == before[key]:
            adapted.set(key, value)
    inherited = [key for key in inherited if key not in own_values]

    def columns_without(keys: Collection[str]) -> Sequence[str]:
        with contextlib.suppress(OddError):
            draft = {**adapted.draft, **dict.fromkeys(keys, "")}
            return sources.columns(draft["data"], reading_of(draft))
        return ()

    layout = [key for key in inherited if key in _LAYOUT]
    unfit = [key for key in inherited if key in _FORMAT]
    for keys in dict.fromkeys([(), *((key,) for key in layout), tuple(layout)]):
        if _alike(columns, columns_without(keys)):
            unfit = list(keys)
            break
    if not (present := columns_without(unfit)):
        return  # the file cannot be read, and a corrected one may follow
    for key in inherited:
        value = before[key]
        if key in COLUMN_LISTS and (gone := [name for name in value if name not in present]):
            adapted.removed.append(setting_in_words(key, gone))
            adapted.set(key, [name for name in value if name in present])
        elif key in unfit or (key == "target" and value not in present):
            adapted.removed.append(setting_in_words(key, value))
            adapted.set(key, "")


def _alike(old: Sequence[str], new: Sequence[str]) -> bool:
    """Whether two tables share half of their columns. One that could not be read is like any."""
    return bool(new) and (not old or 2 * len({*old} & {*new}) >= max(len(old), len(new)))


def carry_calls(adapted: Adaptation, dataset: Dataset, earlier: Sequence[Draft]) -> Problem:
    """
    Remove the rules, objective and class weights that were made for another data set or target.

    Only what one of the `earlier` drafts had may go, so that a typing error still gets its
    message. Returns the problem without any of them, which knows the classes.
    """
    plain = {**adapted.draft, **dict.fromkeys(CALLS, "")}

    def problem_with(**calls: str) -> Problem:
        config = Setup.parse(plain | calls).shared
        return build_problem(dataset, config, parts_of(dataset, config.seed)["training"])

    problem = problem_with()
    classes = {str(label) for label in problem.classes}
    for key, calls in CALLS.items():
        inherited = [pair for draft in earlier for pair in pairs_in(draft[key])]
        pairs, kept = pairs_in(adapted.draft[key]), []
        for name, given in pairs:
            one = field_of([(name, given)])
            if key == "class_weight":
                gone = {label: text for label, text in given.items() if label not in classes}
                kept.append((name, {k: text for k, text in given.items() if k not in gone}))
                adapted.removed += [f"class weights: {call_in_words(name, gone)}"] if gone else []
            elif (
                (name, given) in inherited
                and _succeeds(calls.parse, one)
                and not _succeeds(problem_with, **{key: one})
            ):
                adapted.removed.append(f"{calls.label.lower()}: {call_in_words(name, given)}")
            else:
                kept.append((name, given))
        if kept != pairs:
            adapted.set(key, field_of(kept))
    return problem


def _succeeds(function: Callable[..., object], *arguments: Any, **keywords: Any) -> bool:
    try:
        function(*arguments, **keywords)
    except OddError:
        return False
    return True
