"""Finding a C++20 compiler that has the vector extensions of GCC and Clang."""

from __future__ import annotations

import os
import shlex
import subprocess
import sys

#: Clang, as its makers publish it on PyPI. It needs nothing from the system.
ZIG = "ziglang>=0.14,<0.17"
#: Unless told otherwise, it would use every instruction of the machine that builds.
ZIG_COMMAND = [sys.executable, "-m", "ziglang", "c++", "-mcpu=baseline"]

_PROBE = b"#include <bit>\n#include <span>\nauto probe = std::bit_cast<float>(0);\n"


def system_compiler() -> list[str] | None:
    """The command of the compiler in CXX, or of the system's own, if it is recent enough."""
    if sys.platform == "win32":  # Microsoft's compiler lacks the extensions
        return None
    command = shlex.split(os.environ.get("CXX", "c++"))
    try:
        probe = [*command, "-std=c++20", "-fsyntax-only", "-x", "c++", "-"]
        subprocess.run(probe, input=_PROBE, capture_output=True, check=True)
    except (OSError, subprocess.CalledProcessError):
        return None
    return command
