"""What the page asks of a draft: to open an address, to follow an edit, to search or to solve."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from formulations.core import Problem
from formulations.errors import OddError
from oddmodels.explorer.calls import CALLS
from oddmodels.explorer.settings import (
    COLUMN_LISTS,
    DEFAULTS,
    SOLVING,
    Draft,
    from_query,
    reading_of,
)
from oddmodels.explorer.wording import for_the_page
from oddmodels.explorer.workspace import Entry, Workspace
from oddmodels.registry import formulation_names, get_formulation
from oddmodels.solvers import get_solver, solver_names


def act(
    workspace: Workspace, request: Mapping[str, Any], overtaken: Callable[[], bool]
) -> dict[str, Any]:
    """The run to show next, if the draft allows one, with a message and the menus of the fields."""
    action, shown = request["action"], workspace.find(request["run"])
    session = shown.run.session if shown else request["session"]
    reply: dict[str, Any] = {"session": session, "message": "", "notice": ""}
    entry, draft = None, request.get("draft", DEFAULTS)
    if action == "open":
        draft = from_query(request["query"], shown.run.draft if shown else DEFAULTS)
        reply["draft"] = draft
        if shown and draft == {**shown.run.draft, **{key: draft[key] for key in SOLVING}}:
            entry = shown
        elif not shown:
            reply["lost"] = True
        if request["run"] and not shown:
            reply["notice"] = "The server no longer holds that run, so it starts again."
    try:
        entry = entry or workspace.run_for(session, draft, shown, overtaken)
        name = draft["formulation"]
        if entry and name in formulation_names() and not _fits(name, entry.run.problem):
            reply["notice"] = f"{name} cannot express this problem, so the formulation is now auto."
            reply["changed"] = {"formulation": "auto"}
            draft = {**draft, **reply["changed"]}
        if entry and action in ("search", "solve"):
            entry = workspace.start(entry, action, draft)
    except OddError as error:
        reply["message"] = for_the_page(str(error))
    return (
        reply | {"run": entry and entry.run.key} | _menus(workspace, session, draft, entry, shown)
    )


def _menus(
    workspace: Workspace, session: str, draft: Draft, entry: Entry | None, shown: Entry | None
) -> dict[str, Any]:
    sources, nearest = workspace.sources, entry or shown
    columns: Sequence[str] = entry.run.dataset.layout if entry else ()
    if not entry:
        with contextlib.suppress(OddError):
            columns = sources.columns(draft["data"], reading_of(draft))
    same_data = nearest and nearest.run.setup.data == draft["data"]
    classes = [str(label) for label in nearest.run.problem.classes] if nearest and same_data else []
    fitting = (n for n in formulation_names() if not nearest or _fits(n, nearest.run.problem))
    choices: dict[str, Iterable[str]] = {
        "data": sources.choices(session),
        **dict.fromkeys(("target", *COLUMN_LISTS), columns),
        "formulation": fitting,
        "solver": filter(_is_usable, solver_names()),
    }
    props: dict[str, dict[str, Any]] = {}
    for key, values in choices.items():
        # A dropdown would drop a value that it lacks, and with it the message that explains it.
        chosen = draft[key] if isinstance(draft[key], list) else [draft[key]]
        label = sources.title if key == "data" else str
        listed = filter(None, dict.fromkeys([*values, *chosen]))
        props[key] = {"options": [{"value": value, "label": label(value)} for value in listed]}
    props["target"]["placeholder"] = str(entry.run.dataset.y.name) if entry else "The last column"
    menus = {key: calls.menu(classes) for key, calls in CALLS.items()}
    return {"props": props, "menus": menus, "columns": columns, "classes": classes}


def _fits(name: str, problem: Problem) -> bool:
    try:
        if name != "auto":
            get_formulation(name).check(problem)
    except Exception:  # a user's own formulation may raise anything
        return False
    return True


@functools.cache
def _is_usable(solver: str) -> bool:
    found = get_solver(solver).availability()
    return found.installed and found.licensed
