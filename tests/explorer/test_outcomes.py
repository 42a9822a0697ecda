"""Each search and solve shows its own outcome. In Chromium, at two window sizes."""

import re

import pytest

from oddmodels.core import Diagram, Problem, Skeleton
from oddmodels.data import load_dataset, thesis_split
from oddmodels.explorer import attempt
from tests.needs import need

pytestmark = pytest.mark.slow

#: The boxes that can be scrolled sideways, and the panels that are not wholly in the window.
OUT_OF_SIGHT = """() => [
    ...[...document.querySelectorAll('html, header, aside, section, #fields, .picture')]
        .filter((box) => box.scrollWidth > box.clientWidth),
    ...[...document.querySelectorAll('#runs-panel, #log-panel, #buttons')].filter((box) => {
        const { right, bottom, width } = box.getBoundingClientRect();
        return right > innerWidth || bottom > innerHeight || width < 140;
    }),
].map((box) => box.id || box.tagName)"""


def test_a_cold_solve_plots_glpks_incumbent_and_keeps_it_when_cancelled(visit, tmp_path):
    from oddmodels.solvers import get_solver

    need(get_solver("glpk").availability().installed, "GLPK")
    settings = {"formulation": "flowoct", "solver": "glpk", "time_limit": 600, "aids": ""}
    visitor = visit(data="monks-1", shape="tree", depth=3, alpha=0, **settings)
    page, constructed = visitor.page, visitor.text("#objective")
    with visitor.redrawing(running=True):
        page.click("#solve")
    data = load_dataset("monks-1")
    data = data.take(thesis_split(len(data.y), 1)[0])
    problem = Problem(data.X, data.y, Skeleton.tree(3), alpha=0)
    constant = 1 - data.y.value_counts(normalize=True).max()
    beats_a_constant = """constant => Number(
        document.querySelector('#runs [aria-current=true] > :nth-child(3)').textContent
    ) < constant - 1e-4"""
    page.wait_for_function(beats_a_constant, arg=constant)
    for _ in visitor.at_each_size():
        assert "running" in visitor.text("#status") and page.is_visible("#chart .incumbent rect")
    page.click("#cancel")
    visitor.wait_for_run()
    visitor.wait_for("#words", "feasible (cancelled)")
    own = f"{problem.objective(Diagram.load(visitor.download('model', tmp_path))):.5f}"
    assert float(constructed) < float(own) < constant
    for _ in visitor.at_each_size():
        assert page.inner_text("#objective") == visitor.listed()[1] == own
        assert f"its objective is {constructed}" in page.inner_text("#warnings")


def test_contradictory_rules_give_no_objective_and_fitting_advice(visit):
    rules = '[["node_budget",{"nodes":"0"}],["min_recall",{"label":"setosa","level":"1"}],'
    rules += '["min_recall",{"label":"virginica","level":"1"}]]'
    visitor = visit(data="iris", skeleton="1-2", iterations=50, time_limit=200, rules=rules)
    page, construction = visitor.page, visitor.run
    assert "Press Search or Solve" in visitor.text("#warnings")
    for button, advice in [("search", "Raise “Search iterations”"), ("solve", "Loosen a rule")]:
        with visitor.redrawing():
            page.click(f"#{button}")
        visitor.wait_for("#warnings", advice)
        for _ in visitor.at_each_size():
            assert page.inner_text("#objective") == visitor.listed()[1] == "none"
            assert not re.search("Press Search|more time", page.inner_text("main"))
            assert page.locator("#picture svg").count() == 0
    assert visitor.listed()[2].startswith("infeasible")
    assert re.search("node_budget.*setosa.* and .*virginica.* together", visitor.text("#warnings"))
    page.click("#save-model")
    visitor.wait_for("#message", "found no diagram")
    visitor.errors.remove(next(error for error in visitor.errors if "400" in error))
    with visitor.redrawing():
        page.click(f"#runs [data-run='{construction}']")
    visitor.wait_for("#warnings", "Run 3 has proved it")
    assert "Press Search" not in visitor.text("#warnings")


def test_solves_are_told_apart_and_compared_without_sideways_scrolling(visit):
    visitor = visit(data="tic-tac-toe", skeleton="1-2", formulation="odd", time_limit=200)
    page = visitor.page
    with visitor.redrawing():
        page.click("#solve")
    first = visitor.run
    page.click("#pin")
    visitor.choose("formulation", "odd-threshold")
    with visitor.redrawing():
        page.click("#solve")
    outcome = r"optimal · \d+\.\d s · gap 0\.0%"
    sides = [(first, "odd", "pinned-caption"), (visitor.run, "odd-threshold", "caption")]
    for _ in visitor.at_each_size():
        for run, formulation, caption in sides:
            name, _, figures = visitor.listed(run)
            assert name == f"solve · {formulation} on highs" and re.fullmatch(outcome, figures)
            assert re.search(f"{name}(?s:.*){outcome}", page.inner_text(f"#{caption}"))
        assert page.evaluate(OUT_OF_SIGHT) == []
    page.click("#picture [data-key=node-0]")
    page.wait_for_selector("#support")
    assert page.evaluate(OUT_OF_SIGHT) == []
    with visitor.redrawing():
        page.fill("#skeleton", "1-2-4-8-8")
    page.set_viewport_size({"width": 1280, "height": 800})
    assert page.evaluate(OUT_OF_SIGHT) == []


def test_a_limit_that_start_up_used_is_called_so(visit):
    visitor = visit(data="iris", skeleton="1-2", time_limit=0.001)
    with visitor.redrawing():
        visitor.page.click("#solve")
    for _ in visitor.at_each_size():
        assert "feasible (start-up used the time)" in visitor.page.inner_text("#status")
        assert "Start-up took" in visitor.page.inner_text("#warnings")


def test_a_solve_that_dies_keeps_its_best_diagram(visit, monkeypatch):
    from oddmodels.errors import SolverError
    from oddmodels.ledger.result import Progress

    def dying(problem, *, progress, **_):
        leaf = problem.constant(0)
        progress(Progress(0.1, "search", problem.objective(leaf), None, leaf))
        raise SolverError("The solve's process died.")

    monkeypatch.setattr(attempt, "solve_in_process", dying)
    visitor = visit(data="iris", skeleton="1-2")
    with visitor.redrawing():
        visitor.page.click("#solve")
    assert "process died" in visitor.text("#warnings") and visitor.text("#used") == "0 of 3"
    assert visitor.listed()[1:] == [visitor.text("#objective"), "failed · 0.1 s"]


def test_subsets_pins_and_monotone_rules_reach_the_picture(visit):
    rows = [f"{c},{x},{int(c in 'ace' or x > 6)}" for c in "abcdefg" for x in range(10)]
    visitor = visit(data="iris", skeleton="1-2", alpha=0.01)
    with visitor.redrawing():
        visitor.upload("letters.csv", "\n".join(["c,x,y", *rows]))
    with visitor.redrawing():
        visitor.page.click("#splits label:has-text('Subsets')")
    visitor.add("rules", "monotone", feature="x")
    visitor.add("rules", "fixed_split", node="0", feature="c", threshold="a, c, e")
    visitor.wait_for("#runs [aria-current=true]", "a, c, e")
    with visitor.redrawing():
        visitor.page.click("#solve")
    visitor.wait_for("#picture", "c in {a, c, e}")
    assert visitor.listed()[2].startswith("optimal")
    for _ in visitor.at_each_size():
        assert visitor.page.evaluate("splits.scrollWidth <= splits.clientWidth")
