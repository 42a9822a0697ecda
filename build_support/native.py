"""
Compiling and linking the native code, once for each instruction set.

    python -m build_support.native --help
"""

from __future__ import annotations

import argparse
import hashlib
import os
import re
import subprocess
import sys
import sysconfig
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from build_support.compiler import ZIG_COMMAND, system_compiler

ROOT = Path(__file__).resolve().parents[1]
PACKAGE = ROOT / "oddmodels" / "native"
SOURCES = PACKAGE / "src"

# Each build with the instructions that it may use. `processor.cpp` tests for the same ones.
_BASELINE = ["sse4.2", "popcnt"]
_AVX2 = [*_BASELINE, "avx2", "bmi", "bmi2", "fma"]
_AVX512 = [*_AVX2, "avx512f", "avx512bw", "avx512dq", "avx512vl", "avx512bitalg", "avx512vpopcntdq"]
X86_BUILDS = {"baseline": _BASELINE, "avx2": _AVX2, "avx512": _AVX512}

# A compiler that fuses a product and a sum would round differently on each processor.
_FLAGS = ["-std=c++20", "-fPIC", "-fvisibility=hidden", "-ffp-contract=off", "-g0", "-DNDEBUG"]
WARNINGS = ["-Wall", "-Wextra", "-Wno-psabi"]


def builds_for(platform: str) -> list[str]:
    """The builds that a platform gets, from the narrowest instruction set to the widest."""
    return list(X86_BUILDS) if platform.endswith(("x86_64", "amd64")) else ["baseline"]


@dataclass
class Toolchain:
    """
    Attributes
    ----------
    objects
        The folder for object files. Those whose sources and flags have not changed are kept.
    flags
        Further flags for compiling and linking, such as those of a sanitizer or a target.
    platform
        As in `sysconfig.get_platform`.
    """

    objects: Path
    flags: list[str] = field(default_factory=list)
    platform: str = sysconfig.get_platform()
    command: list[str] = field(default_factory=lambda: system_compiler() or ZIG_COMMAND)

    def build(self, modules: dict[str, Path]) -> None:
        """Make each module, "processor" or the name of a build, as the file that is given."""
        with ThreadPoolExecutor(min(os.cpu_count() or 1, 8)) as pool:
            runtime = pool.submit(self._nanobind)
            parts = {
                name: [pool.submit(self._compile, *unit) for unit in self._units(name)]
                for name in modules
            }
            for name, path in modules.items():
                needed = parts[name] if name == "processor" else [*parts[name], runtime]
                self._link([part.result() for part in needed], path)

    def _units(self, name: str) -> list[tuple[str, list[Path], list[str]]]:
        """The label, sources and flags of each compilation. A folder is compiled as one unit."""
        if name == "processor":
            return [(name, [SOURCES / "processor.cpp"], ["-O1", *WARNINGS])]
        is_x86 = len(builds_for(self.platform)) > 1
        flags = [*WARNINGS, *(f"-m{feature}" for feature in X86_BUILDS[name] if is_x86)]
        units = []
        for folder in sorted({path.parent for path in SOURCES.glob("*/*.cpp")}):
            own = ["-O1", f"-DMODULE_NAME=_{name}"] if folder.name == "bindings" else ["-O3"]
            units.append((f"{name}-{folder.name}", sorted(folder.glob("*.cpp")), [*own, *flags]))
        return units

    def _nanobind(self) -> Path:
        import nanobind

        source = Path(nanobind.source_dir(), "nb_combined.cpp")
        return self._compile("nanobind", [source], ["-O1", "-fno-strict-aliasing"])

    def _compile(self, label: str, sources: Sequence[Path], flags: list[str]) -> Path:
        import nanobind

        command = [*self.command, *_FLAGS, *flags, *self.flags]
        if self.platform.startswith("win"):
            command.append("-DMS_WIN64")  # Python's header sets it only for Microsoft's compiler
        # pip puts nanobind somewhere else each time, so versions stand for the folders of headers.
        settings = [*command, nanobind.__version__, sys.version]
        target = self.objects / f"{label}-{_digest(settings, _included(sources))}.o"
        if not target.exists():
            unit, unfinished = self._unit(label, sources), target.with_suffix(".part.o")
            subprocess.run([*command, *include_flags(), "-c", unit, "-o", unfinished], check=True)
            unfinished.replace(target)
        return target

    def _unit(self, label: str, sources: Sequence[Path]) -> str:
        """Write a file that includes all these sources."""
        self.objects.mkdir(parents=True, exist_ok=True)
        unit = self.objects / f"{label}.cpp"
        unit.write_text("".join(f'#include "{path.as_posix()}"\n' for path in sources), "utf-8")
        return str(unit)

    def lint(self, tidy: str, name: str) -> None:
        """Run clang-tidy, whose command is given, on the sources of one build."""

        def run(label: str, sources: list[Path], flags: list[str]) -> None:
            command = [tidy, "--quiet", f"--config-file={ROOT / '.clang-tidy'}"]
            compiling = [*_FLAGS, *flags, *include_flags()]
            subprocess.run([*command, self._unit(label, sources), "--", *compiling], check=True)

        with ThreadPoolExecutor(os.cpu_count()) as pool:
            list(pool.map(lambda unit: run(*unit), self._units("processor") + self._units(name)))

    def _link(self, objects: Sequence[Path], module: Path) -> None:
        flags = ["-pthread"]
        if self.platform.startswith("macos"):
            flags = ["-undefined", "dynamic_lookup"]
        elif self.platform.startswith("win"):
            python = f"python{sys.version_info.major}{sys.version_info.minor}"
            flags = [f"-L{Path(sys.base_prefix, 'libs')}", f"-l{python}"]
        module.parent.mkdir(parents=True, exist_ok=True)
        module.unlink(missing_ok=True)  # a running Python keeps the old one
        command = [
            *self.command,
            "-shared",
            *map(str, objects),
            *flags,
            *self.flags,
            "-o",
            str(module),
        ]
        subprocess.run(command, check=True)


