"""Getting a file's bytes, and refusing a small file that would unpack to a huge one."""

from __future__ import annotations

import bz2
import gzip
import io
import lzma
import os
import re
import zipfile
import zlib
from pathlib import Path
from typing import Any

from oddmodels.errors import InputError

Source = str | os.PathLike[str] | bytes

#: The size of a value in memory, for the formats that need not store each one.
BYTES_PER_VALUE = 8

_STREAMS: dict[bytes, Any] = {rb"\x1f\x8b": gzip, rb"BZh[1-9]1AY&SY": bz2, rb"\xfd7zXZ\x00": lzma}
_DAMAGE = (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, RuntimeError)


def check_size(size: int, limit: int) -> None:
    """Refuse a file that unpacks to this many bytes, if that is too many."""
    if size > limit:
        raise InputError(
            f"The file unpacks to more than the limit of {limit / 1e6:,g} MB. "
            "Give fewer samples or columns. In Python, `max_unpacked` raises the limit."
        )


def content_of(source: Source, limit: int) -> bytes:
    """The bytes of a file, unpacked from gzip, bzip2, xz or a zip archive of one file."""
    try:
        content = source if isinstance(source, bytes) else Path(source).expanduser().read_bytes()
        for signature, module in _STREAMS.items():
            if re.match(signature, content):
                content = _from_stream(module.open(io.BytesIO(content)), limit)
                break
        if content.startswith(b"PK\x03\x04") and zipfile.is_zipfile(io.BytesIO(content)):
            content = _from_archive(zipfile.ZipFile(io.BytesIO(content)), limit) or content
        return content
    except _DAMAGE as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"Cannot read the file: {cause}. Check the path and the file.") from error


def _from_stream(stream: Any, limit: int) -> bytes:
    # Measured first, so that a refusal costs no memory.
    check_size(stream.seek(limit + 1), limit)
    stream.seek(0)
    return stream.read()


def _from_archive(archive: zipfile.ZipFile, limit: int) -> bytes | None:
    """The only file of an archive, or None for a workbook, which is an archive too."""
    names = archive.namelist()
    if "[Content_Types].xml" in names:
        return None
    if "mimetype" in names:
        raise InputError("This is an OpenDocument file. Save it as xlsx or CSV.")
    # macOS adds a hidden file beside each one that it packs.
    files = [name for name in names if not re.search(r"/$|(^|/)(\.[^/]*$|__MACOSX/)", name)]
    if len(files) != 1:
        raise InputError(f"The archive holds {len(files):,} files. Unpack it, and give the table.")
    check_archive(archive, limit)
    with archive.open(files[0]) as member:
        return member.read(archive.getinfo(files[0]).file_size)


def check_archive(archive: zipfile.ZipFile, limit: int) -> None:
    """Refuse an archive by the sizes that it states, beyond which `zipfile` gives nothing."""
    check_size(sum(member.file_size for member in archive.infolist()), limit)
