"""Starting a process so that the system ends it, with all that it starts, when this one dies."""

from __future__ import annotations

import contextlib
import os
import signal
import subprocess
import sys
from collections.abc import Callable, Sequence
from typing import Any

#: A process, and the function that kills it with its descendants.
Guarded = tuple[subprocess.Popen[bytes], Callable[[], None]]

# Its input ends when we die. The system then hangs up on a group that has a suspended member.
_WATCHER = 'trap "" HUP; read -r _; [ -z "$1" ] || rm -rf -- "$1"; kill -s KILL 0'


def start_guarded(command: Sequence[str], scratch: str | None, popen: dict[str, Any]) -> Guarded:
    """Start a command, out of the reach of Ctrl-C. `scratch` is a folder that dies with us."""
    if sys.platform == "win32":
        return _in_job_object(command, popen)
    return _in_watched_group(command, scratch, popen)


def _in_watched_group(
    command: Sequence[str], scratch: str | None, popen: dict[str, Any]
) -> Guarded:
    """A shell leads the process group. Linux's death signal would spare grandchildren."""
    watcher = subprocess.Popen(
        ["/bin/sh", "-c", _WATCHER, "oddmodels-watcher", scratch or ""],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        process_group=0,
    )
    members = [watcher]

    def kill() -> None:
        if watcher.returncode is None:  # until it is waited for, no other group has its number
            with contextlib.suppress(OSError):
                os.killpg(watcher.pid, signal.SIGKILL)
        for member in members:
            member.kill()
            member.wait()
        assert watcher.stdin
        watcher.stdin.close()

    try:
        members.append(subprocess.Popen(command, process_group=watcher.pid, **popen))
    except BaseException:
        kill()
        raise
    return members[1], kill


if sys.platform == "win32":
    import ctypes
    from ctypes import wintypes

    import psutil

    _CREATE_SUSPENDED, _KILL_ON_JOB_CLOSE, _EXTENDED_LIMITS = 0x4, 0x2000, 9

    class _Limits(ctypes.Structure):
        """JOBOBJECT_EXTENDED_LIMIT_INFORMATION, of which only the flags are set."""

        _fields_ = (
            ("time_limits", ctypes.c_int64 * 2),
            ("flags", wintypes.DWORD),
            ("working_set", ctypes.c_size_t * 2),
            ("processes", wintypes.DWORD),
            ("affinity", ctypes.c_size_t),
            ("classes", wintypes.DWORD * 2),
            ("io_counters", ctypes.c_uint64 * 6),
            ("memory", ctypes.c_size_t * 4),
        )

    def _in_job_object(command: Sequence[str], popen: dict[str, Any]) -> Guarded:
        """Windows kills a job's processes when its last handle closes, as ours does at death."""
        kernel = ctypes.WinDLL("kernel32")
        kernel.CreateJobObjectW.restype = wintypes.HANDLE
        # It starts suspended, since a virtual environment's python.exe at once starts another.
        flags = subprocess.CREATE_NEW_PROCESS_GROUP | _CREATE_SUSPENDED
        process = subprocess.Popen(command, creationflags=flags, **popen)
        job = wintypes.HANDLE(kernel.CreateJobObjectW(None, None))
        limits = _Limits(flags=_KILL_ON_JOB_CLOSE)
        size = ctypes.sizeof(limits)
        kernel.SetInformationJobObject(job, _EXTENDED_LIMITS, ctypes.byref(limits), size)
        kernel.AssignProcessToJobObject(job, wintypes.HANDLE(int(process._handle)))
        psutil.Process(process.pid).resume()

        def kill() -> None:
            if job.value:
                kernel.CloseHandle(job)
                job.value = None
            process.kill()
            process.wait()

        return process, kill
