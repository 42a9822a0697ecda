"""`oddmodels fit iris` with an empty kernel cache and then with a full one, beside another copy."""

from __future__ import annotations

import argparse
import math
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

#: The objective of the best constant classifier.
CONSTANT = 2 / 3


def fit(source: Path, cache: str) -> tuple[float, float]:
    """The seconds until the progress shows a diagram with a split, and until the proof."""
    variables = os.environ | {"NUMBA_CACHE_DIR": cache, "PYTHONPATH": str(source)}
    command = [sys.executable, "-P", "-u", "-m", "oddmodels", "fit", "iris"]
    began, first, proven = time.perf_counter(), math.inf, False
    with subprocess.Popen(
        command, env=variables, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as run:
        for line in run.stdout or ():
            shown = re.search(r"(?:incumbent|objective) +([0-9.]+)", line)
            if shown and float(shown[1]) < CONSTANT - 1e-3:
                first = min(first, time.perf_counter() - began)
            proven |= line.split()[:2] == ["status", "optimal"]
    return first, time.perf_counter() - began if proven else math.inf


def main() -> None:
    """Run the benchmark."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--against", type=Path, help="a checkout of another version")
    parser.add_argument("--quick", action="store_true", help="once, not the best of three")
    args = parser.parse_args()
    sources = {"this": Path(__file__).parents[1]} | (
        {"other": args.against} if args.against else {}
    )
    runs: dict[str, list[tuple[float, ...]]] = {name: [] for name in sources}
    for _ in range(1 if args.quick else 3):
        for name, source in sources.items():
            with tempfile.TemporaryDirectory() as cache:
                runs[name].append((*fit(source, cache), fit(source, cache)[1]))
    best = {name: list(map(min, zip(*some))) for name, some in runs.items()}
    print("| Version | First diagram | Proof | Proof, cached |\n|---|--:|--:|--:|")
    for name, seconds in best.items():
        print(f"| {name} | " + " | ".join(f"{s:.1f} s" for s in seconds) + " |")
    if args.against:
        print(f"\nThe first proof takes {best['this'][1] / best['other'][1]:.2f} of the time.")


if __name__ == "__main__":
    main()
