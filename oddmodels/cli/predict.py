"""`oddmodels predict`: label the samples of a file with a saved model."""

from __future__ import annotations

import argparse
import csv
import sys
import warnings

from oddmodels.cli.flags import add_flags, given_flags
from oddmodels.cli.outputs import tell
from oddmodels.options import options_for

#: The model knows which columns it needs, and their types.
_SETTLED = (
    "target",
    "drop",
    "attributes",
    "categorical",
    "task",
    "treatment",
    "propensity",
    "weights",
    "costs",
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """The model, the data, and the reader's flags."""
    parser.add_argument("model", metavar="MODEL.json", help="written by `fit --output`")
    parser.add_argument("data", metavar="DATA", help="with or without the target and the header")
    options = [o for o in options_for("flag", "reader").values() if o.name not in _SETTLED]
    add_flags(parser, "reading the file (as it shows, or else as in training)", options)


def run(args: argparse.Namespace) -> int:
    """Print a header and then one label for each sample."""
    from oddmodels.core.diagram import Diagram, route
    from oddmodels.data.unlabelled import read_rows
    from oddmodels.experiments.formats import spreadsheet_text

    diagram = Diagram.load(args.model)
    rows, notes = read_rows(args.data, diagram, **given_flags(args))
    tell(*notes)
    cells = [[spreadsheet_text(str(label))] for label in diagram.classes]
    with warnings.catch_warnings(record=True, action="always", category=UserWarning) as doubts:
        predicted = route(*diagram.encoded(rows)).predicted
    tell(*(f"Warning: {doubt.message}" for doubt in doubts))
    if hasattr(sys.stdout, "reconfigure") and not sys.stdout.isatty():
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")  # whatever the locale
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow([spreadsheet_text(diagram.schema.target or "prediction")])
    writer.writerows(cells[k] for k in predicted.tolist())
    return 0
