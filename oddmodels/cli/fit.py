"""`oddmodels fit`: train on all samples of a file or a named data set."""

from __future__ import annotations

import argparse
import json
import os
import tempfile
from typing import TYPE_CHECKING

from oddmodels.cli.flags import add_flags, given_flags
from oddmodels.cli.outputs import INTERRUPTED, check_outputs, stdout_to_stderr, tell
from oddmodels.errors import InputError
from oddmodels.options import OPTIONS, options_for
from oddmodels.options.config import Config
from oddmodels.options.table import time_limit_of

if TYPE_CHECKING:
    from oddmodels.core import Diagram
    from oddmodels.ledger.result import Result
    from oddmodels.tasks.fitting import Fit

_GROUPS = {
    "reader": "reading the file (inferred unless given)",
    "problem": "the problem",
    "solve": "solving",
    "output": "output",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """The data, a config, and a flag for each option."""
    parser.usage = "%(prog)s DATA [options]"
    parser.add_argument("data", metavar="DATA", help="a file, or a set such as iris or uci/seeds")
    parser.add_argument("--config", metavar="FILE.toml", help="settings; flags override them")
    for of, title in _GROUPS.items():
        add_flags(parser, title, options_for("flag", of).values())


def run(args: argparse.Namespace) -> int:
    """Train, print the result and save what was asked for."""
    from oddmodels.tasks import fitting

    config = Config.of(args.config).updated(**given_flags(args))
    log = config.log if isinstance(config.log, str) else None
    saved = {"--output": config.output, "--plot": config.plot, "--certificate": config.certificate}
    check_outputs(
        saved | {"log": log},
        {"the data": args.data, "the config": args.config},
    )
    with stdout_to_stderr():
        dataset = fitting.read(args.data, config)
        rows, columns = dataset.X.shape
        size = f"{rows:,} samples, {columns:,} columns, {dataset.choices:,} {dataset.task}"
        tell(f"{dataset.name}: target {dataset.y.name!r}, {size}", *dataset.notes)
        limit = time_limit_of(config.solve_settings())
        # Imports and reading count against the limit, but may not starve the training.
        left = max(limit - args.clock.elapsed(), limit / 2)
        fit = fitting.fit(dataset, config, time_limit=left, progress=True)
        result = fit.result

    # The model is saved first, so that a closed pipe cannot cost the training; and the result is
    # printed even if saving fails.
    try:
        if result.diagram is not None and config.output:
            _save(result.diagram, config.output)
    finally:
        _print(result, bool(config.json))
    if result.diagram is not None and config.plot:
        from oddmodels.plotting import save_picture

        save_picture(result.diagram, config.plot)
        tell(f"Saved the picture to {config.plot}")
    if result.stop_reason == "interrupt":
        return INTERRUPTED
    result.require_diagram()
    if config.certificate:
        _certify(fit, config.certificate, config.time_limit or OPTIONS["time_limit"].default)
    return 0


def _certify(fit: Fit, path: str, seconds: float) -> None:
    from oddmodels.certificates.writing import certify

    problem, result, reader = fit.problem, fit.result, fit.config.reader_settings()
    report = certify(problem, result, path, time_limit=seconds, progress=True, reader=reader)
    what = "that the diagram is optimal" if report.optimal else f"the bound {report.bound:.6g}"
    tell(f"Saved the certificate to {path}. It proves {what}.")


def _save(model: Diagram, path: str) -> None:
    """Save the model. If its folder has gone or filled up meanwhile, keep it in another way."""
    try:
        model.save(path)
    except InputError as error:
        try:
            elsewhere = os.path.join(tempfile.mkdtemp(prefix="oddmodels-"), "model.json")
            model.save(elsewhere)
        except (OSError, InputError):
            tell(model.to_json())
            raise InputError(f"{error} The model is printed above instead.") from error
        raise InputError(f"{error} The model is saved as {elsewhere} instead.") from error
    tell(f"Saved the model to {path}")


def _print(result: Result, as_json: bool) -> None:
    if as_json:
        print(json.dumps(result.to_dict()))
        return
    if result.diagram is not None:
        from oddmodels.plotting import to_text

        print(to_text(result.diagram).rstrip(), end="\n\n")
    print(result.summary())
