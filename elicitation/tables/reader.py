"""Read a file's bytes, or a frame, into a table. A file's format is told from its content."""

import codecs
import hashlib
import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import pandas as pd
import pyarrow as pa

from elicitation.errors import InputError
from elicitation.tables import size_limits, typed
from elicitation.tables.body import cut_to_body, no_table
from elicitation.tables.delimited import read_delimited
from elicitation.tables.grid import Grid
from elicitation.tables.kinds import describe
from elicitation.tables.model import CHOOSE_ENCODING, Expected, Kind, Layout, Table, encoding_name
from elicitation.tables.native import read_statistics, read_workbook
from elicitation.tables.packed import Archive, decompressed
from elicitation.tables.writer import write_csv

_STATISTICS = {
    "spss": rb"\$FL[23]@\(#\)",
    "stata": rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01\0",
    "sas": rb"\0{12}\xc2\xea\x81\x60\xb3\x14\x11\xcf",
    "sas transport": rb"HEADER RECORD\*{7}LIB(RARY|V8  ) HEADER",
}
_NO_TABLES = {
    "a PDF document": rb"%PDF-",
    "an image": rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP|II\*\0|MM\0\*",
    "a Python pickle": rb"\x80[\x02-\x05]|\([dl]p\d+\n",
    "an archive": rb"BZh\d1AY|\xfd7zXZ|7z\xbc\xaf|Rar!\x1a|\x28\xb5\x2f\xfd|\x1f\x8b",
    "a SAS catalog of labels": rb"\0{12}\xc2\xea\x81\x63",
    "JSON without records": rb'\s*\[\s*(\[|"|-?\d[^\]]*,|\]\s*$)',
    "HTML or XML": rb"(?i)\s*<(\?xml|!doctype|!--|(html|head|body|table|div|meta|svg)[\s>])",
    "an RTF document": rb"\{\\rtf",
}
_ARFF = re.compile(rb"(?im)^[ \t]*@relation\s.*\s+(?:%.*\s+)*+@attribute\s")
# A record at the start, in an array or not, or one that fills or opens a line below a title.
_JSON = re.compile(
    rb'\s*(?:\[\s*)?\{\s*["}]'
    rb'|(?:.*\n){1,3}(?:\[\s*)?\{(?:"[^"\n]+" ?:.*\}[],]?\r?\n|\r?\n\s*")'
)


def read_table(
    data: bytes,
    layout: Layout = Layout(),  # noqa: B008 (it is frozen)
    kinds: Mapping[str, Kind] | None = None,
    names: Sequence[str] = (),
) -> Table:
    r"""Read a file in any known format, or raise `InputError`.

    `kinds` overrules the guesses for the columns that it names. `names` are columns that the file
    is expected to have: a row that holds them is the header.

    >>> table = read_table(b"Sales in May\n\nshop;price\n007;1,5\n012;2\n")
    >>> [(column.name, str(column.kind), column.decimal) for column in table.columns]
    [('shop', 'category', '.'), ('price', 'number', ',')]
    >>> table.lines.tolist(), table.notes[0].text
    ([4, 5], 'Left out line 1: text above the header.')
    """
    return read_source(data, layout, Expected(names, kinds or {}))


def table_from_frame(frame: Any, kinds: Mapping[str, Kind] | None = None) -> Table:
    """Read a pandas or Polars frame. Its types are kept, and its index is not used.

    Text is read as in a file, since it may hold dates or percents, but bare digits stay labels.

    >>> table = table_from_frame(pd.DataFrame({"shop": ["17", "12"], 2024: [1.234, None]}))
    >>> [(column.name, str(column.kind)) for column in table.columns]
    [('shop', 'category'), ('2024', 'number')]
    """
    return read_source(frame, Layout(), Expected(kinds=kinds or {}))


