"""The Python of every page runs, our own words are explained, and the API page is current."""

import re
from pathlib import Path

import pytest

from docs import make_api
from tests.pages import code_of, run_page

ROOT = Path(__file__).parents[1]
MANUAL = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
PAGES = [page for page in MANUAL if code_of(page)]
QUICK = ("README", "problems", "faq", "tree-models", "data", "model-files", "blank-page")

GLOSSARY = re.findall(r"^## (.+)", (ROOT / "docs/glossary.md").read_text("utf-8"), re.MULTILINE)
#: Entries that any reader who knows MILP and decision trees understands.
COMMON = {"Arc", "Axis-parallel split", "Bound", "Feature", "Formulation", "Gap", "Incumbent"}
COMMON |= {"Node", "Oblique split", "Warm start"}


@pytest.mark.parametrize(
    "page",
    [pytest.param(p, id=p.stem, marks=[pytest.mark.slow] * (p.stem not in QUICK)) for p in PAGES],
)
def test_page(page, tmp_path, monkeypatch):
    run_page(code_of(page), tmp_path, monkeypatch)


def unexplained(text):
    """Where a word of the glossary is first used, if it is neither bold nor in a link there."""

    def blank(match):
        return " " * len(match[0])

    no_prose = (
        r"```.*?```|`[^`\n]*`|\$\$.*?\$\$|\$[^$\n]*\$|^#[^\n]*|!\[.*?\)|(?<=\])\([^)]*\)|<[^>\n]*>"
    )
    prose = re.sub(no_prose, blank, text, flags=re.DOTALL | re.MULTILINE)
    explained = [m.span() for m in re.finditer(r"\*\*[^*]+\*\*|\[[^]]+\]", prose)]
    for entry in set(GLOSSARY) - COMMON:
        words = entry.replace(" ", r"\s+")
        first = re.search(rf"(?<![\w-]){words}s?(?![\w-])", prose, re.IGNORECASE)
        if first and not any(start <= first.start() < end for start, end in explained):
            yield entry, first.span()


def test_an_unexplained_word_is_noticed():
    text = "A **slot** holds a [block](x) of a `rule`. A skeleton has slots."
    assert [entry for entry, _ in unexplained(text)] == ["Skeleton"]


def test_our_words_are_defined_or_linked_where_a_page_first_uses_them():
    pages = [p for p in MANUAL if p.stem != "glossary" and p.name not in make_api.PAGES]
    found = {p.name: [entry for entry, _ in unexplained(p.read_text("utf-8"))] for p in pages}
    assert not {name: entries for name, entries in found.items() if entries}


@pytest.mark.parametrize("page", make_api.PAGES)
def test_the_api_page_is_current(page):
    stored = (make_api.FOLDER / page).read_text("utf-8")
    assert stored == make_api.PAGES[page](), "Run: python -m docs.make_api"
