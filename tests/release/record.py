"""
Write a folder of `pinned` with a release: ``PYTHONPATH=RELEASE python record.py RELEASE FOLDER``.

It is kept to show how the folders were made, and to pin a later release beside them.
"""

import contextlib
import importlib
import io
import json
import os
import pickle
import re
import shutil
import sys
from pathlib import Path

import objects
import pandas as pd
import surface
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import Ridge

import oddmodels as om
from oddmodels import rules
from oddmodels.cli import COMMANDS, main
from oddmodels.experiments import run_grid

PACKAGES = ["oddmodels"]
PACKAGES += [f"oddmodels.{name}" for name in ("data", "estimators", "experiments", "plotting")]
PACKAGES += [f"oddmodels.{name}" for name in ("rules", "solvers", "testing")]
PACKAGES += [f"formulations.{name}" for name in ("odd", "oct", "soct", "threshold", "flowoct")]

PATIENTS = """\
id,age,smoker,ward,sex,risk
1,34,no,north,f,low
2,71,yes,south,m,high
3,45,yes,north,m,high
4,,no,east,f,low
5,68,no,south,f,high
6,29,yes,east,m,low
7,52,no,north,m,low
8,77,no,east,f,high
9,49,yes,south,f,high
10,23,no,south,m,low
11,58,no,east,m,low
12,31,yes,north,f,low
"""

GRID = """\
data = ["iris", "patients.csv"]
partition = ["all", "thesis"]
seed = 1
skeleton = "1-2"
time_limit = 60

[methods.default]

[methods.ruled]
rules = [{ name = "node_budget", nodes = 1 }]
class_weight = "balanced"
iterations = 100

[methods.tree]
depth = 1
split_cost = 0.01
formulation = { name = "soct", big_m = "last" }
splits = "oblique"
solver_options = { mip_heuristic_effort = 0.2 }
iterations = 5

[methods.cart]
depth = 2
heuristic = "cart"
solver = "none"
presolve = false
"""

CONFIG = {
    "target": "risk",
    "drop": ["id"],
    "categorical": ["ward"],
    "missing": ["n/a"],
    "sep": ",",
    "decimal": ".",
    "encoding": "utf-8",
    "header": True,
    "skeleton": "1-2",
    "splits": "axis",
    "alpha": 0.1,
    "class_weight": {"high": 2},
    "formulation": "odd",
    "solver": "highs",
    "time_limit": 600,
    "seed": 3,
    "warm_start": True,
    "heuristic": "search",
    "presolve": True,
    "iterations": 200,
    "gap": 0,
    "threads": 1,
    "log": False,
    "json": True,
    "formulation_options": {"margin": 0.01},
    "solver_options": {"mip_heuristic_effort": 0.2},
    "rules": [{"name": "min_recall", "label": "high", "level": 0.9}],
}

#: The keys of the config for `oddmodels fit trial.csv`, for each task that is no classification.
TASKS = {
    "treatment": {"treatment": "arm", "target": "gain", "drop": ["wait", "treat"]},
    "costs": {"costs": ["wait", "treat"], "drop": ["arm", "gain"]},
    "values": {"task": "values", "target": "gain", "drop": ["wait", "treat"]},
}

TASK_GRID = """\
data = [
    { name = "trial.csv", label = "costs", costs = ["wait", "treat"], drop = ["arm", "gain"] },
    { name = "trial.csv", label = "treatment", treatment = "arm", drop = ["wait", "treat"] },
    { name = "trial.csv", label = "values", task = "values", drop = ["wait", "treat"] },
]
depth = 1
keep_models = true
"""


def write(name, value):
    """One entry to a line."""
    lines = [f"{json.dumps(key)}: {json.dumps(entry)}" for key, entry in value.items()]
    Path(name).write_text("{\n" + ",\n".join(lines) + "\n}\n")


def command(*words):
    with contextlib.redirect_stdout(io.StringIO()) as text:
        assert main(words) == 0
    return text.getvalue()


def record_surface(release):
    paths = re.findall(r"^::: (\S+)", (release / "docs/api.md").read_text(), re.MULTILINE)
    names = {path: surface.describe(path) for path in paths}
    homes = {id(surface.find(path)): path for path in paths}
    for package in map(importlib.import_module, PACKAGES):
        for name in package.__all__:
            path = f"{package.__name__}.{name}"
            if path not in names:
                members = homes.get(id(getattr(package, name))) or surface.describe(path)
                if package.__name__.startswith("formulations") and isinstance(members, dict):
                    members = {k: v for k, v in members.items() if k in ("", *surface.MEMBERS)}
                names[path] = members
    write("names.json", names)
    built = {f"{p} {s}": surface.slots(p, s) for p in surface.PRESETS for s in ("axis", "oblique")}
    write("slots.json", {key: value for key, value in built.items() if value})
    write("flags.json", {name: surface.flags(name) for name in COMMANDS})
    Path("pages").mkdir()
    for page in [release / "README.md", *release.glob("docs/*.md")]:
        if blocks := re.findall(r"^```python\n.*?^```\n", page.read_text(), re.S | re.M):
            Path("pages", page.name).write_text("\n".join(blocks))


