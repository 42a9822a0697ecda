"""Horizontal positions for ordered layers: links short and straight, and nothing overlapping."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from typing import TypeVar

import numpy as np
from scipy.optimize import isotonic_regression

V = TypeVar("V", bound=Hashable)


def spread(
    layers: Sequence[Sequence[V]], room: Mapping[V, float], links: Mapping[tuple[V, V], float]
) -> dict[V, float]:
    """
    The centre of each vertex, given the width it claims and the pull of each (upper, lower) link.

    This minimises the weighted squared slant of the links, one layer at a time. With the other
    layers fixed, that is an isotonic regression.
    """
    index = {v: i for i, v in enumerate(v for layer in layers for v in layer)}
    upper, lower = (np.array([index[link[end]] for link in links], dtype=int) for end in (0, 1))
    pull = np.array(list(links.values()))
    x, rows = np.zeros(len(index)), []
    for layer in layers:
        members = np.array([index[v] for v in layer])
        widths = np.array([room[v] for v in layer])
        packed = widths.cumsum() - widths / 2
        x[members] = packed - widths.sum() / 2
        above, below = np.isin(lower, members), np.isin(upper, members)
        own = np.concatenate([lower[above], upper[below]]) - members[0]
        others = np.concatenate([upper[above], lower[below]])
        rows.append((members, packed, own, others, pull[above], pull[below]))

    def settle(depth: int, parents_pull: float) -> None:
        members, packed, own, others, from_above, from_below = rows[depth]
        weights = np.concatenate([parents_pull * from_above, from_below])
        total = np.bincount(own, weights, len(members)) + 1e-9
        wanted = (np.bincount(own, weights * x[others], len(members)) + 1e-9 * x[members]) / total
        x[members] = packed + isotonic_regression(wanted - packed, weights=total).x

    depths = list(range(len(layers)))
    for _ in range(int(np.clip(4000 // len(index), 4, 30))):
        for depth in depths + depths[::-1]:
            settle(depth, 1.0)
    for depth in reversed(depths[:-1]):  # a parent looks best midway between its children
        settle(depth, 0.02)
    return {v: float(x[i]) for v, i in index.items()}


def straighten(
    x: dict[V, float], layers: Sequence[Sequence[V]], room: Mapping[V, float], chain: Sequence[V]
) -> None:
    """Move each longest run of a downward chain onto one vertical, as far as neighbours allow."""
    runs: list[tuple[list[V], float, float]] = []
    for v in chain:
        layer = next(layer for layer in layers if v in layer)
        i = layer.index(v)
        low = x[layer[i - 1]] + (room[layer[i - 1]] + room[v]) / 2 if i else -np.inf
        high = x[layer[i + 1]] - (room[layer[i + 1]] + room[v]) / 2 if layer[i + 1 :] else np.inf
        if runs and max(low, runs[-1][1]) <= min(high, runs[-1][2]):
            run, floor, ceiling = runs.pop()
            runs.append(([*run, v], max(low, floor), min(high, ceiling)))
        else:
            runs.append(([v], low, high))
    for run, low, high in runs:
        x.update(dict.fromkeys(run, min(high, max(low, sum(x[v] for v in run) / len(run)))))
