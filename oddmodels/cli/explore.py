"""Watch a diagram being built, searched and proven, in a browser."""

from __future__ import annotations

import argparse
import signal
import sys


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options."""
    parser.add_argument(
        "folder", nargs="?", metavar="FOLDER", help="offer its data files beside the bundled sets"
    )
    parser.add_argument(
        "--port", type=int, metavar="N", help="default: 8050, or a free port if that is taken"
    )
    parser.add_argument(
        "--host",
        default="127.0.0.1",
        metavar="H",
        help="the address to listen on (default: %(default)s, this computer only)",
    )


def run(args: argparse.Namespace) -> int:
    """Serve until interrupted."""
    from oddmodels.explorer import explore

    with explore(args.folder, port=args.port, host=args.host) as explorer:
        # Being terminated, or losing the terminal, must stop the solvers just as Ctrl-C does.
        for name in ("SIGTERM", "SIGHUP"):
            number = getattr(signal, name, None)
            if number and signal.getsignal(number) != signal.SIG_IGN:
                signal.signal(number, signal.default_int_handler)
        if not explorer.is_local:
            print(
                f"Listening on {args.host}. Nothing is encrypted: whoever can watch this network "
                "can read the token and the data. An SSH tunnel avoids that.",
                file=sys.stderr,
            )
        print(f"The explorer is at {explorer.url} (Ctrl-C stops it)", flush=True)
        explorer.wait()
    return 0