def record_files():
    Path("patients.csv").write_text(PATIENTS)
    Path("config.toml").write_text(om.Config(**CONFIG).to_toml())
    fitted = command("fit", "patients.csv", "--config", "config.toml", "--output", "model.json")
    answers = {"fit": json.loads(fitted)}
    answers["predict"] = command("predict", "model.json", "patients.csv")

    table = pd.read_csv("patients.csv")
    X, y = table.drop(columns=["id", "risk"]), table.risk
    fair = [rules.statistical_parity("sex", 0.2), rules.min_support(2), rules.node_budget(3)]
    result = om.solve(om.Problem(X, y, "1-2-1", rules=fair), presolve=False, iterations=100)
    quick = {"iterations": 50, "time_limit": 600}
    estimators = {
        "plain": om.ODDClassifier("1-2", **quick),
        "ruled": om.ODDClassifier("1-2", rules=fair, **quick),
        "objects": om.ODDClassifier(
            om.Skeleton.tree(2), formulation=om.odd(), start=om.LocalSearch(), **quick
        ),
        "soct": om.SOCTClassifier(max_depth=1, **quick),
        "tuned": om.TunedAlphaClassifier(om.ODDClassifier("1-2", **quick)),
    }
    Path("result.pickle").write_bytes(pickle.dumps(result))
    answers["result"] = result.to_dict() | {"labels": result.predict(X).tolist()}
    for name, estimator in estimators.items():
        Path(f"{name}.pickle").write_bytes(pickle.dumps(estimator.fit(X, y)))
        answers[name] = {
            "labels": estimator.predict(X).tolist(),
            "probabilities": estimator.predict_proba(X).tolist(),
            "objective": getattr(estimator, "estimator_", estimator).result_.objective,
        }
    write("answers.json", answers)

    Path("grid.toml").write_text(GRID)
    command("run", "grid.toml", "--output", "finished", "--jobs", "1", "--quiet")
    shutil.rmtree("finished/claims")


def record_objects():
    run_grid(objects.grid(), "finished-objects", jobs=1)
    shutil.rmtree("finished-objects/claims")


def record_tasks():
    lines = ["age;joined;ward;wait;treat;arm;gain"]
    for i in range(40):
        old, arm = i >= 20, i % 2
        gain = f"{(3 if old == arm else 1) + 4 * old + i % 3 / 4}".replace(".", ",")
        day, ward = f"{13 + i % 15}.0{1 + i % 9}.2024", ["north", "south", "east"][i % 3]
        lines.append(f"{30 + i};{day};{ward};{2 * old};1;{['wait', 'treat'][arm]};{gain}")
    Path("trial.csv").write_text("\n".join(lines) + "\n")
    answers = {}
    for task, keys in TASKS.items():
        Path(f"{task}.toml").write_text(om.Config(depth=1, json=True, **keys).to_toml())
        fitted = command("fit", "trial.csv", "--config", f"{task}.toml", "--output", f"{task}.json")
        predicted = command("predict", f"{task}.json", "trial.csv")
        answers[task] = {"fit": json.loads(fitted), "predict": predicted}

    table = om.read_table("trial.csv")
    X, costs = table[["age", "joined", "ward"]], table[["wait", "treat"]]
    quick = {"iterations": 50, "time_limit": 600}
    policy = om.ODDPolicy("1", outcome_model=Ridge(), propensity_model=DummyClassifier(), **quick)
    worst = om.objectives.worst_class()
    things = {
        "policy": policy.fit(X, table.arm, table.gain),
        "scored": om.ODDPolicy("1", **quick).fit(X, scores=-costs),
        "regressor": om.ODDRegressor("1-2", **quick).fit(X, table.gain),
        "median": om.ODDRegressor("1", loss="absolute", **quick).fit(X, table.gain),
        "worst-class": om.ODDClassifier("1", objective=worst, **quick).fit(X, table.gain > 4),
        "decisions-result": om.solve(om.Problem.from_costs(X, costs, "1"), **quick),
        "values-result": om.solve(om.RegressionProblem(X, table.gain, "1"), **quick),
    }
    for name, thing in things.items():
        Path(f"{name}.pickle").write_bytes(pickle.dumps(thing))
        result = getattr(thing, "result_", thing)
        answers[name] = {"labels": thing.predict(X).tolist(), "result": result.to_dict()}
    answers["policy"]["value"] = policy.score(X, table.arm, table.gain)
    write("tasks.json", answers)

    Path("tasks.toml").write_text(TASK_GRID)
    command("run", "tasks.toml", "--output", "finished-tasks", "--jobs", "1", "--quiet")
    shutil.rmtree("finished-tasks/claims")


if __name__ == "__main__":
    release, folder = (Path(argument).resolve() for argument in sys.argv[1:])
    assert Path(om.__file__).is_relative_to(release)
    folder.mkdir()
    os.chdir(folder)
    record_files()
    record_objects()
    if hasattr(om, "ODDPolicy"):
        record_tasks()
    else:
        record_surface(release)
