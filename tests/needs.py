"""Optional things: a missing one skips a test for users and fails it in CI."""

import importlib
import os
from pathlib import Path

import pytest

SHARED = Path(__file__).resolve().parents[2] / "shared"


def need(present, what):
    if not present:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{what} is not available")


def need_module(name):
    try:
        return importlib.import_module(name)
    except ImportError:
        need(False, name)


def need_shared(*parts):
    path = SHARED.joinpath(*parts)
    need(path.exists(), "the folder of reference data")
    return path


def need_solver(name):
    from oddmodels.solvers import get_solver

    need(get_solver(name).availability().installed, name)
    return name
