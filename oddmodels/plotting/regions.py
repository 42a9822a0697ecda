"""Decision regions in the plane of two columns."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from oddmodels.core import Diagram
from oddmodels.core.tables.containers import as_column, as_frame, is_table
from oddmodels.errors import InputError, unknown
from oddmodels.plotting.flows import as_diagram
from oddmodels.plotting.lettering import printable, wrap
from oddmodels.plotting.painting import colours
from oddmodels.plotting.painting.axes import VERBATIM, axes_or_new, font_families
from oddmodels.plotting.words import label_text

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_CELLS = 400
_MARKERS = "os^DvP<X>p"


def plot_regions(
    diagram: Any,
    X: Any,
    y: Any = None,
    features: Sequence[str | int] | None = None,
    ax: Axes | None = None,
    *,
    at: Mapping[str, Any] | None = None,
) -> Axes:
    """
    Colour the plane of two numeric columns by the predicted class, and plot the samples on it.

    If the diagram tests other columns too, the plane is a slice, and the title says so. A sample
    can then lie in another class's region and still be classified correctly.

    Parameters
    ----------
    diagram
        A `Diagram`, a `Result` or a fitted estimator.
    X, y
        The samples, and their true labels if known.
    features
        The two columns, by name or position. The default is the first two that the diagram tests.
    at
        Where to hold other columns. The default is the median, or the commonest category.
    """
    from matplotlib.colors import ListedColormap

    diagram = as_diagram(diagram)
    diagram.route(X)  # refuses a table that does not fit, in the usual words
    table = as_frame(X).infer_objects()
    if not is_table(X):
        table.columns = list(diagram.schema.columns)
    table = table.rename(columns=str)
    tested = diagram.tested_columns
    pair = _pair(table, features, tested)
    points = [table[name].to_numpy(dtype=float, na_value=np.nan) for name in pair]
    edges = [_cell_edges(values, name) for values, name in zip(points, pair)]

    for name in (at or {}).keys() - set(table.columns):
        raise InputError(unknown("column", name, table.columns))
    held = pd.DataFrame({name: [_typical(table[name])] for name in table.columns})
    for name, value in (at or {}).items():
        held[name] = [value]
    predicted = np.empty((_CELLS, _CELLS), dtype=int)
    across, up = ((edge[1:] + edge[:-1]) / 2 for edge in edges)
    strip = held.iloc[[0] * (_CELLS * 40)].copy()  # strips, so that wide tables fit in memory
    for i in range(0, _CELLS, 40):
        strip[pair[0]], strip[pair[1]] = np.tile(across, 40), np.repeat(up[i : i + 40], _CELLS)
        plane = strip if is_table(X) else strip.to_numpy()
        predicted[i : i + 40] = diagram.route(plane).predicted.reshape(40, _CELLS)

    ax = axes_or_new(ax, (6.4, 4.4))
    tints = [colours.tint(colours.class_colour(k), 0.28) for k in range(len(diagram.classes))]
    ax.imshow(
        predicted,
        ListedColormap(tints),
        vmin=-0.5,
        vmax=len(tints) - 0.5,
        origin="lower",
        extent=(edges[0][0], edges[0][-1], edges[1][0], edges[1][-1]),
        aspect="auto",
        interpolation="nearest",
    )
    families = font_families([*tested, *pair, *map(str, diagram.classes)])
    style: dict[str, Any] = {"fontfamily": families, **VERBATIM}
    _scatter(ax, diagram, points, y, style)
    ax.set_xlabel("\n".join(wrap(printable(pair[0]), 10, 300)), **style)
    ax.set_ylabel("\n".join(wrap(printable(pair[1]), 10, 240)), **style)
    if others := [name for name in tested if name not in pair]:
        values = [f"{name} = {_short(held[name].iloc[0])}" for name in others]
        where = ", ".join(values) if len(others) <= 3 else f"fixed values of {len(others)} columns"
        ax.set_title("\n".join(wrap(printable(f"Slice at {where}"), 9, 320)), size=9, **style)
    return ax


def _pair(
    table: pd.DataFrame, features: Sequence[str | int] | None, tested: list[str]
) -> list[str]:
    names = list(table.columns)
    numeric = [name for name in names if table[name].dtype.kind in "iuf"]
    if features is None:
        features = list(dict.fromkeys(name for name in tested + names if name in numeric))[:2]
    by_position: dict[Any, str] = dict(enumerate(names))
    given = [features] if isinstance(features, str) else features
    pair = [by_position.get(feature, str(feature)) for feature in given]
    if len(pair) != 2 or pair[0] == pair[1]:
        raise InputError(f"Regions need two different numeric columns, not {pair}.")
    for name in pair:
        if name not in names:
            raise InputError(unknown("column", name, names))
        if name not in numeric:
            raise InputError(f"Column {name!r} is not numeric. Hold it with at={{{name!r}: ...}}.")
    return pair


def _cell_edges(values: np.ndarray, name: str) -> np.ndarray:
    if not np.isfinite(values).any():
        raise InputError(f"Column {name!r} has no values to plot. Choose another.")
    low, high = np.nanmin(values), np.nanmax(values)
    margin = 0.05 * (high - low) or 0.5
    return np.linspace(low - margin, high + margin, _CELLS + 1)


def _typical(column: pd.Series) -> Any:
    known = column.dropna()
    if known.empty:
        return None
    if known.dtype.kind in "iuf":
        return known.sort_values().iloc[len(known) // 2]
    return known.value_counts().index[0]


def _short(value: Any) -> str:
    return f"{value:.4g}" if isinstance(value, float) else str(value)


def _scatter(ax: Axes, diagram: Diagram, points: list[np.ndarray], y: Any, style: dict) -> None:
    if diagram.task == "values":
        y = None  # a sample's own value is none of the leaves'
    if y is None:
        ax.scatter(points[0], points[1], s=10, color=colours.MUTED, linewidths=0)
    labels = [] if y is None else np.asarray(as_column(y), dtype=object).ravel().tolist()
    if y is not None and len(labels) != len(points[0]):
        raise InputError(f"X has {len(points[0])} rows but y has {len(labels)}. They must match.")
    shown, handles = list(dict.fromkeys([*diagram.classes, *labels])), []
    for k, label in enumerate(shown):
        rows = [i for i, other in enumerate(labels) if other == label]
        colour, marker = colours.class_colour(k), _MARKERS[k % len(_MARKERS)]
        look: dict[str, Any] = {"s": 22, "fc": colour, "ec": colours.shade(colour), "lw": 0.5}
        handles.append(ax.scatter(points[0][rows], points[1][rows], marker=marker, **look))
    # Texts are set afterwards, since a legend drops labels that start with an underscore.
    legend = ax.legend(
        handles,
        ["class"] * len(shown),
        frameon=False,
        loc="upper left",
        bbox_to_anchor=(1, 1),
        ncols=1 + len(shown) // 19,
    )
    for k, (text, label) in enumerate(zip(legend.get_texts(), shown)):
        words = label_text(diagram, k) if k < len(diagram.classes) else printable(label)
        text.set(text="\n".join(wrap(words, 10, 120)), **style)
