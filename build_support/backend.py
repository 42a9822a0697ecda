"""The build backend: that of setuptools, which also fetches a compiler if the system has none."""

from __future__ import annotations

from typing import Any

from setuptools.build_meta import *  # noqa: F403

from build_support.compiler import ZIG, system_compiler


def get_requires_for_build_wheel(config_settings: Any = None) -> list[str]:
    return [] if system_compiler() else [ZIG]


get_requires_for_build_editable = get_requires_for_build_wheel
