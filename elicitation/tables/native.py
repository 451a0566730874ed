"""Bring a workbook, or a file of SPSS, Stata or SAS, into a grid.

Their readers are written in Rust and C. A damaged file, or one stray cell far from the table, makes
them end the process that they run in. So each runs in one of its own, with bounded memory.
"""

import codecs
import json
import os
import re
import signal
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from elicitation.errors import InputError
from elicitation.tables import native_reader, size_limits
from elicitation.tables.delimited import split_cells
from elicitation.tables.grid import TEXT, Grid, tidy
from elicitation.tables.model import Expected, Kind, Layout, folded, quoted
from elicitation.tables.packed import Archive, read_within_limit

# Rust aborts when it is refused memory.
_OUT_OF_MEMORY = (native_reader.OUT_OF_MEMORY, -signal.SIGABRT)
_WITHOUT_AN_ENCODING = re.compile(rb"HEADER RECORD|[\x68-\x73]|<stata_dta><header><release>117")


class _UnreadableError(Exception):
    """The library refused the file, and gave this reason."""


def read_workbook(data: bytes, sheet: str | None) -> Grid:
    """Read the sheet that was asked for, or else the visible one with the most cells."""
    with TemporaryDirectory() as folder:
        # Unless it is told that a file is OpenDocument, calamine keeps to itself why it failed.
        path = Path(folder, "book.ods" if b"mimetype" in data[:64] else "book")
        if data.startswith(b"PK"):
            Archive(data).save_uncompressed(path)
        else:
            path.write_bytes(data)
        try:
            about, grid = _read_apart("workbook", path, sheet or "")
        except _UnreadableError as reason:
            raise InputError(
                f"The file is not a table that can be read as a workbook ({reason}).",
                "Remove any password, and any stray cells that take a sheet over the limit of "
                f"{size_limits.MAX_SHEET_CELLS:,} cells, or save the table as CSV.",
            ) from None
    grid.layout = Layout(form="workbook")
    grid.record_choice("sheet", about["sheet"], about["sheets"], about["alike"], sheet)
    return grid


def read_statistics(
    form: str, data: bytes, catalog: bytes, encoding: str | None, expected: Expected
) -> Grid:
    """Read a statistics program's file. SAS keeps its value labels apart, in a `catalog`."""
    first = "utf-8" if _WITHOUT_AN_ENCODING.match(data) else ""
    with TemporaryDirectory() as folder:
        (path := Path(folder, "table")).write_bytes(data)
        if catalog and form == "sas":
            path.with_name("catalog").write_bytes(catalog)
        for attempt in [encoding] if encoding else [first, expected.legacy_encoding]:
            name = attempt and codecs.lookup(attempt).name
            try:
                about, grid = _read_apart(form, path, name)
            except _UnreadableError as error:
                reason = str(error)
                continue
            grid.names, grid.layout = about["names"], Layout(encoding=name or None, form=form)
            _apply_labels(grid, about["labels"], expected)
            return grid
    program = "Stata" if form == "stata" else form.split()[0].upper()
    cause = f"The {program} file is damaged, or its text is in another encoding ({reason})."
    raise InputError(cause, "Save it again as CSV, or choose its encoding.", "encoding")


def _apply_labels(grid: Grid, labels: Mapping[str, Mapping[str, str]], expected: Expected) -> None:
    """Replace codes by their labels where all have one, or where the study's file had labels."""
    kinds, known = expected.kinds_among(grid.names), set(expected.categories)
    for place, (name, cells) in enumerate(zip(grid.names, grid.columns, strict=False)):
        codes = cells.drop_null().unique().to_pylist() if labels.get(name) else []
        used = {code: labels[name][code] for code in codes if code in labels[name]}
        if not used or kinds.get(name) in (Kind.NUMBER, Kind.DATE):
            continue
        if len(used) == len(codes) or not known.isdisjoint(map(folded, used.values())):
            places = pc.index_in(cells, pa.array(used, TEXT))
            grid.columns[place] = pc.coalesce(tidy(pa.array(used.values())).take(places), cells)
        else:
            code, label = next(iter(used.items()))
            some = f"In column {quoted(name)}, only some values have labels"
            grid.note(f"{some}, so {code} stays {code}, not {quoted(label)}.")


def _read_apart(form: str, path: Path, argument: str) -> tuple[dict[str, Any], Grid]:
    """Run `native_reader`, and stop it as soon as its output passes a limit."""
    command = [sys.executable, "-P", native_reader.__file__, form, str(path), argument]
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}  # Each thread would reserve memory.
    log = path.with_name("log")
    with (
        log.open("wb") as errors,
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=errors, env=environment) as child,
    ):
        assert child.stdout is not None
        try:
            about = json.loads(child.stdout.readline() or '{"rows": 0, "columns": 0}')
            if form == "workbook":
                size_limits.check_sheet(about["rows"], about["columns"])
            size_limits.check_shape(about["rows"], about["columns"])
            cells = read_within_limit(child.stdout)
            status = child.wait()
        finally:
            child.kill()
    if status in _OUT_OF_MEMORY:
        raise size_limits.sheet_too_large() if form == "workbook" else size_limits.too_large()
    if status:
        last_line = log.read_text(errors="replace").strip().rpartition("\n")[2]
        raise _UnreadableError(last_line[:200] or "the reader crashed")

    grid = split_cells(cells, ",", about["columns"]) if cells else Grid.of([])
    if grid is None:
        raise size_limits.row_too_long()
    grid.rewrite_cells(tidy)
    return about, grid
