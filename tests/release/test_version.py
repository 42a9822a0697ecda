"""The version number tells this release from the earlier ones."""

import re
from pathlib import Path

from oddmodels import __version__
from oddmodels.experiments.store import Store
from tests.release import PINNED


def numbers(version):
    return [int(part) for part in version.split(".")]


def test_the_version_is_above_those_of_the_pinned_releases():
    records = [
        r for folder in PINNED.iterdir() for r in Store(folder / "finished").records.values()
    ]
    assert max(numbers(r["versions"]["oddmodels"]) for r in records) < numbers(__version__)


def test_the_citation_names_this_version():
    citation = Path(__file__).parents[2].joinpath("CITATION.cff").read_text(encoding="utf-8")
    assert re.findall(r"(?m)^version: (.*)", citation) == [__version__]
