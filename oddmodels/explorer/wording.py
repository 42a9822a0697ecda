"""The library's messages and a draft's settings, in the words of the page."""

from __future__ import annotations

import re
from collections.abc import Mapping

from oddmodels.explorer.calls import CALLS, pairs_in
from oddmodels.explorer.settings import READING, SWITCHES
from oddmodels.explorer.timeline import Timeline

_FLAG = re.compile(r"(?<![\w'\"-])--([a-z][a-z-]*)")
_CODE = re.compile(rf"{_FLAG.pattern}|`|\b[A-Za-z_.]{{3,}}\(|\b[a-z_]+=\S")
#: Advice for the command line or for Python, and what does the same on the page.
_ADVICE = {
    "give each its own --missing": "put a semicolon between them",
    "In Python, `max_unpacked` raises the limit.": (
        "Uploads have a lower limit than the files of a folder: oddmodels explore FOLDER"
    ),
}


def for_the_page(message: str) -> str:
    """Name a field in place of its flag, and leave out advice that only code could follow."""
    for elsewhere, here in _ADVICE.items():
        message = message.replace(elsewhere, here)
    message = re.sub(r"--target \d+", "that column as --target", message)
    message = re.sub(r"(--\w+) (yes|no|dmy|mdy|\d+|[.,])(?!\w)", r"'\2' as \1", message)
    message = _FLAG.sub(lambda m: f"“{READING[m[1]]}”" if m[1] in READING else m[0], message)
    message = re.sub(r"^([a-z_]+) must", lambda m: f"{_label(m[1])} must", message)
    cause, *advice = re.split(r"(?<=\.) (?=[A-Z])", message)
    return " ".join([cause, *(sentence for sentence in advice if not _CODE.search(sentence))])


def _label(name: str) -> str:
    return READING.get(name, name.replace("_", " ").capitalize())


def call_in_words(name: str, given: Mapping[str, str]) -> str:
    """A rule, an objective or class weights, with the parameters as they were typed."""
    parameters = [text if "=" in text else f"{key}={text}" for key, text in given.items()]
    return f"{name}({', '.join(parameters)})" if given else name


def setting_in_words(key: str, value: str | list[str]) -> str:
    """One of the settings that say how to read a file."""
    return f"{READING[key].lower()}: {', '.join(value) if isinstance(value, list) else value}"


def described(run: Timeline, phase: str) -> dict[str, str]:
    """Every setting that led to a phase of a run, each as a short phrase."""
    draft, setup, config = run.draft, run.setup, run.setup.config(phase, run.draft)
    words = {
        "data": run.dataset.name,
        "skeleton": str(run.problem.skeleton),
        "alpha": f"alpha {config.alpha:g}",
        "seed": f"seed {config.seed}",
        "splits": f"{config.splits} splits",
        "purity": f"purity {setup.construction.purity:g}",
        "restarts": f"{setup.restarts} restarts",
        "phase": phase,
    }
    for key in READING:
        value = str(run.dataset.y.name) if key == "target" else draft[key] or "default"
        words[key] = setting_in_words(key, value)
    for key, label in SWITCHES.items():
        words[key] = f"{label.lower()} {'on' if key in draft['switches'] else 'off'}"
    for key, calls in CALLS.items():
        chosen = [call_in_words(*pair) for pair in pairs_in(draft[key])]
        words[key] = f"{calls.label.lower()}: {', '.join(chosen) or 'default'}"
    if phase != "construction":
        words["iterations"] = f"{config.iterations:,} iterations"
    if phase == "solve":
        words["solver"] = f"{config.formulation} on {config.solver}"
        words["time_limit"] = f"limit {config.time_limit:g} s"
        words["warm_start"] = "warm start" if config.warm_start else "cold start"
        words["presolve"] = "presolve" if config.presolve else "no presolve"
    return words


def differences(words: dict[str, str], other: dict[str, str]) -> list[str]:
    """The keys of the phrases that set one description apart from another."""
    return [key for key, phrase in words.items() if phrase != other.get(key, phrase)]
