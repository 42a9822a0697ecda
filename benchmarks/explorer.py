"""
How quickly the explorer answers on optical-recognition, as seen from a browser.

Each time runs from the user's action until the new picture is in the page. The server has a process
of its own. Needs the explorer extra, Playwright and Chromium.
"""

from __future__ import annotations

import argparse
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from typing import Any

import pandas as pd

from benchmarks.common import OUT
from benchmarks.data import SHARED, names
from tests.explorer.browser import Visitor, chromium

SETTINGS = {
    "data": "file:optical-recognition.csv",
    "formulation": "odd",
    "aids": "warm_start",
    "time_limit": 3600,
}
SWITCH = "#switches >> text=Bottom-up pruning"


def timed(action: Callable[[], None]) -> float:
    """The wall time of an action."""
    began = time.perf_counter()
    action()
    return time.perf_counter() - began


def change(visitor: Visitor, act: Callable[[], None]) -> float:
    """The time from a change of setting to the new picture."""
    before = visitor.page.get_attribute("#picture", "data-run")
    # Playwright polls selectors ever more slowly, but functions on each frame.
    drawn = "old => ![old, ''].includes(document.getElementById('picture').dataset.run)"

    def redraw() -> None:
        act()
        visitor.page.wait_for_function(drawn, arg=before)

    return timed(redraw)


def step(visitor: Visitor) -> float:
    """The time from an arrow key to the picture of the next step."""
    key, wanted = ("ArrowLeft", visitor.step - 1) if visitor.step else ("ArrowRight", 1)
    drawn = "step => document.getElementById('picture').dataset.step == step"
    visitor.page.click("#facts")  # takes the keys away from any text field

    def move() -> None:
        visitor.page.keyboard.press(key)
        visitor.page.wait_for_function(drawn, arg=wanted)

    return timed(move)


def cancel(visitor: Visitor) -> None:
    """Cancel the solve, and wait for its last picture."""
    visitor.page.click("#cancel")
    visitor.page.wait_for_function("document.getElementById('picture').dataset.running == 'false'")


def measure(browser: Any, url: str, repeats: int) -> Iterator[tuple[str, float]]:
    """The time of each action, by kind."""
    first, second = (Visitor(browser, url, **SETTINGS) for _ in range(2))
    for i in range(repeats):
        yield "click a switch", change(first, lambda: first.page.click(SWITCH))
        yield "type a seed", change(first, lambda: first.page.fill("#seed", str(i + 2)))
    for _ in range(2 * repeats):
        yield "step", step(first)

    first.page.click("#solve")
    first.wait_for("#status", "running")
    first.page.wait_for_selector("#chart svg")
    for i in range(repeats):
        yield "step during a solve", step(first)
        change(second, lambda: second.page.fill("#seed", str(i + 2)))  # or a kept run would serve
        took = change(second, lambda: second.page.click(SWITCH))
        yield "click a switch in another tab during a solve", took
    if "running" not in first.text("#status"):
        raise SystemExit(f"The solve did not last through the measurements: {first.text('#log')}")
    if first.page.locator("#runs button").count() != 2 + 2 * repeats:
        raise SystemExit(f"Steps or the other tab reran the heuristic: {first.text('#log')}")
    yield "cancel", timed(lambda: cancel(first))
    if errors := first.errors + second.errors:
        raise SystemExit(f"Errors on the console: {errors}")


def main() -> None:
    """Start a server, measure, and print the summary."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="one repeat, as a smoke test")
    repeats = 1 if parser.parse_args().quick else 10
    names()  # explains what to do if the data is missing
    command = [sys.executable, "-m", "oddmodels", "explore", f"{SHARED}/data/uci", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            (url,) = (word for word in server.stdout.readline().split() if "://" in word)
            with chromium() as browser:
                rows = list(measure(browser, url, repeats))
        finally:
            server.terminate()

    table = pd.DataFrame(rows, columns=["action", "seconds"])
    OUT.mkdir(exist_ok=True)
    table.to_csv(OUT / "explorer.csv", index=False)
    print("| Action | Times | Median (s) | Slowest (s) |\n|---|---:|---:|---:|")
    for action, seconds in table.groupby("action", sort=False)["seconds"]:
        print(f"| {action} | {len(seconds)} | {seconds.median():.2f} | {seconds.max():.2f} |")
    print("\nNo step reran the heuristic, and the other tab left the solve running.")


if __name__ == "__main__":
    main()
