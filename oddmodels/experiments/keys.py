"""The keys of a grid's config, and the columns that they become."""

from __future__ import annotations

from oddmodels.options import OPTIONS, Option, kinds, options_for

#: The version of the config, and of the files in a run folder.
FORMAT_VERSION = 1


def _by_name(*options: Option) -> dict[str, Option]:
    return {option.name: option for option in options}


#: How a data file is read. A data set's own table overrides these.
READER = options_for("grid", "reader")

#: What is solved. Runs that agree in these are paired in a report.
PROBLEM = _by_name(
    Option("data", kinds.ANY),
    Option("partition", kinds.TEXT, "all"),
    OPTIONS["seed"],
    *options_for("grid", "problem").values(),
)

#: Options for every formulation or heuristic of an axis.
SHARED = {"formulation_options": "formulation", "heuristic_options": "heuristic"}

_VERSION = kinds.number(f"{FORMAT_VERSION} for this release", lambda v: v == FORMAT_VERSION, True)

#: The keys that apply to the whole grid.
WHOLE = _by_name(
    Option("version", _VERSION, FORMAT_VERSION),
    Option("python", kinds.several(kinds.PATH, "a list of paths"), ()),
    Option("repeats", kinds.whole(1), 1),
    Option("kill_after", kinds.POSITIVE),
    Option("memory_gb", kinds.POSITIVE),
    Option("keep_models", kinds.FLAG, False),
    OPTIONS["log"],
    Option("measures", kinds.ANY),
)

#: How it is solved.
APPROACH = _by_name(
    *(o for k, o in options_for("grid", "solve").items() if k not in (*PROBLEM, *SHARED, *WHOLE)),
    Option("lp_bound", kinds.FLAG, False),
)

#: A list of values for any of these is an axis of the grid.
AXES = PROBLEM | APPROACH

#: The settings that share their name with an outcome have another in a table.
RENAMED = {"gap": "gap_limit", "objective": "objective_name"}

#: The columns that say which run a row is.
PROBLEM_COLUMNS = (*(RENAMED.get(key, key) for key in PROBLEM), "fold")
APPROACH_COLUMNS = tuple(RENAMED.get(key, key) for key in APPROACH if key != "lp_bound")
APPROACH_COLUMNS += ("without",)
_FIRST = ("method", "data", "partition", "seed", "fold", "repeat")
COLUMNS = tuple(dict.fromkeys([*_FIRST, *PROBLEM_COLUMNS, *APPROACH_COLUMNS]))

REPORT = ("by", "within", "baseline", "per")

#: The slots to drop from the formulation, one at a time.
ABLATE = Option("ablate", kinds.several(kinds.TEXT, "a list of slots"), ())

JOBS = Option("jobs", kinds.whole(1))

#: For how many seconds a Dask scheduler may have no worker.
WORKER_WAIT = Option("worker_wait", kinds.POSITIVE, 300)