def read_source(source: Any, layout: Layout, expected: Expected) -> Table:
    try:
        if isinstance(source, bytes):
            grid = _read_upload(source, layout, expected)
        else:
            grid, expected = typed.read_frame(source, expected)
        line = cut_to_body(grid, layout.header_row, expected)
        given = {"decimal": layout.decimal, "date_order": layout.date_order}
        columns, layout = describe(grid, replace(grid.layout, header_row=line, **given), expected)
        text = [pd.array(column, dtype="str") for column in grid.columns]
        cells = pd.DataFrame(dict(zip(grid.names, text, strict=True)), copy=False)
        content = source if isinstance(source, bytes) else write_csv(cells)
    except MemoryError as error:
        raise size_limits.too_large(", or does not fit into memory") from error
    finally:
        pa.default_memory_pool().release_unused()  # Arrow would keep its working memory.
    fingerprint = hashlib.sha256(content).hexdigest()
    return Table(cells, columns, grid.lines, layout, grid.sheets, tuple(grid.notes), fingerprint)


def _read_upload(data: bytes, layout: Layout, expected: Expected) -> Grid:
    """Read a file or, if it is a zip archive, a file in it."""
    size_limits.check_bytes(len(data))
    archive = Archive(data) if data.startswith((b"PK\x03\x04", b"PK\x05\x06")) else None
    if archive is None or archive.is_document:
        return _read_file(data, layout, expected)
    name, several = archive.choose(layout.sheet), len(archive.tables) > 1
    # Among several files, `sheet` names one. Otherwise it is left for a workbook.
    inner = replace(layout, sheet=None) if several else layout
    grid = _read_file(archive.read(name), inner, expected, archive.sas_catalog())
    if several:
        grid.record_choice("file", name, archive.tables, archive.alike(name), layout.sheet)
    return grid


def _read_file(data: bytes, layout: Layout, expected: Expected, catalog: bytes = b"") -> Grid:
    data = decompressed(data)
    if data.startswith(b"PAR1") and b"\0" in data[-4096:]:
        return typed.read_parquet(data)
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return read_workbook(data, layout.sheet)
    if form := _recognised(data, _STATISTICS):
        grid = read_statistics(form, data, catalog, layout.encoding, expected)
    else:
        grid = _read_text(data, layout, expected)
    if (guess := grid.layout.encoding) and not guess.startswith("utf") and not layout.encoding:
        grid.note(f"The text was read as {encoding_name(guess)}. {CHOOSE_ENCODING}", "encoding")
    return grid


def _read_text(data: bytes, layout: Layout, expected: Expected) -> Grid:
    _refuse_other_formats(data)
    text, encoding = _as_utf8(data, layout.encoding, expected.legacy_encoding)
    _refuse_other_formats(text)
    if len(re.findall(rb"[\x02-\x08\x0e-\x19]", text[:4096])) > 8:
        raise no_table("binary data")
    if _ARFF.search(text, 0, 100_000):
        remedy = "Save it as CSV, with Weka's viewer or with scipy.io.arff."
        raise InputError("The file is in Weka's ARFF format, which is not read.", remedy)
    if _JSON.match(text, 0, 100_000):
        grid = typed.read_json(text)
    else:
        grid = read_delimited(text, layout.separator, expected.names)
    grid.layout = replace(grid.layout, encoding=encoding)
    if (place := text.find("\ufffd".encode())) >= 0:
        line, name = text.count(b"\n", 0, place) + 1, encoding_name(encoding)
        lost = f"Some letters, first on line {line:,}, cannot be read as {name} and show as \ufffd."
        grid.note(f"{lost} {CHOOSE_ENCODING}", "encoding")
    return grid


def _as_utf8(data: bytes, given: str | None, legacy: str) -> tuple[bytes, str]:
    """Return the text in UTF-8, which Arrow reads, and the encoding that it was in."""
    # No statistical detector is used, since those take Western tables for Thai, Polish or Chinese.
    for encoding in [given] if given else [json.detect_encoding(data), legacy]:
        with suppress(UnicodeDecodeError):
            text = data.decode(encoding, "replace" if given else "strict")
            clean = text.removeprefix("\ufeff").replace("\0", "")  # Some exports pad with NUL.
            return clean.encode(errors="replace"), codecs.lookup(encoding).name.removesuffix("-sig")
    cause = f"The file is not a table, or its text is not in Unicode or {encoding_name(legacy)}."
    raise InputError(cause, "Save it as CSV in UTF-8, or choose its encoding.", "encoding")


def _recognised(data: bytes, starts: Mapping[str, bytes]) -> str | None:
    return next((name for name, start in starts.items() if re.match(start, data[:1024])), None)


def _refuse_other_formats(data: bytes) -> None:
    if what := _recognised(data, _NO_TABLES):
        raise no_table(what)
