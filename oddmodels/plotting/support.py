"""Node support: the share of the samples that each node sees. Low support means fragmentation."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from oddmodels.errors import InputError
from oddmodels.plotting.flows import arriving, as_diagram, class_mix, total_rows
from oddmodels.plotting.painting import colours
from oddmodels.plotting.painting.axes import axes_or_new

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def node_support(diagram: Any, X: Any = None) -> dict[int, float]:
    """
    For each internal node, root included, the share of the samples that pass through it.

    The samples are those of `X`, or else the training samples, whose counts a solved diagram
    carries.
    """
    diagram = as_diagram(diagram)
    seen: dict[int, float]
    total: float
    if X is not None:
        routing = diagram.route(X)
        seen, total = {u: len(routing.rows_at(u)) for u in diagram.nodes}, len(routing.predicted)
    else:
        seen = {u: sum(arriving(diagram, u) or ()) for u in diagram.nodes}
        total = total_rows(diagram)
    if diagram.nodes and not total:
        raise InputError(
            "There are no samples to measure support on. Pass some as X, or give the diagram its "
            "counts with problem.with_counts(diagram)."
        )
    return {u: rows / total for u, rows in seen.items()}


def plot_support(diagram: Any, ax: Axes | None = None, *, X: Any = None) -> Axes:
    """
    A bar for each node's support, grouped by layer.

    A line marks the mean over all nodes but the root, which is how Martins (2023) measures
    fragmentation.
    """
    from matplotlib.ticker import PercentFormatter

    diagram = as_diagram(diagram)
    support = node_support(diagram, X)
    ax = axes_or_new(ax)
    places = [i + 0.6 * diagram.layer_of[u] for i, u in enumerate(support)]
    fills = [colours.node_colour(class_mix(diagram, u)) for u in support]
    ax.bar(places, list(support.values()), color=fills or None, ec=colours.MUTED, lw=0.7)
    every = 1 + len(places) // 25
    ax.set_xticks(places[::every], [str(u) for u in support][::every])
    if others := [share for u, share in support.items() if u != diagram.root]:
        mean = sum(others) / len(others)
        ax.axhline(mean, color=colours.INK, ls="--", lw=1, label=f"mean below the root: {mean:.0%}")
        ax.legend(frameon=False, loc="lower right", bbox_to_anchor=(1, 0.98))
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    ax.set(xlabel="node, by layer", ylabel="share of samples", ylim=(0, 1.02))
    return ax
