"""`oddmodels solvers`: what is installed and licensed, what each can do, how to get the rest."""

from __future__ import annotations

import argparse


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Only the form of the output."""
    parser.add_argument("--json", action="store_true", help="print the table as JSON")


def run(args: argparse.Namespace) -> int:
    """Print one row for each solver, and the long remarks below."""
    from oddmodels.cli.outputs import stdout_to_stderr
    from oddmodels.solvers import solver_table

    with stdout_to_stderr():  # some solvers print a banner as they check their licence
        table = solver_table()
    if args.json:
        print(table.to_json(orient="records"))
        return 0

    notes = table.pop("note").fillna("")
    words = table.astype(object).fillna("-").map(_word)
    rows = [[name.replace("_", " ") for name in table.columns], *words.to_numpy().tolist()]
    widths = [max(map(len, column)) for column in zip(*rows)]
    for row in rows:
        print("  ".join(cell.ljust(width) for cell, width in zip(row, widths)).rstrip())
    print()
    for name, note in zip(table["solver"], notes):
        if note:
            print(f"{name}: {note}")
    print("Any other solver that Pyomo knows works by its name, as in --solver cplex.")
    return 0


def _word(value: object) -> str:
    return {"True": "yes", "False": "no", "": "-"}.get(str(value), str(value))
