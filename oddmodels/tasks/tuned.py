"""The work of `oddmodels fit --tune`."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Any

import numpy as np

from oddmodels.core import Problem
from oddmodels.errors import InputError
from oddmodels.ledger.result import Result
from oddmodels.options.config import Config
from oddmodels.solving.options import default_work_limit
from oddmodels.tuning.candidates import skeleton_for
from oddmodels.tuning.held_out import stratified_folds
from oddmodels.tuning.selection import FOLDS, CrossValidation


def tuned(problem: Problem, config: Config, settings: dict[str, Any]) -> tuple[Problem, Result]:
    """The problem that cross-validation chooses, and its result. The limits are the final fit's."""
    if config.alpha is not None or config.split_cost is not None:
        raise InputError("--tune chooses the node cost. Leave out --alpha and --split-cost.")
    if config.skeleton is None and config.depth is None:
        problem = problem.replace(skeleton=skeleton_for(problem))
    wants_solver = config.formulation or config.solver not in (None, "none") or config.iterations
    if config.time_limit is None and not wants_solver:
        work = config.work_limit or default_work_limit(problem)
        settings = settings | {"time_limit": math.inf, "work_limit": work}
    seed = config.seed or 0
    folds = stratified_folds(problem, FOLDS, seed)
    validation = CrossValidation(problem, folds, None, seed, config.work_limit, config.threads)
    validation.run()
    result, problem = validation.final_fit(**settings)
    best = validation.trials[validation.best]
    cost = 1 - np.nanmean(best.scores)
    note = (
        f"Cross-validation chose the split cost {best.candidate.split_cost!r} on the skeleton "
        f"{problem.skeleton}. On held-out samples, its objective without the node cost is "
        f"{cost:.3g}."
    )
    return problem, replace(result, notes=(*result.notes, note))
