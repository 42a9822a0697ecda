"""From a problem to the arrays that the native annealer reads."""

from __future__ import annotations

import functools
from dataclasses import dataclass

import numpy as np

from oddmodels.core import Problem
from oddmodels.core.ranks import Ranks
from oddmodels.native import annealing
from warmstart.scoring.tables import usable_features
from warmstart.steering import regrets, steering_costs

_FOCUS = 0.4


@dataclass(frozen=True, eq=False)
class SearchData:
    """
    What the searches of one problem share. A set of samples has one bit for each, in 64-bit words.

    Attributes
    ----------
    order, first
        As in `Ranks`.
    usable
        The features that may be tested.
    widths, layer_start, layer_cost
        Each layer's number of places, its first place, and the cost of a node in it.
        `layer_start` ends with the number of all places.
    regret
        By sample and class, the cost above the sample's least. `floor` is the sum of the least.
    right
        By class, the set of the samples without regret.
    everyone
        The set of all samples.
    error_cost
        The mean of the regrets that are not 0.
    weighted
        Whether errors differ in cost. Otherwise it is enough to count them, which is faster.
    steered
        Whether the weights of constraints or pieces change the costs by which splits are proposed.
    names_places
        Whether a constraint or the objective depends on where in the skeleton a node sits.
    focus
        The chance that a fit keeps to a feature that the diagram already tests.
    noise
        Gumbel noise in units of 1/256, shifted so that it is positive.
    """

    samples: int
    classes: int
    features: int
    order: np.ndarray
    first: np.ndarray
    usable: np.ndarray
    widths: np.ndarray
    layer_start: np.ndarray
    layer_cost: np.ndarray
    is_tree: bool
    regret: np.ndarray
    floor: float
    right: np.ndarray
    everyone: np.ndarray
    error_cost: float
    weighted: bool
    steered: bool
    names_places: bool
    focus: float
    noise: np.ndarray


def search_data(problem: Problem, ranks: Ranks) -> SearchData:
    """The data of a problem with axis-parallel splits."""
    skeleton, pieces = problem.skeleton, problem.pieces
    starts = [layer.start for layer in skeleton.layers]
    regret, floor = regrets(steering_costs(problem))
    samples, classes = regret.shape

    # Sums of coefficients leave rounding errors, which must not pass for unequal costs.
    most = regret.max()
    wrong = regret > (1e-14 * most if pieces else 0.0)
    errors = np.count_nonzero(wrong)
    costs_differ = np.count_nonzero(regret >= most * (1 - 1e-13)) < errors
    costs_are_fixed = pieces is None or (len(pieces) == 1 and pieces.is_linear)
    steered = "predicts" in (problem.rule_rows.matrices if costs_are_fixed else problem.terms)
    stated = {*problem.rule_rows.matrices, *(pieces.terms if pieces else ())}
    counts_features = bool(stated & {"tests", "uses"})
    return SearchData(
        samples=samples,
        classes=classes,
        features=len(problem.features),
        order=ranks.order,
        first=ranks.first,
        usable=usable_features(problem),
        widths=np.array(skeleton.widths, dtype=np.int64),
        layer_start=np.array([*starts, len(skeleton.nodes)], dtype=np.int64),
        layer_cost=np.array(problem.node_cost[starts], dtype=np.float64),
        is_tree=bool(skeleton.is_tree),
        regret=np.ascontiguousarray(regret, dtype=np.float64),
        floor=floor,
        right=_sets(~wrong.T),
        everyone=_sets(np.ones((1, samples), dtype=bool)),
        error_cost=float(regret.sum() / errors) if errors else 1 / samples,
        weighted=bool(steered or costs_differ),
        steered=steered,
        names_places=bool(problem.terms - {"predicts", "uses"}),
        focus=_FOCUS if counts_features else 0.0,
        noise=_noise(),
    )


def _sets(members: np.ndarray) -> np.ndarray:
    """Each line of a Boolean matrix as a set."""
    count, samples = members.shape
    sets = np.zeros((count, -(-samples // 64)), dtype=np.uint64)
    packed = np.packbits(members, axis=1, bitorder="little")
    sets.view(np.uint8)[:, : packed.shape[1]] = packed
    return sets


@functools.cache
def _noise() -> np.ndarray:
    length = annealing.NOISE_LENGTH
    quantiles = (np.random.default_rng(0).permutation(length) + 0.5) / length
    return np.rint(256 * (10 + np.log(-np.log(quantiles)))).astype(np.uint64)
