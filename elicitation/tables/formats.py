"""Tell a file's format from its content, and bring it into a grid."""

import gzip
import io
import re
import zlib
from collections.abc import Sequence

from elicitation.errors import InputError
from elicitation.tables import limits
from elicitation.tables.delimited import read_delimited
from elicitation.tables.encoding import as_utf8
from elicitation.tables.grid import Grid
from elicitation.tables.model import Layout
from elicitation.tables.parquet import read_parquet
from elicitation.tables.separator import find_separator
from elicitation.tables.workbook import read_workbook

_OTHER_FORMATS = {
    "a PDF document": rb"%PDF-",
    "an image": rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP|II\*\0|MM\0\*",
    "a Python pickle": rb"\x80[\x02-\x05]|\([dl]p\d+\n",
    "an archive": rb"BZh\d1AY|\xfd7zXZ|7z\xbc\xaf|Rar!\x1a|\x28\xb5\x2f\xfd|\x1f\x8b",
    "JSON": rb'\s*(\[\s*)*\{\s*["}]|\s*\[\s*(\[|"|-?\d[^\]]*,|\]\s*$)',
    "HTML or XML": rb"(?i)\s*<(\?xml|!doctype|!--|(html|head|body|table|div|meta|svg)[\s>])",
    "an RTF document": rb"\{\\rtf",
}
_SEPARATOR_HINT = re.compile(rb'"?sep=([^\r\n"])"?[,;\t]*(?=[\r\n])', re.IGNORECASE)


def read_grid(data: bytes, layout: Layout, names: Sequence[str], legacy: str | None) -> Grid:
    """`legacy` is the encoding that is expected if the text is not Unicode."""
    limits.check_bytes(len(data))
    if data.startswith(b"\x1f\x8b"):
        data = _gunzip(data)
    if data.startswith(b"PAR1") and b"\0" in data[-4096:]:
        return read_parquet(data)
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return read_workbook(data, layout.sheet)

    _refuse_other_formats(data)
    text, encoding, notes = as_utf8(data, layout.encoding, legacy)
    _refuse_other_formats(text)
    if len(re.findall(rb"[\x02-\x08\x0e-\x19]", text[:4096])) > 8:
        raise no_table("binary data")
    separator = layout.separator
    if hint := _SEPARATOR_HINT.match(text):
        separator = separator or hint[1].decode()
        text = text[hint.end() :]  # its line stays, so that the others keep their numbers
    grid = read_delimited(text, separator or find_separator(text, names))
    grid.form, grid.encoding = "text", encoding
    grid.notes += notes
    return grid


def no_table(what: str) -> InputError:
    return InputError(f"The file is {what}, not a table.", "Use a CSV, Excel or Parquet file.")


def _refuse_other_formats(data: bytes) -> None:
    for what, start in _OTHER_FORMATS.items():
        if re.match(start, data[:1024]):
            raise no_table(what)


def _gunzip(data: bytes) -> bytes:
    size = 0
    try:
        with gzip.open(io.BytesIO(data)) as stream:
            while block := stream.read(1 << 22):  # measured first, so a refusal takes no memory
                limits.check_unpacked(size := size + len(block))
            stream.seek(0)
            return stream.read(size)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError("The gzip file is damaged or cut short. Make it again.") from error
