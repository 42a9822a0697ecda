"""
The data on offer: bundled sets, the files of one folder, and uploads.

A key from the page or its address is looked up among these. It never becomes a path itself.
"""

from __future__ import annotations

import os
import re
import secrets
from collections.abc import Collection
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from oddmodels.data import Dataset, dataset_names, load_dataset
from oddmodels.data.reader import column_names
from oddmodels.errors import InputError
from oddmodels.options.config import Config
from oddmodels.tasks.fitting import read

MAX_UPLOAD, KEPT_UPLOADS = 20_000_000, 12
TOO_LARGE = (
    f"The file is over the upload limit of {MAX_UPLOAD // 10**6} MB. "
    "Put it in a folder, and start the explorer with: oddmodels explore FOLDER"
)
_LISTED_FILES, _VISITED_FOLDERS = 1000, 200
_SUFFIXES: tuple[str, ...] = (".csv", ".tsv", ".txt", ".data", ".arff", ".xlsx", ".parquet")
_SUFFIXES += (".libsvm", ".svm", ".svmlight", ".dta", ".zip")
_PACKED = re.compile(r"\.(gz|bz2|xz)$")
_FILE, _UPLOAD = "file:", "upload:"


class Upload(NamedTuple):
    """A file in memory, listed only in the session that sent it."""

    name: str
    content: bytes
    session: str


def _limit(key: str) -> dict[str, int]:
    """An upload may not unpack past the upload limit."""
    return {"max_unpacked": MAX_UPLOAD} if key.startswith(_UPLOAD) else {}


class Sources:
    """Keys are a bundled set's name, ``file:<path within the folder>`` or ``upload:<token>``."""

    def __init__(self, folder: str | os.PathLike[str] | None) -> None:
        self._folder = None if folder is None else Path(folder).expanduser().resolve()
        if self._folder and not self._folder.is_dir():
            raise InputError(
                f"{folder} is not a folder. Give the folder that holds the data files."
            )
        self._uploads: dict[str, Upload] = {}

    def choices(self, session: str) -> list[str]:
        """The keys to list."""
        own = [key for key, upload in self._uploads.items() if upload.session == session]
        return [*reversed(own), *self._files(), *dataset_names("bundled")]

    def title(self, key: str) -> str:
        """What to call a source."""
        return self._uploads.get(key, (key.removeprefix(_FILE),))[0]

    def add(self, upload: Upload, in_use: Collection[str]) -> str:
        """Keep an upload, and give its key. One that no run uses is the first to make way."""
        older = dict(self._uploads)
        if len(older) >= KEPT_UPLOADS:
            del older[min(older, key=in_use.__contains__)]
        name, taken = upload.name, {u.name for u in older.values() if u.session == upload.session}
        for number in range(2, len(taken) + 2):
            name = f"{upload.name} ({number})" if name in taken else name
        key = _UPLOAD + secrets.token_hex(12)
        self._uploads = older | {key: upload._replace(name=name)}
        return key

    def load(self, key: str, reading: Config) -> Dataset:
        """The data of a source."""
        return read(self._source(key), reading, name=self.title(key), **_limit(key))

    def columns(self, key: str, reading: Config) -> tuple[str, ...]:
        """The names of the columns, which a file has even if its cells are refused."""
        source = self._source(key)
        if isinstance(source, str):
            return load_dataset(source).layout
        form = ("sep", "encoding", "header", "sheet")
        options = {name: getattr(reading, name) for name in form}
        return tuple(column_names(source, **options, **_limit(key)))

    def version(self, key: str) -> tuple[int, int] | None:
        """Changes when a file of the folder does."""
        path = self._files().get(key) if key.startswith(_FILE) else None
        return (path.stat().st_mtime_ns, path.stat().st_size) if path else None

    def _files(self) -> dict[str, Path]:
        if self._folder is None:
            return {}
        found = {}
        for parent, folders, names in islice(os.walk(self._folder), _VISITED_FOLDERS):
            folders[:] = sorted(name for name in folders if not name.startswith("."))
            for name in sorted(names):
                if name.startswith(".") or not _PACKED.sub("", name.lower()).endswith(_SUFFIXES):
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
            return upload.content
        if path := self._files().get(key):
            return path
        if key.startswith(_UPLOAD):
            raise InputError("The server no longer holds this upload. Upload the file again.")
        raise InputError(f"The data set {self.title(key)!r} is not on offer. Choose a listed one.")
