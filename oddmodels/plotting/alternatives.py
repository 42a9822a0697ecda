"""Plots of many diagrams of one problem: those near the optimum, and those along a frontier."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from oddmodels.errors import InputError
from oddmodels.plotting.painting import colours
from oddmodels.plotting.painting.axes import VERBATIM, axes_or_new, font_families

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

_MOST_FEATURES, _LONGEST_NAME = 25, 32


def plot_near_optimal(near: Any, ax: Axes | None = None) -> Axes:
    """
    Mark the features that each near-optimal diagram tests, from the best on the left.

    A full line is a feature that none of them does without. The 25 most used are shown, with
    their shares. The upper axis gives the objective.
    """
    from matplotlib.colors import ListedColormap
    from matplotlib.ticker import MaxNLocator

    if not hasattr(near, "feature_use"):
        raise InputError(f"Give what near_optimal returned, not a {type(near).__name__}.")
    if not len(near):
        raise InputError(f"There is nothing to plot. {near.summary()}")
    use = near.feature_use()
    use = use.iloc[: np.clip((use > 0).sum(), 1, _MOST_FEATURES)]
    tested = near.to_frame()["features"]
    marks = [[name in features for features in tested] for name in use.index]

    ax = axes_or_new(ax, (6.8, 1.6 + 0.24 * len(use)))
    shades = ListedColormap([colours.PAPER, colours.INCUMBENT])
    box = (0.5, len(near) + 0.5, len(use) - 0.5, -0.5)
    ax.imshow(marks, cmap=shades, vmin=0, vmax=1, aspect="auto", interpolation="none", extent=box)
    ax.hlines(np.arange(len(use) + 1) - 0.5, *box[:2], color=colours.PAPER, linewidth=3)
    names = [n if len(n) <= _LONGEST_NAME else n[: _LONGEST_NAME - 1] + "…" for n in use.index]
    labels = [f"{name}  {share:.0%}" for name, share in zip(names, use)]
    ax.set_yticks(range(len(use)), labels, family=font_families(labels), **VERBATIM)
    ax.tick_params(axis="y", length=0)
    ticks = MaxNLocator(6, integer=True).tick_values(1, max(len(near), 2))
    ranks = np.unique(np.clip(ticks, 1, len(near))).astype(int)
    ax.set_xticks(ranks)
    ax.set_xlabel("diagram, best first" + ("" if near.complete else " (the list is not complete)"))
    above = ax.secondary_xaxis("top")
    above.set_xticks(ranks, [f"{near.objectives[rank - 1]:.4g}" for rank in ranks])
    above.set_xlabel("objective")
    return ax


def plot_frontier(table: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """
    Plot the objective against the parameter of a table from `frontier` or `alpha_path`.

    A hollow point is not proven optimal, and a line hangs from it to its bound. A cross on the
    axis is a value at which no diagram meets the rules.
    """
    if not {"objective", "status", "result"} <= set(getattr(table, "columns", ())):
        raise InputError("Give the table that frontier or alpha_path returned.")
    values, objectives = table.iloc[:, 0].to_numpy(float), table["objective"].to_numpy(float)
    bounds = np.array([result.bound for result in table["result"]], dtype=float)
    proven = (table["status"] == "optimal").to_numpy()
    unproven, infeasible = ~proven & np.isfinite(objectives), table["status"] == "infeasible"

    ax = axes_or_new(ax)
    ax.plot(values, objectives, color=colours.LINE, zorder=1)
    dots: dict[str, Any] = {"marker": "o", "linestyle": "none", "color": colours.INCUMBENT}
    if proven.any():
        ax.plot(values[proven], objectives[proven], label="optimal", **dots)
    if unproven.any():
        x, y = values[unproven], objectives[unproven]
        ax.plot(x, y, markerfacecolor=colours.PAPER, label="best found", **dots)
        ax.vlines(x, bounds[unproven], y, color=colours.BOUND, label="down to the bound", zorder=1)
    if infeasible.any():
        x, place = values[infeasible], ax.get_xaxis_transform()
        ax.plot(x, 0 * x, "x", c=colours.ACCENT, transform=place, clip_on=False, label="infeasible")
    ax.set_xlabel(str(table.columns[0]), **VERBATIM)
    ax.set_ylabel("objective")
    if ax.get_legend_handles_labels()[0]:
        ax.legend(frameon=False)
    return ax
