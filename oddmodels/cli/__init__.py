"""The `oddmodels` command. Each subcommand is a module with `add_arguments` and `run`."""

from __future__ import annotations

import importlib
import os
import sys
from collections.abc import Sequence

from oddmodels import __version__
from oddmodels.cli.outputs import BAD_INPUT, INTERRUPTED, NO_DIAGRAM, PIPE_CLOSED
from oddmodels.cli.parser import Parser
from oddmodels.errors import InfeasibleError, OddError, unknown
from oddmodels.runtime.deadline import Deadline

COMMANDS = {
    "fit": "Train a diagram or tree on a file or a named data set.",
    "near": "List the diagrams that are nearly as good as the best.",
    "predict": "Print a saved model's label for each sample, as CSV.",
    "show": "Print or draw a saved model.",
    "verify": "Check a certificate against the training data.",
    "solvers": "List the solvers, what they can do, and how to get the rest.",
    "run": "Run a grid of experiments.",
    "report": "Make tables and plots from a grid's results.",
    "explore": "Open the interactive explorer.",
}


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command and return its exit code."""
    clock = Deadline()
    try:
        code = _dispatch(list(sys.argv[1:] if argv is None else argv), clock)
        sys.stdout.flush()
        return code
    except OddError as error:
        print(f"oddmodels: error: {error}", file=sys.stderr)
        return NO_DIAGRAM if isinstance(error, InfeasibleError) else BAD_INPUT
    except KeyboardInterrupt:
        print("oddmodels: interrupted", file=sys.stderr)
        return INTERRUPTED
    except BrokenPipeError:
        # The reader, such as `head`, has had enough. Python flushes once more as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return PIPE_CLOSED


def _dispatch(argv: list[str], clock: Deadline) -> int:
    parser = Parser(
        prog="oddmodels",
        description="Optimal classification diagrams and trees, on any MILP solver.",
        epilog="Try `oddmodels fit iris`, and `oddmodels COMMAND --help` for a command's options.",
    )
    parser.add_argument("--version", action="version", version=f"oddmodels {__version__}")
    subparsers = parser.add_subparsers(metavar="COMMAND")
    commands = {
        name: subparsers.add_parser(name, help=text, description=text)
        for name, text in COMMANDS.items()
    }
    if not argv or argv[0].startswith("-"):
        parser.parse_args(argv[:1])
        parser.print_help(sys.stderr)
        return BAD_INPUT
    if argv[0] not in commands:
        parser.error(unknown("command", argv[0], commands))

    # Only the chosen command is imported, so that none pays for the others.
    module = importlib.import_module(f"{__name__}.{argv[0]}")
    module.add_arguments(commands[argv[0]])
    args = commands[argv[0]].parse_args(argv[1:])
    args.clock = clock
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(errors="backslashreplace")
    return int(module.run(args))
