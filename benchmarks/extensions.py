"""A restriction as a plain Pyomo block or an edit, against the same one as a rule."""

from __future__ import annotations

import time
from typing import Any

import pyomo.environ as pyo

from benchmarks.common import arguments, run_jobs
from benchmarks.data import parts
from oddmodels import Problem, odd_threshold, rule, rules, solve, terms

SETS = [
    "breast-cancer-diagnostic",
    "tic-tac-toe",
    "pima-indians-diabetes",
    "banknote-authentication",
    "car-evaluation",
]


def redundant(b: Any, model: Any, problem: Problem) -> None:
    b.row = pyo.Constraint(expr=sum(model.topology.used.values()) <= len(problem.skeleton.nodes))


def two_nodes(b: Any, model: Any, problem: Problem) -> None:
    b.row = pyo.Constraint(expr=sum(model.topology.used.values()) <= 2)


def few_merged(most: int) -> Any:
    """The guide's `one_merge`, for any limit."""

    def block(b: Any, model: Any, problem: Problem) -> None:
        skeleton, arc = problem.skeleton, model.topology.arc
        b.merged = pyo.Var(skeleton.nodes[1:], within=pyo.Binary)

        @b.Constraint(skeleton.nodes[1:])
        def flag(b, v):
            parents = skeleton.parents(v)
            return sum(arc[u, s, v] for u, s in parents) <= 1 + len(parents) * b.merged[v]

        b.few = pyo.Constraint(expr=sum(b.merged.values()) <= most)

    return block


def some_merged(b: Any, model: Any, problem: Problem) -> None:
    """The same flags, demanding a merge."""
    skeleton, arc = problem.skeleton, model.topology.arc
    b.merged = pyo.Var(skeleton.nodes[1:], within=pyo.Binary)

    @b.Constraint(skeleton.nodes[1:])
    def flag(b, v):
        return sum(arc[u, s, v] for u, s in skeleton.parents(v)) >= 2 * b.merged[v]

    b.some = pyo.Constraint(expr=sum(b.merged.values()) >= 1)


@rule
def a_merge(t: Any, problem: Problem) -> Any:
    below = problem.skeleton.nodes[1:]
    arcs = sum(t.arc[u, s, v] for v in below for u, s in problem.skeleton.parents(v))
    yield arcs - sum(t.used[v] for v in below) >= 1


def only_with(a: int, other: int) -> Any:
    """Feature `a` only if `other` is used, through an auxiliary binary."""

    def block(b: Any, model: Any, problem: Problem) -> None:
        uses = terms(model).uses
        b.allowed = pyo.Var(within=pyo.Binary)
        b.needs = pyo.Constraint(expr=uses[a] <= b.allowed)
        b.gives = pyo.Constraint(expr=b.allowed <= uses[other])

    return block


@rule
def implies(t: Any, problem: Problem, a: int, other: int) -> Any:
    yield t.uses[a] <= t.uses[other]


def run(name: str) -> dict:
    problem = Problem(*parts(name)[0], "1-2-2", alpha=0.02)
    solve(problem.replace(rules=[rules.min_support(2)]), time_limit=0.5)  # loads the libraries
    free = solve(problem, time_limit=20)
    row: dict[str, Any] = {"set": name, "free": free.objective, "free s": free.seconds}
    nodes = free.require_diagram().nodes
    arrivals = [v for node in nodes.values() for v in node.targets if v in nodes]
    merged = sum(arrivals.count(v) > 1 for v in nodes)
    used = [j for node in nodes.values() for j in node.split.features]

    def record(kind: str, limit: float, *given: Any) -> None:
        result = solve(*given, time_limit=limit)
        row.update({kind: result.objective, f"{kind} s": result.seconds})
        row[f"{kind} proven"] = result.status == "optimal"

    def both(kind: str, limit: float, block: Any, as_rule: Any) -> None:
        record(f"{kind} rule", limit, problem.replace(rules=[as_rule]))
        record(kind, limit, problem, odd_threshold().add(mine=block))

    record("redundant", 20, problem, odd_threshold().add(mine=redundant))
    both("cap", 20, two_nodes, rules.node_budget(2))
    began = time.perf_counter()
    model = odd_threshold().build(problem)
    row["build s"] = time.perf_counter() - began
    two_nodes(model, model, problem)
    record("edit", 20, model)
    # Fewer merged nodes than the free optimum has, or more if it has none, so that it binds.
    if merged:
        both("merges", 30, few_merged(merged - 1), rules.max_merges(merged - 1))
    else:
        both("merges", 30, some_merged, a_merge())
    unused = next(j for j in problem.features if j not in used)
    for needed in dict.fromkeys(used):  # the first that the optimum cannot do without
        banned = solve(problem.replace(rules=[rules.banned_features([needed])]), time_limit=20)
        if banned.objective > free.objective + 1e-9:
            break
    both("implies", 30, only_with(needed, unused), implies(needed, unused))
    return row


def main() -> None:
    args = arguments(__doc__)
    cases = [(name,) for name in (SETS[1:2] if args.quick else SETS)]
    table = run_jobs(run, cases, args.jobs, "extensions").set_index("set")
    print(table.T.to_string(float_format="{:.4f}".format))
    print(f"\nredundant row: {table['redundant proven'].sum()} of {len(table)} proven")
    allowed = 3 * table["cap rule s"] + table["build s"]
    for kind in ("cap", "edit"):
        same = (table[kind] - table["cap rule"]).abs() < 1e-9
        print(
            f"{kind}: {table[f'{kind} proven'].sum()} proven, {same.sum()} equal to the rule, "
            f"at most {(table[f'{kind} s'] / allowed).max():.2f} of 3 x its time + the build"
        )
    for kind in ("merges", "implies"):
        binds = table[f"{kind} rule"] > table["free"] + 1e-9
        print(
            f"{kind}: {table[f'{kind} proven'].sum()} proven, binding on {binds.sum()}, "
            f"at most {(table[kind] - table[f'{kind} rule']).max():.4f} worse than the rule"
        )


if __name__ == "__main__":
    main()
