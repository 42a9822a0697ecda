"""Problems of decisions for the brute force, and confounded data whose best policy is known."""

import math
from dataclasses import dataclass, replace
from fractions import Fraction
from random import Random

import numpy as np
import pandas as pd

import oddmodels as om
from tests.truth import random_case
from tests.truth.case import Case, Demand, Form, Row
from tests.truth.translate import LABELS, drawn_objective, drawn_rule


@dataclass(frozen=True, eq=False)
class Priced(Case):
    """A case with a cost for each row and decision, and perhaps a budget: (decision, share)."""

    table: tuple = ()
    budget: tuple = ()

    def costs(self):
        weights = self.settings.get("sample_weight", [1] * len(self.y))
        return np.array(
            [[w * c / sum(weights) for c in row] for w, row in zip(weights, self.table)]
        )


def priced_case(seed, budget=False, **drawing):
    """Costs of both signs and of several scales, which lean towards a planted diagram."""
    case, random = random_case(seed, **drawing), Random(-1 - seed)
    scale, shift = random.choice([1, 1, 0.05, 300]), random.choice([0, 0, -5, 5])
    draw = random.choice([lambda: random.randint(-1, 1), lambda: random.gauss(0, 0.6)])
    decisions, rows = range(case.shape.classes), range(len(case.y))
    table = tuple(tuple(scale * (shift + draw() - (k == y)) for k in decisions) for y in case.y)
    settings = {k: v * scale for k, v in case.settings.items() if k in ("alpha", "split_cost")}
    settings |= {k: v for k, v in case.settings.items() if k == "sample_weight"}
    priced = Priced(case.shape, case.y, settings, case.rules, case.objective, table=table)
    if not budget:
        return priced
    k, share = random.choice(case.y), Fraction(random.randint(0, 5), 10)
    if "sample_weight" in settings:  # whole, since the truth has whole coefficients only
        settings["sample_weight"] = [math.ceil(w) for w in settings["sample_weight"]]
    weights = settings.get("sample_weight", [1] * len(rows))
    treated = Form.of({("predicts", i, k): weights[i] for i in rows})
    limit = Demand((Row(treated, "<=", math.floor(share * sum(weights))),))
    return replace(priced, rules=(*case.rules, limit), budget=(k, float(share)))


def priced_problem(case):
    shape, drawn = case.shape, case.rules[:-1] if case.budget else case.rules
    rules = [drawn_rule(demand.rows) for demand in drawn]
    if case.budget:
        rules.append(om.rules.max_share(LABELS[case.budget[0]], case.budget[1]))
    return om.Problem.from_costs(
        np.array(shape.X, dtype=float),
        pd.DataFrame(case.table, columns=list(LABELS[: shape.classes])),
        om.Skeleton.tree(len(shape.widths)) if shape.tree else om.Skeleton.layered(shape.widths),
        splits="oblique" if shape.oblique else "axis",
        rules=rules,
        objective=om.objective(drawn_objective)(case.objective) if case.objective else None,
        **case.settings,
    )


@dataclass(frozen=True)
class Study:
    """Rows with their mean outcome untreated, `base`, and the `effect` of the treatment 1."""

    X: np.ndarray
    treatment: np.ndarray
    outcome: np.ndarray
    chance: np.ndarray
    base: np.ndarray
    effect: np.ndarray

    @property
    def observed(self):
        return self.X, self.treatment, self.outcome

    def value(self, treated):
        return float(np.mean(self.base + treated * self.effect))


def study(rows, seed):
    """Those who would do badly anyway are treated more often, so that treatment looks harmful."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, 5))
    chance = 0.1 + 0.8 / (1 + np.exp(-(1.2 * X[:, 2] + 0.5 * X[:, 0])))
    base = -1.5 * X[:, 2] + np.sin(2 * X[:, 3]) + 0.5 * np.abs(X[:, 0])
    effect = np.where((X[:, 0] > -0.3) & (X[:, 1] < 0.5), 1.0, -0.7)
    treatment = (rng.random(rows) < chance).astype(int)
    outcome = base + treatment * effect + rng.normal(size=rows)
    return Study(X, treatment, outcome, chance, base, effect)