def include_flags() -> list[str]:
    """Where the headers are."""
    import nanobind

    robin_map = Path(nanobind.__file__).parent / "ext" / "robin_map" / "include"
    others = (sysconfig.get_path("include"), nanobind.include_dir(), robin_map)
    return [f"-I{SOURCES}", *(flag for folder in others for flag in ("-isystem", str(folder)))]


def _included(sources: Iterable[Path]) -> set[Path]:
    """The files, and all of our own headers that they include."""
    found, waiting = set(), list(sources)
    while waiting:
        if (path := waiting.pop()) not in found and path.exists():
            found.add(path)
            names = re.findall(r'^#include "(.+)"', path.read_text("utf-8"), re.MULTILINE)
            waiting += [SOURCES / name for name in names]
    return found


def _digest(command: Sequence[str], files: Iterable[Path]) -> str:
    texts = [" ".join(command).encode(), *(path.read_bytes() for path in sorted(files))]
    return hashlib.sha256(b"\0".join(texts)).hexdigest()[:16]


def main() -> None:
    """Build again after a change, without pip."""
    parser = argparse.ArgumentParser(description=main.__doc__)
    parser.add_argument("builds", nargs="*", help=f"of {', '.join(X86_BUILDS)}; by default all")
    parser.add_argument("--into", type=Path, default=PACKAGE, help="default: the checkout")
    parser.add_argument("--sanitize", metavar="LIST", help="such as address,undefined or thread")
    parser.add_argument("--tidy", metavar="COMMAND", help="only lint, with this clang-tidy")
    args = parser.parse_args()
    builds, flags = args.builds or builds_for(sysconfig.get_platform()), ["-Werror"]
    if args.sanitize:
        flags = [f"-fsanitize={args.sanitize}", "-fno-sanitize-recover=all"]
        flags += ["-O1", "-g1", "-D_GLIBCXX_ASSERTIONS"]
    toolchain = Toolchain(ROOT / "build" / "objects", flags)
    if args.tidy:
        toolchain.lint(args.tidy, builds[0])
    else:
        suffix = sysconfig.get_config_var("EXT_SUFFIX")
        toolchain.build({name: args.into / f"_{name}{suffix}" for name in ("processor", *builds)})


if __name__ == "__main__":
    main()
