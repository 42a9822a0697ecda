"""The page's settings: their defaults, their form in the URL, and their meaning to the library."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any
from urllib.parse import parse_qsl, urlencode

from formulations.core import Skeleton
from formulations.errors import InputError, unknown
from oddmodels.config import Config
from warmstart.construction import Construction

#: More nodes than this cannot be read on a screen.
MAX_NODES = 127
MAX_RESTARTS = 10_000
#: An iteration is one move for axis-parallel splits, and a whole descent for oblique ones.
AUTO_ITERATIONS = {"axis": 100_000, "oblique": 300}

SWITCHES = {
    "pure_flow": "Pure-flow pruning",
    "bottom_up": "Bottom-up pruning",
    "random_splits": "Random splits",
    "random_merges": "Random merges",
}

#: Each key is a control's id and a parameter of the URL. A change here reruns the construction.
SETUP = {
    "data": "tic-tac-toe",
    "target": "",
    "shape": "diagram",
    "skeleton": "1-2-4-4-4",
    "depth": "3",
    "splits": "axis",
    "alpha": "0.1",
    "seed": "1",
    "switches": "pure_flow,bottom_up,random_splits",
    "purity": "1",
    "restarts": "20",
}
#: These are read when Search or Solve is pressed.
SOLVING = {
    "iterations": "auto",
    "formulation": "auto",
    "solver": "highs",
    "time_limit": "30",
    "aids": "warm_start,presolve",
}
DEFAULTS = SETUP | SOLVING
_LISTS = ("switches", "aids")


def from_query(query: str | None) -> dict[str, Any]:
    """The value of each control, from the query string of a URL."""
    given = dict(parse_qsl((query or "").removeprefix("?"), keep_blank_values=True))
    texts = {key: given.get(key, default) for key, default in DEFAULTS.items()}
    return texts | {key: list(filter(None, texts[key].split(","))) for key in _LISTS}


def to_query(values: Mapping[str, Any]) -> str:
    """The query string. It spells out defaults too, so that a link outlives a change of them."""
    texts = {k: ",".join(v or ()) if k in _LISTS else v or "" for k, v in values.items()}
    return "?" + urlencode(texts, safe=",:/")


@dataclass(frozen=True)
class Setup:
    """The checked settings of a run."""

    data: str
    target: str | None
    skeleton: Skeleton
    splits: str
    alpha: float
    seed: int
    construction: Construction
    restarts: int

    @classmethod
    def parse(cls, values: Mapping[str, Any]) -> Setup:
        """Check the values of the controls."""
        if values["shape"] == "tree":
            skeleton = Skeleton.tree(_whole("Depth", values["depth"], 1, MAX_NODES.bit_length()))
        elif values["shape"] == "diagram":
            skeleton = Skeleton.layered(str(values["skeleton"] or ""))
        else:
            raise InputError(unknown("shape", values["shape"], ["diagram", "tree"]))
        if len(skeleton.nodes) > MAX_NODES:
            raise InputError(
                f"The skeleton has {len(skeleton.nodes)} nodes, and the explorer draws at most "
                f"{MAX_NODES}. Use fewer or narrower layers."
            )
        chosen = set(values["switches"] or ())
        for name in chosen - SWITCHES.keys():
            raise InputError(unknown("switch", name, SWITCHES))
        options: dict[str, Any] = {name: name in chosen for name in SWITCHES}
        return cls(
            str(values["data"] or ""),
            values["target"] or None,
            skeleton,
            values["splits"],
            _number("Alpha", values["alpha"]),
            _whole("Seed", values["seed"], 0, 2**31 - 1),
            Construction(purity=_number("Purity", values["purity"]), **options),
            _whole("Restarts", values["restarts"], 1, MAX_RESTARTS),
        )

    def _config(self, **keys: Any) -> Config:
        tree = self.skeleton.is_tree
        shape = {"depth": self.skeleton.depth} if tree else {"skeleton": str(self.skeleton)}
        shared = {"splits": self.splits, "alpha": self.alpha, "seed": self.seed}
        return Config.from_mapping(shape | shared | keys)

    def construction_config(self) -> Config:
        """The config of the construction."""
        switches = {"heuristic": "complete", "heuristic_options": asdict(self.construction)}
        return self._config(iterations=self.restarts, **switches, **_HEURISTIC_ONLY)

    def search_config(self, values: Mapping[str, Any]) -> Config:
        """The config that the Search button runs."""
        return self._config(iterations=self._iterations(values), **_HEURISTIC_ONLY)

    def solve_config(self, values: Mapping[str, Any]) -> Config:
        """The config that the Solve button runs."""
        aids = values["aids"] or ()
        return self._config(
            formulation=str(values["formulation"]),
            solver=str(values["solver"]),
            time_limit=_number("The time limit", values["time_limit"]),
            iterations=self._iterations(values),
            warm_start="warm_start" in aids,
            search_share=0.5,
            presolve="presolve" in aids,
        )

    def _iterations(self, values: Mapping[str, Any]) -> int:
        if str(values["iterations"] or "auto").strip() == "auto":
            return AUTO_ITERATIONS[self.splits]
        return _whole("Iterations", values["iterations"], 1, 10**10)


# With no clock involved, the seed and the iterations decide the diagram.
_HEURISTIC_ONLY: dict[str, Any] = {"solver": "none", "presolve": False, "time_limit": math.inf}


def _number(name: str, text: Any) -> float:
    try:
        number = float(text)
    except (TypeError, ValueError):
        number = math.nan
    if not 0 <= number < math.inf:
        raise InputError(f"{name} must be a number that is not negative, not {text or ''!r}.")
    return number


def _whole(name: str, text: Any, least: int, most: int) -> int:
    digits = str(text or "").strip()
    if not (digits.isdecimal() and len(digits) < 20 and least <= int(digits) <= most):
        raise InputError(f"{name} must be a whole number from {least} to {most:,}, not {digits!r}.")
    return int(digits)
