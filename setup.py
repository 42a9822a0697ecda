"""Adds the native modules to the package that setup.cfg describes."""

import sysconfig
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

from build_support.native import ROOT, Toolchain, builds_for

NAMES = ["processor", *builds_for(sysconfig.get_platform())]


class BuildNative(build_ext):
    def build_extensions(self) -> None:
        paths = (Path(self.get_ext_fullpath(module.name)) for module in self.extensions)
        Toolchain(ROOT / "build" / "objects").build(dict(zip(NAMES, paths)))


setup(
    ext_modules=[Extension(f"oddmodels.native._{name}", []) for name in NAMES],
    cmdclass={"build_ext": BuildNative},
)
