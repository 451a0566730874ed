"""Take a table out of a gzip file or a zip archive, within the limit on its size."""

import gzip
import io
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from lzma import LZMAError
from pathlib import PurePosixPath

from elicitation.errors import InputError
from elicitation.tables import limits
from elicitation.tables.model import ENDINGS, find_name

_PARTS_OF_A_DOCUMENT = {"[Content_Types].xml", "mimetype", "xl/workbook.xml"}
_LEFT_BY_THE_SYSTEM = {"__macosx", "thumbs.db", "desktop.ini"}


def gunzip(data: bytes) -> bytes:
    size = 0
    with _damage_named("gzip file"), gzip.open(io.BytesIO(data)) as stream:
        while block := stream.read(1 << 22):  # measured first, so a refusal takes no memory
            limits.check_unpacked(size := size + len(block))
        stream.seek(0)
        return stream.read(size)


class Archive:
    """A zip file. A workbook is one too, and then `is_document`."""

    def __init__(self, data: bytes) -> None:
        with _damage_named("zip file or workbook"):
            self._zip = zipfile.ZipFile(io.BytesIO(data))
        self._sizes = {part.filename: part.file_size for part in self._zip.infolist()}
        limits.check_unpacked(sum(self._sizes.values()))
        self.is_document = not _PARTS_OF_A_DOCUMENT.isdisjoint(self._sizes)

    @property
    def tables(self) -> list[str]:
        """The files that are named like tables or, if there are none, all that the user packed."""
        files = [name for name in self._sizes if _is_the_users(name)]
        return [name for name in files if name.lower().endswith(ENDINGS)] or files

    def choose(self, wanted: str | None) -> str:
        """The table of that name, with or without its folder, or else the largest."""
        if not (tables := self.tables):
            raise InputError("The zip file is empty, so it is not a table.", "Make it again.")
        for names in (tables, [PurePosixPath(name).name for name in tables]):
            if wanted and (place := find_name(wanted, names)) is not None:
                return tables[place]
        return max(tables, key=self._sizes.__getitem__)

    def read(self, name: str) -> bytes:
        if self._zip.getinfo(name).flag_bits & 1:
            raise InputError("The zip file has a password.", "Unpack it, and use the table itself.")
        with _damage_named("zip file"):
            return self._zip.read(name)

    def sas_catalog(self) -> bytes | None:
        names = (name for name in self._sizes if name.lower().endswith(".sas7bcat"))
        return next(map(self.read, filter(_is_the_users, names)), None)


def _is_the_users(name: str) -> bool:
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
        raise InputError(
            f"The {what} is packed by a method that cannot be read.",
            "Unpack it, and use the table itself.",
        ) from error
    except (zipfile.BadZipFile, zlib.error, LZMAError, OSError, EOFError, ValueError) as error:
        cause = f"The {what} is damaged or cut short, so it is not a table."
        raise InputError(cause, "Make it again.") from error
