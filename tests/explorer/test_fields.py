"""The fields mean what was typed, and follow the data. In Chromium, at two window sizes."""

import tomllib

import pandas as pd
import pytest

from oddmodels.core import Diagram

pytestmark = pytest.mark.slow

QUICK = {"skeleton": "1-2", "restarts": 1}


def table(third="id", first_line=""):
    """Class `kind` is high from a dose of 9 on. A dose of -99,9 is unknown, and then it is high."""
    doses = ["7", "8,5", "9", "9", "10,5", "-99,9"] * 8
    lines = [
        f"{dose};{i % 5};{i};{'north' if i % 2 else 'south'};{'high' if i % 6 > 1 else 'low'}"
        for i, dose in enumerate(doses)
    ]
    return first_line + "\n".join([f"dose;ward;{third};region;kind", *lines])


def config_of(visitor, folder):
    return tomllib.loads(visitor.download("config", folder).read_text())


def cards(visitor, field):
    return visitor.page.locator(f"#{field}-calls .call b").all_text_contents()


def test_settings_mean_what_was_typed_and_stay_while_they_apply(visit, size, tmp_path):
    visitor = visit(size=size, data="iris", **QUICK)
    page = visitor.page
    with visitor.redrawing():
        visitor.upload("trial.csv", table())
    page.click("#reading summary")
    with visitor.redrawing():
        page.fill("#missing", "-99,9")
    assert config_of(visitor, tmp_path)["missing"] == ["-99,9"]
    model = Diagram.load(visitor.download("model", tmp_path))
    samples = pd.DataFrame({"dose": [8.5, 9, None], "ward": 0, "id": 0, "region": "north"})
    assert list(model.predict(samples)) == ["low", "high", "high"]

    visitor.choose("drop", "id")
    visitor.add("rules", "node_budget", nodes="3")
    visitor.add("rules", "min_recall", label="low", level="0,5")
    visitor.add("objective", "feature_costs", costs="ward=0,25, dose=0.01")
    visitor.add("class_weight", "by class", high="2")
    visitor.wait_for("#runs [aria-current=true]", "high=2")
    before = config_of(visitor, tmp_path)
    assert before["objective"] == {"name": "feature_costs", "costs": {"ward": 0.25, "dose": 0.01}}

    # A corrected file keeps all, even if a broken one came between.
    visitor.upload("trial.csv", "")
    visitor.wait_for("#message", "trial.csv")
    with visitor.redrawing():
        visitor.upload("trial.csv", table() + "\n7;1;48;south;low")
    assert (config_of(visitor, tmp_path), visitor.text("#notice")) == (before, "")
    with visitor.redrawing():
        visitor.upload("trial.csv", table(third="number"))
    assert visitor.text("#notice").endswith("was removed. Leave out: id.")
    assert page.input_value("#missing") == "-99,9"

    # Another target has other classes.
    with visitor.redrawing():
        visitor.choose("target", "region")
    labels = page.locator("#class_weight-calls label").all_text_contents()
    assert (labels, visitor.text("#message")) == (["north", "south"], "")
    assert "high=2" in visitor.text("#notice") and "min_recall" in visitor.text("#notice")
    assert cards(visitor, "rules") == ["node_budget"]
    assert cards(visitor, "objective") == ["feature_costs"]

    with visitor.redrawing():
        visitor.choose("data", "wine")
    for named in ("Target: region", "Missing marks: -99,9", "feature_costs"):
        assert named in visitor.text("#notice")
    assert config_of(visitor, tmp_path)["rules"] == [{"name": "node_budget", "nodes": 3}]

    # A cost for each column: the objective rises by the costs of those that the diagram tests.
    plain = float(visitor.text("#objective"))
    assert "proline" in visitor.text("#picture") and "magnesium" not in visitor.text("#picture")
    visitor.add("objective", "feature_costs", costs="proline=cheap")
    visitor.wait_for("#message", "Cannot read the costs")
    with visitor.redrawing():
        page.fill("#objective-calls input", "proline=0.001, magnesium=0.5")
    assert float(visitor.text("#objective")) == pytest.approx(plain + 0.001, abs=1e-5)


def test_the_rules_menu_works_by_keyboard_and_the_buttons_stay_in_reach(visit, size):
    visitor = visit(size=size, data="file:noise.csv", iterations=10**10, **QUICK)
    page = visitor.page
    page.focus("#rules-menu")
    page.keyboard.press("ArrowDown")
    page.wait_for_selector("[role=dialog] [role=option] :focus")
    page.keyboard.press("ArrowDown")
    assert cards(visitor, "rules") == []
    page.keyboard.press("Enter", delay=150)
    page.wait_for_selector("#rules-menu:focus")
    visitor.wait_for("#rules-calls", "conditional_parity")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")  # removes the card
    page.wait_for_selector("#rules-calls:focus", state="attached")
    assert cards(visitor, "rules") == []

    visitor.add("rules", "node_budget", nodes="3")
    visitor.add("rules", "node_budget", nodes="2")
    with visitor.redrawing(running=True):
        page.click("#search")
    covered = """() => {
        const fields = document.getElementById('fields'), covered = [];
        for (let top = 0; top < fields.scrollHeight; top += 7) {
            fields.scrollTop = top;
            for (const button of document.querySelectorAll('#buttons button')) {
                const { x, y, width, height } = button.getBoundingClientRect();
                const hit = document.elementFromPoint(x + width / 2, y + height / 2);
                if (!hit?.closest('#buttons')) covered.push([top, button.id]);
            }
        }
        return [fields.scrollTop > 0, covered];
    }"""
    assert page.evaluate(covered) == [True, []]
    page.click("#cancel")
    visitor.wait_for("#status", "cancelled")


def test_an_edit_that_found_no_server_arrives_later_and_the_message_goes(visit, size):
    visitor = visit(size=size, data="iris", **QUICK)
    page = visitor.page
    page.route("**/token/**", lambda route: route.abort())
    page.fill("#alpha", "0,3")
    visitor.wait_for("#silence", "does not answer")
    with visitor.redrawing():
        page.unroute("**/token/**")
    assert "alpha 0.3" in visitor.text("#caption")
    assert "does not answer" not in page.inner_text("main")
    assert all("ERR_FAILED" in error for error in visitor.errors)
    visitor.errors.clear()
