"""The plot of a cross-validation."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from oddmodels.errors import InputError
from oddmodels.plotting.painting import colours
from oddmodels.plotting.painting.axes import axes_or_new

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_KINDS = {
    "plain": ("plain splits", "o", colours.INCUMBENT),
    "mixed": ("planes and plain splits", "s", colours.BOUND),
    "pairwise": ("a plane for each two classes", "^", colours.LINE),
}


def plot_cv_results(results: Mapping[str, Any], ax: Axes | None = None) -> Axes:
    """
    Plot each candidate's mean score against its mean number of nodes, from `cv_results_`.

    A bar spans one standard error on each side, and a ring marks the chosen candidate.
    """
    if not hasattr(results, "keys") or "mean_nodes" not in results:
        raise InputError("Give the cv_results_ of an ODDClassifierCV or an ODDRegressorCV.")
    nodes, scores = np.asarray(results["mean_nodes"]), np.asarray(results["mean_test_score"])
    folds = sum(name.startswith("split") for name in results)
    errors = np.asarray(results["std_test_score"]) / np.sqrt(max(folds - 1, 1))
    ax = axes_or_new(ax)
    for kind, (label, marker, colour) in _KINDS.items():
        if (some := np.asarray(results["param_kind"]) == kind).any():
            line = "none" if kind == "pairwise" else "-"
            style: dict[str, Any] = {"marker": marker, "color": colour, "linestyle": line}
            ax.errorbar(
                nodes[some], scores[some], errors[some], elinewidth=0.8, label=label, **style
            )
    best = np.argmin(results["rank_test_score"])
    ring: dict[str, Any] = {"markersize": 14, "markerfacecolor": "none", "color": colours.ACCENT}
    ax.plot(nodes[best], scores[best], "o", label="chosen", **ring)
    ax.set_xlabel("nodes, as a mean over the folds")
    ax.set_ylabel("score on held-out samples")
    ax.legend(frameon=False)
    return ax
