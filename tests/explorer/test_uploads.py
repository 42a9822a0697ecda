"""Files go in through the page, and their models come out. In Chromium."""

import gzip
import re

import pytest

from oddmodels.cli import main
from oddmodels.data import thesis_split
from oddmodels.explorer.settings import COLUMN_LISTS
from oddmodels.explorer.sources import MAX_UPLOAD
from tests.data.forms import FORMS, HEAD, STAFF, UNITS, form

pytestmark = pytest.mark.slow


def enter(visitor, key, value):
    """Put an option of the reader into its field."""
    if key in ("target", *COLUMN_LISTS):
        visitor.choose(key, f"x{value}" if isinstance(value, int) else value)
    else:
        visitor.page.fill(f"#{key}", "yes" if value is True else str(value))


def test_every_form_of_file_gives_a_model_that_predicts_that_file(visit, explorer, tmp_path, capfd):
    settings = {"shape": "tree", "depth": 4, "alpha": 0, "restarts": 1, "switches": ""}
    training, labels = thesis_split(len(STAFF), 1)[0], STAFF.grade.to_numpy()
    visitor = visit(data="iris", **settings)
    page, empty = visitor.page, visitor.page.url
    page.click("#reading summary")
    for number, name in enumerate(FORMS):
        content, options = form(name)
        visitor.upload(f"form {number}", content)
        visitor.wait_for("main", f"form {number}")
        for key, value in options.items():
            enter(visitor, key, value)
            page.wait_for_url(re.compile(f"data=upload.*&{key}=[^&]"))
        visitor.wait_for_run()
        assert visitor.text("#message") == "", name
        assert f"form {number} ·" in visitor.text("#caption"), name

        (file := tmp_path / "staff").write_bytes(content)
        model = visitor.download("model", tmp_path)
        capfd.readouterr()
        assert main(["predict", str(model), str(file)]) == 0, name
        predicted = capfd.readouterr().out.splitlines()[1:]
        run = explorer._workspace.find(visitor.run).run
        assert predicted == list(run.moments[-1].diagram.predict(run.dataset.X)), name
        assert len(predicted) == len(labels), name
        assert [predicted[i] for i in training] == list(labels[training]), name
        if options:  # or the next file would inherit them
            page.goto(empty)
            visitor.wait_for_run()
            page.click("#reading summary")


def test_a_refused_file_gets_advice_that_is_true_and_works(visit, size):
    visitor = visit(size=size, data="iris", skeleton="1-2", restarts=1)
    page = visitor.page
    packed = gzip.compress(b"x,y\n" + b"1,a\n2,b\n" * (MAX_UPLOAD // 8))
    assert len(packed) < 40_000
    visitor.upload("packed.csv.gz", packed)
    visitor.wait_for("#message", "unpacks to more than the limit of 20 MB")
    assert "oddmodels explore FOLDER" in visitor.text("#message")

    visitor.upload("names.csv", HEAD)
    visitor.wait_for("#message", "one line of names, and no samples")
    for name, text in [("bare.csv", "1,2,3"), ("named.csv", "dose,kind\n1.5,a")]:
        visitor.upload(name, text)
        visitor.wait_for("#message", f"{name} has only one sample")

    visitor.upload("units.csv", UNITS)
    visitor.wait_for("#message", "both look like column names")
    advised = re.findall(r"'(\d)' as “Header”", visitor.text("#message"))
    assert advised == ["1", "2"]
    for line in advised:
        with visitor.redrawing():
            page.fill("#header", line)
        assert visitor.text("#facts") == "12 / 6 / 6 samples · 4 columns · 2 classes"
