"""Optimal classification diagrams and trees as composable Pyomo blocks, on any MILP solver."""

from __future__ import annotations

import importlib.util
from pathlib import Path
from typing import Any

import lazy_loader

from oddmodels.runtime import display, moved

__version__ = "0.2.0"


def _check_not_shadowed() -> None:
    """A `formulations.py` beside a notebook would hide the package of that name."""
    for name, marker in (("formulations", "formulation.py"), ("warmstart", "budget.py")):
        spec = importlib.util.find_spec(name)
        if spec is None:
            raise ImportError(f"The package {name!r} is missing. Install oddmodels again.")
        folders = list(spec.submodule_search_locations or [])
        if not any(Path(folder, marker).exists() for folder in folders):
            raise ImportError(
                f"{spec.origin or folders[0]} hides the package {name!r} that oddmodels needs. "
                f"Rename it, for example to my_{name}, and restart Python."
            )


def _draw(diagram: Any) -> str:
    from oddmodels.plotting import to_svg

    return to_svg(diagram)


_check_not_shadowed()
display.svg_renderer = _draw
moved.find_moved_modules()

# The public names are those of __init__.pyi. They load on first use, so that `oddmodels --help`
# and solver processes start at once.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
