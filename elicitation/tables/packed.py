"""Unpack compressed files and zip archives, within the limit on their size."""

import bz2
import copy
import gzip
import io
import lzma
import re
import sys
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from tempfile import SpooledTemporaryFile
from typing import Any

from elicitation.errors import InputError
from elicitation.tables import size_limits
from elicitation.tables.model import ENDINGS, find_name

_COMPRESSIONS: dict[bytes, Any] = {rb"\x1f\x8b": gzip, rb"BZh\d1AY": bz2, rb"\xfd7zXZ": lzma}
_PARTS_OF_A_DOCUMENT = {"[Content_Types].xml", "mimetype", "xl/workbook.xml"}
_LEFT_BY_THE_SYSTEM = {"__macosx", "thumbs.db", "desktop.ini"}
_BLOCK_BYTES, _BYTES_IN_MEMORY = 1 << 15, 1 << 25


def decompressed(data: bytes) -> bytes:
    """Return the content of a gzip, bzip2 or xz file. Any other file is returned as it is."""
    for start, library in _COMPRESSIONS.items():
        if re.match(start, data):
            with _damage_named("compressed file"), library.open(io.BytesIO(data)) as stream:
                return read_within_limit(stream)
    return data


def read_within_limit(stream: Any) -> bytes:
    """Read a stream to its end. A long one waits on disk, so that a refusal takes no memory."""
    with SpooledTemporaryFile(_BYTES_IN_MEMORY) as spool:
        _copy(stream, spool)
        spool.seek(0)
        return spool.read()


def _copy(stream: Any, target: Any, size: int = 0) -> int:
    """Copy a stream, and return the running `size`, which must stay within the limit."""
    while block := stream.read(_BLOCK_BYTES):
        size_limits.check_unpacked(size := size + len(block))
        target.write(block)
    return size


class Archive:
    """A zip file. A workbook is one too, and then `is_document`."""

    def __init__(self, data: bytes) -> None:
        with _damage_named("zip file or workbook"):
            self._zip = zipfile.ZipFile(io.BytesIO(data))
        self._sizes = {part.filename: part.file_size for part in self._zip.infolist()}
        size_limits.check_unpacked(sum(self._sizes.values()))
        self.is_document = not _PARTS_OF_A_DOCUMENT.isdisjoint(self._sizes)

    @property
    def tables(self) -> list[str]:
        """The files that are named like tables or, if there are none, all that the user packed."""
        files = [name for name in self._sizes if _is_user_file(name)]
        return [name for name in files if name.lower().endswith(ENDINGS)] or files

    def choose(self, wanted: str | None) -> str:
        """Return the table of that name, with or without its folder, or else the largest."""
        if not (tables := self.tables):
            raise InputError("The zip file is empty, so it is not a table.", "Make it again.")
        for names in (tables, [PurePosixPath(name).name for name in tables]):
            if wanted and (place := find_name(wanted, names)) is not None:
                return tables[place]
        return max(tables, key=self._sizes.__getitem__)

    def alike(self, name: str) -> list[str]:
        """Return the tables that start as this one does: with its header, or its format's mark."""
        starts = {}
        for table in self.tables:
            with self._open(table) as stream:
                starts[table] = re.split(rb"[\r\n\0\x15]", stream.read(1024))[0]
        return [table for table in starts if starts[table] == starts[name]]

    def read(self, name: str) -> bytes:
        with self._open(name) as stream:
            return read_within_limit(stream)

    def sas_catalog(self) -> bytes:
        names = (name for name in self._sizes if name.lower().endswith(".sas7bcat"))
        return next(map(self.read, filter(_is_user_file, names)), b"")

    def save_uncompressed(self, path: Path) -> None:
        """Write a plain copy. That measures the true size, and mends headers that disagree."""
        size = 0
        with zipfile.ZipFile(path, "w") as plain:
            for name in self._sizes:
                with self._open(name) as stream, plain.open(name, "w") as target:
                    size = _copy(stream, target, size)

    @contextmanager
    def _open(self, name: str) -> Iterator[Any]:
        """Open a file so that it unpacks a block at a time, whatever size the archive states."""
        part = copy.copy(self._zip.getinfo(name))
        if part.flag_bits & 1:
            raise InputError("The zip file has a password.", "Unpack it, and use the table itself.")
        part.file_size = sys.maxsize
        if is_bzip2 := part.compress_type == zipfile.ZIP_BZIP2:
            # zipfile would unpack gigabytes from one block, so the bz2 module does it instead.
            part.compress_type, part.CRC = zipfile.ZIP_STORED, None  # type: ignore[assignment]
        with _damage_named("zip file or workbook"), self._zip.open(part) as stream:
            yield bz2.BZ2File(stream) if is_bzip2 else stream


def _is_user_file(name: str) -> bool:
    parts = PurePosixPath(name.lower()).parts
    hidden = any(part.startswith(".") or part in _LEFT_BY_THE_SYSTEM for part in parts)
    return not hidden and not name.endswith("/")


@contextmanager
def _damage_named(what: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except NotImplementedError as error:
        cause = f"The {what} is packed by a method that cannot be read."
        raise InputError(cause, "Unpack it, and use the table itself.") from error
    except (zipfile.BadZipFile, zlib.error, lzma.LZMAError, OSError, EOFError, ValueError) as error:
        cause = f"The {what} is damaged or cut short, so it is not a table."
        raise InputError(cause, "Make it again.") from error
