"""Write the tables, tests and plots of a run folder."""

from __future__ import annotations

import argparse
from pathlib import Path

#: A longer list of tests or disagreements is named, and not printed.
_MOST_ROWS = 12


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options."""
    add = parser.add_argument
    add("folder", metavar="FOLDER", help="what `oddmodels run` wrote")
    add("--output", metavar="FOLDER", help="where to write (default: report/ in the run folder)")
    add("--by", nargs="+", metavar="SETTING", help="the settings to compare")
    add("--within", nargs="+", metavar="SETTING", help="compare separately for each value of these")
    add("--baseline", metavar="NAME", help="the contender to test the others against")
    add("--per", nargs="*", metavar="SETTING", help="break the means down by each of these")
    add(
        "--plots",
        nargs="*",
        choices=("png", "pdf", "svg"),
        default=("png", "pdf"),
        help="the plots' formats; none skips them (default: png pdf)",
    )


def run(args: argparse.Namespace) -> int:
    """Write the report, and print its main tables."""
    from oddmodels.experiments.formats import to_markdown
    from oddmodels.experiments.reporting import write_report

    output = Path(args.output or Path(args.folder, "report"))
    options = {name: getattr(args, name) for name in ("by", "within", "baseline", "per")}
    tables = write_report(args.folder, output, plot_formats=args.plots, **options)
    for name in ("summary", "ablation", "accuracy", "cost", "tests", "disagreements"):
        if name not in tables:
            continue
        if name in ("tests", "disagreements") and len(tables[name]) > _MOST_ROWS:
            shown = f"{len(tables[name]):,} rows, in {output / name}.md.\n"
        else:
            shown = to_markdown(tables[name])
        print(f"## {name.capitalize()}\n\n{shown}")
    print(f"The full report is {output / 'report.md'}.")
    return 0
