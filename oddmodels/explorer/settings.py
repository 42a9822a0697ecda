"""The draft that the fields hold: its defaults, its form in an address, and its meaning."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any
from urllib.parse import parse_qs, urlencode

from oddmodels.core import Skeleton
from oddmodels.errors import InputError, unknown
from oddmodels.explorer.calls import CALLS
from oddmodels.explorer.typed import items_of, value_of, with_point
from oddmodels.options import OPTIONS
from oddmodels.options.config import Config
from warmstart.construction import Construction

#: The text of each field, or the texts chosen in it. Each key is a parameter of the address too.
Draft = Mapping[str, Any]

#: More nodes than this cannot be read on a screen.
MAX_NODES = 127
MAX_RESTARTS = 10_000
#: An iteration is one move for axis-parallel splits, and a whole descent for oblique ones.
AUTO_ITERATIONS = {"axis": 100_000, "subsets": 100_000, "oblique": 300}

SWITCHES = {
    "pure_flow": "Pure-flow pruning",
    "bottom_up": "Bottom-up pruning",
    "random_splits": "Random splits",
    "random_merges": "Random merges",
}
#: How to read a file, by config key, with the label on the page.
READING = {
    "target": "Target",
    "drop": "Leave out",
    "attributes": "For rules only",
    "categorical": "Treat as categories",
    "missing": "Missing marks",
    "header": "Header",
    "sep": "Separator",
    "decimal": "Decimal mark",
    "dates": "Dates",
    "encoding": "Encoding",
    "sheet": "Sheet",
}
COLUMN_LISTS = ("drop", "attributes", "categorical")
#: These speak of one table's columns and labels, so another data set may not suit them.
PER_DATA: Draft = dict.fromkeys([*READING, *CALLS], "") | {key: [] for key in COLUMN_LISTS}
#: These are read when Search or Solve is pressed. A change to any other makes a new run.
SOLVING = {
    "iterations": "auto",
    "formulation": "auto",
    "solver": "highs",
    "time_limit": "30",
    "aids": ["warm_start", "presolve"],
}
DEFAULTS: Draft = {
    "data": "tic-tac-toe",
    **PER_DATA,
    "shape": "diagram",
    "skeleton": "1-2-4-4-4",
    "depth": "3",
    "splits": "axis",
    "alpha": "0.1",
    "seed": "1",
    "switches": ["pure_flow", "bottom_up", "random_splits"],
    "purity": "1",
    "restarts": "20",
    **SOLVING,
}
_JOINED = ("switches", "aids")  # a column's name may hold a comma, so other lists repeat their key


def from_query(query: str, defaults: Draft = DEFAULTS) -> Draft:
    """The draft in the query string of an address."""
    draft = dict(defaults)
    for key, texts in parse_qs(query.removeprefix("?"), keep_blank_values=True).items():
        if key in _JOINED:
            texts = texts[-1].split(",")
        if key in draft:
            draft[key] = [*filter(None, texts)] if isinstance(draft[key], list) else texts[-1]
    return draft


def to_query(draft: Draft) -> str:
    """The query string. It spells out defaults too, so that a link outlives a change of them."""
    given = {key: value for key, value in draft.items() if value or key not in PER_DATA}
    joined = {key: ",".join(draft[key]) for key in _JOINED}
    return urlencode(given | joined, doseq=True, safe=",:/")


def reading_of(draft: Draft) -> Config:
    """The keys of a config that say how to read the data."""
    given = {key: draft[key] for key in READING if draft[key]}
    given |= _parsed(draft, *given.keys() - {*COLUMN_LISTS, "missing"})
    if "missing" in given:
        given["missing"] = items_of(given["missing"])
    return Config.from_mapping(given)


@dataclass(frozen=True)
class Setup:
    """
    The checked part of a draft that decides the problem and its construction.

    `reading` holds the reader's keys, and `shared` all that the configs of the phases share.
    """

    data: str
    reading: Config
    shared: Config
    construction: Construction
    restarts: int

    @classmethod
    def parse(cls, draft: Draft) -> Setup:
        """Check a draft. What the page does not limit further is left to the table of options."""
        keys = _parsed(draft, "splits", "alpha", "seed")
        if draft["shape"] == "tree":
            keys["depth"] = _whole("Depth", draft["depth"], MAX_NODES.bit_length())
        elif draft["shape"] == "diagram":
            skeleton = Skeleton.layered(draft["skeleton"])
            if len(skeleton.nodes) > MAX_NODES:
                raise InputError(
                    f"The skeleton has {len(skeleton.nodes)} nodes, and the explorer draws at "
                    f"most {MAX_NODES}. Use fewer or narrower layers."
                )
            keys["skeleton"] = str(skeleton)
        else:
            raise InputError(unknown("shape", draft["shape"], ["diagram", "tree"]))
        keys |= {key: calls.parse(draft[key]) for key, calls in CALLS.items() if draft[key]}
        for name in set(draft["switches"]) - SWITCHES.keys():
            raise InputError(unknown("switch", name, SWITCHES))
        switches: dict[str, Any] = {name: name in draft["switches"] for name in SWITCHES}
        return cls(
            draft["data"],
            reading_of(draft),
            reading_of(draft).updated(**keys),
            Construction(purity=value_of(draft["purity"]), **switches),
            _whole("Restarts", draft["restarts"], MAX_RESTARTS),
        )

    def config(self, phase: str, draft: Draft) -> Config:
        """The config of the construction, the search or the solve."""
        if phase == "construction":
            keys: dict[str, Any] = {
                "heuristic": "complete",
                "heuristic_options": asdict(self.construction),
            }
            return self.shared.updated(iterations=self.restarts, **keys, **_HEURISTIC_ONLY)
        auto = draft["iterations"].strip() in ("", "auto")
        keys = (
            {"iterations": AUTO_ITERATIONS[draft["splits"]]}
            if auto
            else _parsed(draft, "iterations")
        )
        if phase == "search":
            return self.shared.updated(**keys, **_HEURISTIC_ONLY)
        return self.shared.updated(
            **keys | _parsed(draft, "formulation", "solver", "time_limit"),
            **{aid: aid in draft["aids"] for aid in SOLVING["aids"]},
            search_share=0.5,
        )


# With no clock involved, the seed and the iterations decide the diagram.
_HEURISTIC_ONLY: dict[str, Any] = {"solver": "none", "presolve": False, "time_limit": math.inf}


def _parsed(draft: Draft, *keys: str) -> dict[str, Any]:
    texts = {key: draft[key] if key in READING else with_point(draft[key]) for key in keys}
    return {key: OPTIONS[key].parse(text) for key, text in texts.items()}


def _whole(name: str, text: str, most: int) -> int:
    if not (isinstance(number := value_of(text), int) and 1 <= number <= most):
        raise InputError(f"{name} must be a whole number from 1 to {most:,}, not {text!r}.")
    return number
