"""A problem in the terms of a certificate, or the reason why it has none."""

from __future__ import annotations

from typing import Any

import numpy as np

from oddmodels.certificates.checker import fingerprint
from oddmodels.core import Problem
from oddmodels.core.rule_rows import THRESHOLD_TERM
from oddmodels.errors import InputError
from warmstart.scoring.tables import usable_features

#: What is left for a problem that has no certificate.
OTHER_WAY = 'For another way, see "Check a model with an exact solver" in the manual.'


def require_certifiable(problem: Problem) -> None:
    """Raise an `InputError` that says why no certificate can state the problem, if none can."""
    problem.skeleton.require_depth("A certificate")
    if problem.loss:
        why = "regression, where the leaves' values are free"
    elif not problem.family.has_complete_chains or any(c.subsets for c in problem.schema.encoding):
        why = "oblique splits" if problem.splits == "oblique" else "splits on sets of categories"
    elif problem.rule_rows.read_thresholds:
        why = f"the rule {problem.rule_rows.using(THRESHOLD_TERM)[0]}, which reads thresholds"
    elif problem.pieces:
        why = f"the objective {problem.pieces.name}, which is no sum of costs over the samples"
    else:
        return
    raise InputError(f"Certificates do not cover {why}. {OTHER_WAY}")


def statement(problem: Problem) -> dict[str, Any]:
    """The part `problem` of a certificate."""
    skeleton, weights = problem.skeleton, problem.sample_weight
    by_class = problem.task == "classes" and problem.own_objective is None
    if by_class:
        costs = {"cost_matrix": problem.stated_costs().tolist()}
    elif problem.own_objective is None:
        costs = {"sample_costs": problem.stated_costs().tolist()}
    else:  # its costs have the weights in them
        costs = {"sample_costs": (problem.cost * len(weights)).tolist()}
        weights = np.ones(len(weights))
    y = np.where(weights > 0, problem.y, 0) if by_class else np.empty(0)
    return {
        "fingerprint": fingerprint(problem.X, y),
        "classes": [str(label) for label in problem.classes],
        "widths": [int(width) for width in skeleton.widths],
        "is_tree": skeleton.is_tree,
        "root_cost": float(problem.node_cost[0]),
        "node_cost": float(problem.node_cost[-1]),
        "max_nodes": problem.rule_rows.most_nodes(len(skeleton.nodes)),
        "banned": sorted(set(problem.features) - set(usable_features(problem).tolist())),
        "columns": [list(features) for features in problem.schema.wide_columns],
        "weights": None if (weights == 1).all() else weights.tolist(),
        **costs,
        "constraints": _constraints(problem),
    }


def _constraints(problem: Problem) -> list[dict[str, Any]]:
    rows, listed = problem.rule_rows, []
    for r, limit in enumerate(rows.upper.tolist()):
        entries: list[list[Any]] = []
        for term, matrix in rows.matrices.items():
            span = slice(matrix.indptr[r], matrix.indptr[r + 1])
            pairs = zip(matrix.indices[span].tolist(), matrix.data[span].tolist())
            entries += ([term, at, weight] for at, weight in pairs)
        listed.append({"rule": rows.names[rows.rule[r]], "limit": limit, "entries": entries})
    return listed
