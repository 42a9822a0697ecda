"""`oddmodels warmup`: compile every kernel now, so that no later run waits for one."""

from __future__ import annotations

import argparse

from formulations.errors import InputError
from oddmodels.cli.outputs import tell


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """It has none."""


def run(args: argparse.Namespace) -> int:
    """Fill the cache, and say where it is."""
    from oddmodels.solving.foresight import every_kernel
    from warmstart.compiling import Compilation
    from warmstart.native import cache

    def announce(message: str) -> None:
        if cache.writable_folder() is None:
            raise InputError(
                f"The kernels cannot be kept in {cache.folders()[-1]}. "
                f"Set {cache.VARIABLE} to a writable folder with free space."
            )
        tell(message)

    with Compilation(every_kernel(), announce) as compilation:
        compilation.wait()
    if compilation.missing:
        print(f"Compiled {len(compilation.missing)} kernels into {cache.writable_folder()}")
    else:
        print("Every kernel is compiled already.")
    return 0
