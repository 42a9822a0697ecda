"""What each box of a picture says, and how much room that takes."""

from __future__ import annotations

import re
from dataclasses import dataclass

from oddmodels.core import Diagram, Leaf
from oddmodels.plotting.flows import Counts, arriving, class_mix
from oddmodels.plotting.lettering import GLUE, printable, width_of, wrap
from oddmodels.plotting.words import condition, figure, label_text, name_of, tally

# Lengths are in CSS pixels.
TITLE_SIZE, TITLE_LINE = 12.0, 15.0
COUNT_SIZE, COUNT_LINE = 10.0, 12.5
BAR = 4.0
_MAX_TITLE_LINES = 5
_MAX_LISTED_CLASSES = 12


@dataclass(frozen=True)
class Card:
    """
    The content of a box.

    Attributes
    ----------
    title, figures
        The wrapped lines of the test or label, and of the class counts.
    full_text
        The test or label, unwrapped.
    in_note
        Whether the test is too long for a box, and is written out under the picture.
    mix
        For a node whose samples have classes, their counts.
    """

    title: tuple[str, ...]
    figures: tuple[str, ...]
    counts: Counts | None
    full_text: str
    is_leaf: bool = False
    in_note: bool = False
    mix: Counts | None = None

    @property
    def has_bar(self) -> bool:
        """Whether a bar shows the mix of classes."""
        return any(self.mix or ())

    @property
    def text_height(self) -> float:
        """The height of the lines and the bar together."""
        lines = len(self.title) * TITLE_LINE + len(self.figures) * COUNT_LINE
        return lines + (BAR + 4) * self.has_bar

    @property
    def size(self) -> tuple[float, float]:
        """The least width and height of the box."""
        widths = [width_of(line, TITLE_SIZE, self.is_leaf) for line in self.title]
        widest = max(widths + [width_of(line, COUNT_SIZE) for line in self.figures])
        if self.is_leaf:
            return max(44, widest + 18), self.text_height + 12
        return max(84, widest + 22), self.text_height + 19


def typeset(diagram: Diagram, u: int) -> str:
    """A node's test with proper signs, glued so that lines break between terms."""
    split, text = diagram.nodes[u].split, condition(diagram, u)
    if split.is_constant:
        return "pass through"
    # Only one comparison is ours; any other belongs to the user's names.
    name = printable(diagram.schema.names[split.features[0]])
    at = text.rfind(" >= ") if len(split.features) > 1 else text.find(name + " >= ") + len(name)
    if text.startswith(" >= ", at):
        text = f"{text[:at]} ≥{GLUE}{text[at + 4 :]}"
    if len(split.features) > 1:
        terms = re.split(r" (?=[+-] |≥)", text)
        text = " ".join(term.replace(" ", GLUE) for term in terms)
    return text


def node_card(diagram: Diagram, u: int) -> Card:
    """The card of an internal node."""
    width = len(diagram.nodes[u].split.features)
    text, counts = typeset(diagram, u), arriving(diagram, u)
    title = wrap(text, TITLE_SIZE, 215 if width > 1 else 180)
    in_note = len(title) > _MAX_TITLE_LINES
    if in_note:
        title = (f"{width} features" if width > 1 else "long test", f"(see note {u})")
    room = max(150, *(width_of(line, TITLE_SIZE) for line in title))
    figures = _figures(diagram, counts, room)
    return Card(title, figures, counts, text, in_note=in_note, mix=class_mix(diagram, u))


def leaf_card(diagram: Diagram, leaf: Leaf, counts: Counts | None) -> Card:
    """The card of a leaf that these samples reach."""
    text = label_text(diagram, leaf.index)
    if re.fullmatch(r"[-\d.]*", text):  # a bare number would read as one more count
        text = name_of(diagram, leaf)
    title = wrap(text, TITLE_SIZE, 130, bold=True)
    room = max(96, *(width_of(line, TITLE_SIZE, bold=True) for line in title))
    return Card(title, _figures(diagram, counts, room), counts, text, is_leaf=True)


def lists_every_class(diagram: Diagram) -> bool:
    """Whether boxes give each class's count, or only the majority's share."""
    return len(diagram.classes) <= _MAX_LISTED_CLASSES


def _figures(diagram: Diagram, counts: Counts | None, room: float) -> tuple[str, ...]:
    if counts is None:
        return ()
    if lists_every_class(diagram) or diagram.task != "classes":
        return wrap(tally(diagram, counts), COUNT_SIZE, room)
    return (f"{figure(sum(counts))} ({max(counts) / sum(counts):.0%})" if any(counts) else "0",)
