"""Optimal diagrams and optimal oblique trees as scikit-learn classifiers."""

from __future__ import annotations

from collections.abc import Mapping
from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.utils import check_random_state

from formulations.core import Problem, Skeleton
from formulations.errors import InputError
from oddmodels.estimators.fitted import DiagramClassifier
from oddmodels.estimators.inputs import named_attributes, training_labels, training_table

_SKELETON, _ALPHA = "1-2-4-4-4", 0.1


class ODDClassifier(DiagramClassifier):
    """
    An optimal decision diagram, or with `max_depth` an optimal tree.

    Parameters
    ----------
    skeleton
        The widths of the layers, or a `Skeleton`.
    max_depth
        In place of `skeleton`: a tree of this depth.
    splits, alpha, class_weight, cost_matrix, rules
        As in `Problem`.
    split_cost
        In place of `alpha`: the cost of each split.
    formulation, time_limit, iterations, start, presolve, search_share, gap, threads, solver_options
        As in `solve`. With `iterations` and no solver, a fit that ends within the time limit is
        reproducible.
    solver
        A solver's name or plugin, or None to spend the time on the search alone.
    random_state
        The seed. None draws one from NumPy's global generator.
    verbose
        1 shows the live progress line, and 2 the solver's log.
    """

    def __init__(
        self,
        skeleton: Skeleton | str | None = _SKELETON,
        *,
        max_depth: int | None = None,
        splits: str = "axis",
        alpha: float | None = _ALPHA,
        split_cost: float | None = None,
        class_weight: Mapping[Any, float] | str | None = None,
        cost_matrix: Any = None,
        rules: Any = None,
        formulation: Any = "auto",
        solver: Any = "highs",
        time_limit: float = 30,
        iterations: int | None = None,
        start: Any = "search",
        presolve: bool = True,
        search_share: float | None = None,
        gap: float = 0.0,
        threads: int = 1,
        solver_options: Mapping[str, Any] | None = None,
        random_state: Any = 0,
        verbose: int = 0,
    ) -> None:
        self.skeleton = skeleton
        self.max_depth = max_depth
        self.splits = splits
        self.alpha = alpha
        self.split_cost = split_cost
        self.class_weight = class_weight
        self.cost_matrix = cost_matrix
        self.rules = rules
        self.formulation = formulation
        self.solver = solver
        self.time_limit = time_limit
        self.iterations = iterations
        self.start = start
        self.presolve = presolve
        self.search_share = search_share
        self.gap = gap
        self.threads = threads
        self.solver_options = solver_options
        self.random_state = random_state
        self.verbose = verbose

    def fit(self, X: Any, y: Any, sample_weight: Any = None, attributes: Any = None) -> Self:
        """
        Train on all rows.

        Parameters
        ----------
        X, y, sample_weight
            A DataFrame or numeric array, which may have missing values; labels; and weights.
        attributes
            Columns that rules may read but splits may not test: a DataFrame, or one column, which
            rules call ``"group"``. Cross-validation splits it with the rows.

        Raises
        ------
        InfeasibleError
            If no diagram that meets the rules exists or was found.
        KeyboardInterrupt
            On Ctrl-C, so that a search over parameters stops too. The estimator is then fitted
            with the best diagram so far, if there is one.
        """
        from oddmodels import solve

        self._forget()
        problem = self._problem(X, y, sample_weight, attributes)
        seed = self.random_state
        if not isinstance(seed, Integral):
            seed = check_random_state(seed).randint(2**31 - 1)
        result = solve(
            problem,
            self.formulation,
            solver=self.solver,
            time_limit=self.time_limit,
            iterations=self.iterations,
            start=self.start,
            presolve=self.presolve,
            search_share=self.search_share,
            gap=self.gap,
            threads=self.threads,
            solver_options=self.solver_options,
            seed=int(seed),
            progress=self.verbose == 1,
            log=self.verbose > 1,
        )
        interrupted = result.stop_reason == "interrupt"
        if result.diagram is not None or not interrupted:
            # Under 0/1 costs, a row's dearest mistake is its sample weight times its class weight.
            plain = problem if self.cost_matrix is None else problem.replace(cost_matrix=None)
            self._adopt(result, problem, X, np.max(plain.cost, axis=1))
        if interrupted:
            raise KeyboardInterrupt
        return self

    def _problem(self, X: Any, y: Any, sample_weight: Any, attributes: Any) -> Problem:
        skeleton = _SKELETON if self.skeleton is None else self.skeleton
        if self.max_depth is not None:
            if skeleton != _SKELETON:
                raise InputError("Give skeleton or max_depth, and set the other to None.")
            skeleton = Skeleton.tree(self.max_depth)
        displaced = self.split_cost is not None and self.alpha == _ALPHA
        return Problem(
            training_table(X, self),
            training_labels(y, self),
            skeleton,
            splits=self.splits,
            alpha=None if displaced else self.alpha,
            split_cost=self.split_cost,
            sample_weight=sample_weight,
            class_weight=self.class_weight,
            cost_matrix=self.cost_matrix,
            rules=self.rules,
            attributes=named_attributes(attributes),
        )


class SOCTClassifier(ODDClassifier):
    """
    An optimal oblique tree by S-OCT (Boutilier, Michini and Zhou).

    The parameters are those of `ODDClassifier`, with a tree of depth 3, oblique splits and the
    formulation ``"soct"`` by default.
    """

    def __init__(
        self,
        max_depth: int | None = 3,
        *,
        skeleton: Skeleton | str | None = None,
        splits: str = "oblique",
        alpha: float | None = _ALPHA,
        split_cost: float | None = None,
        class_weight: Mapping[Any, float] | str | None = None,
        cost_matrix: Any = None,
        rules: Any = None,
        formulation: Any = "soct",
        solver: Any = "highs",
        time_limit: float = 30,
        iterations: int | None = None,
        start: Any = "search",
        presolve: bool = True,
        search_share: float | None = None,
        gap: float = 0.0,
        threads: int = 1,
        solver_options: Mapping[str, Any] | None = None,
        random_state: Any = 0,
        verbose: int = 0,
    ) -> None:
        # scikit-learn reads the parameters from this signature, so it has to repeat them.
        settings = dict(locals())
        super().__init__(**{name: settings[name] for name in SOCTClassifier._get_param_names()})
