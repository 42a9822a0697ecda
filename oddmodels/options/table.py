"""The table of options. A new option is one line here, and the code that reads it."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from oddmodels.leaf_kinds import TASKS
from oddmodels.options import kinds
from oddmodels.options.kinds import ANY, COLUMN, COLUMNS, COST, FLAG, NAMED, PATH, TABLE, whole
from oddmodels.options.option import Option

# Estimators are given their data, so they have no reader; and they follow scikit-learn in having
# `max_depth`, `random_state` and `verbose` for `depth`, `seed`, and `progress` with `log`.
_NO_ESTIMATOR = ("keyword", "config", "flag", "grid")
# In Python, an object or another keyword says the same.
_WRITTEN = ("config", "flag", "grid")

_READER = (
    Option("target", COLUMN, None, "COLUMN", "name, or position from 0 (default: the last)"),
    Option("task", kinds.one_of(*TASKS), None, "|".join(TASKS), "what leaves stand for"),
    Option("treatment", COLUMN, None, "COLUMN", "learn decisions; the target is the outcome"),
    Option("propensity", COLUMN, None, "COLUMN", "the known chance of that treatment"),
    Option("costs", COLUMNS, None, "COLUMN", "learn decisions; the cost of one decision"),
    Option("weights", COLUMN, None, "COLUMN", "the weight of each sample"),
    Option("drop", COLUMNS, None, "COLUMN", "leave a column out"),
    Option("attributes", COLUMNS, None, "COLUMN", "for rules only, never tested", _WRITTEN),
    Option("categorical", COLUMNS, None, "COLUMN", "numbers are codes"),
    Option("missing", kinds.TEXTS, None, "TEXT", "also means no value"),
    Option("sep", kinds.for_reader("sep"), None, "CHAR", "separator: a character, tab or space"),
    Option("decimal", kinds.for_reader("decimal"), None, "CHAR", "decimal mark: . or ,"),
    Option("dates", kinds.for_reader("dates"), None, "dmy|mdy", "the order in 09/03/2020"),
    Option("encoding", kinds.for_reader("encoding"), None, "NAME", "such as utf-8 or cp1252"),
    Option("header", kinds.HEADER, None, "yes|no|LINE", "whether or where there is one"),
    Option("sheet", COLUMN, None, "NAME", "sheet of a workbook"),
)

_SCORES = kinds.one_of("doubly-robust", "inverse-propensity", "direct")
_SPLITS = kinds.one_of("axis", "subsets", "oblique")
_LOSSES = kinds.one_of("squared", "absolute")
_PROBLEM = (
    Option(
        "skeleton", kinds.SKELETON, "1-2-4-4-4", "WIDTHS", "layers, or tree for a tree of any depth"
    ),
    Option("depth", whole(1), None, "D", "a tree of this depth", _WRITTEN),
    Option("splits", _SPLITS, "axis", "axis|subsets|oblique", "kind of split"),
    Option("alpha", COST, 0.1, "A", "cost of using all nodes"),
    Option("split_cost", COST, None, "C", "cost of each split"),
    Option("class_weight", kinds.CLASS_WEIGHT, None, "WEIGHTS", "balanced, or as in a=1,b=5"),
    Option("cost_matrix", kinds.COST_MATRIX, None, "MATRIX", "true by predicted: [[0,1],[5,0]]"),
    Option("score_method", _SCORES, None, "NAME", "for --treatment: " + _SCORES.words, _WRITTEN),
    Option("loss", _LOSSES, None, "squared|absolute", "for --task values", _WRITTEN),
    Option("max_values", whole(1), None, "N", "the most distinct leaf values", _WRITTEN),
    Option("objective", NAMED, None, "NAME", "such as worst_class or 'f_score(label=1)'"),
    Option("rules", kinds.SEVERAL_NAMED, None, "RULE", "such as 'node_budget(nodes=3)'"),
)

_SHARE = kinds.number("a number above 0 and at most 1", lambda v: 0 < v <= 1)
_GAP = kinds.number("a number of at least 0 and below 1", lambda v: 0 <= v < 1)
_WORK = kinds.number("a finite number above 0", lambda v: 0 < v < 1e299)
_SOLVE = (
    Option("formulation", NAMED, "auto", "NAME", "such as odd, soct or flowoct"),
    Option("solver", NAMED, "highs", "NAME|none", "none runs no solver"),
    Option("start", ANY, "search", ways=("keyword", "estimator")),
    Option("heuristic", NAMED, "search", "NAME", "finds the start", _WRITTEN),
    Option("warm_start", FLAG, True, "", "start the solver cold", _WRITTEN),
    Option("presolve", FLAG, True, "", "skip reductions and bounds"),
    Option("time_limit", kinds.POSITIVE, 30.0, "SECONDS", "wall time for everything"),
    Option("work_limit", _WORK, None, "UNITS", "a reproducible budget; 1 is about a second"),
    Option("tune", FLAG, False, "", "choose the size by cross-validation", ("config", "flag")),
    Option("iterations", whole(1), None, "N", "stop the heuristic here, reproducibly"),
    Option("search_share", _SHARE, None, "FRACTION", "the heuristic's part of the time"),
    Option("gap", _GAP, 0.0, "FRACTION", "stop at this relative gap"),
    Option("threads", whole(1, 1024), 1, "N", "for the search and the solver"),
    Option("seed", whole(0, 2**32 - 1), 0, "N", "for the search and the solver", _NO_ESTIMATOR),
    Option("log", kinds.FLAG_OR_PATH, False, "", "show the solver's log on stderr", _NO_ESTIMATOR),
    Option("solver_options", TABLE, None, "PAIRS", "the solver's own, as in a=1,b=true"),
    Option("formulation_options", TABLE, None, "PAIRS", "the formulation's own", _WRITTEN),
    Option("heuristic_options", TABLE, None, "PAIRS", "the heuristic's own", _WRITTEN),
    Option("progress", ANY, ways=("keyword",)),
    Option("stop", ANY, ways=("keyword",)),
)

_OUTPUT = (
    Option("output", PATH, None, "MODEL.json", "save the model"),
    Option("plot", PATH, None, "FILE", "save a picture: .svg, .png, .pdf, .dot or .txt"),
    Option("certificate", PATH, None, "FILE", "save a proof for `oddmodels verify`"),
    Option("json", FLAG, False, "", "print the result as one JSON object"),
)

#: Every option by name.
OPTIONS: dict[str, Option] = {
    option.name: replace(option, of=of, ways=tuple(w for w in option.ways if w not in never))
    for of, options, never in (
        ("reader", _READER, ("estimator",)),
        ("problem", _PROBLEM, ()),
        ("solve", _SOLVE, ()),
        ("output", _OUTPUT, ("keyword", "grid", "estimator")),
    )
    for option in options
}

#: Only one of each pair can hold. Giving it displaces the other.
RIVALS = {"skeleton": "depth", "depth": "skeleton", "alpha": "split_cost", "split_cost": "alpha"}


def time_limit_of(settings: Mapping[str, Any]) -> float:
    """The time limit of these settings. A work limit takes the place of the default one."""
    option = OPTIONS["time_limit"]
    default = option.default if settings.get("work_limit") is None else math.inf
    return option.check(settings.get("time_limit", default))


def options_for(way: str, *of: str) -> dict[str, Option]:
    """The options that can be given in one way, of all or of some of the things configured."""
    return {
        name: option
        for name, option in OPTIONS.items()
        if way in option.ways and (not of or option.of in of)
    }
