"""A column of weights, from the fit to the certificate."""

import json

import pytest

import oddmodels as om
from oddmodels.cli import main

ROWS = [(1, "a", 1), (2, "b", 5), (3, "a", 1), (4, "a", 1), (5, "b", 0)]


def written(path, rows):
    path.write_text("x,y,w\n" + "".join(f"{x},{y},{w}\n" for x, y, w in rows))
    return str(path)


def test_the_weights_count_and_the_certificate_holds_only_for_them(tmp_path, capsys):
    data, proof = written(tmp_path / "d.csv", ROWS), str(tmp_path / "p.cert")
    model = str(tmp_path / "m.json")
    flags = ["--weights", "w", "--skeleton", "1", "--json", "--certificate", proof]
    assert main(["fit", data, *flags, "--output", model]) == 0
    fitted = json.loads(capsys.readouterr().out)
    assert (fitted["rows"], fitted["errors"]) == (8, 1)
    assert om.Diagram.load(model).schema.columns == ("x",)
    assert main(["predict", model, data]) == 0
    assert main(["verify", proof, data]) == 0
    even = written(tmp_path / "e.csv", [(x, y, 1) for x, y, _ in ROWS])
    assert main(["verify", proof, even]) != 0
    assert "not the certificate's weights" in capsys.readouterr().err


@pytest.mark.parametrize(("weight", "words"), [(-1, "at least 0"), ("", "must hold numbers")])
def test_a_bad_weight_is_refused(tmp_path, weight, words):
    data = written(tmp_path / "d.csv", [*ROWS, (6, "a", weight)])
    with pytest.raises(om.InputError, match=words):
        om.load_dataset(data, weights="w")
