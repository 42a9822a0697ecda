"""What every estimator can do, whatever its leaves stand for."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

import oddmodels
from oddmodels.core import Problem
from oddmodels.core.diagram import Diagram, route
from oddmodels.core.prediction import exit_taken, exits
from oddmodels.core.tables.containers import as_frame, is_table
from oddmodels.core.tables.labels import label_array
from oddmodels.errors import InputError
from oddmodels.estimators.inputs import numeric_array
from oddmodels.ledger.result import Result
from oddmodels.options import OPTIONS, RIVALS, Declared, Option, options_for
from oddmodels.options.config import Config
from oddmodels.solving.options import default_work_limit
from oddmodels.solving.starts import as_heuristic
from warmstart.driver import Driver

#: To set one of these is to ask for a solver, or for a heuristic with a budget of its own.
_TIMED = ("formulation", "solver", "solver_options", "iterations", "search_share")


class DiagramEstimator(BaseEstimator):
    """
    The predictions of a fitted diagram.

    A diagram has one leaf for each label, so the part of a tree's leaves is played by its exits:
    the arcs that end at a leaf. `apply` and `decision_path` number the nodes from 0 in the order
    of ``diagram_.nodes``, and then the exits in the order of `exits_`.

    Attributes
    ----------
    diagram_, result_
        The diagram, and the `Result` of the solve that found it.
    exits_
        The (node, side) pairs that end at a leaf; (-1, 0) alone for a constant diagram.
    n_features_in_, feature_names_in_
        As in scikit-learn.
    """

    def _forget(self) -> None:
        """Drop the last fit, so that a failed one cannot pass for a success."""
        for name in [name for name in vars(self) if name.endswith("_") and name[0] != "_"]:
            delattr(self, name)

    def _adopt(self, result: Result, problem: Problem, X: Any) -> None:
        """Become fitted. `X` is the table as given."""
        self._hold(result.require_diagram(), problem, X)
        self.result_ = replace(result, diagram=self.diagram_)

    def _hold(self, diagram: Diagram, problem: Problem, X: Any) -> None:
        """Learn all that predictions need. A subclass adds what its leaves call for."""
        schema = replace(diagram.schema, named=is_table(X))
        self.diagram_ = replace(diagram, schema=schema)
        self.exits_ = list(exits(diagram))
        self.n_features_in_ = len(schema.columns)
        if schema.named and all(isinstance(name, str) for name in as_frame(X).columns):
            self.feature_names_in_ = np.array(schema.columns, dtype=object)

    def _encoded(self, X: Any) -> tuple[Diagram, np.ndarray]:
        check_is_fitted(self, "diagram_")
        schema = self.diagram_.schema
        if not is_table(X):
            if all(column.kind == "number" for column in schema.encoding):
                X = numeric_array(X, self)
            if getattr(X, "ndim", 0) == 2 and X.shape[1] != self.n_features_in_:
                raise InputError(
                    f"X has {X.shape[1]} features, but {type(self).__name__} is expecting "
                    f"{self.n_features_in_} features as input."
                )
        return self.diagram_.encoded(X)

    def predict(self, X: Any) -> np.ndarray:
        """The label of each sample. The columns of a DataFrame are matched by name."""
        diagram, matrix = self._encoded(X)
        labels = label_array(diagram.classes)[list(exits(diagram).values())]
        return labels.take(exit_taken(diagram, matrix))

    def apply(self, X: Any) -> np.ndarray:
        """The number of the exit that each sample takes, which is a column of `decision_path`."""
        diagram, matrix = self._encoded(X)
        return len(diagram.nodes) + exit_taken(diagram, matrix)

    def decision_path(self, X: Any) -> sparse.csr_matrix:
        """A 0/1 matrix that marks, for each sample, the nodes that it visits and its exit."""
        diagram, matrix = self._encoded(X)
        routing = route(diagram, matrix)
        visitors = [routing.rows_at(v) for v in self.diagram_.nodes]
        visitors += [routing.rows.get(arc, np.arange(len(matrix))) for arc in self.exits_]
        rows = np.concatenate(visitors)
        columns = np.repeat(np.arange(len(visitors)), [len(some) for some in visitors])
        marks = np.ones(len(rows), dtype=np.intp)
        return sparse.csr_matrix((marks, (rows, columns)), shape=(len(matrix), len(visitors)))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags


def parameters(without: Collection[str] = ()) -> list[Option]:
    """The options that an estimator has as parameters, for `with_fields`."""
    options = options_for("estimator") | {
        "time_limit": replace(OPTIONS["time_limit"], default=None)
    }
    return [option for name, option in options.items() if name not in without]


class SolvingEstimator(DiagramEstimator, Declared):
    """An estimator whose parameters are options, with `max_depth`, `random_state` and `verbose`."""

    def _given(self, of: str) -> dict[str, Any]:
        return {k: getattr(self, k) for k in options_for("estimator", of) if k in vars(self)}

    def _problem_settings(self) -> dict[str, Any]:
        """The arguments of the problem. A default gives way to its rival."""
        given = self._given("problem") | {"depth": self.max_depth}
        for name, rival in RIVALS.items():
            if given.get(rival) is not None and given.get(name) == OPTIONS[name].default:
                given[name] = None
        if given["skeleton"] is not None and self.max_depth is not None:
            raise InputError("Give skeleton or max_depth, and set the other to None.")
        settings = Config(**given).problem_settings()
        has_no_depth = getattr(settings.get("skeleton"), "is_unlimited", False)
        if has_no_depth and settings.get("alpha") == OPTIONS["alpha"].default:
            del settings["alpha"]
        return settings

    def _seed(self) -> int:
        seed = self.random_state
        return int(
            seed if isinstance(seed, Integral) else check_random_state(seed).randint(2**31 - 1)
        )

    def _solve_settings(self, problem: Problem) -> dict[str, Any]:
        """The arguments of `solve`. Without a limit of the user's, the work is limited."""
        given = self._given("solve") | {"progress": self.verbose == 1, "log": self.verbose > 1}
        if given["time_limit"] is None:
            del given["time_limit"]
            if given.get("work_limit") is None and not self._needs_time():
                given["work_limit"] = default_work_limit(problem)
        return given

    def _needs_time(self) -> bool:
        """Whether a parameter calls for something that counts no work."""
        given = self._given("solve")
        changed = (
            given.get(name) is not None and given[name] != getattr(type(self), name)
            for name in _TIMED
        )
        heuristic = as_heuristic(start := given.get("start", "search"))
        is_own = heuristic is not None and not isinstance(heuristic, Driver)
        return any(changed) or is_own or start is None or start is False

    def _fit(self, problem: Problem, X: Any, seed: int) -> None:
        """Solve, and become fitted."""
        result = oddmodels.solve(problem, seed=seed, **self._solve_settings(problem))
        self._finish(result, problem, X)

    def _finish(self, result: Result, problem: Problem, X: Any) -> None:
        """Become fitted. Ctrl-C keeps the best diagram, and then raises."""
        interrupted = result.stop_reason == "interrupt"
        if result.diagram is not None or not interrupted:
            self._adopt(result, problem, X)
        if interrupted:
            raise KeyboardInterrupt
