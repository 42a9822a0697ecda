"""Random diagrams over tables with every kind of column, hostile names and missing values."""

import datetime
import random

import numpy as np
import pandas as pd

import oddmodels as om

HOSTILE = [
    'a"b',
    "it's",
    "x'); DROP TABLE t; --",
    "back\\slash",
    "new\nline",
    '""" + __import__("os") + """',
    "TRUE",
    "select",
    "größe €",
    "{braces}, %s ? :p $1",
    "/* open",
    " padded ",
    "missing",
    "node",
    "1",
]
KINDS = [
    "number",
    "whole",
    "category",
    "pair",
    "codes",
    "boolean",
    "ordered",
    "date",
    "day",
    "time",
]
ROWS = 40


def column(kind, rng, gappy, new=False):
    """With `new`, values that training does not show may appear."""
    random_ = np.random.default_rng(rng.getrandbits(32))
    start = pd.Timestamp("1968-02-20")
    words = [*HOSTILE[:3], "Red", "red", "Élan", HOSTILE[11], "missing"]
    values = {
        "number": lambda: random_.normal(size=ROWS) * 100,
        "whole": lambda: random_.integers(-3, 9, ROWS).astype(float),
        "category": lambda: random_.choice(
            words + ["other", "ÉLAN"[0] + "LAN ", "IT'S"] * new, ROWS
        ),
        "pair": lambda: random_.choice(["no", "yes"] + ["YES", "1", "maybe"] * new, ROWS),
        "codes": lambda: pd.Categorical(random_.integers(1, 6 + new, ROWS)),
        "boolean": lambda: pd.array(random_.random(ROWS) < 0.5, "boolean"),
        "ordered": lambda: pd.Categorical(random_.choice(words[:4], ROWS), words[:4], ordered=True),
        "date": lambda: start + pd.to_timedelta(random_.integers(0, 2e12, ROWS), "ms"),
        "day": lambda: start + pd.to_timedelta(random_.integers(0, 30, ROWS), "D"),
        "time": lambda: [datetime.time(*random_.integers(0, (24, 60, 2))) for _ in range(ROWS)],
    }[kind]()
    return pd.Series(values).mask(gappy & (random_.random(ROWS) < 0.2))


def random_diagram(seed):
    """A diagram, and a table of its training samples and of new ones."""
    rng = random.Random(seed)
    kinds = dict(zip(rng.sample(HOSTILE, 4), rng.sample(KINDS, 4)))
    X = pd.DataFrame({name: column(kind, rng, rng.random() < 0.5) for name, kind in kinds.items()})
    new = pd.DataFrame({name: column(kind, rng, True, True) for name, kind in kinds.items()})
    labels = rng.choice([rng.sample(HOSTILE, 3), [False, True], [-1, 3, 7], [0.1, 2.5, 1e22]])
    splits = rng.choice(["axis", "subsets", "oblique"])
    problem = om.Problem(X, np.resize(labels, ROWS), "1-2-3-3", splits=splits)

    def split():
        several = rng.randint(1, 3) if splits == "oblique" else 1
        parts = {rng.choice(problem.schema.features_of(name)) for name in rng.sample([*X], several)}
        scales = [np.ptp(problem.X[:, j]) or 1 for j in parts]
        weights = [rng.gauss(0, 1) / scale for scale in scales] if splits == "oblique" else [1.0]
        scores = np.unique(om.Split(tuple(parts), tuple(weights), 0).score(problem.X))
        at = rng.randrange(len(scores))
        if rng.random() < 0.05:
            return om.Split.constant(rng.randint(0, 1))
        on_a_value = splits != "oblique" and rng.random() < 0.3
        below = scores[at - 1] if at else scores[0] - 1
        return om.Split(
            tuple(parts), tuple(weights), scores[at] if on_a_value else (below + scores[at]) / 2
        )

    leaves, nodes = [om.Leaf(k) for k in range(len(labels))], {}
    for u in problem.skeleton.nodes:
        below = list(problem.skeleton.children(u, 0))
        nodes[u] = om.Node(split(), *rng.sample(below * 3 + leaves, 2))
    table = pd.concat([X.astype(object), new.astype(object)], ignore_index=True)
    return problem.diagram(nodes), table.where(table.notna(), None), kinds
