"""`oddmodels verify`: check a certificate against a data file."""

from __future__ import annotations

import argparse
import json

from oddmodels.cli.flags import add_flags, given_flags
from oddmodels.cli.outputs import NOT_PROVEN, tell
from oddmodels.errors import InputError
from oddmodels.options import options_for
from oddmodels.options.config import Config


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """The certificate, the data, and the reader's flags."""
    parser.add_argument("proof", metavar="FILE", help="written by `fit --certificate` or certify")
    parser.add_argument("data", metavar="DATA", help="the training data")
    parser.add_argument("--json", dest="as_json", action="store_true", help="print JSON")
    options = [o for o in options_for("flag", "reader").values() if o.name != "attributes"]
    add_flags(parser, "reading the file (by default as `fit` did)", options)


def run(args: argparse.Namespace) -> int:
    """Print what the certificate proves."""
    from oddmodels.certificates.verifying import read_certificate, verify
    from oddmodels.tasks import fitting

    stored = read_certificate(args.proof).get("reader")
    if not isinstance(stored, dict) or not stored.keys() <= options_for("flag", "reader").keys():
        raise InputError("The certificate is malformed: it does not say how the data was read.")
    config = Config.from_mapping(stored).updated(**given_flags(args))
    dataset = fitting.read(args.data, config)
    tell(*dataset.notes)
    y = dataset.y if dataset.costs is None else dataset.costs
    report = verify(args.proof, dataset.X, y, dataset.weights)
    if config.drop:
        left_out = f"The file was read without its columns {config.drop!r}."
        report = report._replace(problem=f"{report.problem}\n{left_out}")
    print(json.dumps(report._asdict()) if args.as_json else report)
    return 0 if report.optimal else NOT_PROVEN
