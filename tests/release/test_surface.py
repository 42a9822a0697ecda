"""Code that was written for the release still imports, calls and finds what it did."""

import json

import pytest

from tests.pages import code_of, run_page
from tests.release import FIRST, surface
from tests.test_docs import PAGES


def pinned(name):
    return json.loads((FIRST / f"{name}.json").read_text())


#: Defaults that the changelog announces as changed.
ANNOUNCED = {"+time_limit=30": "+time_limit=None"}


def breaks(old, new):
    """Why a call that fitted the old parameters may not fit the new ones, or None."""
    if new is None:
        return "cannot be called"
    by_name = {text.partition("=")[0].lstrip("+/"): text for text in new}
    for at, text in enumerate(old):
        name, _, default = text.partition("=")
        now = by_name.pop(name.lstrip("+/"), None)
        if now is None:
            return f"lacks {name}"
        if name[0] not in "+*" and (now[0] == "+" or new.index(now) != at):
            return f"has moved {name}"
        if default and ANNOUNCED.get(text) == now:
            continue
        if default and ("=" not in now or default not in ("...", now.partition("=")[2])):
            return f"has {now} for {text}"
    added = [text for text in by_name.values() if "=" not in text and text[0] != "*"]
    return f"demands {added}" if added else None


@pytest.mark.parametrize(
    ("new", "harmless"),
    [
        (["a", "b=1", "d=0", "+c=2"], True),
        (["a", "d=0", "b=1", "+c=2"], False),
        (["a", "+b=1", "+c=2"], False),
        (["a", "b=3", "+c=2"], False),
        (["a", "b=1"], False),
        (["a", "b=1", "+c=2", "+d"], False),
    ],
)
def test_a_change_of_signature_is_judged(new, harmless):
    assert (breaks(["a", "b=1", "+c=2"], new) is None) == harmless


def test_names_and_signatures():
    """A public name is pinned with the path of its definition, and that with its members."""
    names, broken = pinned("names"), []
    private = {path for path in names.values() if isinstance(path, str)}
    for path in names.keys() - private:
        members = names[names[path]] if isinstance(names[path], str) else names[path]
        now = surface.describe(path)
        for name, old in members.items():
            if name not in now:
                broken.append(f"{path} lacks {name}")
            elif old is not None and (why := breaks(old, now[name])):
                broken.append(f"{path} {name} {why}")
    assert not broken, "\n".join(broken)


@pytest.mark.parametrize("built", pinned("slots"))
def test_slots_variables_and_methods(built):
    old, new = pinned("slots")[built], surface.slots(*built.split())
    assert [slot for slot in new if slot in old] == list(old)
    assert {slot: {name: new[slot].get(name) for name in old[slot]} for slot in old} == old


@pytest.mark.parametrize("command", pinned("flags"))
def test_flags(command):
    assert set(pinned("flags")[command]) <= set(surface.flags(command))


#: Where an example asserted which engine ran: its words, what is left of them, and why.
AMENDED = {}

TODAY = {code_of(page) for page in PAGES}


@pytest.mark.slow
@pytest.mark.parametrize(
    "page",
    # A page that today's manual still has word for word is run by the manual's own test.
    [page for page in sorted(FIRST.glob("pages/*.md")) if code_of(page) not in TODAY],
    ids=lambda page: page.stem,
)
def test_code_of_the_manual(page, tmp_path, monkeypatch):
    code = code_of(page)
    for old, new in AMENDED.get(page.stem, {}).items():
        assert old in code
        code = code.replace(old, new)
    run_page(code, tmp_path, monkeypatch)
