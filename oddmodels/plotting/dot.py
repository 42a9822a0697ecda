"""A diagram in Graphviz's DOT language, for those who want to restyle it."""

from __future__ import annotations

from typing import Any

from oddmodels.core import Leaf, Target
from oddmodels.plotting.flows import SIDE_NAMES, arcs, as_diagram, leaving, total_rows
from oddmodels.plotting.layout.cards import TITLE_SIZE
from oddmodels.plotting.layout.places import cards_of
from oddmodels.plotting.lettering import wrap
from oddmodels.plotting.painting import colours


def to_dot(diagram: Any) -> str:
    """The diagram as DOT text, with one leaf per class and the colours of the other pictures."""
    diagram = as_diagram(diagram)
    lines = [
        "digraph diagram {",
        '  node [shape=box, style="rounded,filled", fontname="Helvetica", fontsize=11];',
        '  edge [fontname="Helvetica", fontsize=9, arrowsize=0.6];',
    ]
    leaves = []
    for box, card in cards_of(diagram, shared_leaves=True).items():
        if isinstance(box, Leaf):
            leaves.append(_name(box))
            name, fill, text = _name(box), colours.class_colour(box.index), [*card.title]
        else:
            assert isinstance(box, int)
            name, fill = _name(box), colours.node_colour(card.mix)
            text = [f"node {box}", *wrap(card.full_text, TITLE_SIZE, 320)]
        label = "\\n".join(map(_escaped, [*text, *card.figures]))
        ink = colours.ink_on(fill)
        lines.append(f'  {name} [label="{label}", fillcolor="{fill}", fontcolor="{ink}"];')

    total = total_rows(diagram)
    for u, side, v in arcs(diagram):
        split = diagram.nodes[u].split
        answers = ("none", "all") if split.is_constant else SIDE_NAMES
        answer = answers[side == split.constant_side if split.is_constant else side]
        width = 1 + 4 * sum(leaving(diagram, [(u, side)]) or ()) / max(total, 1)
        colour = colours.class_colour(v.index) if isinstance(v, Leaf) else colours.LINE
        style = f'label=" {answer}", color="{colour}", penwidth={width:.2f}'
        lines.append(f"  {_name(u)} -> {_name(v)} [{style}];")
    return "\n".join([*lines, f"  {{ rank=sink; {'; '.join(leaves)}; }}", "}"]) + "\n"


def _name(target: Target) -> str:
    return f"leaf{target.index}" if isinstance(target, Leaf) else f"node{target}"


def _escaped(text: str) -> str:
    """Graphviz reads backslash codes and HTML entities even in a quoted label."""
    return text.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;")
