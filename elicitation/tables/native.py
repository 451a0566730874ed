"""Bring a workbook, or a file of SPSS, Stata or SAS, into a grid.

Their readers are written in Rust and C. A damaged file, or one stray cell far from the table, makes
them end the process that they run in. So each runs in one of its own, with bounded memory.
"""

import json
import os
import re
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pyarrow as pa
import pyarrow.csv

from elicitation.errors import InputError
from elicitation.tables import limits
from elicitation.tables.grid import TEXT, Grid, tidy

_READER = Path(__file__).with_name("native_reader.py")
_BLOCK_BYTES = 1 << 24
_TOO_LARGE = re.compile(rb"MemoryError|memory allocation|allocate memory|[Cc]ell limit")


def read_workbook(data: bytes, sheet: str | None) -> Grid:
    """The sheet that was asked for, or else the visible one with the most cells."""
    # Unless it is told that a file is OpenDocument, calamine keeps to itself why it failed.
    name = "book.ods" if b"mimetype" in data[:64] else "book"
    about, grid = _read_apart("workbook", {name: data}, sheet or "")
    grid.take_from(about["sheet"], about["sheets"], sheet, "sheet")
    return grid


def read_statistics(form: str, data: bytes, catalog: bytes | None = None) -> Grid:
    """SAS keeps its value labels in a `catalog` apart from the table."""
    files = {"table": data} | ({"catalog": catalog} if catalog else {})
    about, grid = _read_apart(form, files)
    grid.names = about["names"]
    return grid


def _read_apart(form: str, files: dict[str, bytes], *arguments: str) -> tuple[dict, Grid]:
    with TemporaryDirectory() as folder:
        paths = [Path(folder, name) for name in files]
        for path, content in zip(paths, files.values(), strict=True):
            path.write_bytes(content)
        command = [sys.executable, "-P", _READER, form, *paths, *arguments]
        log = Path(folder, "log")
        with log.open("wb") as errors:
            about, cells = _output_of(command, errors, is_sheet=form == "workbook")
        if about is None:
            raise _failure(form, too_large=bool(_TOO_LARGE.search(log.read_bytes())))
    grid = Grid.of(_columns(cells, about["columns"]))
    limits.check_shape(len(grid.lines) - 1, len(grid.columns))  # Not every file says beforehand.
    grid.form = form
    return about, grid


def _output_of(command: list, errors: Any, is_sheet: bool) -> tuple[dict[str, Any] | None, bytes]:
    """What the reader printed, or None if it failed. It is stopped once a limit is passed."""
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}  # Each thread would reserve memory.
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=errors, env=environment) as child:
        assert child.stdout is not None
        try:
            about = json.loads(child.stdout.readline() or "null")
            if about and is_sheet:
                limits.check_sheet(about["rows"], about["columns"])
            if about:
                limits.check_shape(about["rows"], about["columns"])
            cells = child.stdout.read(limits.MAX_UNPACKED_BYTES + 1)
            limits.check_unpacked(len(cells))
            return about if child.wait() == 0 else None, cells
        finally:
            child.kill()


def _columns(cells: bytes, width: int) -> list[pa.ChunkedArray]:
    if not cells:
        return []
    names = [str(place) for place in range(width)]
    table = pyarrow.csv.read_csv(
        pa.BufferReader(cells),
        pyarrow.csv.ReadOptions(column_names=names, block_size=_BLOCK_BYTES),
        pyarrow.csv.ParseOptions(newlines_in_values=True, ignore_empty_lines=False),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, TEXT)),
    )
    return [pa.chunked_array(map(tidy, column.chunks), TEXT) for column in table.columns]


def _failure(form: str, too_large: bool) -> InputError:
    if form != "workbook":
        why = "damaged, or too large to read" if too_large else "damaged or cut short"
        program = "Stata" if form == "stata" else form.split()[0].upper()
        return InputError(f"The {program} file is {why}.", "Save it again, or as CSV.")
    if too_large:
        return InputError(
            f"A sheet is over the limit of {limits.MAX_SHEET_CELLS:,} cells, empty ones included.",
            "Clear any stray cells far from the table, or save it as CSV.",
        )
    return InputError(
        "The file is not a table: it is a damaged or password-protected workbook, or another kind "
        "of document.",
        "Save the table again as xlsx or CSV.",
    )
