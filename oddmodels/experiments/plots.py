"""The plots of a comparison. Each takes a table with one column per contender."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from oddmodels.errors import InputError
from oddmodels.plotting.painting.axes import axes_or_new

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Okabe and Ito's colours, with line styles that tell the curves apart in print.
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#555555")
_STYLES = ("-", "--", "-.", ":")


def plot_distribution(values: pd.DataFrame | Mapping[str, Any], ax: Axes | None = None) -> Axes:
    """A violin with a box inside for each contender. Whiskers reach the extremes."""
    ax = _axes(ax)
    names = []
    for place, (name, column, style) in enumerate(_columns(values)):
        names.append(name)
        known = column[np.isfinite(column)]
        if len(known) == 0:
            continue
        if len(known) > 2 and np.ptp(known) > 1e-9:
            violin = ax.violinplot(known, [place], widths=0.85, showextrema=False, **_sideways())
            for body in violin["bodies"]:  # type: ignore[attr-defined]
                body.set(facecolor=style["color"], alpha=0.45)
        ax.boxplot(
            known,
            positions=[place],
            widths=0.18,
            whis=(0, 100),
            patch_artist=True,
            boxprops={"facecolor": "white"},
            medianprops={"color": "black", "linewidth": 1.6},
            manage_ticks=False,
            **_sideways(),
        )
    ax.set_yticks(range(len(names)), names)
    ax.set_ylim(len(names) - 0.4, -0.6)
    ax.grid(axis="y", visible=False)
    return ax


def performance_ratios(seconds: pd.DataFrame) -> pd.DataFrame:
    """Each time divided by the best of its row; infinite where the instance was not solved."""
    times = seconds.astype("float64").clip(lower=1e-3)  # shorter times are noise
    return times.div(times.min(axis=1), axis=0).fillna(np.inf)


def plot_performance_profile(seconds: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """
    Dolan and Moré's profile: the share of instances solved within a factor of the fastest.

    `seconds` has one row per instance, and NaN where a contender did not solve it.
    """
    ax = _curves(performance_ratios(pd.DataFrame(seconds)), ax, left=1.0)
    ax.set(xlabel="factor of the fastest time", ylabel="share of instances solved")
    return ax


def plot_solved_over_time(seconds: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """The share of instances solved within each time. `seconds` is NaN where one was not."""
    ax = _curves(pd.DataFrame(seconds).astype("float64").clip(lower=1e-3), ax)
    ax.set(xlabel="seconds", ylabel="share of instances solved")
    return ax


def _curves(table: pd.DataFrame, ax: Axes | None, left: float | None = None) -> Axes:
    from matplotlib.ticker import LogLocator, NullFormatter

    ax = _axes(ax)
    everything = table.to_numpy(float)
    finite = everything[np.isfinite(everything)]
    low, high = (finite.min(), finite.max()) if len(finite) else (1.0, 1.0)
    left, right = low / 1.5 if left is None else left, high * 2
    lines, names = [], []
    for name, column, style in _columns(table):
        solved = np.sort(column[np.isfinite(column)])
        shares = np.arange(len(solved) + 1) / max(len(column), 1)
        lines += ax.step([left, *solved, right], [*shares, shares[-1]], where="post", **style)
        names.append(name)
    ax.set(xscale="log", xlim=(left, right), ylim=(-0.02, 1.02))
    ax.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if right / left < 300 else (1,)))
    ax.xaxis.set_major_formatter("{x:g}")
    ax.xaxis.set_minor_formatter(NullFormatter())
    # Matplotlib drops a legend entry that starts with an underscore.
    shown = [f" {name}" for name in names]
    ax.legend(lines, shown, loc="upper left", bbox_to_anchor=(1.01, 1), frameon=False)
    return ax


def literal(text: object) -> str:
    """Text that Matplotlib does not read as mathematics."""
    return str(text).replace("$", r"\$")


def _columns(values: Any) -> Iterator[tuple[str, np.ndarray, dict[str, Any]]]:
    styles = zip(itertools.cycle(_COLOURS), itertools.cycle(_STYLES))
    for (name, column), (colour, dashes) in zip(values.items(), styles):
        try:
            numbers = pd.Series(column, dtype="Float64").to_numpy(float, na_value=np.nan)
        except (TypeError, ValueError) as error:
            raise InputError(f"Column {name!r} is not numeric. Give one per contender.") from error
        yield literal(name), numbers, {"color": colour, "linestyle": dashes}


def _sideways() -> dict[str, Any]:
    import matplotlib

    old = matplotlib.__version_info__ < (3, 10)
    return {"vert": False} if old else {"orientation": "horizontal"}


def _axes(ax: Axes | None) -> Axes:
    ax = axes_or_new(ax, (7, 3.6))
    ax.spines[["top", "right"]].set_visible(False)
    ax.grid(color="0.9")
    ax.set_axisbelow(True)
    return ax
