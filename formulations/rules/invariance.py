"""Whether a problem's rules and objective treat exchangeable nodes, and a node's sides, alike."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping

import numpy as np
from numpy.typing import ArrayLike

from oddmodels.core import Problem, Skeleton
from oddmodels.core.forms import Forms
from oddmodels.core.terms import TERMS, term_shapes

#: A permutation of the nodes, and the nodes whose sides are exchanged first.
Exchange = tuple[np.ndarray, tuple[int, ...]]

_MOVING = {name for name, term in TERMS.items() if "node" in term.axes}


def asymmetric_rule(problem: Problem) -> str | None:
    """The name of a rule or objective that changes when two nodes are exchanged, or None."""
    rows = problem.rule_rows
    for entry in rows.thresholds:
        if entry.node > 0:
            return rows.names[rows.rule[entry.row]]
    return _changed(problem, node_exchanges(problem.skeleton)) if problem.terms & _MOVING else None


def rule_naming_places(problem: Problem) -> str | None:
    """The name of a rule or objective that changes when the nodes are renumbered at will."""
    rows, nodes = problem.rule_rows, np.array(problem.skeleton.nodes)
    for entry in rows.thresholds:
        return rows.names[rows.rule[entry.row]]
    if "arc" in problem.terms:
        return [*rows.using("arc"), getattr(problem.pieces, "name", None)][0]
    # One exchange and one rotation generate all renumberings.
    orders = np.append(nodes[1::-1], nodes[2:]), np.roll(nodes, 1)
    return _changed(problem, ((order, ()) for order in orders)) if problem.terms & _MOVING else None


def one_sided_rule(problem: Problem) -> str | None:
    """The name of a rule or objective that tells a node's two sides apart, or None."""
    return _changed(problem, side_exchanges(problem.skeleton)) if "arc" in problem.terms else None


def node_exchanges(skeleton: Skeleton) -> Iterator[Exchange]:
    """Exchanges that generate the skeleton's symmetries: of neighbours, or of twin subtrees."""
    for layer in skeleton.layers[1:]:
        for v in layer[: -1 : 2 if skeleton.is_tree else 1]:
            order, first, width = np.array(skeleton.nodes), v, 1
            while first < len(order):
                span = slice(first, first + 2 * width)
                order[span] = np.roll(order[span], width)
                first, width = (2 * first + 1, 2 * width) if skeleton.is_tree else (len(order), 0)
            yield order, ((v - 1) // 2,) if skeleton.is_tree else ()


def side_exchanges(skeleton: Skeleton) -> Iterator[Exchange]:
    """The exchange of each node's two sides."""
    return ((np.array(skeleton.nodes), (u,)) for u in skeleton.nodes)


def exchanged(term: str, columns: ArrayLike, exchange: Exchange, problem: Problem) -> np.ndarray:
    """Where an exchange takes these flattened indices of a term."""
    (order, flipped), shape = exchange, term_shapes(problem)[term]
    index = list(np.unravel_index(np.asarray(columns), shape))
    if term == "arc":
        index[1] = index[1] ^ np.isin(index[0], flipped)
    vertices = np.append(order, len(order) + np.arange(len(problem.classes)))
    for at, axis in enumerate(TERMS[term].axes):
        if axis in ("node", "vertex"):
            index[at] = vertices[index[at]]
    return np.ravel_multi_index(index, shape)


def _changed(problem: Problem, exchanges: Iterable[Exchange]) -> str | None:
    """Constraints are compared by a random linear fingerprint, which hardly ever collides."""
    rows, pieces = problem.rule_rows, problem.pieces
    groups: list[tuple[Forms, Mapping[int, str]]] = [
        (rows.forms, {r: rows.names[rule] for r, rule in enumerate(rows.rule)})
    ]
    if pieces:
        level = np.pi  # no accident makes numerators and denominators cancel at this level
        groups.append((pieces.at_most(level).forms, dict.fromkeys(range(len(pieces)), pieces.name)))
    before = [np.sort(_fingerprints(forms, None, problem)) for forms, _ in groups]
    for exchange in exchanges:
        for (forms, names), known in zip(groups, before):
            after = _fingerprints(forms, exchange, problem)
            nearest = np.clip(np.searchsorted(known, after - 1e-9), 0, len(known) - 1)
            if (new := np.flatnonzero(np.abs(known[nearest] - after) > 1e-9)).size:
                return names[int(new[0])]
    return None


def _fingerprints(forms: Forms, exchange: Exchange | None, problem: Problem) -> np.ndarray:
    total = forms.constant * math.e
    for term, matrix in forms.matrices.items():
        entries = matrix.tocoo()
        columns = entries.col
        if exchange is not None and term in _MOVING:
            columns = exchanged(term, columns, exchange, problem)
        probe = np.sin((columns + 1.0) ** 1.5 * (list(TERMS).index(term) + np.sqrt(2)))
        total = total + np.bincount(entries.row, entries.data * probe, len(forms))
    return total
