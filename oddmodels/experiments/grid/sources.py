"""The data sets that a grid names."""

from __future__ import annotations

import fnmatch
import hashlib
import os
import pickle
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from oddmodels.errors import InputError
from oddmodels.experiments.grid.fingerprint import Fingerprint
from oddmodels.experiments.keys import READER
from oddmodels.options.toml import underscored


@dataclass(frozen=True, eq=False)
class Source:
    """
    One data set.

    Attributes
    ----------
    label
        Its name in the table.
    key
        Its identity: the name of a pinned set, or else a digest of its content.
    origin
        A name, a path, or an (X, y) pair.
    options
        How it is read.
    """

    label: str
    key: str
    origin: Any
    options: Mapping[str, Any]

    def load(self, folder: str | os.PathLike[str] | None) -> bytes:
        """The data set and the columns to set apart as attributes, pickled for a worker."""
        from oddmodels.data import load_dataset
        from oddmodels.data.in_memory import as_dataset
        from oddmodels.tasks.task import set_apart

        options = dict(self.options)
        apart = READER["attributes"].check(options.pop("attributes", None))
        if isinstance(self.origin, tuple):
            X, y = self.origin
            dataset = as_dataset(X, y, self.label, options)
        else:
            dataset = load_dataset(self.origin, folder=folder, **options)
        try:
            set_apart(dataset.X, apart)
        except InputError as error:
            raise InputError(f"{self.label}, attributes: {error}") from None
        return pickle.dumps((dataset, apart))


def sources(entry: Any, defaults: Mapping[str, Any], base: Path) -> list[Source]:
    """The data sets of one entry of `data`: a name, a pattern, a file, or a table."""
    from oddmodels.data import check_dataset, dataset_names

    table = entry if isinstance(entry, Mapping) else {"name": entry}
    table = underscored(table, ("name", "label", "X", "y", *READER), " in a data table")
    options = {**defaults, **{key: table[key] for key in READER if key in table}}
    for key, value in options.items():
        READER[key].check(value)
    name = table.get("name")
    if not isinstance(name, str | os.PathLike):
        raise InputError(
            "Each entry of data must be a name, a path, or a table with a name. "
            f"Give data in memory as dict(name=..., X=..., y=...), not {type(name).__name__}."
        )
    name = os.fspath(name)

    def source(label: str, identity: Any, origin: Any) -> Source:
        key = Fingerprint([identity, sorted(options.items())]).digest
        return Source(str(table.get("label", label)), key, origin, options)

    if "X" in table or "y" in table:
        if "costs" in options and "X" in table and "y" not in table:
            return [source(name, table["X"], (table["X"], None))]
        if "X" not in table or "y" not in table or len(table["X"]) != len(table["y"]):
            raise InputError(f"Data {name!r} needs both X and y, with equally many rows.")
        pair = table["X"], table["y"]
        return [source(name, pair, pair)]
    path = base / os.path.expanduser(name)
    if name not in dataset_names() and path.is_file():
        try:
            with open(path, "rb") as file:
                digest = hashlib.file_digest(file, "sha256").hexdigest()
        except OSError as error:
            raise InputError(f"Cannot read {path}: {error.strerror}.") from error
        return [source(name, digest, path)]
    if matches := fnmatch.filter(dataset_names(), name):
        return [source(match, match, match) for match in matches]
    if os.path.isfile(name):
        raise InputError(f"There is no file {path}. Paths in a config start from its own folder.")
    check_dataset(name)
    return [source(name, name, name)]
