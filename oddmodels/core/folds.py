"""Settings that name classes, on a part of the samples that lacks some of them."""

from __future__ import annotations

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np

from oddmodels.core.costs import EXTRA_DECISION, by_pairs
from oddmodels.core.tables.labels import encode_labels


def for_fold(settings: Mapping[str, Any], y: Any, whole: Any = None) -> dict[str, Any]:
    """
    The settings of a problem, without the weights and costs of the classes that `y` lacks.

    `whole` holds the labels of all samples. Without it, a label counts as absent rather than
    misspelt only if the table also names every class of `y`, as in scikit-learn. The cost of
    predicting such a label gets a warning, since it may be meant as a further decision.
    """
    kept = dict(settings)
    for name in ("class_weight", "cost_matrix"):
        table = kept.get(name)
        if table is None or isinstance(table, str):
            continue
        present = encode_labels(y)[0]
        table = by_pairs(table, present) if name == "cost_matrix" else table
        every = None if whole is None else encode_labels(whole)[0]
        if isinstance(table, Mapping):
            labels = {key: key if name == "cost_matrix" else (key,) for key in table}
            if not all(isinstance(some, tuple) for some in labels.values()):
                continue  # `Problem` says what is wrong
            named = [label for some in labels.values() for label in some]
            if every is None:
                every = tuple(named) if all(_among(k, named) for k in present) else ()
            absent = [label for label in every if not _among(label, present)]
            unused = [key[1] for key in table if name == "cost_matrix" and _among(key[1], absent)]
            if unused and whole is None:
                warnings.warn(
                    f"cost_matrix names {unused[0]!r}, which no training sample has, so its costs "
                    f"have no effect. {EXTRA_DECISION}",
                    stacklevel=4,
                )
            kept[name] = {
                key: value
                for key, value in table.items()
                if not any(_among(label, absent) for label in labels[key])
            }
        elif every is not None and np.array(table, dtype=object).shape == (len(every),) * 2:
            places = [every.index(label) for label in present]
            kept[name] = np.array(table, dtype=object)[np.ix_(places, places)]
    return kept


def _among(label: Any, labels: Any) -> bool:
    """A number and its text name the same label."""
    return any(label == other or str(label) == str(other) for other in labels)
