"""`oddmodels show`: print or draw a saved model."""

from __future__ import annotations

import argparse

from oddmodels.cli.outputs import check_outputs


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """The model, and where its picture goes."""
    parser.add_argument("model", metavar="MODEL.json", help="written by `fit --output`")
    parser.add_argument(
        "--plot", "--output", metavar="FILE", help="save a picture: .svg, .png, .pdf, .dot or .txt"
    )


def run(args: argparse.Namespace) -> int:
    """Print the model as text, or save its picture."""
    from oddmodels.core import Diagram
    from oddmodels.plotting import save_picture, to_text

    check_outputs({"--plot": args.plot}, {"the model": args.model})
    diagram = Diagram.load(args.model)
    if args.plot:
        save_picture(diagram, args.plot)
    else:
        print(to_text(diagram).rstrip())
    return 0
