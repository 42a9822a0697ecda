"""What the leaves of a diagram stand for."""

from __future__ import annotations

from oddmodels.errors import InputError, unknown

#: Each kind of task, with the word for one leaf. Only samples of "classes" have a true label.
TASKS = {"classes": "class", "decisions": "decision", "values": "value"}


def known_task(task: str) -> str:
    """The name of a task, checked."""
    if not isinstance(task, str) or task not in TASKS:
        raise InputError(unknown("task", task, TASKS))
    return task
