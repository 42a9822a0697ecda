"""The changing parts of the page. Users' text goes in as children, which Dash never parses."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import groupby, islice
from math import isfinite
from typing import Any

from dash import html

from oddmodels.core import Diagram, Leaf, Target
from oddmodels.explorer.attempt import Attempt
from oddmodels.explorer.timeline import PARTS, Timeline
from oddmodels.plotting.flows import arriving, total_rows
from oddmodels.plotting.layout.places import lay_out_together
from oddmodels.plotting.painting import colours
from oddmodels.plotting.painting.scene import compose
from oddmodels.plotting.painting.shapes import Curve, Group, Label, Rect, Scene
from oddmodels.plotting.svg import render
from oddmodels.plotting.trace import worth_plotting
from oddmodels.plotting.words import arcs_to, condition, count_paths, name_of, paths_to

_KINDS = {"pure_flow": "pure flow", "better": "improvement"}
_FIGURES = {
    "rows": ("Samples", "{:,}"),
    "entropy_gain": ("Entropy gained", "{:,.2f} bits"),
    "entropy_increase": ("Entropy lost", "{:,.2f} bits"),
    "bound": ("Lower bound", "{:.5f}"),
    "gap": ("Gap", "{:.1%}"),
    "seconds": ("Time", "{:.2f} s"),
}
_LISTED_PATHS = 12


def attributes(**given: Any) -> dict[str, Any]:
    """HTML attributes such as ``data-step``, from keywords such as ``data_step``."""
    return {name.replace("_", "-"): value for name, value in given.items()}


def facts(run: Timeline) -> str:
    """The size of the data."""
    sizes = " / ".join(f"{len(rows):,}" for rows in run.parts.values())
    return (
        f"{sizes} samples · {run.dataset.X.shape[1]} columns · {len(run.problem.classes)} classes"
    )


def chips(run: Timeline, current: int) -> list[html.Div]:
    """A numbered button for each step, grouped by phase."""
    groups = []
    for phase, steps in groupby(enumerate(run.moments), key=lambda step: step[1].phase):
        buttons = []
        for i, moment in steps:
            marks = attributes(data_step=i, aria_current="step" if i == current else "false")
            buttons.append(html.Button(i + 1, className=moment.kind, title=moment.text, **marks))
        groups.append(html.Div([html.Span(phase), html.Div(buttons)], className="phase"))
    return groups


def picture(run: Timeline, step: int, selected: Target | None, alone: bool = False) -> str:
    """
    The SVG of a step, with what it changed marked, or with the paths to a selected box.

    Laid out `alone`, it is narrower, as it keeps no room for the nodes of other steps.
    """
    diagram = run.moments[step].diagram
    if diagram is None:
        return ""
    layout = lay_out_together([diagram], [1.0]) if alone else run.layout
    if selected is not None:
        return render(compose(diagram, layout, focus=arcs_to(diagram, selected)))
    nodes, arcs = ((), ()) if alone else run.changes(step)
    return render(compose(diagram, layout, marked=nodes, marked_arcs=arcs))


def figures(run: Timeline, step: int) -> dict[str, str]:
    """The objective, the nodes used and the accuracy on each part."""
    diagram = run.moments[step].diagram
    if diagram is None:
        return dict.fromkeys(("objective", "used", *PARTS), "none")
    return {
        "objective": f"{run.problem.objective(diagram):.5f}",
        "used": f"{len(diagram.nodes)} of {len(run.problem.skeleton.nodes)}",
        **{k: "n/a" if v is None else f"{v:.1%}" for k, v in run.accuracies(diagram).items()},
    }


def scores(run: Timeline, step: int) -> list[html.Div]:
    """The panel of the figures."""
    tiles = [
        html.Div([html.Span("Nodes" if key == "used" else key.capitalize()), html.B(text, id=key)])
        for key, text in figures(run, step).items()
    ]
    return [
        html.Div(tiles[:2], className="tiles large"),
        html.Div(tiles[2:], className="tiles", title="Accuracy"),
    ]


def _table(rows: Sequence[tuple[Any, Any]]) -> html.Dl:
    return html.Dl([cell for name, value in rows for cell in (html.Dt(name), html.Dd(value))])


def step_panel(run: Timeline, step: int) -> list[Any]:
    """The step in words, with its figures and what it did to the objective."""
    moment, problem = run.moments[step], run.problem
    rows = [
        (label, form.format(moment.figures[key]))
        for key, (label, form) in _FIGURES.items()
        if moment.figures.get(key) is not None
    ]
    before, now = run.moments[step - 1].diagram if step else None, moment.diagram
    if before and now and before != now:
        total = problem.objective(now) - problem.objective(before)
        nodes = problem.node_cost[[*now.nodes]].sum() - problem.node_cost[[*before.nodes]].sum()
        errors = (problem.errors(now) or 0) - (problem.errors(before) or 0)
        of_errors = f"Cost of errors ({errors:+,.10g})"
        rows += [
            ("Before node costs" if moment.config.objective else of_errors, _signed(total - nodes)),
            (f"Cost of nodes ({len(now.nodes) - len(before.nodes):+})", _signed(nodes)),
            ("Change of objective", _signed(total)),
        ]
    heading = [
        html.H2(f"Step {step + 1} of {len(run.moments)}", id="step-number"),
        html.Span(_KINDS.get(moment.kind, moment.kind), className=f"badge {moment.kind}"),
    ]
    return [html.Div(heading, className="heading"), html.P(moment.text, id="words"), _table(rows)]


def _signed(number: float) -> str:
    return f"{round(number, 5) + 0.0:+.5f}"


def node_panel(diagram: Diagram | None, target: Target | None) -> list[Any]:
    """The support of a box, its samples by class, and the paths that lead to it."""
    if diagram is None:
        return []
    if target is None:
        return [html.P("Click a node to see its support and the paths to it.", className="hint")]
    counts = arriving(diagram, target) or ()
    support = f"{sum(counts) / total_rows(diagram):.1%} ({sum(counts):,} samples)"
    classes = [
        html.Span([html.I(style={"background": colours.class_colour(k)}), f"{label}: {count:,}"])
        for k, (label, count) in enumerate(zip(diagram.classes, counts))
        if count
    ]
    paths = []
    for path in islice(paths_to(diagram, target), _LISTED_PATHS):
        tests = [
            condition(diagram, u, s) for u, s in path if not diagram.nodes[u].split.is_constant
        ]
        paths.append(html.Li([html.Div(test) for test in tests] or "every sample"))
    number = count_paths(diagram, target)
    shown = f"{number:,}" if number == len(paths) else f"{number:,}, first {len(paths)} shown"
    name = name_of(diagram, target)
    return [
        html.H2(name[0].upper() + name[1:], className="verbatim"),
        None if isinstance(target, Leaf) else html.P(condition(diagram, target)),
        html.Div(classes, className="classes"),
        _table([("Support", html.Span(support, id="support")), ("Paths", shown)]),
        html.Ol(paths, id="paths"),
    ]


def time_and_gap(attempt: Attempt) -> str:
    """How long a search or a solve has run, and how far it is from a proof."""
    if not attempt.points:
        return ""
    last = attempt.points[-1]
    return f"{last.seconds:.1f} s" + ("" if last.gap is None else f" · gap {last.gap:.1%}")


def status(attempt: Attempt) -> list[Any]:
    """Where a search or a solve stands, with its phase, its time and its gap."""
    state = attempt.state
    if state == "running":
        state += f": {attempt.points[-1].phase if attempt.points else 'start-up'}"
    return [html.B(state), " ", html.Span(time_and_gap(attempt))]


def chart(attempt: Attempt) -> str:
    """The SVG of the incumbent and the bound so far, as a scene: Plotly would slow the page."""
    points = attempt.points
    incumbents = worth_plotting([p.phase for p in points], [p.objective for p in points])
    lines = {"incumbent": incumbents, "bound": [point.bound for point in points]}
    known = [v for values in lines.values() for v in values if v is not None and isfinite(v)]
    if not known:
        return ""
    low, high, end = min(0, *known), max(1e-3, *known), max(points[-1].seconds, 0.1)
    axes: list[Rect | Label] = [Rect(40, 20, 210, 60, "none", stroke=colours.LINE)]
    for x, top, text in [
        (18, 24, f"{high:.3f}"),
        (18, 82, f"{low:.3f}"),
        (232, 93, f"{end:.1f} s"),
    ]:
        axes.append(Label(x, top, text, 10, colours.MUTED))
    groups = [Group("axes", tuple(axes))]
    for name, colour, left in [
        ("incumbent", colours.INCUMBENT, 110),
        ("bound", colours.BOUND, 180),
    ]:
        corners: list[tuple[float, float]] = []
        for point, value in zip(points, lines[name]):
            if value is not None and isfinite(value):
                at, y = 40 + 210 * point.seconds / end, 80 - 60 * (value - low) / (high - low)
                corners += [(at, corners[-1][1] if corners else y), (at, y)]
        # A corner three times over turns the curves between corners into straight lines.
        path = tuple(corner for corner in corners for _ in range(3))[1:-1]
        shapes: tuple[Rect | Label | Curve, ...] = (Label(left, 12, name, 11, colour),)
        if path:
            shapes += (Curve(path, colour, 2), Rect(at - 3, y - 3, 6, 6, colour, radius=3))
        groups.append(Group(name, shapes))
    return render(Scene((0, 0, 256, 96), tuple(groups), "The incumbent and the bound"))
