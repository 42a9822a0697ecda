"""
The papers' benchmark sets, fetched from pinned commits or read from a folder.

The data comes from the UCI Machine Learning Repository (Dua and Graff).
"""

from __future__ import annotations

import hashlib
import json
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from oddmodels.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

_GITHUB = "https://raw.githubusercontent.com"
SOURCES = {
    "uci": f"{_GITHUB}/vidalt/Decision-Diagrams/f75aa0de173621bd2b11121094af1592ecdd2578"
    "/datasets/processed/",
    "soct": f"{_GITHUB}/zachzhou777/S-OCT/96076526d273445aec3c64678005dabe9ad7f82b/datasets/",
}
CHECKSUMS = json.loads(Path(__file__).with_name("checksums.json").read_text(encoding="utf-8"))


class _Recipe(NamedTuple):
    """How a published file becomes a set of the S-OCT experiments."""

    file: str
    target: int = -1
    header: int | None = None
    one_hot: bool = False
    drop: tuple[str, ...] = ()


#: None stands for a set that ships with scikit-learn.
_SOCT = {
    "balance-scale": _Recipe("balance-scale.data", target=0, one_hot=True),
    "banknote-authentication": _Recipe("data_banknote_authentication.txt"),
    "blood-transfusion": _Recipe("transfusion.data", header=0),
    "breast-cancer": None,
    "congressional-voting-records": _Recipe("house-votes-84.data", target=0, one_hot=True),
    "ionosphere": _Recipe("ionosphere.data"),
    "iris": None,
    "parkinsons": _Recipe("parkinsons.data", target=17, header=0, drop=("name",)),
    "soybean-small": _Recipe("soybean-small.data", one_hot=True),
    "wine": None,
}

NAMES = {
    "uci": [f"uci/{file.removesuffix('.csv')}" for file in CHECKSUMS["uci"]],
    "soct": [f"soct/{name}" for name in _SOCT],
}

Folder = str | os.PathLike[str] | None


def local_file(name: str, folder: Folder) -> Path | None:
    """The file of a set in the offline folder, or None if no folder is in use."""
    folder = folder or os.environ.get("ODDMODELS_DATA")
    if not folder:
        return None
    root = Path(folder).expanduser()
    group, stem = name.split("/")
    wanted = root / f"{name}.csv"
    if wanted.is_file():
        return wanted
    if group == "soct":
        if (recipe := _SOCT[stem]) is None:
            return None
        if (root / group / recipe.file).is_file():
            return root / group / recipe.file
    raise InputError(
        f"The data folder {root} has no {name}.csv. Put the file there, or leave out the folder "
        "and ODDMODELS_DATA to download it."
    )


def load_published(name: str, folder: Folder) -> pd.DataFrame:
    """The table of ``uci/<name>`` or ``soct/<name>``, with the target `y` last."""
    import pandas as pd

    group, stem = name.split("/")
    path = local_file(name, folder)
    recipe = _SOCT[stem] if group == "soct" else None
    if group == "uci":
        return _read(_verified(group, f"{stem}.csv", path))
    if path is not None and path.suffix == ".csv":
        return _read(path)
    if recipe is None:
        from sklearn import datasets

        return _numbered(*getattr(datasets, f"load_{stem.replace('-', '_')}")(return_X_y=True))

    table = _read(_verified(group, recipe.file, path), header=recipe.header)
    y = pd.factorize(table.pop(table.columns[recipe.target]), sort=True)[0]
    table = table.drop(columns=list(recipe.drop))
    if recipe.one_hot:
        indicators = [
            pd.get_dummies(values, drop_first=values.nunique() == 2, dtype=int)
            for _, values in table.items()
        ]
        table = pd.concat(indicators, axis=1)
    return _numbered(table.to_numpy(), y)


def _read(path: Path, header: int | None = 0) -> pd.DataFrame:
    import pandas as pd

    try:
        return pd.read_csv(path, header=header)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot read {path}: {error}. Replace it with a fresh copy.") from error


def _numbered(X: Any, y: Any) -> pd.DataFrame:
    import pandas as pd

    return pd.DataFrame(X, columns=[f"x{j}" for j in range(X.shape[1])]).assign(y=y)


def _verified(group: str, file: str, path: Path | None) -> Path:
    """The given copy of a published file, or else a cached download, with its checksum checked."""
    checksum = CHECKSUMS[group][file]
    if path is not None:
        content = path.read_bytes()
        # Git on Windows may have changed the line ends, which changes no value.
        copies = (content, content.replace(b"\r\n", b"\n"))
        if checksum not in (hashlib.sha256(copy).hexdigest() for copy in copies):
            raise InputError(
                f"{path} differs from the published file (SHA-256 mismatch). Replace it with "
                f"{SOURCES[group]}{file}, or give its path to use it as it is."
            )
        return path

    import pooch

    cache = Path(os.environ.get("ODDMODELS_CACHE") or pooch.os_cache("oddmodels")).expanduser()
    url = SOURCES[group] + file
    try:
        (cache / group).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(
            f"Cannot make the cache {cache}: {error.strerror}. Set ODDMODELS_CACHE to a "
            "writable folder."
        ) from error
    try:
        downloader = pooch.HTTPDownloader(timeout=30)
        return Path(pooch.retrieve(url, checksum, file, cache / group, downloader=downloader))
    except OSError as error:  # which the errors of requests are
        status = getattr(getattr(error, "response", None), "status_code", None)
        cause = f"HTTP {status}" if status else type(error).__name__
        raise InputError(
            f"Cannot download {url} ({cause}). To work offline, set ODDMODELS_DATA to a folder "
            f"that holds {group}/{file}."
        ) from error
    except ValueError as error:
        raise InputError(
            f"The download of {url} has the wrong SHA-256 checksum and was discarded. Try again, "
            f"or set ODDMODELS_DATA to a folder that holds {group}/{file}."
        ) from error
