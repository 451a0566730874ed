"""Tell a file's format from its content, and bring it into a grid."""

import codecs
import json
import re
from contextlib import suppress
from dataclasses import replace

from elicitation.errors import InputError, Notice
from elicitation.tables import limits
from elicitation.tables.delimited import read_delimited
from elicitation.tables.grid import Grid
from elicitation.tables.json_records import read_json
from elicitation.tables.model import CHOOSE_ENCODING, Expected, Layout, encoding_name
from elicitation.tables.native import read_statistics, read_workbook
from elicitation.tables.packed import Archive, decompressed
from elicitation.tables.typed import read_parquet

_STATISTICS = {
    "spss": rb"\$FL[23]@\(#\)",
    "stata": rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01\0",
    "sas": rb"\0{12}\xc2\xea\x81\x60\xb3\x14\x11\xcf",
    "sas transport": rb"HEADER RECORD\*{7}LIB(RARY|V8  ) HEADER",
}
_OTHER_FORMATS = {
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


def read_grid(data: bytes, layout: Layout, expected: Expected) -> Grid:
    limits.check_bytes(len(data))
    archive = Archive(data) if data.startswith((b"PK\x03\x04", b"PK\x05\x06")) else None
    if archive is None or archive.is_document:
        return _read_file(data, layout, expected)
    name, several = archive.choose(layout.sheet), len(archive.tables) > 1
    # Among several files, `sheet` names one. Otherwise it is left for a workbook.
    inner = replace(layout, sheet=None) if several else layout
    grid = _read_file(archive.read(name), inner, expected, archive.sas_catalog())
    if several:
        grid.take_from(name, archive.tables, archive.alike(name), layout.sheet, "file")
    return grid


def _read_file(
    data: bytes, layout: Layout, expected: Expected, catalog: bytes | None = None
) -> Grid:
    data = decompressed(data)
    if data.startswith(b"PAR1") and b"\0" in data[-4096:]:
        return read_parquet(data)
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return read_workbook(data, layout.sheet)
    form = next((form for form, start in _STATISTICS.items() if re.match(start, data[:1024])), None)
    if form:
        grid = read_statistics(form, data, catalog, layout.encoding, expected)
    else:
        grid = _read_text(data, layout, expected)
    if grid.encoding and not grid.encoding.startswith("utf") and not layout.encoding:
        note = f"The text was read as {encoding_name(grid.encoding)}. {CHOOSE_ENCODING}"
        grid.notes.append(Notice(note, "encoding"))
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
    is_json = _JSON.match(text, 0, 100_000)
    grid = read_json(text) if is_json else read_delimited(text, layout.separator, expected.names)
    grid.encoding = codecs.lookup(encoding).name.removesuffix("-sig")
    if (place := text.find("\ufffd".encode())) >= 0:
        line, name = text.count(b"\n", 0, place) + 1, encoding_name(grid.encoding)
        lost = f"Some letters, first on line {line:,}, cannot be read as {name} and show as \ufffd."
        grid.notes.append(Notice(f"{lost} {CHOOSE_ENCODING}", "encoding"))
    return grid


def _as_utf8(data: bytes, given: str | None, legacy: str) -> tuple[bytes, str]:
    """Return the text in UTF-8, which Arrow reads, and the encoding that it was in."""
    # No statistical detector is used, since those take Western tables for Thai, Polish or Chinese.
    for encoding in [given] if given else [json.detect_encoding(data), legacy]:
        with suppress(UnicodeDecodeError):
            text = data.decode(encoding, "replace" if given else "strict")
            clean = text.removeprefix("\ufeff").replace("\0", "")  # Some exports pad with NUL.
            return clean.encode(errors="replace"), encoding
    raise InputError(
        f"The file is not a table, or its text is not in Unicode or {encoding_name(legacy)}.",
        "Save it as CSV in UTF-8, or choose its encoding.",
        "encoding",
    )


def no_table(what: str) -> InputError:
    remedy = "Use CSV, Excel, Parquet, JSON records, SPSS, Stata or SAS."
    return InputError(f"The file is {what}, not a table.", remedy)


def _refuse_other_formats(data: bytes) -> None:
    for what, start in _OTHER_FORMATS.items():
        if re.match(start, data[:1024]):
            raise no_table(what)
