"""Tell a file's format from its content, and bring it into a grid."""

import re
from collections.abc import Sequence
from dataclasses import replace

from elicitation.errors import InputError
from elicitation.tables import limits
from elicitation.tables.delimited import read_delimited
from elicitation.tables.encoding import as_utf8
from elicitation.tables.grid import Grid
from elicitation.tables.json_lines import read_json_lines
from elicitation.tables.model import Layout
from elicitation.tables.native import read_statistics, read_workbook
from elicitation.tables.packed import Archive, gunzip
from elicitation.tables.parquet import read_parquet
from elicitation.tables.separator import find_separator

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
    "JSON": rb'\s*(\[\s*)+\{\s*["}]|\s*\[\s*(\[|"|-?\d[^\]]*,|\]\s*$)',
    "HTML or XML": rb"(?i)\s*<(\?xml|!doctype|!--|(html|head|body|table|div|meta|svg)[\s>])",
    "an RTF document": rb"\{\\rtf",
}
_ARFF = re.compile(rb"(?im)^[ \t]*@relation\s.*\s+(?:%.*\s+)*+@attribute\s")
# An object at the start, or one that fills a line below a title.
_JSON_LINES = re.compile(rb'\s*\{\s*["}]|(?:.*\n){1,3}\{"[^"\n]+" ?:.*\}\r?\n')
_SEPARATOR_HINT = re.compile(rb'"?sep=([^\r\n"])"?[,;\t]*(?=[\r\n])', re.IGNORECASE)


def read_grid(data: bytes, layout: Layout, names: Sequence[str], legacy: str | None) -> Grid:
    """`legacy` is the encoding that is expected if the text is not Unicode."""
    limits.check_bytes(len(data))
    if (
        not data.startswith((b"PK\x03\x04", b"PK\x05\x06"))
        or (archive := Archive(data)).is_document
    ):
        return _read_file(data, layout, names, legacy)
    name, several = archive.choose(layout.sheet), len(archive.tables) > 1
    # Among several files, `sheet` names one. Otherwise it is left for a workbook.
    inner = replace(layout, sheet=None) if several else layout
    grid = _read_file(archive.read(name), inner, names, legacy, archive.sas_catalog())
    if several:
        grid.take_from(name, archive.tables, layout.sheet, "file")
    return grid


def _read_file(
    data: bytes,
    layout: Layout,
    names: Sequence[str],
    legacy: str | None,
    catalog: bytes | None = None,
) -> Grid:
    if data.startswith(b"\x1f\x8b"):
        data = gunzip(data)
    if data.startswith(b"PAR1") and b"\0" in data[-4096:]:
        return read_parquet(data)
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return read_workbook(data, layout.sheet)
    for form, start in _STATISTICS.items():
        if re.match(start, data[:1024]):
            return read_statistics(form, data, catalog if form == "sas" else None)
    return _read_text(data, layout, names, legacy)


def _read_text(data: bytes, layout: Layout, names: Sequence[str], legacy: str | None) -> Grid:
    _refuse_other_formats(data)
    text, encoding, notes = as_utf8(data, layout.encoding, legacy)
    _refuse_other_formats(text)
    if len(re.findall(rb"[\x02-\x08\x0e-\x19]", text[:4096])) > 8:
        raise no_table("binary data")
    if _JSON_LINES.match(text, 0, 100_000):
        grid = read_json_lines(text)
    else:
        grid = _read_separated(text, layout.separator, names)
    grid.encoding = encoding
    grid.notes += notes
    return grid


def _read_separated(text: bytes, separator: str | None, names: Sequence[str]) -> Grid:
    if _ARFF.search(text, 0, 100_000):
        remedy = "Save it as CSV, with Weka's viewer or with scipy.io.arff."
        raise InputError("The file is in Weka's ARFF format, which is not read.", remedy)
    if hint := _SEPARATOR_HINT.match(text):
        separator = separator or hint[1].decode()
        text = text[hint.end() :]  # its line stays, so that the others keep their numbers
    grid = read_delimited(text, separator or find_separator(text, names))
    grid.form = "text"
    return grid


def no_table(what: str) -> InputError:
    return InputError(
        f"The file is {what}, not a table.",
        "Use CSV, Excel, Parquet, JSON Lines, SPSS, Stata or SAS.",
    )


def _refuse_other_formats(data: bytes) -> None:
    for what, start in _OTHER_FORMATS.items():
        if re.match(start, data[:1024]):
            raise no_table(what)
