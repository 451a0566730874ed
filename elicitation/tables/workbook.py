"""Bring a sheet of an Excel or OpenDocument workbook into a grid."""

import io
import re
import zipfile
from collections.abc import Iterator

import fastexcel
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from elicitation.errors import InputError, Notice
from elicitation.tables import limits
from elicitation.tables.grid import Grid, float_text, tidy
from elicitation.tables.model import find_name, listed, quoted

_FILLED_CELL = re.compile(rb'[<:]c [^>]*?\br="([A-Z]{1,3})(\d{1,9})"[^>/]*>')
_SHARED_TEXT = re.compile(rb't="s"[^>]*>\s*<(?:\w+:)?v>(\d{1,9})')


def read_workbook(data: bytes, sheet: str | None) -> Grid:
    """The sheet that was asked for, or else the visible one with the most cells."""
    try:
        if data.startswith(b"PK"):
            _check_size(zipfile.ZipFile(io.BytesIO(data)))
        book = fastexcel.read_excel(data)
        sheets = tuple(book.sheet_names)
        name = _choose(book, sheet)
        grid = Grid.of(_columns(book, name))
    except (InputError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # a damaged file can make Rust panic, which is no Exception
        raise InputError(
            "The file is not a table: it is a damaged or password-protected workbook, or another "
            "kind of document or archive. Unpack it, or save the table again as xlsx or CSV."
        ) from error
    grid.form, grid.sheet, grid.sheets = "workbook", name, sheets
    if len(sheets) > 1:
        others = listed([quoted(other) for other in sheets if other != name], 5)
        grid.notes.append(Notice(f"The sheet {quoted(name)} was read, and not {others}.", "sheet"))
    return grid


def _choose(book: fastexcel.ExcelReader, wanted: str | None) -> str:
    def rank(name: str) -> tuple[bool, int]:
        try:
            sheet = book.load_sheet(name, header_row=None, dtypes="string")
        except fastexcel.FastExcelError:  # such as a sheet that is only a chart
            return False, 0
        size = sheet.total_height * sheet.width
        return size > 0 and sheet.visible == "visible", size

    names = book.sheet_names
    if wanted is None:
        return max(names, key=rank) if len(names) > 1 else names[0]
    position = find_name(wanted, names)
    if position is None:
        raise InputError(
            f"There is no sheet {quoted(wanted)}.",
            f"Choose one of {', '.join(map(quoted, names))}.",
            "sheet",
        )
    return names[position]


def _columns(book: fastexcel.ExcelReader, name: str) -> list[pa.ChunkedArray]:
    # As text, numbers are rounded to nine decimals; as numbers, 007 and TRUE are lost. Read both.
    texts = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string", eager=True)
    limits.check_shape(texts.num_rows - 1, texts.num_columns)
    numbers = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="float", eager=True)
    columns = []
    for text, number in zip(texts.columns, numbers.columns, strict=True):
        plain = pc.if_else(pc.match_substring_regex(text, r"^-?\d+(\.\d+)?$"), text, None)
        rounded = pc.not_equal(plain.cast(pa.float64()), number).fill_null(False)
        # Excel stores a date with a time of midnight, and a time with a date in 1899.
        text = pc.replace_substring_regex(text, r"^1899-12-3[01] |(-\d\d-\d\d) 00:00:00$", r"\1")
        columns.append(pa.chunked_array([pc.if_else(rounded, float_text(number), tidy(text))]))
    return columns


def _check_size(archive: zipfile.ZipFile) -> None:
    """Refuse what fastexcel would run out of memory on, since that ends the whole process.

    It lays each sheet out as a full rectangle, with a copy of a shared text in each of its cells.
    """
    limits.check_unpacked(sum(part.file_size for part in archive.infolist()))
    lengths = [0]
    for part in archive.namelist():
        if part.lower().endswith("sharedstrings.xml"):
            for block in _blocks(archive, part, b"si>"):
                lengths += map(len, re.split(rb"</(?:\w+:)?si>", block)[:-1])
    shared = np.array(lengths[1:] or lengths)
    for part in archive.namelist():
        rows = columns = size = 0
        for block in _blocks(archive, part, b"row>") if "worksheets/" in part else ():
            if cells := _FILLED_CELL.findall(block):
                rows = max(rows, *map(int, {number for _, number in cells}))
                columns = max(columns, *map(_column_number, {letters for letters, _ in cells}))
            used = np.fromiter(map(int, _SHARED_TEXT.findall(block)), int)
            size += int(shared.take(used, mode="clip").sum())
            limits.check_sheet(rows, columns)
            limits.check_unpacked(size)


def _blocks(archive: zipfile.ZipFile, part: str, tag: bytes) -> Iterator[bytes]:
    """A part's XML in pieces that end at a closing tag."""
    rest = b""
    with archive.open(part) as stream:
        while block := stream.read(max(1 << 20, len(rest))):
            block = rest + block
            end = max(block.rfind(b"</" + tag) + 2, block.rfind(b":" + tag) + 1)
            end = end + len(tag) if end > 1 else 0
            yield block[:end]
            rest = block[end:]


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))
