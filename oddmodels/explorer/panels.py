"""The changing parts of the page. Users' text goes in as children, which Dash never parses."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import groupby, islice
from typing import Any

from dash import dcc, html

from formulations.core import Diagram, Leaf, Target
from oddmodels.explorer.jobs import Job, verdict
from oddmodels.explorer.page import attributes
from oddmodels.explorer.timeline import Run
from oddmodels.plotting.flows import arriving, total_rows
from oddmodels.plotting.painting import colours
from oddmodels.plotting.painting.scene import compose
from oddmodels.plotting.svg import render
from oddmodels.plotting.trace import worth_plotting
from oddmodels.plotting.words import arcs_to, condition, count_paths, name_of, paths_to

_KINDS = {"pure_flow": "pure flow", "better": "improvement"}
_FIGURES = {
    "rows": ("Rows", "{:,}"),
    "entropy_gain": ("Entropy gained", "{:,.2f} bits"),
    "entropy_increase": ("Entropy lost", "{:,.2f} bits"),
    "bound": ("Lower bound", "{:.5f}"),
    "gap": ("Gap", "{:.1%}"),
    "seconds": ("Time", "{:.2f} s"),
}
_LISTED_PATHS = 12


def facts(run: Run) -> str:
    """The size of the data."""
    sizes = " / ".join(f"{len(rows):,}" for rows in run.parts.values())
    return f"{sizes} rows · {run.dataset.X.shape[1]} columns · {len(run.problem.classes)} classes"


def chips(run: Run) -> list[html.Div]:
    """A numbered button for each step, grouped by phase."""
    groups = []
    for phase, steps in groupby(enumerate(run.moments), key=lambda step: step[1].phase):
        buttons = [
            html.Button(i + 1, className=m.kind, title=m.text, **attributes(data_step=i))
            for i, m in steps
        ]
        groups.append(html.Div([html.Span(phase), html.Div(buttons)], className="phase"))
    return groups


def picture(run: Run, step: int, selected: Target | None) -> str:
    """The SVG of a step, with what it changed marked, or with the paths to a selected box."""
    diagram = run.moments[step].diagram
    if selected is not None:
        return render(compose(diagram, run.layout, focus=arcs_to(diagram, selected)))
    nodes, arcs = run.changes(step)
    return render(compose(diagram, run.layout, marked=nodes, marked_arcs=arcs))


def report(run: Run, step: int) -> tuple[list[Any], list[Any]]:
    """The caption over the picture, and the panel of scores."""
    diagram, setup = run.moments[step].diagram, run.setup
    objective, nodes = f"{run.problem.objective(diagram):.5f}", len(diagram.nodes)
    shares = {k: "n/a" if v is None else f"{v:.1%}" for k, v in run.accuracies(diagram).items()}
    caption = [
        html.B(run.title),
        f" · {setup.skeleton} · alpha {setup.alpha:g} · seed {setup.seed}",
        html.Div(f"objective {objective} · {nodes} nodes · test {shares['test']}"),
    ]

    def tile(key: str, label: str, value: Any) -> html.Div:
        return html.Div([html.Span(label), html.B(value, id=key)])

    used = f"{nodes} of {len(setup.skeleton.nodes)}"
    first = [tile("objective", "Objective", objective), tile("used", "Nodes", used)]
    second = [tile(name, name.capitalize(), share) for name, share in shares.items()]
    return caption, [
        html.Div(first, className="tiles large"),
        html.Div(second, className="tiles", title="Accuracy"),
    ]


def _table(rows: Sequence[tuple[Any, Any]]) -> html.Dl:
    return html.Dl([cell for name, value in rows for cell in (html.Dt(name), html.Dd(value))])


def step_panel(run: Run, step: int) -> list[Any]:
    """The step in words, with its figures and what it did to the objective."""
    moment, problem = run.moments[step], run.problem
    rows = [
        (label, form.format(moment.figures[key]))
        for key, (label, form) in _FIGURES.items()
        if moment.figures.get(key) is not None
    ]
    if step and (before := run.moments[step - 1].diagram) != (now := moment.diagram):
        total = problem.objective(now) - problem.objective(before)
        nodes = problem.node_cost[[*now.nodes]].sum() - problem.node_cost[[*before.nodes]].sum()
        errors = problem.errors(now) - problem.errors(before)
        rows += [
            (f"Cost of errors ({errors:+,})", _signed(total - nodes)),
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


def node_panel(diagram: Diagram, target: Target | None) -> list[Any]:
    """The support of a box, its rows by class, and the paths that lead to it."""
    if target is None:
        return [html.P("Click a node to see its support and the paths to it.", className="hint")]
    counts = arriving(diagram, target) or ()
    support = f"{sum(counts) / total_rows(diagram):.1%} ({sum(counts):,} rows)"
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
        paths.append(html.Li([html.Div(test) for test in tests] or "every row"))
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


def status(job: Job) -> list[Any]:
    """Where a job stands."""
    last = job.points[-1] if job.points else None
    if job.result:
        state = verdict(job.result)
    elif job.error:
        state = "failed"
    else:
        state = "cancelling" if job.cancelled else f"running: {last.phase if last else 'starting'}"
    figures = ""
    if last:
        figures = f"{last.seconds:.1f} s" + ("" if last.gap is None else f" · gap {last.gap:.1%}")
    return [html.B(state), " ", html.Span(figures)]


def chart(job: Job) -> dcc.Graph:
    """The incumbent and the bound so far."""
    points = job.points
    incumbents = worth_plotting([p.phase for p in points], [p.objective for p in points])

    def line(name: str, values: list[float | None], colour: str, dash: str) -> dict[str, Any]:
        return {
            "name": name,
            "x": [point.seconds for point in points],
            "y": values,
            "mode": "lines+markers",
            "marker": {"size": [0] * (len(points) - 1) + [7], "opacity": 1, "line": {"width": 0}},
            "cliponaxis": False,
            "line": {"shape": "hv", "color": colour, "dash": dash, "width": 2},
        }

    axis = {"rangemode": "tozero", "fixedrange": True, "gridcolor": "#edf0f4", "zeroline": False}
    axis["ticklabelstandoff"] = 4
    figure = {
        "data": [
            line("incumbent", incumbents, colours.INCUMBENT, "solid"),
            line("bound", [point.bound for point in points], colours.BOUND, "dot"),
        ],
        "layout": {
            "margin": {"l": 42, "r": 8, "t": 22, "b": 24},
            "font": {"size": 11, "family": "system-ui, sans-serif", "color": colours.MUTED},
            "legend": {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom"},
            "showlegend": True,
            "hovermode": "x unified",
            "xaxis": axis | {"ticksuffix": " s", "nticks": 5},
            "yaxis": axis,
        },
    }
    config: Any = {"displayModeBar": False}
    return dcc.Graph(id="graph", figure=figure, config=config, style={"height": "165px"})
