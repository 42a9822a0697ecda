"""What the page asks of a draft: to open an address, to follow an edit, to search or to solve."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any
from urllib.parse import parse_qs

from oddmodels.core import Problem
from oddmodels.errors import OddError
from oddmodels.explorer.calls import CALLS
from oddmodels.explorer.carrying import Adaptation, carry_calls, carry_reading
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
from oddmodels.options.registry import formulation_names, get_formulation
from oddmodels.solvers import get_solver, solver_names

_PHASES = ("search", "solve")


def act(
    workspace: Workspace, request: Mapping[str, Any], overtaken: Callable[[], bool]
) -> dict[str, Any]:
    """
    The run to show next, if the draft allows one, with a message and the menus of the fields.

    Beside the draft, a request may bring the pin with its settings, and as `before` the draft and
    the columns of the last reply.
    """
    action, shown = request["action"], workspace.find(request["run"])
    session = shown.run.session if shown else request["session"]
    pin, notices = _keep_pin(workspace, session, request)
    if pin and not shown and request["pin"].partition(".")[0] == request["run"]:
        shown = workspace.find(pin.partition(".")[0])  # both sides show the one run
    reply: dict[str, Any] = {"session": session, "message": "", "pin": pin}
    entry, draft, phase = None, request.get("draft", DEFAULTS), action
    if action == "open":
        draft = from_query(request["query"], shown.run.draft if shown else DEFAULTS)
        reply |= {"draft": draft, "lost": not shown}
        if shown and draft == {**shown.run.draft, **{key: draft[key] for key in SOLVING}}:
            entry = shown
        elif not shown:
            phase = _phase_in(request["query"])
    adapted = Adaptation(draft)
    problem = None
    try:
        if not entry:
            _follow_data(workspace, session, adapted, request.get("before"))
            try:
                plain = reply.get("lost", False)
                entry = workspace.run_for(session, adapted.draft, shown, overtaken, plain)
            except OddError:
                problem = _follow_target(workspace, session, adapted, request.get("before"), shown)
                if not adapted.changed.keys() & CALLS.keys():
                    raise
                entry = workspace.run_for(session, adapted.draft, shown, overtaken)
        name = draft["formulation"]
        if entry and name in formulation_names() and not _fits(name, entry.run.problem):
            notices.append(f"{name} cannot express this problem, so the formulation is now auto.")
            adapted.set("formulation", "auto")
        if entry and phase in _PHASES and not (entry is shown and entry.running):
            entry = workspace.start(entry, phase, adapted.draft)
        if entry and request["run"] and reply.get("lost"):
            notices.append("The server no longer held that run, so it is made again.")
    except OddError as error:
        reply["message"] = for_the_page(str(error))
    if entry:
        problem = entry.run.problem
    elif problem is None and shown and not _has_moved(shown.run.draft, adapted.draft):
        problem = shown.run.problem
    reply |= {"changed": adapted.changed, "notice": " ".join([*notices, adapted.notice()]).strip()}
    reply["run"] = entry and entry.run.key
    return reply | _menus(workspace, session, adapted.draft, entry, problem)


def _keep_pin(
    workspace: Workspace, session: str, request: Mapping[str, Any]
) -> tuple[str | None, list[str]]:
    """The pin, whose run is made again if it is gone; or None, with a notice that says why."""
    pin, query = request.get("pin"), request.get("pinned")
    key, dot, step = (pin or "").partition(".")
    if not pin or workspace.find(key):
        return pin, []
    lost = "The server no longer holds the pinned run"
    try:
        entry = workspace.run_for(session, from_query(query), plain=True) if query else None
        if entry is None:
            return None, [f"{lost}."]
        if (phase := _phase_in(query or "")) in _PHASES:
            entry = workspace.start(entry, phase, from_query(query or ""))
    except OddError as error:
        return None, [f"{lost}, and cannot make it again. {for_the_page(str(error))}"]
    entry.pinned = True
    return entry.run.key + dot + step, []


def _phase_in(query: str) -> str:
    return parse_qs(query.removeprefix("?")).get("phase", [""])[-1]


def _has_moved(old: Draft, new: Draft) -> bool:
    return (old["data"], old["target"]) != (new["data"], new["target"])


def _follow_data(
    workspace: Workspace, session: str, adapted: Adaptation, before: Mapping[str, Any] | None
) -> None:
    """Adapt the reader's settings, if the data set has changed since the last reply."""
    data = adapted.draft["data"]
    if before and before["draft"]["data"] != data:
        own = next(
            (e.run.draft for e in workspace.listed(session) if e.run.setup.data == data), None
        )
        carry_reading(adapted, workspace.sources, before["draft"], before["columns"], own)


def _follow_target(
    workspace: Workspace,
    session: str,
    adapted: Adaptation,
    before: Mapping[str, Any] | None,
    shown: Entry | None,
) -> Problem:
    """Adapt the rules, the objective and the class weights, and give the problem without them."""
    draft = adapted.draft
    earlier = [before["draft"] if before else draft, shown.run.draft if shown else draft]
    dataset = workspace.dataset(session, draft["data"], reading_of(draft), shown)
    return carry_calls(adapted, dataset, [old for old in earlier if _has_moved(old, draft)])


def _menus(
    workspace: Workspace, session: str, draft: Draft, entry: Entry | None, problem: Problem | None
) -> dict[str, Any]:
    sources = workspace.sources
    columns: Sequence[str] = entry.run.dataset.layout if entry else ()
    if not entry:
        with contextlib.suppress(OddError):
            columns = sources.columns(draft["data"], reading_of(draft))
    classes = [str(label) for label in problem.classes] if problem else []
    choices: dict[str, Iterable[str]] = {
        "data": sources.choices(session),
        **dict.fromkeys(("target", *COLUMN_LISTS), columns),
        "formulation": (n for n in formulation_names() if not problem or _fits(n, problem)),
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
    for key, menu in menus.items():
        options = [{"value": n, "label": n, "title": about["tip"]} for n, about in menu.items()]
        props[f"{key}-menu"] = {"options": options}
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
