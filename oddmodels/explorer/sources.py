"""
The data on offer: bundled sets, the files of one folder, and uploads.

A key from the page or its URL is looked up among these. It never becomes a path itself.
"""

from __future__ import annotations

import os
import secrets
from functools import lru_cache
from itertools import islice
from pathlib import Path

from formulations.errors import InputError
from oddmodels.data import Dataset, dataset_names, load_dataset, read_table

MAX_UPLOAD = 20_000_000
_KEPT_UPLOADS, _LISTED_FILES, _VISITED_FOLDERS = 12, 1000, 200
_SUFFIXES = (".csv", ".tsv", ".txt", ".data", ".arff", ".xlsx", ".parquet")
_FILE, _UPLOAD = "file:", "upload:"


def too_large() -> str:
    """The message for an upload over the limit."""
    return (
        f"The file is over the upload limit of {MAX_UPLOAD // 10**6} MB. "
        "Put it in a folder, and start the explorer with: oddmodels explore FOLDER"
    )


class Sources:
    """Keys are a bundled set's name, ``file:<path within the folder>`` or ``upload:<token>``."""

    def __init__(self, folder: str | os.PathLike[str] | None) -> None:
        self._folder = None if folder is None else Path(folder).expanduser().resolve()
        if self._folder and not self._folder.is_dir():
            raise InputError(
                f"{folder} is not a folder. Give the folder that holds the data files."
            )
        self._uploads: dict[str, tuple[str, bytes]] = {}
        self._columns = lru_cache(32)(self._read_columns)
        self._dataset = lru_cache(8)(self._read_dataset)

    def choices(self, current: str) -> dict[str, str]:
        """The title of each key. An upload is listed only for a page that has its key."""
        keys = [current] * (current in self._uploads) + [*self._files(), *dataset_names("bundled")]
        return {key: self.title(key) for key in keys}

    def title(self, key: str) -> str:
        """What to call a source."""
        return self._uploads.get(key, (key.removeprefix(_FILE),))[0]

    def add_upload(self, name: str, content: bytes) -> str:
        """Keep a file in memory, and give its key."""
        if len(content) > MAX_UPLOAD:
            raise InputError(too_large())
        key = _UPLOAD + secrets.token_hex(12)
        self._uploads = dict([*self._uploads.items(), (key, (name, content))][-_KEPT_UPLOADS:])
        return key

    def columns(self, key: str) -> tuple[str, ...]:
        """The columns of a source, its usual target last."""
        return self._columns(key, self._version(key))

    def load(self, key: str, target: str | None) -> Dataset:
        """The data of a source."""
        last = self.columns(key)[-1]
        # Given no target, the reader refuses a last column that does not look like classes.
        return self._dataset(key, self._version(key), None if target == last else target)

    def _files(self) -> dict[str, Path]:
        if self._folder is None:
            return {}
        found = {}
        for parent, folders, names in islice(os.walk(self._folder), _VISITED_FOLDERS):
            folders[:] = sorted(name for name in folders if not name.startswith("."))
            for name in sorted(names):
                if name.startswith(".") or not name.lower().removesuffix(".gz").endswith(_SUFFIXES):
                    continue
                path = Path(parent, name)
                real = Path(os.path.realpath(path))
                if real.is_relative_to(self._folder) and os.path.isfile(real):
                    found[_FILE + path.relative_to(self._folder).as_posix()] = real
                if len(found) == _LISTED_FILES:
                    return found
        return found

    def _source(self, key: str) -> str | bytes | Path:
        if key in dataset_names("bundled"):
            return key
        if upload := self._uploads.get(key):
            return upload[1]
        if path := self._files().get(key):
            return path
        if key.startswith(_UPLOAD):
            raise InputError("The server no longer holds this upload. Upload the file again.")
        raise InputError(f"The data set {self.title(key)!r} is not on offer. Choose a listed one.")

    def _version(self, key: str) -> object:
        """Changes when a file does, so that the caches let go of it."""
        source = self._source(key)
        return (source.stat().st_mtime_ns, source.stat().st_size) if isinstance(source, Path) else 0

    def _read_columns(self, key: str, version: object) -> tuple[str, ...]:
        source = self._source(key)
        if isinstance(source, str):
            return load_dataset(source).layout
        return tuple(read_table(source, name=self.title(key)).columns)

    def _read_dataset(self, key: str, version: object, target: str | None) -> Dataset:
        return load_dataset(self._source(key), target, name=self.title(key))
