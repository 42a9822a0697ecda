"""The first `oddmodels fit` of a fresh install against the second, without and under a rule."""

from __future__ import annotations

import argparse
import json
import subprocess
import tempfile
import time
from pathlib import Path

RULE = 'rules = [{ name = "min_support", rows = 10 }]\n'


def fit(command: str, *flags: str) -> float:
    """The seconds from the start of Python to the end of a proof."""
    began = time.perf_counter()
    done = subprocess.run(
        [command, "fit", "iris", "--json", *flags], capture_output=True, check=True
    )
    assert json.loads(done.stdout)["status"] == "optimal"
    return time.perf_counter() - began


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("command", help="the `oddmodels` of an install that has not run yet")
    command = parser.parse_args().command
    with tempfile.TemporaryDirectory() as folder:
        (config := Path(folder, "rule.toml")).write_text(RULE)
        for name, flags in {"no rule": [], "a rule": ["--config", str(config)]}.items():
            first, second = fit(command, *flags), fit(command, *flags)
            print(f"{name}: {first:.2f} s, then {second:.2f} s; ratio {first / second:.2f}")


if __name__ == "__main__":
    main()
