"""
The inner loops, in C++. The sources are in `src/`, and each stub here describes one engine's part.

The code is built once for each instruction set, since the machines of a cluster share one install.
This takes the widest build that the processor runs, or the one that ODDMODELS_BUILD names.
"""

from __future__ import annotations

import importlib
import os
from typing import TYPE_CHECKING

BUILDS = ("baseline", "avx2", "avx512")


def _chosen_build() -> str:
    widest = importlib.import_module(f"{__name__}._processor").WIDEST
    usable = BUILDS[: BUILDS.index(widest) + 1]
    if (asked := os.environ.get("ODDMODELS_BUILD", widest)) not in usable:
        raise ImportError(
            f"ODDMODELS_BUILD is {asked!r}, but this processor runs only {', '.join(usable)}."
        )
    return asked


try:
    BUILD = _chosen_build()
    _module = importlib.import_module(f"{__name__}._{BUILD}")
except ModuleNotFoundError as error:
    raise ImportError(
        f"The compiled part of oddmodels is missing from {os.path.dirname(__file__)}. "
        "In a clone, run `pip install --editable .` to build it there."
    ) from error

if TYPE_CHECKING:
    from oddmodels.native import annealing as annealing
    from oddmodels.native import construction as construction
    from oddmodels.native import exact as exact
    from oddmodels.native import margins as margins
    from oddmodels.native import oblique as oblique
    from oddmodels.native import ranks as ranks
    from oddmodels.native import ruled as ruled
else:
    annealing = _module.annealing
    construction = _module.construction
    exact = _module.exact
    margins = _module.margins
    oblique = _module.oblique
    ranks = _module.ranks
    ruled = _module.ruled
