"""A process that fills numba's disk cache on a spare core. Nothing depends on its success."""

from __future__ import annotations

import contextlib
import os
import pickle
import pkgutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from typing import Any

#: A kernel and its argument types.
Typed = tuple[Any, tuple[Any, ...]]


class SecondCompiler:
    """Compiles the kernels in order, until it is done or stopped."""

    def __init__(self, kernels: Sequence[Typed]) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        if not kernels or (os.cpu_count() or 1) < 2:
            return
        # By name, since a kernel that was pickled has no disk cache.
        named = [(f"{f.__module__}:{f.__name__}", types) for f, types in kernels]
        with contextlib.suppress(OSError), tempfile.TemporaryFile() as order:
            pickle.dump(named, order)
            order.seek(0)
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__],
                stdin=order,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                env=os.environ | {"PYTHONPATH": os.pathsep.join(path or "." for path in sys.path)},
            )

    def stop(self) -> None:
        """End the process. numba writes its cache atomically, so that is safe at any time."""
        if self._process:
            self._process.kill()
            self._process.wait()


if __name__ == "__main__":
    if hasattr(os, "nice"):
        os.nice(10)
    for name, types in pickle.load(sys.stdin.buffer):
        pkgutil.resolve_name(name).compile(types)
