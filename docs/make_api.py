"""Write the API pages from the docstrings. From the repository's root: python -m docs.make_api"""

from __future__ import annotations

import importlib
import inspect
import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

FOLDER = Path(__file__).with_name("reference")
#: The public names, as they follow `oddmodels.`.
SECTIONS = {
    "Problems and diagrams": """
        Problem RegressionProblem Skeleton Diagram Node Split Leaf
    """,
    "Solving": """
        solve Result Progress Config smallest alpha_path frontier near_optimal NearOptimal
        reoptimise
    """,
    "Using a diagram": """
        embed counterfactual Counterfactual
    """,
    "Certificates": """
        certify verify Report
    """,
    "Formulations": """
        odd odd_threshold odd_benders odd_strengthened odd_absolute odd_threshold_absolute soct oct
        oct_h flowoct flowoct_benders flowoct_accelerated binoct cut1 cut2 binarise Formulation
        Block terms register_formulation
    """,
    "Studying a model": """
        inject lp_bound model_size write_model pyomo_separator
    """,
    "Rules": """
        rule register_rule rules.statistical_parity rules.conditional_parity rules.equal_opportunity
        rules.predictive_equality rules.equalised_odds rules.node_budget rules.feature_budget
        rules.banned_features rules.min_support rules.min_recall rules.min_precision rules.max_share
        rules.max_errors rules.ordered_features rules.max_merges rules.monotone rules.fixed_split
    """,
    "Objectives": """
        objective register_objective objectives.f_score objectives.worst_class
        objectives.worst_group objectives.feature_costs objectives.path_length objectives.split_size
    """,
    "Heuristics": """
        LocalSearch Construction Heuristic Budget Found
    """,
    "Solvers": """
        solver_table register_solver solvers.solver_names solvers.get_solver solvers.require_solver
        solvers.Solver solvers.Capabilities solvers.Availability solvers.Job solvers.Monitor
        solvers.TreeNode solvers.Advice solvers.Outcome solvers.Milp solvers.Rows
    """,
    "Estimators": """
        ODDClassifier ODDClassifierCV SOCTClassifier TunedAlphaClassifier ODDRegressor
        ODDRegressorCV ODDPolicy PolicyValue
    """,
    "Data": """
        load_dataset read_table data.Dataset data.dataset_names data.check_dataset data.random_dnf
        data.thesis_split
    """,
    "Pictures": """
        plotting.save_picture plotting.to_svg plotting.to_dot plotting.to_text plotting.plot_diagram
        plotting.plot_regions plotting.plot_trace plotting.plot_frontier plotting.plot_near_optimal
        plotting.plot_cv_results plotting.plot_support plotting.node_support plotting.explain
        plotting.Explanation explore
    """,
    "Experiments": """
        compare experiments.run_grid experiments.Grid experiments.load_results
        experiments.load_traces experiments.write_report experiments.choose_on_validation
        experiments.paired_test experiments.shifted_geometric_mean experiments.plot_distribution
        experiments.plot_performance_profile experiments.plot_solved_over_time
    """,
    "Testing": """
        testing.check_formulation testing.check_rule testing.check_objective testing.check_solver
        testing.brute_force testing.tiny_problem testing.random_diagram
    """,
    "Errors": """
        OddError InputError FormulationError SolverError InfeasibleError
    """,
}
INDEX_INTRO = """# API

Import a plain name from the package, as in `from oddmodels import Problem`. A name such as
`plotting.to_svg` comes from that module: `from oddmodels.plotting import to_svg`.

Each entry has the first sentence of its docstring. For
the rest, follow its link on the site, or call `help` on it in Python. The
[glossary](../glossary.md) defines words such as skeleton, rule, term and block.
"""
DOCSTRINGS_INTRO = """The full text for each name of the [API](api.md). It appears only on the built
site, which `make docs` writes to the folder `site`. In Python, `help(name)` shows the same.
"""
#: Members that other modules of the library need, and users do not.
INTERNAL = """
    adjusted class_weights encoded for_problem require_depth stated_objective
    as_stated asymmetry choices extended family is_bounded_below keep_samples lacks members numbered
    own prepare problem_settings reader_settings restricting resumed search solve_settings
    stated_costs strata symmetry_breaking terms updated why_left_out with_implied_rules with_values
"""
OUR_PACKAGES = ("oddmodels", "formulations", "warmstart")


