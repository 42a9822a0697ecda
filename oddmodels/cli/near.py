"""`oddmodels near`: list the diagrams that are nearly as good as the best."""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from oddmodels.cli.flags import add_flags, given_flags
from oddmodels.cli.outputs import INTERRUPTED, check_outputs, tell
from oddmodels.errors import InfeasibleError, InputError, unknown
from oddmodels.options import OPTIONS, options_for
from oddmodels.options.config import Config
from oddmodels.runtime.files import replacing

if TYPE_CHECKING:
    from oddmodels.analysis.near import NearOptimal

_PLOTS = (".svg", ".png", ".pdf")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """The data and the problem as for `fit`, and what to list."""
    parser.usage = "%(prog)s DATA [options]"
    parser.add_argument("data", metavar="DATA", help="a file, or a set such as iris or uci/seeds")
    parser.add_argument("--config", metavar="FILE.toml", help="settings; flags override them")
    add = parser.add_argument_group("the list").add_argument
    add("--within", type=float, default=0.01, metavar="D", help="of the optimum (default: 0.01)")
    add("--limit", type=int, default=1000, metavar="N", help="the most diagrams (default: 1000)")
    add("--models", metavar="FOLDER", help="save them as 1.json, 2.json, ... in an empty folder")
    add("--plot", dest="picture", metavar="FILE", help="plot their features: .svg, .png or .pdf")
    add_flags(parser, "reading the file", options_for("flag", "reader").values())
    add_flags(parser, "the problem", options_for("flag", "problem").values())
    add_flags(parser, "searching", [OPTIONS["time_limit"], OPTIONS["seed"]])


def run(args: argparse.Namespace) -> int:
    """Print the list as CSV, and save what was asked for."""
    from oddmodels.analysis.near import near_optimal
    from oddmodels.tasks import fitting

    config = Config.of(args.config).updated(**given_flags(args))
    if args.picture and (suffix := Path(args.picture).suffix.lower()) not in _PLOTS:
        raise InputError(unknown("plot format", suffix, _PLOTS))
    check_outputs({"--plot": args.picture}, {"the data": args.data, "the config": args.config})
    dataset = fitting.read(args.data, config)
    tell(*dataset.notes)
    if dataset.task == "values":
        raise InputError(
            "Leaves with free values allow endless diagrams. List classes or decisions."
        )
    if config.formulation is not None:
        tell("The list is that of the problem and its rules. The formulation plays no part.")
    problem = fitting.build_problem(dataset, config)
    folder = _empty_folder(args.models) if args.models else None
    seconds = config.time_limit or OPTIONS["time_limit"].default
    near = near_optimal(problem, args.within, args.limit, seconds, seed=config.seed or 0)
    if not near.diagrams and near.stop_reason != "interrupt":
        raise InfeasibleError(near.summary())

    try:
        for rank, diagram in enumerate(near, 1) if folder else ():
            fitting.as_model(diagram, dataset).save(f"{folder}/{rank}.json")
        if args.picture and near.diagrams:
            _save_plot(near, args.picture)
    finally:
        table = near.to_frame().drop(columns="diagram").rename_axis("rank")
        table.index += 1
        table["features"] = [f"[{'; '.join(names)}]" for names in table["features"]]
        print(table.to_csv(float_format="%.10g", lineterminator="\n"), end="")
        tell(near.summary())
    return INTERRUPTED if near.stop_reason == "interrupt" else 0


def _empty_folder(path: str) -> Path:
    """Models of an earlier list would pass for members of this one."""
    folder = Path(path)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        is_empty = not any(folder.iterdir())
    except OSError as error:
        raise InputError(f"Cannot use the folder {path}: {error.strerror}.") from error
    if not is_empty:
        raise InputError(f"The folder {path} is not empty. Give --models a new or empty one.")
    return folder


def _save_plot(near: NearOptimal, path: str) -> None:
    import matplotlib

    matplotlib.use("agg")
    with replacing(path) as scratch:
        near.plot().figure.savefig(scratch, format=Path(path).suffix[1:].lower(), dpi=200)  # type: ignore[union-attr]
