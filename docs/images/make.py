"""
Remake the pictures in this folder. From the repository's root: python -m docs.images.make

The screenshot needs the explorer extra, Playwright and Chromium.
"""

from __future__ import annotations

import runpy
import shutil
from pathlib import Path

from PIL import Image

from oddmodels import Problem, explore, solve
from oddmodels.data import load_dataset
from oddmodels.plotting import save_picture
from tests.explorer.browser import Visitor, chromium

HERE = Path(__file__).parent


def draw_diagram(path: Path) -> None:
    """MONK's second problem: a robot is positive if exactly two of six tests hold."""
    data = load_dataset("monks-2")
    problem = Problem(data.X, data.y, "1-2-3-3-3-2", alpha=0.05)
    result = solve(problem, solver=None, time_limit=20)
    save_picture(result, path, leaves="separate", dpi=130)


def draw_first(path: Path) -> None:
    """The diagram of the manual's first page."""
    data = load_dataset("breast-cancer")
    save_picture(solve(Problem(data.X, data.y, "1-2-1", split_cost=0.005)), path, dpi=130)


def draw_demo(path: Path) -> None:
    runpy.run_path("examples/demo.py")
    shutil.copy("build/demo.png", path)


def photograph_explorer(path: Path) -> None:
    """The explorer after a search and a solve."""
    with explore(port=0) as explorer, chromium() as browser:
        context = browser.new_context(viewport={"width": 1440, "height": 900})
        settings = {"data": "breast-cancer", "skeleton": "1-2-2", "alpha": 0.01}
        visitor = Visitor(context, explorer.url, **settings, time_limit=30)
        with visitor.redrawing():
            visitor.page.click("#solve")
        visitor.page.wait_for_selector("#chart .incumbent path")
        visitor.page.mouse.move(0, 0)
        visitor.page.screenshot(path=path)


def shrink(path: Path) -> None:
    """A palette of 256 colours makes the file much smaller."""
    with Image.open(path) as image:
        small = image.convert("RGB").quantize(
            method=Image.Quantize.MEDIANCUT, dither=Image.Dither.NONE
        )
    small.save(path, optimize=True)


if __name__ == "__main__":
    makers = {
        "diagram.png": draw_diagram,
        "first.png": draw_first,
        "demo.png": draw_demo,
        "explorer.png": photograph_explorer,
    }
    for name, make in makers.items():
        make(HERE / name)
        shrink(HERE / name)