def resolve(name: str) -> Any:
    module, _, last = f"oddmodels.{name}".rpartition(".")
    return getattr(importlib.import_module(module), last)


def path_of(thing: Any) -> str:
    return f"{thing.__module__}.{thing.__name__}"


def first_sentence(thing: Any) -> str:
    paragraph = " ".join((inspect.getdoc(thing) or "").split("\n\n")[0].split())
    sentence = re.split(r"(?<!et al\.)(?<=\.) (?=[A-Z`])", paragraph)[0]
    return sentence.replace("``", "`").replace("|", "\\|").replace("::", ".")


def call(name: str, thing: Any) -> str:
    """The name with its parameters and their defaults."""
    if not callable(thing) or (inspect.isclass(thing) and issubclass(thing, Exception)):
        return name
    marks = {inspect.Parameter.VAR_POSITIONAL: "*", inspect.Parameter.VAR_KEYWORD: "**"}
    shown = [
        marks.get(p.kind, "") + p.name + ("" if p.default is p.empty else f"={default(p.default)}")
        for p in inspect.signature(thing).parameters.values()
        if p.name != "self"
    ]
    return f"{name}({', '.join(shown)})"


def default(value: Any) -> str:
    text = repr(value)
    return "..." if len(text) > 40 or "<" in text or "|" in text else text


def members(kind: type) -> Iterator[tuple[str, Any]]:
    """The public methods and properties that a class adds to the listed classes above it."""
    listed = [resolve(name) for names in SECTIONS.values() for name in names.split()]
    above = [base for parent in kind.__mro__[1:] if parent in listed for base in parent.__mro__]
    ours = [b for b in kind.__mro__ if b.__module__.startswith(OUR_PACKAGES) and b not in above]
    for name in dict.fromkeys(name for base in ours for name in vars(base)):
        member = getattr(kind, name, None)
        is_member = inspect.isroutine(member) or isinstance(member, property | cached_property)
        is_public = not name.startswith(("_", "set_")) and name not in INTERNAL.split()
        if is_member and is_public and inspect.getdoc(member):
            yield name, member


def index() -> str:
    """Every name in a table, readable as plain Markdown."""
    lines = [INDEX_INTRO]
    for title, names in SECTIONS.items():
        lines += [f"## {title}\n", "| Name | What it is or does |", "|---|---|"]
        for name in names.split():
            thing = resolve(name)
            link = f"[`{call(name, thing)}`](docstrings.md#{path_of(thing)})"
            lines.append(f"| {link} | {first_sentence(thing)} |")
            for member, value in members(thing) if inspect.isclass(thing) else ():
                lines.append(f"| &emsp;`.{call(member, value)}` | {first_sentence(value)} |")
        lines.append("")
    return "\n".join(lines)


def docstrings() -> str:
    """The directives from which mkdocstrings makes the full text."""
    lines = ["# Docstrings\n", DOCSTRINGS_INTRO]
    filters = f'["!^_", "!^({"|".join(INTERNAL.split())})$"]'
    for title, names in SECTIONS.items():
        lines.append(f"## {title}\n")
        for name in names.split():
            options = f"heading: {name}, toc_label: {name}"
            options += f", filters: {filters}" * inspect.isclass(resolve(name))
            lines.append(f"::: {path_of(resolve(name))}\n    options: {{{options}}}\n")
    return "\n".join(lines)


PAGES = {"api.md": index, "docstrings.md": docstrings}

if __name__ == "__main__":
    for page, make in PAGES.items():
        (FOLDER / page).write_text(make(), encoding="utf-8")
