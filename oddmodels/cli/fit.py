"""`oddmodels fit`: train on all rows of a file or a named data set."""

from __future__ import annotations

import argparse
import json
import time
from dataclasses import replace
from typing import TYPE_CHECKING

from oddmodels.cli import INTERRUPTED
from oddmodels.cli.outputs import check_outputs, stdout_to_stderr
from oddmodels.cli.reading import READER_KEYS, add_reader_arguments, tell

if TYPE_CHECKING:
    from formulations.core import Diagram
    from oddmodels.config import Config
    from oddmodels.data import Dataset
    from oddmodels.result import Result

_DEFAULT_SECONDS = 30.0
_ONLY_OBLIQUE = ("soct", "oct-h")
_NOT_IN_CONFIG = ("data", "config", "started")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Every flag defaults to None, so that a config's value stands unless the flag is given."""
    parser.usage = "%(prog)s DATA [options]"
    parser.add_argument("data", metavar="DATA", help="a file, or a set such as iris or uci/seeds")
    add = parser.add_argument
    add("--config", metavar="FILE.toml", help="settings and rules; flags override them")
    add("--target", metavar="COLUMN", help="name, or position from 0 (default: the last)")
    add("--drop", metavar="COLUMN", action="append", help="leave a column out (repeatable)")

    problem = parser.add_argument_group("the problem")
    add = problem.add_mutually_exclusive_group().add_argument
    add("--skeleton", metavar="WIDTHS", help="layers of a diagram (default: 1-2-4-4-4)")
    add("--depth", metavar="D", type=int, help="a tree of this depth")
    problem.add_argument(
        "--splits", metavar="axis|oblique", help="default: axis, but oblique for soct and oct-h"
    )
    add = problem.add_mutually_exclusive_group().add_argument
    add("--alpha", metavar="A", type=float, help="cost of using all nodes (default: 0.1)")
    add("--split-cost", metavar="C", type=float, help="cost of each split")

    add = parser.add_argument_group("solving").add_argument
    off = {"action": "store_const", "const": False}
    add("--formulation", metavar="NAME", help="such as odd, soct or flowoct (default: auto)")
    add("--solver", metavar="NAME|none", help="none runs only the search (default: highs)")
    add("--time-limit", metavar="SECONDS", type=float, help="for the whole command (default: 30)")
    add("--seed", metavar="N", type=int, help="for the search and the solver (default: 0)")
    add("--heuristic", metavar="NAME", help="finds the start (default: search)")
    add("--iterations", metavar="N", type=int, help="stop the heuristic here, reproducibly")
    add("--search-share", metavar="FRACTION", type=float, help="the heuristic's part of the time")
    add("--gap", metavar="FRACTION", type=float, help="stop at this relative gap (default: 0)")
    add("--threads", metavar="N", type=int, help="for the search and the solver (default: 1)")
    add("--no-warm-start", dest="warm_start", help="start the solver cold", **off)  # type: ignore[arg-type]
    add("--no-presolve", dest="presolve", help="skip reductions and bounds", **off)  # type: ignore[arg-type]

    add = parser.add_argument_group("output").add_argument
    add("--output", metavar="MODEL.json", help="save the model")
    add("--plot", metavar="FILE", help="save a picture: .svg, .png, .pdf, .dot or .txt")
    add("--json", action="store_true", default=None, help="print the result as one JSON object")
    add("--log", action="store_true", default=None, help="show the solver's log on stderr")

    add_reader_arguments(parser).add_argument(
        "--categorical", metavar="COLUMN", action="append", help="numbers are codes (repeatable)"
    )


def run(args: argparse.Namespace) -> int:
    """Train, print the result and save what was asked for."""
    from oddmodels.config import Config

    flags = {key: value for key, value in vars(args).items() if key not in _NOT_IN_CONFIG}
    config = (Config.load(args.config) if args.config else Config()).updated(**flags)
    if config.splits is None and config.formulation in _ONLY_OBLIQUE:
        config = config.updated(splits="oblique")
    log = config.log if isinstance(config.log, str) else None
    check_outputs(
        {"--output": config.output, "--plot": config.plot, "log": log},
        {"the data": args.data, "the config": args.config},
    )
    with stdout_to_stderr():
        dataset = _load(args, config)
        result = _train(dataset, config, args.started)

    # The model is saved first, so that a closed pipe cannot cost the training; and the result is
    # printed even if saving fails.
    try:
        if result.diagram is not None and config.output:
            _with_layout(result.diagram, dataset).save(config.output)
            tell([f"Saved the model to {config.output}"])
    finally:
        _print(result, bool(config.json))
    if result.diagram is not None and config.plot:
        from oddmodels.plotting import save_picture

        save_picture(result.diagram, config.plot)
        tell([f"Saved the picture to {config.plot}"])
    if result.stop_reason == "interrupt":
        return INTERRUPTED
    result.require_diagram()
    return 0


def _load(args: argparse.Namespace, config: Config) -> Dataset:
    from oddmodels.data import load_dataset

    dataset = load_dataset(
        args.data,
        config.target,
        drop=config.drop,
        missing=config.missing,
        categorical=config.categorical,
        **{key: getattr(config, key) for key in READER_KEYS},
    )
    rows, columns = dataset.X.shape
    size = f"rows {rows:,}, columns {columns:,}, classes {dataset.y.nunique():,}"
    tell([f"{dataset.name}: target {dataset.y.name!r}, {size}", *dataset.notes])
    return dataset


def _train(dataset: Dataset, config: Config, started: float) -> Result:
    from formulations.core import Problem
    from oddmodels import solve

    problem = Problem(dataset.X, dataset.y)  # solve applies the config to it
    limit = _DEFAULT_SECONDS if config.time_limit is None else config.time_limit
    # Imports and reading count against the limit, but may not starve the training.
    left = max(limit - (time.monotonic() - started), limit / 2)
    config = config.updated(time_limit=left if limit > 0 else limit)
    return solve(problem, config=config, progress=True)


def _with_layout(diagram: Diagram, dataset: Dataset) -> Diagram:
    """Record how the file was laid out, so that `predict` can read one without a header."""
    layout = dataset.layout
    named = layout != tuple(f"x{j}" for j in range(len(layout)))
    schema = replace(diagram.schema, target=str(dataset.y.name), layout=layout, named=named)
    return replace(diagram, schema=schema)


def _print(result: Result, as_json: bool) -> None:
    if as_json:
        print(json.dumps(result.to_dict()))
        return
    if result.diagram is not None:
        from oddmodels.plotting import to_text

        print(to_text(result.diagram).rstrip(), end="\n\n")
    print(result.summary())
