"""The incumbent and the bound over the time of a solve."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from oddmodels.errors import InputError
from oddmodels.plotting.painting import colours
from oddmodels.plotting.painting.axes import VERBATIM, axes_or_new

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def worth_plotting(phases: Sequence[str], objectives: Sequence[Any]) -> list[Any]:
    """The objectives, with None before the search's first: a bare leaf would squash the scale."""
    pairs = list(zip(phases, objectives))
    before = next((objective for phase, objective in reversed(pairs) if phase == "start"), None)
    found = (i for i, (phase, value) in enumerate(pairs) if phase == "search" and value != before)
    first = next(found, 0)
    return [None] * first + list(objectives[first:])


def plot_trace(result: Any, ax: Axes | None = None, *, label: str | None = None) -> Axes:
    """
    Plot the incumbent and the bound against time, with the gap shaded.

    Parameters
    ----------
    result
        A `Result` or a fitted estimator.
    label
        Names this run when several share the axes. Each then gets one colour for both its lines.
    """
    import pandas as pd

    result = getattr(result, "result_", result)
    if not isinstance(getattr(result, "trace", None), pd.DataFrame):
        raise InputError(f"A {type(result).__name__} has no trace. Give the Result of a solve.")
    trace = result.trace[["seconds", "objective", "bound"]].astype(float).reset_index(drop=True)
    shown = worth_plotting(result.trace["phase"].tolist(), trace["objective"].tolist())
    trace["objective"] = pd.Series(shown, dtype=float)
    end = [max([result.seconds, *trace["seconds"]]), result.objective, result.bound]
    trace.loc[len(trace)] = [float("nan") if value is None else value for value in end]
    trace = trace.replace([float("inf"), -float("inf")], float("nan")).ffill()

    ax = axes_or_new(ax)
    own = colours.class_colour(len(ax.collections))  # each run so far has left one shaded gap
    lines = [
        ("objective", "incumbent", colours.INCUMBENT, "-"),
        ("bound", "bound", colours.BOUND, "--"),
    ]
    for column, name, colour, style in lines:
        if trace[column].notna().any():
            ax.step(
                trace["seconds"],
                trace[column],
                style,
                where="post",
                color=colour if label is None else own,
                label=name if label is None else f"{label}: {name}",
                marker="o",
                markevery=[len(trace) - 1],
                markersize=4,
                clip_on=False,
            )
    gap = colours.LINE if label is None else own
    ax.fill_between(
        trace["seconds"], trace["bound"], trace["objective"], step="post", fc=gap, alpha=0.13
    )
    ax.set(xlabel="seconds", ylabel="objective")
    ax.set_xlim(left=0, auto=None)
    if ax.lines:
        for text in ax.legend(frameon=False).get_texts():
            text.set(**VERBATIM)
    return ax
