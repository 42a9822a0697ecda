import functools
import hashlib
import http.server
import random
import threading

import numpy as np
import pandas as pd
import pytest

from oddmodels.data import (
    check_dataset,
    dataset_names,
    load_dataset,
    random_dnf,
    thesis_split,
)
from oddmodels.data.named import published
from oddmodels.errors import InputError
from tests.needs import need_shared


@pytest.fixture(autouse=True)
def server(tmp_path, monkeypatch):
    """Stands in for the published sources in every test. Yields its folder and its requests."""
    requests = []

    class Handler(http.server.SimpleHTTPRequestHandler):
        def log_request(self, *_):
            requests.append(self.path)

    served = tmp_path / "served"
    served.mkdir()
    handler = functools.partial(Handler, directory=served)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as httpd:
        threading.Thread(target=httpd.serve_forever, args=(0.01,)).start()
        for group in ("uci", "soct"):
            monkeypatch.setitem(published.SOURCES, group, f"http://127.0.0.1:{httpd.server_port}/")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv("ODDMODELS_CACHE", str(tmp_path / "cache"))
        monkeypatch.delenv("ODDMODELS_DATA", raising=False)
        yield served, requests
        httpd.shutdown()


@pytest.mark.parametrize(
    ("name", "columns", "counts"),
    [
        ("iris", 4, {"setosa": 50, "versicolor": 50, "virginica": 50}),
        ("wine", 13, {"class_0": 59, "class_1": 71, "class_2": 48}),
        ("breast-cancer", 30, {"benign": 357, "malignant": 212}),
        ("tic-tac-toe", 9, {"positive": 626, "negative": 332}),
        ("monks-1", 6, {"positive": 216, "negative": 216}),
        ("monks-2", 6, {"positive": 142, "negative": 290}),
        ("monks-3", 6, {"positive": 228, "negative": 204}),
    ],
)
def test_bundled_sets_have_their_published_sizes(name, columns, counts):
    dataset = load_dataset(name)
    assert dataset.X.shape[1] == columns
    assert dataset.y.value_counts().to_dict() == counts


def test_a_named_set_takes_a_target_and_drops_columns():
    dataset = load_dataset("monks-1", target="has_tie", drop=["class", 0])
    assert list(dataset.X) == ["body_shape", "is_smiling", "holding", "jacket_colour"]
    assert set(dataset.y) == {"yes", "no"}


def test_a_download_is_checked_and_cached(server, monkeypatch):
    served, requests = server
    content = b"0,1,y\n0.1,2,0\n0.3,4,1\n"
    monkeypatch.setitem(
        published.CHECKSUMS["uci"], "seeds.csv", hashlib.sha256(content).hexdigest()
    )
    with pytest.raises(InputError, match=r"HTTP 404.*ODDMODELS_DATA"):
        load_dataset("uci/seeds")
    (served / "seeds.csv").write_bytes(content[:-2])
    with pytest.raises(InputError, match="wrong SHA-256"):
        load_dataset("uci/seeds")
    (served / "seeds.csv").write_bytes(content)
    for _ in range(2):
        assert load_dataset("uci/seeds").X.to_numpy().tolist() == [[0.1, 2], [0.3, 4]]
    assert requests == ["/seeds.csv"] * 3


@pytest.mark.parametrize("name", dataset_names("soct"))
def test_downloaded_soct_sets_are_encoded_as_published(name, server):
    for raw in need_shared("data", "raw").iterdir():
        (server[0] / raw.name).symlink_to(raw)
    expected = pd.read_csv(need_shared("data", f"{name}.csv"))
    for folder in (None, need_shared("data")):
        dataset = load_dataset(name, folder=folder)
        pd.testing.assert_frame_equal(dataset.X.join(dataset.y), expected, check_dtype=False)


def test_all_54_sets_load_offline_with_their_checksums(server, monkeypatch):
    monkeypatch.setenv("ODDMODELS_DATA", str(need_shared("data")))
    sets = [load_dataset(name) for name in dataset_names("uci")]
    assert len(sets) == 54 and all(dataset.y.name == "y" for dataset in sets)
    assert not server[1]


def test_an_offline_folder_is_never_bypassed(server, tmp_path):
    with pytest.raises(InputError, match=r"has no uci/iris\.csv"):
        check_dataset("uci/iris", folder=tmp_path)
    (tmp_path / "uci").mkdir()
    (tmp_path / "uci" / "iris.csv").write_text("0,y\n1,0\n")
    with pytest.raises(InputError, match="SHA-256 mismatch"):
        load_dataset("uci/iris", folder=tmp_path)
    assert not server[1]


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("irs", "Did you mean 'iris'"),
        ("uci/seed", "Did you mean 'uci/seeds'"),
        ("dnf/8-3", "dnf/16-4-6"),
        ("dnf/4-3-6", "no more literals"),
        (".", "is a folder"),
        (7, "name of a data set"),
    ],
)
def test_a_bad_name_is_refused_without_loading(name, message):
    with pytest.raises(InputError, match=message):
        check_dataset(name)


@pytest.mark.parametrize("name", ["dnf/8-5-6", "dnf/64-3-6-9", "dnf/64-2-40"])
def test_dnf_rows_are_balanced_and_follow_the_formula(name):
    dataset = load_dataset(name)
    formula = compile(dataset.notes[0], name, "eval")
    truth = [bool(eval(formula, row)) for row in dataset.X.to_dict("records")]
    assert truth == (dataset.y == 1).tolist() and sum(truth) == 500
    assert dataset.X.equals(load_dataset(name).X)


def test_dnf_rows_are_uniform_where_terms_overlap():
    dataset = random_dnf(4, 3, 2, rows=40_000, seed=1)
    counts = dataset.X[dataset.y == 1].value_counts()
    assert counts.max() / counts.min() < 1.2


def test_a_tautology_cannot_be_balanced():
    with pytest.raises(InputError, match="almost everywhere"):
        random_dnf(1, 30, 1, rows=2)


def test_the_thesis_split():
    order = list(range(150))
    random.Random(1).shuffle(order)
    parts = thesis_split(150, np.int64(1))
    assert [part.tolist() for part in parts] == [order[:75], order[75:112], order[112:]]
