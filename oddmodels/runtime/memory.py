"""How much memory is left under the limits of this process, and how running out of it shows."""

from __future__ import annotations

import contextlib
import functools
import math
import mmap
import os
import re
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import psutil

from oddmodels.runtime.effort import Spend

MB = 2**20
#: Work ends when less than this is left. Python raises MemoryError where an allocation fails, but
#: OpenBLAS, LLVM and a container's limit end the process, so the last bytes must never be used.
SPARE = 40 * MB

#: Seconds between two looks at the memory. One takes about 0.1 ms.
_GLANCE = 0.03
#: The MB of address space that loading each library takes, as measured on Linux and rounded up.
_LIBRARIES = {
    "highspy": 20,
    "scipy.linalg": 150,
    "pyomo.environ": 60,
    "sklearn.tree": 80,
}
#: OpenBLAS maps a buffer and a stack for each of its threads.
_PER_BLAS_THREAD = 42 * MB
_SYMPTOMS = re.compile(
    r"can't start new thread|failed to map segment|cannot (allocate memory|map zero-fill)"
    r"|out of memory|(insufficient|not enough) memory|no memory available|bad_alloc",
    re.IGNORECASE,
)
#: By version of cgroups: the folder under the root, and the files of the limit and the usage.
_CGROUP_FILES = {
    "": ("", "memory.max", "memory.current"),
    "memory": ("memory", "memory.limit_in_bytes", "memory.usage_in_bytes"),
}


def free_memory() -> float:
    """The bytes that the machine, a container or batch job, and ``ulimit`` all leave."""
    in_cgroups = (_left_in_cgroup(*files) for files in _limited_cgroups())
    return max(min(psutil.virtual_memory().available, free_address_space(), *in_cgroups), 0)


def free_address_space() -> float:
    """The bytes that ``ulimit -v`` and ``ulimit -d`` leave; infinity if neither is set."""
    if sys.platform != "linux":  # other systems lack these limits, or do not enforce them
        return math.inf
    import resource

    left = math.inf
    for kind, used in ((resource.RLIMIT_AS, "vms"), (resource.RLIMIT_DATA, "data")):
        if (cap := resource.getrlimit(kind)[0]) != resource.RLIM_INFINITY:
            left = min(left, cap - getattr(psutil.Process().memory_info(), used))
    return left


def cache_allowance() -> float:
    """The most bytes that one more cache should take. Several may be in use at once."""
    return max(free_memory() - 2 * SPARE, 0) / 2


def require_memory(size: float = 0) -> None:
    """Raise MemoryError unless this many bytes can be taken with `SPARE` left over."""
    if (free := free_memory()) < size + SPARE:
        raise MemoryError(f"only {free / MB:.0f} MB are left")


def watching_memory(spend: Spend) -> Spend:
    """The same `Spend`, which also raises MemoryError once less than `SPARE` is left."""
    due = time.monotonic() + _GLANCE

    def watched(effort: float) -> None:
        nonlocal due
        spend(effort)
        if (now := time.monotonic()) > due:
            due = now + _GLANCE
            require_memory()

    return watched


def can_load(*libraries: str) -> bool:
    """Whether these libraries fit the address space. Some crash or hang while loading if not."""
    missing = [name for name in libraries if name not in sys.modules]
    threads = os.environ.get("OPENBLAS_NUM_THREADS") or os.environ.get("OMP_NUM_THREADS") or ""
    further = (int(threads) if threads.isdecimal() else min(os.cpu_count() or 1, 64)) - 1
    size = MB * sum(_LIBRARIES[name] for name in missing)
    size += further * _PER_BLAS_THREAD if "scipy.linalg" in missing else 0
    return not missing or free_address_space() > size + SPARE


def require_libraries(*libraries: str) -> None:
    """Raise MemoryError unless these libraries are loaded or can be, and have room to work."""
    require_memory()
    if not can_load(*libraries):
        raise MemoryError(f"too little is left to load {' and '.join(libraries)}")


def claim_blas_buffer() -> None:
    """Under a cap, make OpenBLAS map its buffer while there is room. It exits if it cannot."""
    if SPARE < free_address_space() < math.inf:
        np.ones((256, 256)) @ np.ones((256, 256))


@contextlib.contextmanager
def set_aside(size: int) -> Iterator[None]:
    """Under a cap, keep this much address space from the block, for what must come after it."""
    free = free_address_space()
    with contextlib.ExitStack() as stack:
        if MB < free < math.inf:
            stack.enter_context(mmap.mmap(-1, int(min(size, free / 3)), access=mmap.ACCESS_COPY))
        yield


def speaks_of_memory(text: str) -> bool:
    """Whether a message says that an allocation failed."""
    return bool(_SYMPTOMS.search(text))


def is_out_of_memory(error: BaseException | None) -> bool:
    """Whether an error comes from a lack of memory. Threads, imports and solvers disguise that."""
    while error is not None:
        if isinstance(error, MemoryError) or speaks_of_memory(str(error)):
            return True
        error = error.__context__
    return False


@functools.cache
def _limited_cgroups(
    listing: Path = Path("/proc/self/cgroup"), root: Path = Path("/sys/fs/cgroup")
) -> list[tuple[Path, Path]]:
    """The files of limit and usage for this process's cgroup and those above it, if limited."""
    found, total = [], psutil.virtual_memory().total
    for line in listing.read_text().splitlines() if listing.exists() else ():
        _, controller, path = line.split(":", 2)
        if controller in _CGROUP_FILES:
            below, limit, usage = _CGROUP_FILES[controller]
            own = Path(path.lstrip("/"))
            for folder in (root / below / part for part in (own, *own.parents)):
                with contextlib.suppress(OSError, ValueError):  # no such file, or "max"
                    if int((folder / limit).read_text()) < total:
                        found.append((folder / limit, folder / usage))
    return found


def _left_in_cgroup(limit: Path, usage: Path) -> float:
    """Cached files count as used, but the system gives them up on demand."""
    try:
        stat = dict(map(str.split, usage.with_name("memory.stat").read_text().splitlines()))
        kinds = ("active_file", "inactive_file")
        cached = sum(int(stat.get(f"total_{kind}", stat.get(kind, 0))) for kind in kinds)
        return int(limit.read_text()) - int(usage.read_text()) + cached
    except (OSError, ValueError):
        return math.inf
